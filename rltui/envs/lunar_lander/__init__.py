"""The definition of LunarLander-v3."""

from rltui.core.settings import EnvProperties, Setting, require_value
from rltui.core.spaces import Axis
from rltui.core.tasks.definition import EnvDefinition

_WIND_ENABLED = require_value("enable_wind", True)

ENVIRONMENTS = (
    EnvDefinition(
        id="LunarLander-v3",
        title="LunarLander",
        shape_label="8→4",
        description="Land between the flags. Coming closer, slowing and levelling all pay, and fuel costs; "
        "a safe landing adds 100 and a crash takes 100.",
        properties=EnvProperties(is_compiled=False, continuous_observations=True),
        package=__name__,
        sort_order=100,
        axes=(
            Axis("x", -1, 1),
            Axis("y", -0.2, 1.6),
            Axis("x speed", -1, 1),
            Axis("y speed", -1.5, 0.5),
            Axis("angle", -1, 1),
            Axis("spin", -1, 1),
            Axis("left leg", 0, 1),
            Axis("right leg", 0, 1),
        ),
        action_names=("idle", "left", "main", "right"),
        steps_per_second=50,
        reward_threshold=200,
        success_threshold=200,
        options=(
            Setting("gravity", "gravity", -10.0, "The pull of the moon; more negative is stronger.", -11.9, -0.1),
            Setting("enable_wind", "wind", False, "Whether gusts push and twist the lander."),
            Setting("wind_power", "wind power", 15.0, "How hard the wind pushes.", high=20, condition=_WIND_ENABLED),
            Setting(
                "turbulence_power", "turbulence", 1.5, "How hard the wind twists.", high=2, condition=_WIND_ENABLED
            ),
        ),
        space_arguments=frozenset({"continuous"}),
        defaults={"reward_scale": 0.02},
        extra=("Box2D", "box2d"),
    ),
)
