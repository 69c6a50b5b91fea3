"""Pendulum's equation of motion, for a rod of unit length and mass, compiled. theta is 0 when upright."""

import math
from typing import Any

import numpy as np

from rltui.core.jit.decorators import jit_function
from rltui.core.jit.rng import sample_uniform
from rltui.core.spaces import Array
from rltui.core.vector.backend import EnvBackend, jit_reset_function, jit_step_function
from rltui.core.vector.step_status import RUNNING

DT_SECONDS, MAX_ANGULAR_VELOCITY, MAX_TORQUE = 0.05, 8.0, 2.0
GRAVITY = 0  # Index into `constants`.


def create_backend(env: Any) -> EnvBackend:
    """Create the backend for the unwrapped `env`. Its state is (theta, theta_dot)."""
    return EnvBackend(reset_env.address, step_env.address, state_size=2, constants=[env.g])


@jit_function
def _write_observation(state: Array, observation: Array) -> None:
    observation[0], observation[1] = np.float32(math.cos(state[0])), np.float32(math.sin(state[0]))
    observation[2] = np.float32(state[1])


@jit_reset_function
def reset_env(constants: Array, rng_state: Array, state: Array, observation: Array, mask: Array) -> int:
    """Sample theta uniformly from [-π, π], and theta_dot from [-1, 1]."""
    state[0], state[1] = sample_uniform(rng_state, -math.pi, math.pi), sample_uniform(rng_state, -1.0, 1.0)
    _write_observation(state, observation)
    return RUNNING


@jit_step_function
def step_env(
    constants: Array, rng_state: Array, state: Array, observation: Array, mask: Array, action: Array, reward: Array
) -> int:
    """Apply the clipped torque `action[0]`, and take one semi-implicit Euler step."""
    theta, theta_dot, torque = state[0], state[1], min(max(action[0], -MAX_TORQUE), MAX_TORQUE)
    wrapped_theta = (theta + math.pi) % (2 * math.pi) - math.pi
    reward[0] = -(wrapped_theta * wrapped_theta + 0.1 * theta_dot * theta_dot + 0.001 * torque * torque)
    theta_dot += (1.5 * constants[GRAVITY] * math.sin(theta) + 3 * torque) * DT_SECONDS
    state[1] = min(max(theta_dot, -MAX_ANGULAR_VELOCITY), MAX_ANGULAR_VELOCITY)
    state[0] = theta + state[1] * DT_SECONDS
    _write_observation(state, observation)
    return RUNNING
