"""The definition of CartPole-v1."""

from rltui.core.settings import EnvProperties, Setting
from rltui.core.spaces import Axis
from rltui.core.tasks.definition import EnvDefinition

ENVIRONMENTS = (
    EnvDefinition(
        id="CartPole-v1",
        title="CartPole",
        shape_label="4→2",
        description="Keep a pole upright by pushing its cart left or right. Every step pays +1, up to 500. "
        "The episode ends when the pole leans past 12° or the cart leaves the track.",
        properties=EnvProperties(continuous_observations=True),
        package=__name__,
        sort_order=10,
        axes=(
            Axis("position", -2.4, 2.4),
            Axis("velocity", -3, 3),
            Axis("angle", -0.21, 0.21),
            Axis("spin", -3, 3),
        ),
        action_names=("left", "right"),
        steps_per_second=40,
        default_axes=(2, 3),
        reward_threshold=475,
        success_threshold=475,
        options=(Setting("sutton_barto_reward", "pay only a fall", False, "Pay -1 for a fall and nothing else."),),
        defaults={"reward_scale": 0.05},
        compiled_arguments=frozenset({"sutton_barto_reward"}),
    ),
)
