"""The definition of MountainCarContinuous-v0."""

from rltui.core.settings import EnvProperties
from rltui.core.tasks.definition import EnvDefinition
from rltui.envs.mountain_car import AXES, GOAL_VELOCITY

ENVIRONMENTS = (
    EnvDefinition(
        id="MountainCarContinuous-v0",
        title="MountainCarCont.",
        shape_label="2→±1",
        description="Rock the car to the flag with a throttle of any strength. The flag pays 100 and fuel costs, "
        "so an agent that has never seen the flag learns to stand still.",
        properties=EnvProperties(continuous_observations=True, continuous_actions=True),
        package=__name__,
        sort_order=90,
        axes=AXES,
        action_names=("throttle",),
        steps_per_second=30,
        reward_threshold=90,
        success_threshold=0.1,
        options=(GOAL_VELOCITY,),
        compiled_arguments=frozenset({"goal_velocity"}),
        defaults={"reward_scale": 0.05, "hold_random": 40},
    ),
)
