"""The Python interface: `train`, `load`, and the `Agent` that both return."""

import os
import warnings
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np
from gymnasium import Env

from rltui import registry
from rltui.core import limits
from rltui.core.action_masks import convert_mask, find_observation_mask
from rltui.core.errors import InputError, OverwriteError
from rltui.core.jit.rng import create_rng_state
from rltui.core.metrics.history import EvalResult, History
from rltui.core.settings import Setting, SettingValues
from rltui.core.spaces import Array
from rltui.core.tasks.env_source import Component, add_wrappers
from rltui.diagnostics.score_drop import describe_score_drop
from rltui.envs import lookup
from rltui.envs.wrapper_state import WrapperStatistics
from rltui.policies.base import Policy, ValuePolicy
from rltui.policies.networks.factories import NetworkSource, register_network
from rltui.policies.table import TablePolicy
from rltui.run.callbacks import StopOnRewardThreshold
from rltui.run.config import SEED, Budget, create_config
from rltui.run.evaluation import FULL_EVAL_EPISODES, Evaluator, run_to_completion
from rltui.run.run import EPISODE_RESTARTED_MESSAGE, Run
from rltui.run.training_loop import TrainingLoop
from rltui.storage import agent_file, compaction, paths
from rltui.storage.agent_file import AgentFile

FilePath = str | os.PathLike[str]
EPISODES = Setting("episodes", "", FULL_EVAL_EPISODES, "", low=1, high=limits.MAX_EVAL_EPISODES)


def train(
    env: registry.EnvSource,
    algorithm: str,
    *,
    seed: int = 0,
    steps: int | None = None,
    episodes: int | None = None,
    params: SettingValues | None = None,
    env_args: SettingValues | None = None,
    preset: str = registry.DEFAULT_PRESET,
    until_solved: bool = False,
    solved_at: float | None = None,
    plugin: FilePath | None = None,
    wrappers: Iterable[Component] = (),
    network: NetworkSource | None = None,
    jobs: int | None = None,
) -> "Agent":
    """Train a new agent with `algorithm`.

    Args:
        env: A Gymnasium id, `module:Id`, `file.py:ClassOrFactory`, or a function that creates an environment.
        steps: The budget in environment steps. Without it or `episodes`, the preset's budget applies.
        params: Setting values that override those of `preset`.
        env_args: Keyword arguments of the environment.
        until_solved: Stop once a full evaluation reaches the reward threshold.
        solved_at: A reward threshold that overrides the environment's.
        plugin: A Python file that declares `algorithm`.
        wrappers: Classes or functions that each take an environment and return one, innermost first.
        network: Takes `(observation_spec, output_size)` and returns a `torch.nn.Module`, for each network.
        jobs: The number of processes that step the environments. By default, slow ones use every core.

    Raises:
        InputError: An argument is invalid.
        RunError: The environment or the learner failed, or the values diverged.
    """
    registry.reload_user_code("" if plugin else algorithm)
    if plugin:
        registry.register_plugin(Path(plugin))
    if network is not None:
        params = {**(params or {}), "network": register_network(network)}
    config = create_config(
        add_wrappers(env, wrappers),
        algorithm,
        preset=preset,
        params=params,
        env_args=env_args,
        seed=seed,
        budget=Budget.from_counts(steps, episodes),
        solved_at=solved_at,
    )
    return Agent(Run(config.with_jobs(jobs))).train(until_solved=until_solved)


def load(
    path: FilePath,
    checkpoint: Literal["last", "best"] = "last",
    env: registry.EnvSource | None = None,
    plugin: FilePath | None = None,
    wrappers: Iterable[Component] = (),
    network: NetworkSource | None = None,
    jobs: int | None = None,
) -> "Agent":
    """Load the agent at `path`, or the saved agent of that name, with its "last" or "best" `checkpoint`.

    A file never runs code by itself. Acting needs only a `network` of the user's, but to evaluate or train an agent
    whose environment, wrappers or algorithm are user code, pass those too. The arguments are as for `train`.
    """
    if checkpoint not in ("last", "best"):
        raise InputError(f"checkpoint must be 'last' or 'best', not {checkpoint!r}.")
    registry.reload_user_code()
    if plugin:
        registry.register_plugin(Path(plugin))
    if network is not None:
        register_network(network)
    file = AgentFile(paths.find_agent(os.fspath(path)) or Path(path))
    return Agent(file, checkpoint == "best", add_wrappers(env or "", wrappers), jobs)


