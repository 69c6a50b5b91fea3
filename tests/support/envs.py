"""Factories and helpers for the environment tests."""

from rltui import registry
from rltui.core.jit.rng import create_rng_state
from rltui.envs.task_factory import make_task
from tests.support.runs import make_default_config, train_run


def make_task_by_name(name, env_args):
    return make_task(registry.get_env_definition(name), env_args, True)


def make_compiled_env(name, env_args, num_envs=1):
    task = make_task_by_name(name, env_args)
    assert task.compiled
    batched_env = task.create_batched_env(num_envs, create_rng_state(0, "test"))
    batched_env.reset()
    return batched_env


def iterate_outcomes(mdp, state, action):
    pair = state * mdp.action_masks.shape[1] + action
    for index in range(mdp.row_offsets[pair], mdp.row_offsets[pair + 1]):
        yield mdp.probabilities[index], mdp.next_states[index], mdp.rewards[index], mdp.terminated[index]


def train_briefly(env, algorithm, **options):
    """Train long enough for the values of a task with up to three states to converge."""
    dqn_settings = {"layers": 0, "learning_rate": 0.02, "warmup": 10, "batch_size": 16, "target_every": 10}
    algorithm_settings = dqn_settings if algorithm == "dqn" else {"learning_rate": 0.2}
    return train_run(make_default_config(env, algorithm, **({"steps": 500} | algorithm_settings | options)))
