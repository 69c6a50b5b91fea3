"""The compiled backend for every environment with a known MDP. It samples from the transition table."""

from typing import Any

import numpy as np

from rltui.core.errors import InputError
from rltui.core.jit.decorators import jit_function
from rltui.core.jit.rng import sample_normal, sample_unit_interval
from rltui.core.spaces import Array
from rltui.core.tasks.mdp import TabularMDP
from rltui.core.vector.backend import EnvBackend, jit_reset_function, jit_step_function
from rltui.core.vector.step_status import RUNNING, TERMINATED
from rltui.envs.tabular_env import TabularEnv

# Indices into the header of `constants`: five scalars, then the offset of each section.
NUM_ACTIONS, OBSERVATION_SIZE, MASKED, REWARD_NOISE_STD, NUM_INITIAL_STATES = range(5)
INITIAL_STATES, ROW_OFFSETS, OUTCOMES, OBSERVATIONS, MASKS = range(5, 10)
HEADER_SIZE = 10
# Indices into one outcome of the OUTCOMES section.
CUMULATIVE_PROBABILITY, NEXT_STATE, REWARD, IS_TERMINAL = range(4)
OUTCOME_SIZE = 4


def create_mdp(env: Any) -> TabularMDP:
    """Read the MDP from the transition table `P` of the unwrapped toy-text environment `env`."""
    if isinstance(env, TabularEnv):  # Building `P` takes a second for a large map.
        is_possible = env.outcome_arrays[0] > 0
        columns = [column[is_possible] for column in env.outcome_arrays]
        return TabularMDP.from_columns(columns, is_possible.sum(axis=2).ravel(), env.initial_state_distrib)
    try:
        states, actions = range(env.observation_space.n), range(env.action_space.n)
        masks = (
            np.array([env.action_mask(state) for state in states], np.uint8) if hasattr(env, "action_mask") else None
        )
        table = [env.P[state][action] for state in states for action in actions]
        mdp = TabularMDP.from_outcomes(table, env.initial_state_distrib, action_masks=masks)
        mdp.validate_table(len(states), len(actions))
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"The environment's transition table P cannot be read ({error}).") from error
    return mdp


def create_backend(mdp: TabularMDP, masked: bool) -> EnvBackend:
    """Pack `mdp` into the constants of a backend, which also writes action masks if `masked`."""
    running_sum = np.cumsum(mdp.probabilities)
    sum_before_row = np.concatenate([[0], running_sum])[mdp.row_offsets[:-1]]
    cumulative = running_sum - np.repeat(sum_before_row, np.diff(mdp.row_offsets))
    cumulative[mdp.row_offsets[1:] - 1] = 1  # Each row must end at exactly 1, despite rounding error.
    initial_states = np.flatnonzero(mdp.initial_distribution)
    initial_cumulative = np.append(mdp.initial_distribution[initial_states].cumsum()[:-1], 1)
    sections = [
        np.column_stack([initial_cumulative, initial_states]),
        mdp.row_offsets,
        np.column_stack([cumulative, mdp.next_states, mdp.rewards, mdp.terminated]),
        mdp.observations,
        mdp.action_masks,
    ]
    offsets = HEADER_SIZE + np.cumsum([0] + [section.size for section in sections[:-1]])
    header = [
        mdp.action_masks.shape[1],
        mdp.observations.shape[1],
        masked,
        mdp.reward_noise_std,
        len(initial_states),
        *offsets,
    ]
    constants = np.concatenate([header, *map(np.ravel, sections)])
    backend = EnvBackend(reset_env.address, step_env.address, state_size=1, constants=constants)
    backend.state_range = (0, len(mdp.initial_distribution) - 1)
    return backend


@jit_function
def _write_observation(constants: Array, state: int, observation: Array, mask: Array) -> None:
    observation_size, num_actions = int(constants[OBSERVATION_SIZE]), int(constants[NUM_ACTIONS])
    for axis in range(observation_size):
        observation[axis] = constants[int(constants[OBSERVATIONS]) + state * observation_size + axis]
    if constants[MASKED]:
        for action in range(num_actions):
            mask[action] = constants[int(constants[MASKS]) + state * num_actions + action]


@jit_reset_function
def reset_env(constants: Array, rng_state: Array, state: Array, observation: Array, mask: Array) -> int:
    """Sample a state from the initial distribution."""
    sample, section_offset = sample_unit_interval(rng_state), int(constants[INITIAL_STATES])
    low, high = 0, int(constants[NUM_INITIAL_STATES]) - 1
    while low < high:  # Binary search over (cumulative probability, state) pairs.
        middle = (low + high) // 2
        if constants[section_offset + 2 * middle] <= sample:
            low = middle + 1
        else:
            high = middle
    state[0] = constants[section_offset + 2 * low + 1]
    _write_observation(constants, int(state[0]), observation, mask)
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
    """Sample an outcome of `action[0]` in `state[0]`."""
    pair = int(state[0] * constants[NUM_ACTIONS] + action[0])
    outcome = int(constants[OUTCOMES] + OUTCOME_SIZE * constants[int(constants[ROW_OFFSETS]) + pair])
    sample = sample_unit_interval(rng_state)
    while constants[outcome + CUMULATIVE_PROBABILITY] <= sample:
        outcome += OUTCOME_SIZE
    state[0], reward[0] = constants[outcome + NEXT_STATE], constants[outcome + REWARD]
    if constants[REWARD_NOISE_STD]:
        reward[0] += constants[REWARD_NOISE_STD] * sample_normal(rng_state)
    _write_observation(constants, int(state[0]), observation, mask)
    return TERMINATED if constants[outcome + IS_TERMINAL] else RUNNING
