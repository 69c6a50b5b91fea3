"""Settings that algorithms of every family share."""

from dataclasses import replace

from rltui.core.settings import Condition, Setting, require_value


def _describe_horizon(gamma: float) -> str:
    if gamma == 1:
        return "At 1, every later reward counts in full."
    return f"At {gamma:g} the agent looks about {1 / (1 - gamma):,.0f} steps ahead."


GAMMA = Setting(
    "gamma",
    "discount γ",
    0.99,
    "How much a later reward counts.",
    scale="near-one",
    min_nonzero=1e-4,
    main=True,
    describe_value=_describe_horizon,
)
LEARNING_RATE = Setting(
    "learning_rate",
    "learning rate α",
    0.1,
    "How far each update moves a value towards its target.",
    low=1e-4,
    scale="log",
    main=True,
)

_DECAYING = require_value("epsilon_schedule", "linear", "exponential")
_EPSILON = (
    Setting(
        "epsilon",
        "exploration ε",
        0.1,
        "The probability of a random action, in place of the best known one.",
        main=True,
        condition=require_value("epsilon_schedule", "constant"),
        implies={"epsilon_schedule": "constant"},
    ),
    Setting(
        "epsilon_schedule",
        "ε schedule",
        "linear",
        "How ε changes as training goes on.",
        choices=("constant", "linear", "exponential"),
        main=True,
    ),
    Setting("epsilon_start", "ε at first", 1.0, "Where the schedule begins.", condition=_DECAYING),
    Setting("epsilon_end", "ε at last", 0.05, "Where the schedule ends.", condition=_DECAYING),
    Setting(
        "epsilon_span",
        "ε falls over",
        50_000,
        "How many steps or episodes the fall takes.",
        low=1,
        high=10**9,
        scale="log",
        condition=require_value("epsilon_schedule", "linear"),
    ),
    Setting(
        "epsilon_decay",
        "ε decay",
        0.9999,
        "What ε is multiplied by, each step or episode.",
        low=0.5,
        scale="near-one",
        min_nonzero=1e-7,
        condition=require_value("epsilon_schedule", "exponential"),
    ),
    Setting(
        "epsilon_per",
        "ε counts",
        "step",
        "Whether the schedule counts steps or episodes.",
        choices=("step", "episode"),
        condition=_DECAYING,
    ),
)
EPSILON = tuple(replace(setting, group="ε schedule") for setting in _EPSILON)


def add_condition(condition: Condition, settings: tuple[Setting, ...]) -> tuple[Setting, ...]:
    """Return `settings` with `condition` required in addition to their own conditions."""
    return tuple(
        replace(setting, condition=condition & setting.condition if setting.condition else condition)
        for setting in settings
    )


_EPSILON_GREEDY = require_value("exploration", "epsilon-greedy")
EXPLORATION = (
    *add_condition(_EPSILON_GREEDY, EPSILON),
    Setting(
        "temperature",
        "temperature",
        0.1,
        "The higher it is, the more often worse-looking actions are tried.",
        low=1e-3,
        high=100,
        scale="log",
        main=True,
        condition=require_value("exploration", "softmax"),
    ),
    Setting(
        "curiosity",
        "UCB bonus",
        1.0,
        "How much a seldom-tried action is favoured, in units of reward.",
        high=100,
        scale="log",
        min_nonzero=1e-3,
        main=True,
        condition=require_value("exploration", "ucb"),
    ),
    Setting(
        "exploration",
        "explore by",
        "epsilon-greedy",
        "Try actions at random (ε-greedy), by their values (softmax) or by how little they are known (UCB).",
        choices=("epsilon-greedy", "softmax", "ucb"),
    ),
)
