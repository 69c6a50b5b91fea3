"""The definitions of Gymnasium's MuJoCo tasks. Angles are in radians, and positions in metres."""

from functools import partial

from rltui.core.settings import EnvProperties
from rltui.core.spaces import Axis
from rltui.core.tasks.definition import EnvDefinition

_define_task = partial(
    EnvDefinition,
    properties=EnvProperties(is_compiled=False, continuous_observations=True, continuous_actions=True),
    package=__name__,
    space_arguments=frozenset({"xml_file", "exclude_current_positions_from_observation"}),
    extra=("mujoco", "mujoco"),
)

# The angles of the actuated joints, in the order of the actions.
_HOPPER_JOINTS = (Axis("thigh", -1.5, 0.1), Axis("leg", -1.5, 0.1), Axis("foot", -0.9, 0.9))
_WALKER_JOINTS = tuple(
    joint
    for side in ("right", "left")
    for joint in (Axis(f"{side} thigh", -1.5, 0.2), Axis(f"{side} leg", -2, 0.2), Axis(f"{side} foot", -1.1, 1.1))
)
_CHEETAH_JOINTS = (
    Axis("back thigh", -0.6, 1.1),
    Axis("back shin", -0.9, 0.9),
    Axis("back foot", -0.6, 0.9),
    Axis("front thigh", -1.1, 0.8),
    Axis("front shin", -1.2, 0.9),
    Axis("front foot", -0.6, 0.6),
)
_PUSHER_JOINTS = (
    Axis("pan", -1, 1.7),
    Axis("lift", -0.6, 1.4),
    Axis("arm roll", -1.5, 1.7),
    Axis("elbow", -2.4, 0.1),
    Axis("forearm", -1.5, 1.5),
    Axis("wrist", -1.1, 0.1),
    Axis("wrist roll", -1.5, 1.5),
)


def _get_names(joints: tuple[Axis, ...]) -> tuple[str, ...]:
    return tuple(joint.name for joint in joints)


def _create_spin_axes(joints: tuple[Axis, ...], max_spin: float) -> tuple[Axis, ...]:
    """Return an axis for the angular velocity of each joint, from -`max_spin` to `max_spin`."""
    return tuple(Axis(f"{joint.name} spin", -max_spin, max_spin) for joint in joints)


ENVIRONMENTS = (
    _define_task(
        id="Hopper-v5",
        title="Hopper",
        shape_label="11→3",
        description="Hop forward on one leg. Each step pays 1 plus the forward speed, less a little for torque; "
        "leaning or sinking too far ends the episode.",
        sort_order=210,
        axes=(
            Axis("height", 0.7, 1.8),
            Axis("angle", -0.2, 0.2),
            *_HOPPER_JOINTS,
            Axis("x speed", -1, 5),
            Axis("z speed", -3, 3),
            Axis("spin", -5, 5),
            *_create_spin_axes(_HOPPER_JOINTS, 10),
        ),
        action_names=_get_names(_HOPPER_JOINTS),
        steps_per_second=125,
        default_axes=(0, 6),
        reward_threshold=3000,
    ),
    _define_task(
        id="HalfCheetah-v5",
        title="HalfCheetah",
        shape_label="17→6",
        description="Run forward on two legs for 1,000 steps. Each step pays the forward speed, less a cost for "
        "torque. A fall does not end the episode.",
        sort_order=220,
        axes=(
            Axis("height", -0.6, 0.4),
            Axis("angle", -1, 1),
            *_CHEETAH_JOINTS,
            Axis("x speed", -2, 12),
            Axis("z speed", -3, 3),
            Axis("spin", -6, 6),
            *_create_spin_axes(_CHEETAH_JOINTS, 20),
        ),
        action_names=_get_names(_CHEETAH_JOINTS),
        steps_per_second=20,
        default_axes=(2, 5),
        reward_threshold=6000,
    ),
    _define_task(
        id="Walker2d-v5",
        title="Walker2d",
        shape_label="17→6",
        description="Walk forward on two legs. Each step pays 1 plus the forward speed, less a little for torque; "
        "leaning or sinking too far ends the episode.",
        sort_order=230,
        axes=(
            Axis("height", 0.8, 1.6),
            Axis("angle", -1, 1),
            *_WALKER_JOINTS,
            Axis("x speed", -2, 6),
            Axis("z speed", -3, 3),
            Axis("spin", -10, 10),
            *_create_spin_axes(_WALKER_JOINTS, 10),
        ),
        action_names=_get_names(_WALKER_JOINTS),
        steps_per_second=125,
        default_axes=(1, 8),
        reward_threshold=3500,
    ),
    _define_task(
        id="Reacher-v5",
        title="Reacher",
        shape_label="10→2",
        description="Move the tip of a two-joint arm to a random target. Each of the 50 steps costs the distance "
        "to the target, plus the squared torques.",
        sort_order=240,
        axes=(
            Axis("cos shoulder", -1, 1),
            Axis("cos elbow", -1, 1),
            Axis("sin shoulder", -1, 1),
            Axis("sin elbow", -1, 1),
            Axis("target x", -0.2, 0.2),
            Axis("target y", -0.2, 0.2),
            Axis("shoulder spin", -15, 15),
            Axis("elbow spin", -15, 15),
            Axis("x error", -0.3, 0.3),
            Axis("y error", -0.3, 0.3),
        ),
        action_names=("shoulder", "elbow"),
        steps_per_second=50,
        default_axes=(8, 9),
        reward_threshold=-3.75,
    ),
    _define_task(
        id="Pusher-v5",
        title="Pusher",
        shape_label="23→7",
        description="Push a cylinder to the goal with a seven-joint arm. Each of the 100 steps costs the cylinder's "
        "distance from the goal and from the hand, and torque.",
        sort_order=250,
        axes=(
            *_PUSHER_JOINTS,
            *_create_spin_axes(_PUSHER_JOINTS[:2], 1.5),
            *_create_spin_axes(_PUSHER_JOINTS[2:], 5),
            Axis("hand x", 0, 0.9),
            Axis("hand y", -1, 0.2),
            Axis("hand z", -0.35, 0.4),
            Axis("object x", 0.2, 0.7),
            Axis("object y", -0.4, 0.1),
            # The last four are constant. Each range is centred on its value.
            Axis("object z", -0.375, -0.175),
            Axis("goal x", 0.35, 0.55),
            Axis("goal y", -0.15, 0.05),
            Axis("goal z", -0.423, -0.223),
        ),
        action_names=_get_names(_PUSHER_JOINTS),
        steps_per_second=20,
        default_axes=(14, 15),
        reward_threshold=-30,
    ),
)
