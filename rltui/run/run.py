"""A run: a learner, its environments, and its evaluations. `TrainingLoop` drives it."""

import secrets
import time
from collections.abc import Iterable, Mapping
from typing import Any

from rltui.core.errors import DivergedError, InputError, RunError, format_error
from rltui.core.jit.numba_internals import compile_timer
from rltui.core.jit.rng import Random, create_rng_state
from rltui.core.metrics.episode_statistics import create_statistics
from rltui.core.metrics.history import EvalResult, History, SettingChange
from rltui.core.metrics.logger import MetricLogger
from rltui.core.serialization.state_dict import add_prefix, select_prefix
from rltui.core.settings import SettingValues
from rltui.core.spaces import Spaces
from rltui.core.vector.monitored_env import MonitoredEnv
from rltui.envs.task_factory import make_task
from rltui.policies.base import Policy
from rltui.run.checkpoints import CheckpointStore, load_saved_policy
from rltui.run.chunk_size import AdaptiveChunkSize
from rltui.run.config import Budget, RunConfig, fill_defaults
from rltui.run.evaluation import (
    FULL_EVAL_EPISODES,
    Evaluator,
    Interruptible,
    create_eval_rng_state,
    run_to_completion,
)
from rltui.run.evaluation_schedule import EvaluationSchedule
from rltui.run.plugin_restore import restore_plugin_learner
from rltui.run.worker_count import select_worker_count

SCREENING_EPISODES = 10
EPISODE_RESTARTED_MESSAGE = "The environment did not repeat the episode that was under way, so a new one starts."


