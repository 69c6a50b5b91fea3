"""The definition of MountainCar-v0."""

from rltui.core.settings import EnvProperties, Setting
from rltui.core.spaces import Axis
from rltui.core.tasks.definition import EnvDefinition

AXES = (Axis("position", -1.2, 0.6), Axis("velocity", -0.07, 0.07))
GOAL_VELOCITY = Setting(
    "goal_velocity",
    "speed at flag",
    0.0,
    "How fast the car must be going when it reaches the flag.",
    high=0.04,
)

ENVIRONMENTS = (
    EnvDefinition(
        id="MountainCar-v0",
        title="MountainCar",
        shape_label="2→3",
        description="Drive to the flag. The engine is too weak for the hill, so the car must rock back and forth. "
        "Every step costs 1, for at most 200 steps; the flag pays nothing, and only ends the cost.",
        properties=EnvProperties(continuous_observations=True),
        package=__name__,
        sort_order=20,
        axes=AXES,
        action_names=("left", "idle", "right"),
        steps_per_second=30,
        reward_threshold=-110,
        success_threshold=-199,
        options=(GOAL_VELOCITY,),
        defaults={"reward_scale": 0.05, "hold_random": 40},
        compiled_arguments=frozenset({"goal_velocity"}),
    ),
)
