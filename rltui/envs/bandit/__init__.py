"""The definition of rltui/Bandit-v0."""

from rltui.core.settings import EnvProperties, Setting
from rltui.core.tasks.definition import EnvDefinition

ARMS = Setting("arms", "arms", 10, "How many arms there are to choose from.", low=2, high=100)
NOISE = Setting("noise", "noise", 1.0, "How widely a payout varies around its arm's mean.", high=10)
PROBLEM = Setting("problem", "problem", 0, "Which set of hidden means is drawn.", high=2**31)

ENVIRONMENTS = (
    EnvDefinition(
        id="rltui/Bandit-v0",
        title="Bandit",
        shape_label="1→k",
        description="Pull one of several arms, each paying a noisy amount around its own hidden mean. "
        "An episode is one pull: there is nothing to plan, only to explore or exploit.",
        properties=EnvProperties(has_model=True),
        package=__name__,
        sort_order=120,
        state_names=("ready",),
        steps_per_second=3,
        options=(ARMS, NOISE, PROBLEM),
        compiled_arguments=frozenset({"arms", "noise", "problem"}),
        registration={"entry_point": f"{__name__}.env:Bandit", "max_episode_steps": 1},
    ),
)
