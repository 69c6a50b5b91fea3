"""Updating the chart panes from snapshots, within a CPU and bandwidth budget."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from rltui.diagnostics.snapshot import Snapshot
from rltui.tui.panes.chart_panes import ChartPanes
from rltui.tui.state.dispatcher import Dispatcher
from rltui.tui.state.playback import Playback, PlaybackAdvanced, PlaybackClock
from rltui.tui.state.snapshot_source import SnapshotSource
from rltui.tui.widgets.render_context import RenderContext

MAX_CPU_FRACTION = 0.025  # For each chart. Drawing holds the GIL, which stalls training.
MAX_REDRAW_INTERVAL_SECONDS = 5.0
MAX_CHART_DELAY_SECONDS = 1.0  # The world pane stops animating while a chart is overdue by more than this.
MAX_FOLLOWED_VECTOR_STEPS_PER_SECOND = 100  # Up to this speed, the world pane displays the training steps.
EPISODE_END_PAUSE_SECONDS = 0.5


@dataclass
class _ScheduledChart:
    # Called with a snapshot and whether training is in progress. Returns the CPU seconds that its worker last used.
    redraw_chart: Callable[[Snapshot, bool], float]
    due_time: float = 0.0
    last_cpu_seconds: float = 0.0


class PaneRefreshController:
    """Schedules the redraws of `charts` from `source`, and animates the world pane with a playback."""

    def __init__(
        self, source: SnapshotSource, dispatcher: Dispatcher, charts: ChartPanes, render_context: RenderContext
    ) -> None:
        self._source, self._dispatcher, self._charts = source, dispatcher, charts
        self._render_context, self._intervals = render_context, render_context.refresh_intervals
        self._playback: Playback | None = None
        self._playback_clock = PlaybackClock(self._intervals.world)
        self._schedule = [
            _ScheduledChart(self._redraw_plot),
            _ScheduledChart(self._redraw_heatmap, due_time=self._intervals.charts / 2),
        ]

    @property
    def is_following_training(self) -> bool:
        """Whether the world pane displays the training environment instead of a greedy playback."""
        source, snapshot = self._source, self._source.snapshot
        if snapshot and not snapshot.task.create_backend:
            return True
        if snapshot is None or snapshot.state not in ("training", "paused") or not snapshot.has_env_steps:
            return False
        max_speed = MAX_FOLLOWED_VECTOR_STEPS_PER_SECOND * snapshot.settings.get("copies", 1)
        is_slow = isinstance(source.speed, int) and source.speed <= max_speed
        return (is_slow or source.is_single_stepping) and not source.selected_checkpoint

    def show_snapshot(self, snapshot: Snapshot, is_final: bool = False) -> None:
        """Display `snapshot`. During training the redraws are throttled, unless it `is_final`."""
        if snapshot.task.create_backend and (self._playback is None or self._playback.task is not snapshot.task):
            self.close_playback()
            self._playback = Playback(snapshot.task, self._dispatcher)
        trace = None if self._source.selected_checkpoint else snapshot.update_trace
        self._charts.heatmap.highlight_entry(trace.updated_entry if trace else None)
        is_training = snapshot.state in ("training", "rewinding") and not is_final
        for chart in sorted(self._schedule, key=lambda chart: chart.due_time):
            if not is_training:
                self._redraw_and_reschedule(chart, snapshot, is_training)
            elif time.monotonic() >= chart.due_time and not self._render_context.is_congested:
                self._redraw_and_reschedule(chart, snapshot, is_training)
                break  # One chart per frame keeps key latency low.
        if self.is_following_training:
            time_step = trace.time_step if trace and trace.time_step else snapshot.time_step
            self._charts.world.show_time_step(snapshot.task, snapshot.policy, time_step, "training")
            self._charts.heatmap.mark_agent(time_step.observation)

    def show_selected_checkpoint(self) -> None:
        """Move the plot's cursor to the selected checkpoint, and display its policy in the other charts."""
        if (snapshot := self._source.current_snapshot) is None:
            return
        plot, checkpoint = self._charts.plot, self._source.selected_checkpoint
        plot.update_view(cursor=checkpoint and (checkpoint.episodes if plot.view.by_episode else checkpoint.steps))
        self._redraw_heatmap(snapshot, is_training=False)
        if self._playback:
            self._playback.request_new_episode(self._source.get_displayed_policy(snapshot), queue_if_busy=True)

    def clear_panes(self) -> None:
        """Remove the old run from the charts."""
        self.close_playback()
        self._charts.heatmap.clear_content()
        self._charts.world.clear_content()
        self._charts.plot.action_reset_view()

    def advance_playback(self) -> None:
        """Request the playback's next steps. Call this every `RefreshIntervals.world` seconds while animating."""
        snapshot, playback = self._source.snapshot, self._playback
        if snapshot is None or playback is None or playback.task is not snapshot.task:
            return
        # The charts have priority: they wait for an uncongested link, which this animation could keep congested.
        chart_delay = time.monotonic() - min(chart.due_time for chart in self._schedule)
        is_chart_overdue = snapshot.state == "training" and chart_delay > MAX_CHART_DELAY_SECONDS
        if self._render_context.is_congested or is_chart_overdue or self.is_following_training:
            return
        if step_count := self._playback_clock.take_due_steps(snapshot.task.definition.steps_per_second):
            playback.request_steps(self._source.get_displayed_policy(snapshot), step_count)

    def show_playback(self, message: PlaybackAdvanced) -> None:
        """Display the last time step of `message`, unless its playback is stale."""
        snapshot, checkpoint = self._source.snapshot, self._source.selected_checkpoint
        if snapshot is None or message.playback is not self._playback or message.playback.task is not snapshot.task:
            return
        if self.is_following_training:
            return
        time_step, policy = message.time_steps[-1], self._source.get_displayed_policy(snapshot)
        caption = checkpoint.label if checkpoint else "greedy policy"
        self._charts.world.show_time_step(snapshot.task, policy, time_step, caption)
        self._charts.heatmap.mark_agent(time_step.observation)
        if time_step.done:
            self._playback_clock.delay_next_step(EPISODE_END_PAUSE_SECONDS)

    def close_playback(self) -> None:
        """Stop the playback's worker."""
        if self._playback:
            self._playback.close()
        self._playback = None

    def _redraw_and_reschedule(self, chart: _ScheduledChart, snapshot: Snapshot, is_training: bool) -> None:
        start_time, start_cpu_time = time.monotonic(), time.thread_time()
        worker_cpu_seconds = chart.redraw_chart(snapshot, is_training)
        cpu_seconds = max(time.thread_time() - start_cpu_time, worker_cpu_seconds)
        # The minimum of two samples, so that one slow redraw, such as the first, does not freeze the chart.
        cpu_interval = min(min(cpu_seconds, chart.last_cpu_seconds) / MAX_CPU_FRACTION, MAX_REDRAW_INTERVAL_SECONDS)
        # Snapshots arrive every `status` seconds, so half of that rounds to the nearest one.
        chart.due_time = start_time + max(self._intervals.charts - self._intervals.status / 2, cpu_interval)
        chart.last_cpu_seconds = cpu_seconds

    def _redraw_plot(self, _snapshot: Snapshot, _is_training: bool) -> float:
        plot = self._charts.plot
        if plot.view.cursor is None:
            plot.redraw_canvas()
        else:
            plot.redraw_with_hint()
        return 0.0

    def _redraw_heatmap(self, snapshot: Snapshot, is_training: bool) -> float:
        heatmap, policy = self._charts.heatmap, self._source.get_displayed_policy(snapshot)
        heatmap.show_policy(
            snapshot.task,
            policy,
            lambda: policy.get_visit_counts() or snapshot.sampled_visits,
            use_hysteresis=is_training,
            optimal_values=snapshot.optimal_values,
        )
        return heatmap.render_worker.last_cpu_seconds
