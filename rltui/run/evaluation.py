"""Evaluation of a greedy policy: exact where the MDP is known, and otherwise over new episodes."""

import time
from collections.abc import Generator
from typing import TypeVar

from rltui.core.jit.rng import create_rng_state
from rltui.core.metrics.history import EvalResult
from rltui.core.spaces import Array
from rltui.core.tasks.task import Task
from rltui.core.vector.evaluation import EvalProgress
from rltui.policies.base import Policy
from rltui.run.chunk_size import AdaptiveChunkSize

FULL_EVAL_EPISODES = 100
MAX_EVAL_ENVS = 256
PROGRESS_DELAY_SECONDS = 2.0
MAX_FAST_EXACT_BACKUPS = 10**6  # States times steps.
MIN_LOOKAHEAD_STEPS = 20_000
MIN_CUT_PROBABILITY = 1e-6  # An exact score with a smaller one is not marked as cut.

Result = TypeVar("Result")
Interruptible = Generator[None, None, Result]  # A computation that yields every few milliseconds.


def run_to_completion(computation: Interruptible[Result]) -> Result:
    """Exhaust `computation` and return its result."""
    while True:
        try:
            next(computation)
        except StopIteration as stop:
            return stop.value


class Evaluator:
    """Evaluates policies on `task`, in environments of its own, so that training is unaffected.

    `num_gymnasium_envs` is the number of parallel environments to use if the task is not compiled.
    `longest_episode` is the length of the longest episode that an evaluation has played.
    """

    def __init__(self, task: Task, num_gymnasium_envs: int = 1, longest_episode: int = 0) -> None:
        self.task = task
        self.longest_episode = longest_episode
        self.last_step_count = 0  # The environment steps that the last evaluation took.
        self._max_envs = MAX_EVAL_ENVS if task.compiled else num_gymnasium_envs
        self._chunk_size = AdaptiveChunkSize()
        self._progress: EvalProgress | None = None
        self._start_time = 0.0

    @property
    def progress(self) -> tuple[int, int] | None:
        """The completed and total episodes of an evaluation that has run for over PROGRESS_DELAY_SECONDS."""
        if self._progress is None or time.monotonic() < self._start_time + PROGRESS_DELAY_SECONDS:
            return None
        return self._progress.completed_episodes, len(self._progress.returns)

    def evaluate_policy(
        self, policy: Policy, episode_count: int, rng_state: Array, lookahead_steps: int | None = None
    ) -> Interruptible[EvalResult]:
        """Evaluate `policy` exactly or over `episode_count` episodes. The result's training counts are 0.

        If the task's time limit is inferred, episodes may first run for `lookahead_steps`. Only if one of them does
        not end by then is the evaluation repeated with that time limit, and marked as cut. By default, the lookahead
        costs about as many steps as that repetition, and is at least twice `longest_episode`.
        """
        task, self.last_step_count = self.task, 0
        cut_at = task.max_episode_steps if task.uses_default_time_limit else None
        mdp = task.mdp if task.compiled else None
        is_full = episode_count >= FULL_EVAL_EPISODES
        # On a very large MDP, exact evaluation is too slow for every point of the curve.
        if mdp and (is_full or len(mdp.initial_distribution) * task.max_episode_steps <= MAX_FAST_EXACT_BACKUPS):
            actions = policy.select_actions(mdp.observations, mdp.action_masks if task.masked else None)
            value, cut_probability = yield from mdp.compute_expected_return(actions[:, 0], task.max_episode_steps)
            return EvalResult(0, 0, value, 0, cut_at=cut_at if cut_probability > MIN_CUT_PROBABILITY else None)

        if lookahead_steps is None:
            lookahead_steps = max(episode_count * task.max_episode_steps, 2 * self.longest_episode, MIN_LOOKAHEAD_STEPS)
        extended_task = task.extend_time_limit(lookahead_steps)
        is_extended = extended_task is not task
        played = yield from self._play_episodes(extended_task, policy, episode_count, rng_state.copy(), is_extended)
        if is_extended and played.is_cut.any():
            played = yield from self._play_episodes(task, policy, episode_count, rng_state, stop_if_cut=False)
        self.longest_episode = max(self.longest_episode, int(played.lengths.max()))
        return EvalResult(
            steps=0,
            episodes=0,
            value=float(played.returns.mean()),
            episode_count=episode_count,
            std=float(played.returns.std()),
            cut_at=cut_at if played.is_cut.any() else None,
            longest_episode=int(played.lengths.max()),
        )

    def _play_episodes(
        self, task: Task, policy: Policy, episode_count: int, rng_state: Array, stop_if_cut: bool
    ) -> Interruptible[EvalProgress]:
        env = task.create_batched_env(min(episode_count, self._max_envs), rng_state)
        try:
            env.backend.freeze_wrapper_state(policy.wrapper_state)
            env.reset()
            progress = EvalProgress.create(episode_count, env.num_envs)
            self._progress, self._start_time = progress, time.monotonic()
            while not (progress.done or (stop_if_cut and progress.is_cut.any())):
                num_vector_steps, start_time = self._chunk_size.num_vector_steps, time.perf_counter()
                env.check_status(policy.run_evaluation_steps(env, progress, num_vector_steps))
                # The last chunk ends early, so its duration says nothing about a full one.
                measured_steps = 0 if progress.done else num_vector_steps
                self._chunk_size.record_duration(measured_steps, time.perf_counter() - start_time)
                yield
            is_unfinished = progress.episode_indices < episode_count
            self.last_step_count += int(progress.lengths.sum() + env.buffers.episode_lengths[is_unfinished].sum())
            return progress
        finally:
            self._progress = None
            env.close()


def create_eval_rng_state(seed: int, steps: int, episode_count: int) -> Array:
    """Create the generator state for evaluating `episode_count` episodes after `steps` steps of the run `seed`."""
    return create_rng_state(seed, f"score {episode_count}", steps)
