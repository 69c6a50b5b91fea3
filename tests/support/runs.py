"""Helpers that build small runs independent of the tuned presets, and compare them."""

from dataclasses import asdict, replace
from pathlib import Path

from rltui.core.serialization.state_dict import add_prefix
from rltui.run.config import Budget, create_config, fill_defaults
from rltui.run.run import Run
from rltui.run.training_loop import TrainingLoop
from rltui.storage import agent_file

TABULAR_AND_DEEP_ALGORITHMS = ("q-learning", "dqn")
SMALL_TABULAR_PARAMS = {"epsilon_span": 300, "evaluate_every": 150}
SMALL_DQN_PARAMS = SMALL_TABULAR_PARAMS | {
    "width": 8,
    "copies": 3,
    "warmup": 20,
    "batch_size": 8,
    "buffer_size": 120,
    "n_step": 3,
    "hold_random": 4,
    "updates_per_tick": 0.4,
    "target_every": 7,
}
SMALL_PARAMS = {"q-learning": SMALL_TABULAR_PARAMS, "dqn": SMALL_DQN_PARAMS}
GREEDY_PARAMS = {"epsilon_schedule": "constant", "epsilon": 0.0}


def make_default_config(env, algorithm, steps=600, seed=0, env_args=None, **params):
    """Build a config from `params` and the declared setting defaults, ignoring presets."""
    config = create_config(env, algorithm, seed=seed, env_args=env_args, budget=Budget(steps))
    return replace(config, params=fill_defaults(config.algorithm, params))


def make_small_config(env="CartPole-v1", algorithm="q-learning", **options):
    """Build a config with SMALL_PARAMS, so that a few hundred steps exercise every mechanism."""
    return make_default_config(env, algorithm, **(SMALL_PARAMS[algorithm] | options))


def train_run(config, steps=None):
    """Create a run and train it to step `steps`, or to the end of its budget if `steps` is None."""
    run = Run(config)
    TrainingLoop(run).advance(None if steps is None else Budget(steps))
    return run


def save_and_resume(run, env=None):
    """Save `run` to an agent file and return the run resumed from that file."""
    path = Path("reloaded.safetensors")
    agent_file.save_run(run, path, overwrite=True)
    return agent_file.AgentFile(path).resume_run(env)


def compute_fingerprint(run):
    """Return the run's learner state, environment state and history as a dict for bitwise comparison with `==`."""
    history, store = run.get_history(), run.checkpoint_store
    arrays = add_prefix("learner", run.learner.state_dict()) | add_prefix("env", run.env.state_dict())
    series = asdict(history.episodes)
    arrays |= add_prefix("metrics", series.pop("metrics")) | add_prefix("episodes", series)
    arrays |= add_prefix("policy", run.get_policy().arrays)
    for index, checkpoint in enumerate([*store.checkpoints, *filter(None, [store.best])]):
        arrays |= add_prefix(f"checkpoint.{index}", checkpoint.policy.arrays)
    return {name: hash(array.tobytes()) for name, array in arrays.items()} | {
        "counts": (run.steps, run.episodes),
        "evaluations": history.evaluations,
        "changes": history.changes,
        "first_success": history.first_success,
        "settings": dict(run.settings),
    }
