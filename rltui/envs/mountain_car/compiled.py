"""MountainCar's physics (Moore, 1990), compiled."""

import math
from typing import Any

import numpy as np

from rltui.core.jit.decorators import jit_function
from rltui.core.jit.rng import sample_uniform
from rltui.core.spaces import Array
from rltui.core.vector.backend import EnvBackend, jit_reset_function, jit_step_function
from rltui.core.vector.step_status import RUNNING, TERMINATED

MIN_POSITION, MAX_POSITION, MAX_SPEED = -1.2, 0.6, 0.07
GRAVITY, FORCE_MAGNITUDE = 0.0025, 0.001
GOAL_POSITION, GOAL_VELOCITY = range(2)  # Indices into `constants`.


def create_backend(env: Any) -> EnvBackend:
    """Create the backend for the unwrapped `env`. Its state is (position, velocity)."""
    constants = [env.goal_position, env.goal_velocity]
    return EnvBackend(reset_env.address, step_env.address, state_size=2, constants=constants)


@jit_reset_function
def reset_env(constants: Array, rng_state: Array, state: Array, observation: Array, mask: Array) -> int:
    """Start at rest, at a position sampled uniformly from [-0.6, -0.4]."""
    state[0], state[1] = sample_uniform(rng_state, -0.6, -0.4), 0.0
    observation[0], observation[1] = np.float32(state[0]), 0.0
    return RUNNING


@jit_function
def move_car(constants: Array, state: Array, observation: Array, force: float) -> bool:
    """Apply `force` for one step, update `state` and `observation`, and return whether the goal is reached."""
    velocity = state[1] + (force - GRAVITY * math.cos(3 * state[0]))
    velocity = min(max(velocity, -MAX_SPEED), MAX_SPEED)
    position = min(max(state[0] + velocity, MIN_POSITION), MAX_POSITION)
    if position == MIN_POSITION and velocity < 0:
        velocity = 0.0
    state[0], state[1] = position, velocity
    observation[0], observation[1] = np.float32(position), np.float32(velocity)
    return position >= constants[GOAL_POSITION] and velocity >= constants[GOAL_VELOCITY]


@jit_step_function
def step_env(
    constants: Array, rng_state: Array, state: Array, observation: Array, mask: Array, action: Array, reward: Array
) -> int:
    """Accelerate left (action 0), coast (action 1) or accelerate right (action 2)."""
    reward[0] = -1.0
    return TERMINATED if move_car(constants, state, observation, (action[0] - 1) * FORCE_MAGNITUDE) else RUNNING
