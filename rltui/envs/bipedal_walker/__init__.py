"""The definition of BipedalWalker-v3."""

from typing import Any

from rltui.core.settings import EnvProperties
from rltui.core.spaces import Axis
from rltui.core.tasks.definition import EnvDefinition


def _make_env(**env_args: Any) -> Any:
    from rltui.envs.bipedal_walker.env import make_env  # It imports Gymnasium and Box2D.

    return make_env(**env_args)


def _create_leg_axes(number: int) -> tuple[Axis, ...]:
    return (
        Axis(f"hip {number}", -0.9, 1.2),
        Axis(f"hip {number} spin", -1.2, 1.2),
        Axis(f"knee {number}", -0.7, 1),
        Axis(f"knee {number} spin", -1.2, 1.2),
        Axis(f"contact {number}", 0, 1),
    )


ENVIRONMENTS = (
    EnvDefinition(
        id="BipedalWalker-v3",
        title="BipedalWalker",
        shape_label="24→4",
        description="Walk to the end of uneven ground on two legs. Moving forward pays, about 300 in all; "
        "torque costs a little, and a fall takes 100.",
        properties=EnvProperties(is_compiled=False, continuous_observations=True, continuous_actions=True),
        package=__name__,
        sort_order=200,
        axes=(
            Axis("angle", -1, 1),
            Axis("spin", -0.15, 0.15),
            Axis("x speed", -0.3, 0.8),
            Axis("y speed", -0.3, 0.3),
            *_create_leg_axes(1),
            *_create_leg_axes(2),
            *(Axis(f"lidar {number}", 0, 1) for number in range(1, 11)),
        ),
        action_names=("hip 1", "knee 1", "hip 2", "knee 2"),
        steps_per_second=50,
        default_axes=(4, 9),
        reward_threshold=300,
        extra=("Box2D", "box2d"),
        default_algorithm="ppo",
        factory=_make_env,
    ),
)
