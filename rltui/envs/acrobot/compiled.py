"""Acrobot's equations of motion (Sutton, 1996), for links of unit length, mass and inertia, compiled."""

import math
from typing import Any

import numpy as np

from rltui.core.jit.decorators import jit_function
from rltui.core.jit.rng import sample_uniform
from rltui.core.spaces import Array
from rltui.core.vector.backend import EnvBackend, jit_reset_function, jit_step_function
from rltui.core.vector.step_status import RUNNING, TERMINATED

GRAVITY, DT_SECONDS = 9.8, 0.2
MAX_ANGULAR_VELOCITY_1, MAX_ANGULAR_VELOCITY_2 = 4 * math.pi, 9 * math.pi
State = tuple[float, float, float, float]  # (theta_1, theta_2, theta_dot_1, theta_dot_2), in radians and seconds.


def create_backend(_env: Any) -> EnvBackend:
    """Create the backend, whose state is a `State`."""
    return EnvBackend(reset_env.address, step_env.address, state_size=4)


@jit_function
def _compute_derivatives(state: State, torque: float) -> State:
    """Return the time derivative of `state`. d1, d2, phi_1 and phi_2 are named as in the paper and Gymnasium."""
    theta_1, theta_2, theta_dot_1, theta_dot_2 = state
    sin_2, cos_2 = math.sin(theta_2), math.cos(theta_2)
    d1, d2 = 3.5 + cos_2, 1.25 + 0.5 * cos_2  # Entries of the inertia matrix.
    phi_2 = 0.5 * GRAVITY * math.sin(theta_1 + theta_2)
    phi_1 = -0.5 * theta_dot_2 * (theta_dot_2 + 2 * theta_dot_1) * sin_2 + 1.5 * GRAVITY * math.sin(theta_1) + phi_2
    net_torque = torque + d2 / d1 * phi_1 - 0.5 * theta_dot_1 * theta_dot_1 * sin_2 - phi_2
    theta_acceleration_2 = net_torque / (1.25 - d2 * d2 / d1)
    theta_acceleration_1 = -(d2 * theta_acceleration_2 + phi_1) / d1
    return theta_dot_1, theta_dot_2, theta_acceleration_1, theta_acceleration_2


@jit_function
def _add_scaled(state: State, derivatives: State, dt: float) -> State:
    return (
        state[0] + dt * derivatives[0],
        state[1] + dt * derivatives[1],
        state[2] + dt * derivatives[2],
        state[3] + dt * derivatives[3],
    )


@jit_function
def _write_observation(state: Array, observation: Array) -> None:
    for link in range(2):
        observation[2 * link] = np.float32(math.cos(state[link]))
        observation[2 * link + 1] = np.float32(math.sin(state[link]))
        observation[4 + link] = np.float32(state[2 + link])


@jit_reset_function
def reset_env(constants: Array, rng_state: Array, state: Array, observation: Array, mask: Array) -> int:
    """Sample each state variable uniformly from [-0.1, 0.1]."""
    for axis in range(4):
        state[axis] = np.float32(sample_uniform(rng_state, -0.1, 0.1))
    _write_observation(state, observation)
    return RUNNING


@jit_step_function
def step_env(
    constants: Array, rng_state: Array, state: Array, observation: Array, mask: Array, action: Array, reward: Array
) -> int:
    """Apply a torque of `action[0] - 1`, and take one fourth-order Runge-Kutta step."""
    current_state, torque = (state[0], state[1], state[2], state[3]), action[0] - 1
    derivatives, next_state = (0.0, 0.0, 0.0, 0.0), current_state
    for stage_fraction, weight in ((0.0, 1.0), (0.5, 2.0), (0.5, 2.0), (1.0, 1.0)):
        derivatives = _compute_derivatives(_add_scaled(current_state, derivatives, stage_fraction * DT_SECONDS), torque)
        next_state = _add_scaled(next_state, derivatives, weight * DT_SECONDS / 6)

    for link in range(2):
        state[link] = (next_state[link] + math.pi) % (2 * math.pi) - math.pi
    state[2] = min(max(next_state[2], -MAX_ANGULAR_VELOCITY_1), MAX_ANGULAR_VELOCITY_1)
    state[3] = min(max(next_state[3], -MAX_ANGULAR_VELOCITY_2), MAX_ANGULAR_VELOCITY_2)
    _write_observation(state, observation)
    terminated = -math.cos(state[0]) - math.cos(state[0] + state[1]) > 1
    reward[0] = 0.0 if terminated else -1.0
    return TERMINATED if terminated else RUNNING
