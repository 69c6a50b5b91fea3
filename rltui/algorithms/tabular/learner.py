"""The Python side of a tabular learner: it owns the Q-table and passes it to the compiled loop."""

from collections.abc import Callable, Iterable
from typing import Any, ClassVar

import numpy as np

from rltui.algorithms.base import Learner
from rltui.algorithms.exploration import Exploration
from rltui.algorithms.tabular.adaptive_grid import fit_grid, get_next_check_step
from rltui.algorithms.tabular.centering import CENTERING_INTERVAL, create_totals, take_value_shift
from rltui.algorithms.tabular.loop import NO_ACTION, TabularState
from rltui.algorithms.tabular.update_log import MAX_ENTRIES, UpdateLog
from rltui.algorithms.update_trace import UpdateTrace, format_operand, format_state
from rltui.core import limits
from rltui.core.jit.rng import Random
from rltui.core.metrics.episode_statistics import RESERVOIR_SIZE
from rltui.core.serialization.state_dict import ValidRange
from rltui.core.settings import SettingValues
from rltui.core.spaces import Array
from rltui.core.tasks.task import Task
from rltui.core.vector.monitored_env import MonitoredEnv
from rltui.policies.base import Policy
from rltui.policies.features.discretizer import Grid
from rltui.policies.table import VALID_AFTER_MASKED, TablePolicy


