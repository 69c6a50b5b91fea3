"""MountainCar's physics with a continuous force and a quadratic action cost, compiled."""

from typing import Any

import numpy as np

from rltui.core.spaces import Array
from rltui.core.vector.backend import EnvBackend, jit_step_function
from rltui.core.vector.step_status import RUNNING, TERMINATED
from rltui.envs.mountain_car.compiled import move_car, reset_env

POWER = 0.0015


def create_backend(env: Any) -> EnvBackend:
    """Create the backend for the unwrapped `env`. Its state is (position, velocity)."""
    constants = [env.goal_position, env.goal_velocity]
    return EnvBackend(reset_env.address, step_env.address, state_size=2, constants=constants)


@jit_step_function
def step_env(
    constants: Array, rng_state: Array, state: Array, observation: Array, mask: Array, action: Array, reward: Array
) -> int:
    """Apply the force `action[0]`, clipped to [-1, 1]. The cost uses the unclipped action."""
    terminated = move_car(constants, state, observation, POWER * min(max(action[0], -1.0), 1.0))
    state[0], state[1] = np.float32(state[0]), np.float32(state[1])  # Here Gymnasium's state is float32 too.
    reward[0] = 100.0 * terminated - 0.1 * action[0] ** 2
    return TERMINATED if terminated else RUNNING
