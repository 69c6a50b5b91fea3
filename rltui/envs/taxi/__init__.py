"""The definition of Taxi-v4."""

from rltui.core.settings import EnvProperties, Setting, require_value
from rltui.core.tasks.definition import EnvDefinition

ENVIRONMENTS = (
    EnvDefinition(
        id="Taxi-v4",
        title="Taxi",
        shape_label="500→6",
        description="Fetch the passenger and set them down at their stop, for +20. Every other step costs 1, "
        "and a pick-up or drop-off in the wrong place costs 10.",
        properties=EnvProperties(has_model=True, has_masks=True),
        package=__name__,
        sort_order=50,
        action_names=("down", "up", "right", "left", "pick up", "set down"),
        steps_per_second=5,
        reward_threshold=7.9,  # Gymnasium's threshold, 8, exceeds the optimal return, 7.93.
        success_threshold=-50,
        options=(
            Setting("is_rainy", "rain", False, "In the rain, the taxi sometimes slides to one side."),
            Setting(
                "rainy_probability",
                "grip",
                0.8,
                "The probability that a move in the rain goes where it was meant to.",
                condition=require_value("is_rainy", True),
            ),
            Setting(
                "fickle_passenger",
                "fickle passenger",
                False,
                "The passenger may change their stop once aboard. This runs the slower Gymnasium environment.",
            ),
        ),
        compiled_arguments=frozenset({"is_rainy", "rainy_probability"}),
        defaults={"action_mask": False, "reward_scale": 0.05},
    ),
)