class Agent:
    """A trained policy and the run that produced it. `train` and `load` create one."""

    def __init__(
        self,
        source: Run | AgentFile,
        best: bool = False,
        env: registry.EnvSource | None = None,
        jobs: int | None = None,
    ) -> None:
        self._source = source  # A file is converted to a run only when needed, since that creates environments.
        self._best = best
        self._env, self._jobs = env, jobs
        self.policy: Policy = source.load_policy(best) if isinstance(source, AgentFile) else source.get_policy()

    def act(self, observation: Any, mask: Any = None) -> Any:
        """Return the greedy action for Gymnasium's raw `observation`. `mask` is in any form that training accepts.

        Raises:
            InputError: The agent was trained with masks that `observation` does not determine, and `mask` is None.
        """
        spaces = self.policy.spaces
        observations = spaces.validate_observation(observation)
        if mask is None and self._is_masked:
            mask = find_observation_mask(observation)
        masks = self._infer_masks(observations) if mask is None else self._validate_mask(mask)
        return spaces.actions.to_gymnasium(self.policy.select_actions(observations, masks)[0])

    def action_values(self, observation: Any) -> Array:
        """Return Q(`observation`, a) in reward units, of shape (action_count,)."""
        if not isinstance(self.policy, ValuePolicy):
            raise InputError("This agent selects its actions directly, and has no action values.")
        observations = self.policy.spaces.validate_observation(observation)
        return self.policy.compute_action_values(observations)[0].astype(np.float64)

    def evaluate(self, episodes: int = FULL_EVAL_EPISODES, seed: int = 0) -> float:
        """Return the greedy policy's mean return: exact if the MDP is known, else over `episodes` episodes."""
        rng_state = create_rng_state(SEED.validate_value(seed), "evaluate")
        evaluation = self.get_evaluator().evaluate_policy(self.policy, EPISODES.validate_value(episodes), rng_state)
        return _report_score(run_to_completion(evaluation))

    def make_env(self, **env_args: Any) -> Env[Any, Any]:
        """Create the environment that `act` expects: with its arguments, its wrappers and their frozen statistics.

        `env_args`, such as `render_mode`, are added to the saved arguments.
        """
        if isinstance(self._source, Run):
            definition, saved_args = self._source.config.definition, self._source.config.env_args
        else:
            definition, saved_args = self._source.load_environment(self._env, sampled=False)
        env = lookup.make_env(definition, {**saved_args, **env_args})
        WrapperStatistics(env).set_state(self.policy.wrapper_state, frozen=True)
        return env

    def get_evaluator(self) -> Evaluator:
        """Return an evaluator for the agent's task."""
        if isinstance(self._source, Run):
            return self._source.evaluator
        return self._source.create_evaluator(self._env)

    def train(
        self,
        steps: int | None = None,
        episodes: int | None = None,
        params: SettingValues | None = None,
        until_solved: bool = False,
    ) -> "Agent":
        """Continue training for `steps` or `episodes` more, with the live settings in `params` changed. Returns self.

        With `until_solved`, stop once a full evaluation reaches the reward threshold.
        """
        run = self._get_run()
        run.change_settings(params or {})
        run.extend_budget(Budget.from_counts(steps, episodes))
        try:
            TrainingLoop(run, [StopOnRewardThreshold(run)] if until_solved else []).run_to_end()
        finally:
            self.policy = run.get_policy()
        if drop := describe_score_drop(run.get_history(), run.latest_evaluation):
            warnings.warn(f'{drop} To get it, save this agent and load it with checkpoint="best".', stacklevel=2)
        return self

    def save(self, path: FilePath, overwrite: bool = False) -> Path:
        """Write the agent to `path`, and return the absolute path. Replacing a different agent needs `overwrite`."""
        target = Path(path).expanduser().absolute()
        try:
            if isinstance(self._source, AgentFile) and not self._best:
                self._source.copy_to(target, overwrite)
            else:
                self._get_run().evaluate_if_fast()
                agent_file.save_run(self._get_run(), target, overwrite)
        except OverwriteError as error:
            raise OverwriteError(error.path, f"{error.reason}; pass overwrite=True to replace it") from None
        return target

    @property
    def steps(self) -> int:
        """The number of training steps so far."""
        return (self._source.summary if isinstance(self._source, AgentFile) else self._source).steps

    @property
    def episodes(self) -> int:
        """The number of completed training episodes."""
        return (self._source.summary if isinstance(self._source, AgentFile) else self._source).episodes

    @property
    def params(self) -> dict[str, Any]:
        """The current value of every setting."""
        return dict(self._source.settings)

    @property
    def score(self) -> float:
        """The greedy policy's mean return in a full evaluation."""
        return self.evaluate() if self._best else _report_score(self._get_run().evaluate_policy())

    @property
    def history(self) -> History:
        """The training episodes, evaluations and setting changes so far."""
        return self._get_run().get_history()

    def __repr__(self) -> str:
        return f"<rltui.Agent after {self.steps:,} steps>"

    def _get_run(self) -> Run:
        if self._best:
            raise InputError("The best checkpoint is only a policy; load the file without it to train or save.")
        if isinstance(self._source, AgentFile):
            if warning := compaction.format_resume_warning(self._source.record):
                warnings.warn(warning, stacklevel=3)
            self._source = self._source.resume_run(self._env, self._jobs)
            if not self._source.env.batched_env.backend.episodes_restored:
                warnings.warn(EPISODE_RESTARTED_MESSAGE, stacklevel=3)
        return self._source

    @property
    def _is_masked(self) -> bool:
        return (self._source.task if isinstance(self._source, Run) else self._source).masked

    def _infer_masks(self, observations: Array) -> Array | None:
        if not self._is_masked:
            return None
        if isinstance(self.policy, TablePolicy) and (masks := self.policy.infer_masks(observations)) is not None:
            return masks
        if self._mask_table is None:
            raise InputError(
                'This agent was trained with action masks; pass mask=info["action_mask"] to act, or its equivalent.'
            )
        return self._mask_table[observations[:, 0].astype(np.int64)]

    @cached_property
    def _mask_table(self) -> Array | None:
        if isinstance(self._source, AgentFile) and self._source.summary.env not in registry.get_env_definitions():
            return None  # Acting never runs the user's code.
        return self.get_evaluator().task.mask_table

    def _validate_mask(self, mask: Any) -> Array:
        actions = self.policy.spaces.actions
        is_valid = convert_mask(actions, mask)
        if not all(is_valid[head].any() for head in actions.heads):
            raise InputError("A mask must allow an action, so its entries cannot be all 0.")
        return is_valid[None].astype(np.uint8)


def _report_score(result: EvalResult) -> float:
    """A float cannot be marked as cut, so this warns."""
    if result.cut_at:
        warnings.warn(f"The score includes episodes that were cut at {result.cut_at:,} steps.", stacklevel=3)
    return result.value
