from rltui.algorithms.base import Algorithm, get_presets_path, require_discrete_components
from rltui.algorithms.deep.settings import BATCH_SIZE, BUFFER_SIZE, LEARNING_RATE, NETWORK, OFF_POLICY
from rltui.algorithms.settings import EPSILON, GAMMA, add_condition
from rltui.core.settings import Setting, require_value

TARGET = (
    Setting(
        "target_every",
        "copy target every",
        100,
        "How often the target network is brought up to date.",
        group="target copying",
        low=1,
        high=100_000,
        scale="log",
    ),
    Setting(
        "target_per",
        "target counts",
        "update",
        "Whether that counts updates or episodes.",
        choices=("update", "episode"),
        group="target copying",
    ),
    Setting(
        "double",
        "double DQN",
        True,
        "One network picks the next action and the other values it, which curbs over-estimates.",
    ),
)

ALGORITHM = Algorithm(
    name="dqn",
    title="DQN",
    family="network",
    description="Q-learning with a neural network in place of the table, so that similar states share what is learnt.",
    learner=f"{__name__}.learner:DQN",
    settings=(
        LEARNING_RATE,
        GAMMA,
        *EPSILON,
        *OFF_POLICY,
        Setting("replay", "replay", True, "Learn from random past steps, not only from the latest ones."),
        *add_condition(require_value("replay", True), (BATCH_SIZE, BUFFER_SIZE)),
        Setting(
            "target_network",
            "target network",
            True,
            "Take targets from an older copy of the network, so that they hold still.",
        ),
        *add_condition(require_value("target_network", True), TARGET),
        Setting(
            "dueling",
            "dueling",
            False,
            "Learn a state's value and each action's advantage as separate outputs.",
            live=False,
        ),
        *NETWORK,
    ),
    presets=(get_presets_path(__name__),),
    get_incompatibility=require_discrete_components,
    sort_order=100,
)
