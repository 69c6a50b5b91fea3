"""The definition of Pendulum-v1."""

from rltui.core.settings import EnvProperties, Setting
from rltui.core.spaces import Axis
from rltui.core.tasks.definition import EnvDefinition

ENVIRONMENTS = (
    EnvDefinition(
        id="Pendulum-v1",
        title="Pendulum",
        shape_label="3→±2",
        description="Swing a pendulum up and hold it there, with a motor too weak to lift it straight. "
        "Each of the 200 steps costs the square of its lean, and a little for speed and torque.",
        properties=EnvProperties(continuous_observations=True, continuous_actions=True),
        package=__name__,
        sort_order=80,
        axes=(Axis("height", -1, 1), Axis("side", -1, 1), Axis("spin", -8, 8)),
        action_names=("torque",),
        default_axes=(1, 2),
        steps_per_second=20,
        reward_threshold=-200,
        success_threshold=-200,
        options=(Setting("g", "gravity", 10.0, "The pull of gravity.", high=20),),
        compiled_arguments=frozenset({"g"}),
        defaults={"reward_scale": 0.05},
    ),
)
