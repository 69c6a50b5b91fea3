"""CartPole's equations of motion (Barto, Sutton and Anderson, 1983), compiled."""

import math
from typing import Any

import numpy as np

from rltui.core.jit.decorators import jit_function
from rltui.core.jit.rng import sample_uniform
from rltui.core.spaces import Array
from rltui.core.vector.backend import EnvBackend, jit_reset_function, jit_step_function
from rltui.core.vector.step_status import RUNNING, TERMINATED

GRAVITY, FORCE_MAGNITUDE, DT_SECONDS = 9.8, 10.0, 0.02
POLE_HALF_LENGTH, POLE_MASS = 0.5, 0.1
INVERSE_TOTAL_MASS = 1 / 1.1  # The total mass is that of the cart and the pole.
X_THRESHOLD, THETA_THRESHOLD_RADIANS = 2.4, math.radians(12)
STEP_REWARD, TERMINAL_REWARD = range(2)  # Indices into `constants`.


def create_backend(env: Any) -> EnvBackend:
    """Create the backend for the unwrapped `env`. Its state is (x, x_dot, theta, theta_dot)."""
    rewards = (0, -1) if env.spec.kwargs.get("sutton_barto_reward") else (1, 1)
    return EnvBackend(reset_env.address, step_env.address, state_size=4, constants=rewards)


@jit_function
def _write_observation(state: Array, observation: Array) -> None:
    for axis in range(4):
        observation[axis] = np.float32(state[axis])  # Gymnasium's observations are float32.


@jit_reset_function
def reset_env(constants: Array, rng_state: Array, state: Array, observation: Array, mask: Array) -> int:
    """Sample each state variable uniformly from [-0.05, 0.05]."""
    for axis in range(4):
        state[axis] = sample_uniform(rng_state, -0.05, 0.05)
    _write_observation(state, observation)
    return RUNNING


@jit_step_function
def step_env(
    constants: Array,
    rng_state: Array,
    state: Array,
    observation: Array,
    mask: Array,
    action: Array,
    reward: Array,
) -> int:
    """Push left (action 0) or right (action 1), and take one Euler step."""
    x, x_dot, theta, theta_dot = state[0], state[1], state[2], state[3]
    sin_theta, cos_theta = math.sin(theta), math.cos(theta)
    force = FORCE_MAGNITUDE * (2 * action[0] - 1)
    force_per_mass = (force + POLE_MASS * POLE_HALF_LENGTH * theta_dot * theta_dot * sin_theta) * INVERSE_TOTAL_MASS
    effective_length = POLE_HALF_LENGTH * (4 / 3 - POLE_MASS * INVERSE_TOTAL_MASS * cos_theta * cos_theta)
    theta_acceleration = (GRAVITY * sin_theta - cos_theta * force_per_mass) * (1 / effective_length)
    x_acceleration = force_per_mass - POLE_MASS * POLE_HALF_LENGTH * INVERSE_TOTAL_MASS * cos_theta * theta_acceleration

    state[0], state[1] = x + DT_SECONDS * x_dot, x_dot + DT_SECONDS * x_acceleration
    state[2], state[3] = theta + DT_SECONDS * theta_dot, theta_dot + DT_SECONDS * theta_acceleration
    _write_observation(state, observation)
    terminated = abs(state[0]) > X_THRESHOLD or abs(state[2]) > THETA_THRESHOLD_RADIANS
    reward[0] = constants[TERMINAL_REWARD] if terminated else constants[STEP_REWARD]
    return TERMINATED if terminated else RUNNING