class Run:
    """Its results depend only on `config` and the setting changes, not on chunk sizes, pauses or evaluation.

    Args:
        spaces: The spaces that a saved run was trained with, including its estimated ranges.
        scheduled_changes: Setting changes to apply during training, in step order, such as another run's `changes`.
    """

    def __init__(
        self, config: RunConfig, spaces: Spaces | None = None, scheduled_changes: Iterable[SettingChange] = ()
    ) -> None:
        self.config = config
        self.run_id = secrets.token_hex(8)  # Distinguishes runs of user code, which can change under the same name.
        self.settings = settings = config.params
        self.budget = config.budget
        self.changes: list[SettingChange] = []
        self.scheduled_changes = list(scheduled_changes)
        self.train_seconds = 0.0
        self.diverged = False
        self.failed = False  # Whether the last `TrainingLoop.advance` raised an error.
        self.full_evaluation: EvalResult | None = None  # The latest that is exact or has FULL_EVAL_EPISODES episodes.

        self.task = task = make_task(
            config.definition,
            config.env_args,
            settings["action_mask"],
            spaces,
            config.reward_threshold,
            factored=config.algorithm.has_action_heads,
            worker_count=select_worker_count(config),
        )
        learner_class = config.algorithm.load_learner_class()
        self.learner = learner_class(task, settings, Random(create_rng_state(config.seed, "learner")))
        if config.initial_policy_state:
            self.learner.load_policy_state(config.initial_policy_state)
        self.env = self._create_env()
        self.checkpoint_store = CheckpointStore(settings["evaluate_every"], self.learner.policy())
        evaluation_fraction = 0 if task.compiled else settings["evaluation_fraction"]
        self._evaluation_schedule = EvaluationSchedule(evaluation_fraction, settings["evaluate_every"])
        self.evaluator = Evaluator(task, self.env.batched_env.num_envs)

        self.needs_reset = True
        self._periodic_evaluation: Interruptible[EvalResult] | None = None
        self._chunk_size = AdaptiveChunkSize()
        self.start_episodes()

    @property
    def steps(self) -> int:
        """The number of training steps so far, summed over the parallel environments."""
        return self.env.steps

    @property
    def episodes(self) -> int:
        """The number of completed training episodes."""
        return self.env.episodes

    @property
    def finished(self) -> bool:
        """Whether the budget is used up and no periodic evaluation is due."""
        return self.has_reached(self.budget) and not self.evaluation_due

    @property
    def evaluation_due(self) -> bool:
        """Whether a periodic evaluation must complete before training continues."""
        return not self.diverged and self.steps >= self.next_evaluation_step

    @property
    def next_evaluation_step(self) -> int:
        """The step of the next periodic evaluation."""
        return max(self.checkpoint_store.next_evaluation_step, self._evaluation_schedule.earliest_step)

    @property
    def has_full_evaluation(self) -> bool:
        """Whether `full_evaluation` is of the current policy."""
        return self.full_evaluation is not None and self.full_evaluation.steps == self.steps

    @property
    def latest_evaluation(self) -> EvalResult | None:
        """The most recent evaluation; of a periodic and a full one at the same step, the full one."""
        candidates = [*filter(None, [self.full_evaluation]), *self.checkpoint_store.evaluations[-1:]]
        return max(candidates, key=lambda result: result.steps, default=None)

    @property
    def is_solved(self) -> bool:
        """Whether a full evaluation of the current policy reached the reward threshold."""
        return self.full_evaluation is not None and self.has_full_evaluation and self.is_solved_by(self.full_evaluation)

    def has_reached(self, target: Budget) -> bool:
        """Return whether the step or episode count has reached `target`."""
        return self.steps >= target.steps or self.episodes >= target.episodes

    def is_solved_by(self, result: EvalResult) -> bool:
        """Return whether `result` reaches the reward threshold."""
        return self.task.is_solved_by(result.value)

    def get_policy(self) -> Policy:
        """Return the current policy or, after divergence, the best checkpoint."""
        if self.diverged:
            return self.checkpoint_store.best.policy
        policy = self.learner.policy()
        policy.wrapper_state = self.env.batched_env.backend.get_wrapper_state()
        return policy

    def get_history(self) -> History:
        """Copy the training episodes, evaluations and setting changes so far."""
        return History(
            self.steps,
            self.episodes,
            self.env.metrics.get_episode_series(),
            tuple(self.checkpoint_store.evaluations),
            tuple(self.changes),
            first_success=self.env.metrics.get_first_success(),
            reward_threshold=self.task.reward_threshold,
            episodes_shortened=self.env.batched_env.buffers.max_episode_steps < self.task.max_episode_steps,
        )

    def extend_budget(self, extension: Budget | None) -> None:
        """Allow `extension` from the current step. With None, a finished run gets its preset's budget again."""
        if extension or self.finished:
            self.budget = (extension or self.config.get_preset_config().budget).add_offset(self.steps, self.episodes)

    def change_settings(self, changes: SettingValues) -> None:
        """Validate and apply `changes` to live settings from the current step on, and log them."""
        self._apply_settings(self.config.apply_changes(self.settings, changes))

    def start_episodes(self) -> None:
        """Reset the environments, if the episodes in progress were lost or none has begun."""
        if self.needs_reset:
            self.learner.discard_active_episodes()
            self.env.batched_env.reset()
            self.needs_reset = False

    def train_chunk(self, target: Budget, max_seconds: float) -> None:
        """Train for about `max_seconds`, stopping at `target`, the next evaluation or the next scheduled change."""
        self._apply_due_changes()
        stop_steps = [target.steps, self.next_evaluation_step]
        stop_steps += [change.steps for change in self.scheduled_changes[:1]]
        vector_steps_left = -(-(min(stop_steps) - self.steps) // self.env.batched_env.num_envs)  # Rounded up.
        num_vector_steps = min(vector_steps_left, self._chunk_size.num_vector_steps)

        self.start_episodes()
        self.env.batched_env.buffers.stop_requested[0] = 0
        start_time = time.perf_counter() - compile_timer.seconds
        try:
            self.learner.run_vector_steps(self.env, num_vector_steps, target.episodes)
            if self.evaluation_due and not self.learner.policy().is_finite():
                raise DivergedError
        except DivergedError:
            self.diverged, self.full_evaluation = True, None
            raise
        except BaseException as error:
            self.needs_reset = True  # A vector step was interrupted.
            if isinstance(error, Exception) and not isinstance(error, RunError | InputError):
                raise RunError(f"{self.config.algorithm.name} failed ({format_error(error)}).") from error
            raise
        seconds = time.perf_counter() - compile_timer.seconds - start_time
        self.train_seconds += seconds
        self._chunk_size.record_duration(num_vector_steps, seconds, max_seconds)

    def interrupt_chunk(self) -> None:
        """Make the `train_chunk` call in progress return after its current vector step. Thread-safe."""
        self.env.batched_env.buffers.stop_requested[0] = 1

    def run_periodic_evaluation_chunk(self) -> EvalResult | None:
        """Continue the evaluation that is due for a few milliseconds. Returns its result once it is complete."""
        # Cleared first, so that an exception discards the generator.
        evaluation, self._periodic_evaluation = self._periodic_evaluation or self._evaluate_periodically(), None
        try:
            next(evaluation)
        except StopIteration as stop:
            return stop.value
        self._periodic_evaluation = evaluation
        return None

    def evaluate_in_chunks(self) -> Interruptible[EvalResult]:
        """Run a full evaluation of the current policy, unless it already has one."""
        if self.full_evaluation is None or not self.has_full_evaluation:
            self.full_evaluation = yield from self._evaluate_episodes(FULL_EVAL_EPISODES)
        return self.full_evaluation

    def confirm_solved(self) -> Interruptible[EvalResult | None]:
        """Run a full evaluation, unless a short one shows that it would fail, or failed ones have cost too much."""
        schedule = self._evaluation_schedule
        if schedule.is_limited and not self.has_full_evaluation:
            if not schedule.can_confirm(self.steps, 0):
                return None
            screening = yield from self._evaluate_episodes(SCREENING_EPISODES)
            schedule.confirmation_steps += self.evaluator.last_step_count
            if not self.is_solved_by(screening):
                return None
            yield from self.evaluate_in_chunks()
            schedule.confirmation_steps += self.evaluator.last_step_count
        result = yield from self.evaluate_in_chunks()
        if self.is_solved and self.checkpoint_store.first_solved is None:
            self.checkpoint_store.first_solved = result
        return result

    def evaluate_policy(self) -> EvalResult:
        """Return the full evaluation of the current policy, blocking until it is complete."""
        return run_to_completion(self.evaluate_in_chunks())

    def evaluate_if_fast(self) -> None:
        """Run the full evaluation if the environment is compiled."""
        if self.task.compiled:
            self.evaluate_policy()

    def state_dict(self) -> dict[str, Any]:
        """Return everything that changes during the run, as JSON values and arrays. The arrays are views."""
        return {
            "budget": self.budget,
            "changes": self.changes,
            "scheduled_changes": self.scheduled_changes,
            "train_seconds": self.train_seconds,
            "diverged": self.diverged,
            "needs_reset": self.needs_reset,
            "max_episode_steps": self.task.max_episode_steps,
            "full_evaluation": self.full_evaluation,
            **self._evaluation_schedule.state_dict(),
            **self.checkpoint_store.state_dict(),
            **add_prefix("policy", self.get_policy().state_dict()),
            **add_prefix("learner", self.learner.state_dict()),
            **add_prefix("env", self.env.state_dict()),
        }

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Restore `state` into a newly constructed run with the same config. `state` is validated."""
        self.budget = Budget.from_json(state["budget"])
        self.changes = [SettingChange.from_json(change) for change in state["changes"]]
        self.scheduled_changes = [SettingChange.from_json(change) for change in state["scheduled_changes"]]
        self.train_seconds = float(state["train_seconds"])
        self.diverged = bool(state["diverged"])
        self.full_evaluation = state["full_evaluation"] and EvalResult.from_json(state["full_evaluation"])
        self._evaluation_schedule.load_state_dict(state)
        self.checkpoint_store.load_state_dict(state, self.task.spaces)

        changed_values = {change.name: change.value for change in self.changes}
        self.settings = fill_defaults(self.config.algorithm, {**self.config.params, **changed_values})
        self.learner.apply_settings(self.settings)
        learner_state = select_prefix("learner", state)
        if self.config.algorithm.plugin_path:
            saved_policy = load_saved_policy(state, "policy", self.task.spaces)
            self.learner = restore_plugin_learner(self.learner, learner_state, saved_policy, self.diverged)
        else:
            self.learner.load_state_dict(learner_state)

        self._extend_time_limit(int(state["max_episode_steps"]))
        self.env.load_state_dict(select_prefix("env", state))
        self.needs_reset = bool(state["needs_reset"]) or not self.env.batched_env.backend.episodes_restored

    def close(self) -> None:
        """Close the environments, including those of an evaluation in progress."""
        self._periodic_evaluation = None
        self.env.batched_env.close()

    def _create_env(self) -> MonitoredEnv:
        seed, task = self.config.seed, self.task
        num_envs, max_episode_steps = self.settings.get("copies", 1), self.settings.get("episode_limit", 0)
        batched_env = task.create_batched_env(num_envs, create_rng_state(seed, "environment"), max_episode_steps)
        sample_observations = self.learner.policy().get_visit_counts() is None or self.learner.needs_observation_sample
        statistics = create_statistics(
            seed, len(task.spaces.axes), sample_observations, task.definition.success_threshold
        )
        return MonitoredEnv(batched_env, MetricLogger(statistics))

    def _apply_due_changes(self) -> None:
        if due := {change.name: change.value for change in self.scheduled_changes if change.steps <= self.steps}:
            self.scheduled_changes = [change for change in self.scheduled_changes if change.steps > self.steps]
            self._apply_settings(fill_defaults(self.config.algorithm, {**self.settings, **due}))

    def _apply_settings(self, settings: SettingValues) -> None:
        changed = [setting for setting in self.config.settings if settings[setting.name] != self.settings[setting.name]]
        for setting in changed:
            if not setting.live:
                raise InputError(f"{setting.name} cannot change during a run; start a new one.")
        for setting in changed:
            change = SettingChange(self.steps, self.episodes, setting.name, settings[setting.name])
            # Of several values for one setting at one step, only the last has any effect.
            self.changes = [earlier for earlier in self.changes if earlier[:3] != change[:3]] + [change]
        self.settings = settings
        self.learner.apply_settings(settings)

    def _evaluate_periodically(self) -> Interruptible[EvalResult]:
        store, schedule = self.checkpoint_store, self._evaluation_schedule
        episode_count = schedule.get_episode_count(self.task, self.steps)
        lookahead_steps = schedule.get_lookahead(self.task, is_first=not store.evaluations)
        result = yield from self._evaluate_episodes(episode_count, lookahead_steps)
        schedule.record_periodic(result, self.evaluator.last_step_count, lookahead_steps, self.task)
        if result.episode_count == 0:
            self.full_evaluation = result
        elif self.is_solved_by(result) and store.first_solved is None:
            # A few episodes can reach the threshold by chance.
            if not schedule.is_limited:
                result = yield from self.evaluate_in_chunks()
            elif schedule.can_confirm(self.steps, FULL_EVAL_EPISODES):
                yield from self.confirm_solved()
        if self.is_solved and store.first_solved is None:
            store.first_solved = self.full_evaluation
        store.add_evaluation(result, self.get_policy())
        # Only periodic evaluations affect training, since the others depend on when the user asks for them.
        if result.longest_episode > self.task.max_episode_steps:
            self._extend_time_limit(2 * result.longest_episode)
        return result

    def _evaluate_episodes(self, episode_count: int, lookahead_steps: int | None = None) -> Interruptible[EvalResult]:
        rng_state = create_eval_rng_state(self.config.seed, self.steps, episode_count)
        result = yield from self.evaluator.evaluate_policy(self.get_policy(), episode_count, rng_state, lookahead_steps)
        return result._replace(steps=self.steps, episodes=self.episodes)

    def _extend_time_limit(self, max_episode_steps: int) -> None:
        self.task = self.evaluator.task = self.task.extend_time_limit(max_episode_steps)
        time_limit = self.task.max_episode_steps
        batched_env, training_limit = self.env.batched_env, self.settings.get("episode_limit") or time_limit
        batched_env.buffers = batched_env.buffers._replace(max_episode_steps=min(training_limit, time_limit))
