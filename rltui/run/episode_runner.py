"""Greedy episodes for display, played in a separate environment."""

from dataclasses import replace

from rltui.core.jit.rng import create_rng_state
from rltui.core.tasks.task import Task
from rltui.core.vector.buffers import TimeStep
from rltui.policies.base import Policy


class EpisodeRunner:
    """Steps one rendered environment of `task`, seeded by `seed`. `time_step` is its current state."""

    def __init__(self, task: Task, seed: int = 0) -> None:
        self._batched_env = task.create_batched_env(1, create_rng_state(seed, "watching"), render=True)
        self._has_wrapper_state = False
        self.time_step = self.start_episode()

    def start_episode(self) -> TimeStep:
        """Reset the environment, and return the first time step."""
        self._batched_env.reset()
        self.time_step = self._batched_env.get_time_step()
        return self.time_step

    def run_steps(self, policy: Policy, max_steps: int) -> list[TimeStep]:
        """Follow `policy` for `max_steps` steps or to the end of the episode. After the end, start a new episode."""
        if policy.wrapper_state:
            self._batched_env.backend.freeze_wrapper_state(policy.wrapper_state)
            if not self._has_wrapper_state:  # The first observation was normalized without the statistics.
                self._has_wrapper_state = True
                self.start_episode()
        if self.time_step.done:
            return [self.start_episode()]
        buffers, time_steps = self._batched_env.buffers, []
        action = policy.select_actions(buffers.observations, buffers.masks)[0]
        for _ in range(max_steps):
            step_status = self._batched_env.step_first_env(action)
            action = policy.select_actions(buffers.observations, buffers.masks)[0]
            self.time_step = replace(self._batched_env.get_time_step(step_status), action=action)
            time_steps.append(self.time_step)
            if self.time_step.done:
                break
        return time_steps

    def close(self) -> None:
        """Close the environment."""
        self._batched_env.close()
