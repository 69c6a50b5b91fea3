"""The definition of Acrobot-v1."""

from rltui.core.settings import EnvProperties
from rltui.core.spaces import Axis
from rltui.core.tasks.definition import EnvDefinition

ENVIRONMENTS = (
    EnvDefinition(
        id="Acrobot-v1",
        title="Acrobot",
        shape_label="6→3",
        description="Swing the tip of a two-link chain above the line, with a motor only at the middle joint. "
        "Every step until then costs 1, for at most 500 steps.",
        properties=EnvProperties(continuous_observations=True),
        package=__name__,
        sort_order=70,
        axes=(
            *(Axis(name, -1, 1) for name in ("cos 1", "sin 1", "cos 2", "sin 2")),
            Axis("spin1", -6, 6),
            Axis("spin2", -12, 12),
        ),
        action_names=("left", "idle", "right"),
        default_axes=(4, 5),
        reward_threshold=-100,
        success_threshold=-499,
        defaults={"reward_scale": 0.05},
    ),
)