class TabularLearner(Learner):
    """A learner with a Q-table of shape (state_count, action_count). A subclass sets `kernel`."""

    state_attributes: Any = ("q", "visit_counts", "action_masks", "next_action", "random")
    kernel: ClassVar[Callable[..., int]]  # `run_steps`, compiled with the subclass's update rule.
    further_updates_message = ""  # The microscope's text for a step with several updates.
    no_update_message = ""

    def __init__(self, task: Task, settings: SettingValues, random: Random) -> None:
        super().__init__(task, settings, random)
        self.grid = Grid.of(task.spaces, settings["bins"], settings["ranges"], self.get_bytes_per_entry())
        shape = (self.get_row_count(), task.spaces.actions.count)
        self.q = np.full(shape, settings["initial_q"])
        self.visit_counts = np.zeros(shape)
        self.action_masks = np.ones(shape, np.uint8)
        self.next_action = np.array([NO_ACTION])
        self.update_log = UpdateLog.create(0)
        self.needs_observation_sample = settings["adapt_ranges"] and task.spaces.continuous and not settings["ranges"]
        if self.needs_observation_sample:
            self.state_attributes += ("grid.lows", "grid.densities")
        self.centering_totals = create_totals(settings.get("center_values", False))
        if len(self.centering_totals):
            self.state_attributes += ("centering_totals",)

    def get_bytes_per_entry(self) -> int:
        """Return the memory for one state-action pair, which is checked against the limit before allocating."""
        return 17  # q, visit_counts and action_masks.

    def get_row_count(self) -> int:
        """Return the number of rows in the Q-table."""
        return self.grid.size

    def get_rule_state(self) -> Any:
        """Return the update rule's `rule_state` argument: arrays, numbers, or tuples of them."""
        return ()

    def get_step_size_decay(self) -> float:
        """Return the rate at which α decays with an entry's visit count."""
        return self.settings["learning_rate_decay"]

    def get_termination_penalty(self) -> float:
        """Return the amount subtracted from the reward on reaching a terminal state."""
        return self.settings["termination_penalty"]

    def shift_values(self, shift: float) -> None:
        """Add `shift` to every action value."""
        if shift:
            self.q += shift

    def move_grid(self, grid: Grid) -> None:
        """Replace the grid with `grid`, which has the same bin counts. Each state inherits the values at its center."""
        self.copy_states(self.grid.states(grid.get_centers(np.arange(grid.size))))
        self.grid = grid

    def copy_states(self, source_states: Array) -> None:
        """Give each state the values of its entry of `source_states`, and drop whatever else refers to old states."""
        self.q[:], self.action_masks[:] = self.q[source_states], self.action_masks[source_states]
        self.visit_counts[:] = 0  # The values are only approximate now, so the step sizes start again.

    def run_vector_steps(self, env: MonitoredEnv, num_vector_steps: int, max_episodes: int) -> None:
        grid_step = get_next_check_step(env.steps) if self.needs_observation_sample else limits.MAX_STEPS
        centering_step = limits.MAX_STEPS
        if len(self.centering_totals):
            centering_step = (env.steps // CENTERING_INTERVAL + 1) * CENTERING_INTERVAL
        self._run_kernel(env, min(num_vector_steps, grid_step - env.steps, centering_step - env.steps), max_episodes)

        if env.steps == centering_step:
            self.shift_values(take_value_shift(self.centering_totals, env.steps, self.settings["gamma"]))
        if env.steps == grid_step:
            statistics = env.metrics.statistics
            sample = statistics.observation_reservoir[: statistics.counters[RESERVOIR_SIZE]]
            if grid := fit_grid(self.grid, self.spaces, sample, env.steps):
                self.move_grid(grid)
                self.discard_active_episodes()

    def _run_kernel(self, env: MonitoredEnv, num_vector_steps: int, max_episodes: int) -> None:
        self.update_log = UpdateLog.create(MAX_ENTRIES if self.trace_enabled else 0)
        table = TabularState(
            grid=self.grid,
            q=self.q,
            visit_counts=self.visit_counts,
            action_masks=self.action_masks,
            next_action=self.next_action,
            rng_state=self.random.rng_state,
            update_log=self.update_log,
            centering_totals=self.centering_totals,
            exploration=Exploration.from_settings(self.settings),
            gamma=self.settings["gamma"],
            learning_rate=self.settings["learning_rate"],
            learning_rate_decay=self.get_step_size_decay(),
            termination_penalty=self.get_termination_penalty(),
        )
        buffers, statistics = env.batched_env.buffers, env.metrics.statistics
        status = type(self).kernel(table, self.get_rule_state(), buffers, statistics, num_vector_steps, max_episodes)
        env.batched_env.check_status(status)

    def policy(self) -> Policy:
        return TablePolicy.of(self.spaces, self.grid, self.q, self.action_masks, self.visit_counts)

    def describe_update(self, trace: UpdateTrace) -> None:
        entries = self.update_log.get_entries()
        trace.updated = bool(entries)
        if not entries:
            trace.add_line(self.no_update_message, "muted")
            return
        assert trace.updated_entry
        entry, (reward, next_value) = entries[0], self.update_log.target_terms
        if np.isnan(reward):
            target_formula, target = "return", format_operand(entry.target)
        else:
            target_formula = "reward + γ × next"
            target = f"{reward:.4g} + {self.settings['gamma']:g} × {format_operand(next_value)}"
        state = "this cell" if self.spaces.continuous else format_state(self.task, trace.updated_entry[0])
        action = self.spaces.actions.names[entry.action]
        expression = f"{entry.old_value:.4g} + {entry.alpha:.3g} × ({target} - {format_operand(entry.old_value)})"
        trace.add_line(f"Q({state}, {action}) ← {expression} = {entry.new_value:.4g}", "accent")
        trace.add_line(f"old + α × ({target_formula} - old)", "muted")
        if len(entries) > 1:
            trace.add_line(f"{self.further_updates_message} {len(entries) - 1} more updates.", "muted")

    def get_scheduled_values(self, env: MonitoredEnv) -> SettingValues:
        return Exploration.from_settings(self.settings).get_scheduled_values(env.metrics.statistics)

    def get_valid_ranges(self) -> Iterable[ValidRange]:
        yield ValidRange("next_action", self.next_action, NO_ACTION, self.spaces.actions.count - 1)
        yield ValidRange("visit_counts", self.visit_counts, 0, limits.MAX_STEPS)
        yield ValidRange("the maximum of each action mask", self.action_masks.max(axis=1), 1, VALID_AFTER_MASKED)

    def discard_active_episodes(self) -> None:
        self.next_action[0] = NO_ACTION
