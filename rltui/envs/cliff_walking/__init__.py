"""The definition of CliffWalking-v1."""

from rltui.core.settings import EnvProperties, Setting
from rltui.core.tasks.definition import EnvDefinition

ENVIRONMENTS = (
    EnvDefinition(
        id="CliffWalking-v1",
        title="CliffWalking",
        shape_label="4×12",
        description="Walk along a cliff to the far corner. Every step costs 1; a step off the edge costs 100 "
        "and puts you back at the start.",
        properties=EnvProperties(has_model=True),
        package=__name__,
        sort_order=40,
        action_names=("up", "right", "down", "left"),
        steps_per_second=6,
        reward_threshold=-13,
        success_threshold=-100,
        options=(Setting("is_slippery", "slippery", False, "Whether two moves in three go sideways."),),
        compiled_arguments=frozenset({"is_slippery"}),
        defaults={"reward_scale": 0.02},
    ),
)
