"""The main screen, which routes messages and key actions to the controllers."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from importlib import import_module
from typing import TYPE_CHECKING, ClassVar

from textual.app import SystemCommand
from textual.binding import Binding, BindingType
from textual.screen import Screen

from rltui.core.errors import InputError
from rltui.tui.controllers.files import FileController
from rltui.tui.controllers.inspection import InspectionController
from rltui.tui.controllers.map_editor import MapEditorController
from rltui.tui.controllers.messages import AnnouncementPosted, DialogRequested, ReplayRequested
from rltui.tui.controllers.status_messages import StatusMessageController
from rltui.tui.controllers.training import TrainingController
from rltui.tui.panes.heatmap import HeatmapPane
from rltui.tui.panes.settings import SettingsPane
from rltui.tui.screens.playground_layout import PlaygroundLayout
from rltui.tui.state import messages
from rltui.tui.state.bindings import PLAYGROUND_BINDINGS
from rltui.tui.state.playground_state import PlaygroundState, StartupOptions
from rltui.tui.state.session_client import create_run

if TYPE_CHECKING:
    from rltui.tui.controllers.comparison import ComparisonController
    from rltui.tui.controllers.experiments import ExperimentController
    from rltui.tui.controllers.lesson import LessonController
    from rltui.tui.screens.agent_browser import AgentSelection


class PlaygroundScreen(PlaygroundLayout):
    """Trains the run that `options` specifies. Whatever the first paint does not need is imported on first use."""

    BINDINGS: ClassVar[list[BindingType]] = [
        *(Binding(binding.keys, binding.action) for binding in PLAYGROUND_BINDINGS),
        Binding("escape", "cancel_or_focus_settings"),
    ]

    def __init__(self, options: StartupOptions) -> None:
        super().__init__(PlaygroundState(options))
        state, client, dispatcher = self.state, self.client, self.dispatcher
        self.training = TrainingController(state, client, dispatcher, self.charts)
        self.files = FileController(state, client, dispatcher)
        self.inspection = InspectionController(state, client, dispatcher, self.charts)
        self.map_editor = MapEditorController(state, client, dispatcher, self.charts)
        self.status_messages = StatusMessageController(state, dispatcher, self.hint_bar, self.get_focus_hint)
        self._comparison: ComparisonController | None = None
        self._options = options
        self._is_snapshot_pending = False
        client.open_run(lambda: options.run or create_run(options.config), options.source_path, options.start)

    @property
    def comparison(self) -> "ComparisonController":
        """The controller for previews and forks."""
        from rltui.tui.controllers.comparison import ComparisonController

        if self._comparison is None:
            self._comparison = ComparisonController(self.state, self.client, self.dispatcher, self.charts.plot)
        return self._comparison

    @cached_property
    def experiments(self) -> "ExperimentController":
        """The controller for other seeds, ablations and sweeps."""
        from rltui.tui.controllers.experiments import ExperimentController

        return ExperimentController(self.state, self.client, self.dispatcher, self.charts.plot, self.progress_bar)

    @cached_property
    def lessons(self) -> "LessonController":
        """The controller for lessons."""
        from rltui.tui.controllers.lesson import LessonController

        return LessonController(
            self.state, self.client, self.dispatcher, self.charts, self.settings_pane, self.algorithm_picker
        )

    def get_palette_commands(self) -> Iterator[SystemCommand]:
        """Yield a command palette entry for each key binding, and for each enabled choice of the pickers."""
        for binding in PLAYGROUND_BINDINGS:
            yield SystemCommand(binding.description, f"key: {binding.label}", partial(self.run_action, binding.action))
        for picker in self.pickers:
            for choice in picker.get_choices():
                if not choice.disabled_reason:
                    title = f"{picker.heading}: {choice.title}".replace("[", "(")  # The palette parses markup.
                    yield SystemCommand(title, choice.detail, partial(picker.select_choice, choice), discover=False)

    def on_mount(self) -> None:
        interval = self.render_context.refresh_intervals.status
        self._snapshot_timer = self.set_interval(interval, self._request_snapshot, pause=True)
        self.call_after_refresh(self._start_session)  # Importing numba any earlier would delay the first paint.

    # Messages from the trainer thread and from workers.

    def on_snapshot_published(self, message: messages.SnapshotPublished) -> None:
        snapshot, self._is_snapshot_pending = message.snapshot, False
        self.client.handle_snapshot(snapshot, message.completed_command_count)
        if self.state.is_loading:
            return
        if snapshot.state == "taken":
            self.post_message(messages.RunTakenOver())
            return
        is_busy = snapshot.state in ("training", "scoring", "rewinding")
        (self._snapshot_timer.resume if is_busy else self._snapshot_timer.pause)()
        self.set_animating(is_busy or snapshot.state == "finished" or bool(self.state.selected_checkpoint))
        self.status_messages.handle_snapshot(snapshot, is_busy)
        self.redraw_controls(include_pickers=not is_busy)
        self.pane_refresh.show_snapshot(snapshot)
        if self.state.is_lesson_active:
            self.lessons.handle_snapshot(snapshot)
            self.diagnostic_bar.display = False
        else:
            self.diagnostic_bar.update_diagnoses(snapshot)

    def on_command_completed(self, message: messages.CommandCompleted) -> None:
        self.training.handle_command_result(message.future)

    def on_preview_progressed(self, message: messages.PreviewProgressed) -> None:
        self.comparison.show_preview(message)

    def on_job_progressed(self, message: messages.JobProgressed) -> None:
        self.experiments.job_runner.handle_progress(message)

    def on_job_failed(self, message: messages.JobFailed) -> None:
        self.experiments.job_runner.handle_failure(message)

    # Messages from controllers and panes.

    def on_run_loading(self) -> None:
        if self._comparison:
            self._comparison.clear_comparison()
        self.state.clear_selected_checkpoint()
        self.pane_refresh.clear_panes()
        self.redraw_controls()

    def on_announcement_posted(self, message: AnnouncementPosted) -> None:
        self.status_messages.show_announcement(message.text)

    def on_dialog_requested(self, request: DialogRequested) -> None:
        self.app.push_screen(request.dialog)

    def on_replay_requested(self, request: ReplayRequested) -> None:
        from rltui.tui.screens.replay import ReplayScreen

        self._push_screen_paused(ReplayScreen(request.agent))

    def on_settings_pane_value_changed(self, message: SettingsPane.ValueChanged) -> None:
        if (
            self.state.pending_config.algorithm.supports_preview
            and message.setting_name not in ("seed", "steps", "episodes")
            and self.charts.plot.tab not in ("error", "step")
        ):
            self.comparison.start_preview(message.setting_name, message.previous_config)

    def on_tab_changed(self) -> None:
        self.inspection.handle_tab_change()

    def on_heatmap_pane_state_selected(self, message: HeatmapPane.StateSelected) -> None:
        self.inspection.show_transitions(message.observation)

    # Key actions. `BINDING_GROUPS` gives the key and the description of each.

    def action_toggle_training(self) -> None:
        self._show_learning_curve()
        self.training.toggle_training()

    def action_step_once(self) -> None:
        self.inspection.step_once()

    def action_step_to_update(self) -> None:
        self.inspection.step_once(until_update=True)

    def action_restart_run(self) -> None:
        self._show_learning_curve()
        self.training.restart_run()

    def action_change_speed(self, offset: int) -> None:
        self.training.change_speed(offset)

    def action_save_agent(self) -> None:
        with self._report_input_errors():
            self.files.save_agent()

    def action_replay_agent(self) -> None:
        self.files.replay_current_agent()

    def action_browse_agents(self) -> None:
        from rltui.tui.screens.agent_browser import AgentBrowserScreen

        self.app.push_screen(AgentBrowserScreen(), self._handle_agent_selection)

    def action_resume_autosave(self) -> None:
        with self._report_input_errors():
            self.files.resume_autosave()

    def action_detach_run(self) -> None:
        self.files.detach_run()

    def action_show_lessons(self) -> None:
        with self._report_input_errors():
            self.lessons.show_menu()

    def action_show_glossary(self) -> None:
        from rltui.tui.dialogs.glossary import GlossaryDialog

        self.app.push_screen(GlossaryDialog())

    def action_toggle_optimal_values(self) -> None:
        self.inspection.toggle_optimal_values()

    def action_step_checkpoint(self, offset: int) -> None:
        self.inspection.step_checkpoint(offset)
        self.pane_refresh.show_selected_checkpoint()

    def action_show_checkpoint_grid(self) -> None:
        from rltui.tui.screens.checkpoint_grid import CheckpointGridScreen

        if snapshot := self.state.current_snapshot:
            self._push_screen_paused(CheckpointGridScreen(snapshot.task, snapshot.all_checkpoints))

    def action_start_manual_play(self) -> None:
        from rltui.tui.screens.manual_play import ManualPlayScreen

        if snapshot := self.state.current_snapshot:
            self._push_screen_paused(ManualPlayScreen(snapshot.task, snapshot.policy))

    def action_toggle_map_editor(self) -> None:
        self.map_editor.toggle_editor()

    def action_apply_diagnosis(self) -> None:
        self.training.apply_diagnosis(self.diagnostic_bar.pop_diagnosis())

    def action_fork_run(self) -> None:
        self.comparison.fork_run()

    def action_run_other_seeds(self) -> None:
        with self._report_input_errors():
            self.experiments.run_other_seeds()

    def action_run_ablation(self) -> None:
        with self._report_input_errors():
            self.experiments.run_ablation()

    def action_open_sweep(self) -> None:
        self.experiments.open_sweep()

    def action_show_help(self) -> None:
        from rltui.tui.dialogs.help import HelpDialog

        self.app.push_screen(HelpDialog(self.state.pending_config))

    def action_cancel_or_focus_settings(self) -> None:
        """Cancel the running batch of jobs or, if there is none, focus the settings pane."""
        if not (self.progress_bar.display and self.experiments.job_runner.cancel_batch()):
            self.focus_pane(self.settings_pane)

    def _start_session(self) -> None:
        self.client.thread.start()
        self.client.submit_command(lambda _: import_module("plotext"))  # Otherwise the first curve would delay a key.
        if self._options.sweep:
            self.experiments.show_sweep(self._options.sweep)
        elif self._options.lesson:
            self.lessons.start_lesson(self._options.lesson)
        elif self._options.show_lesson_menu:
            self.lessons.show_menu()
        self.status_messages.schedule_compiling_message()

    def _request_snapshot(self) -> None:
        if not self._is_snapshot_pending and self.is_active:
            self._is_snapshot_pending = True
            self.client.request_snapshot()

    def _show_learning_curve(self) -> None:
        if self._comparison:
            self._comparison.end_preview()
        self.inspection.show_learning_curve()

    def _push_screen_paused(self, screen: Screen[None]) -> None:
        """Push `screen`, and pause training while it hides the charts."""
        was_training = self.training.pause_training()
        self.app.push_screen(screen, lambda _: self.training.resume_training() if was_training else None)

    def _handle_agent_selection(self, selection: "AgentSelection | None") -> None:
        if selection is None:
            return
        if selection.operation == "replay":
            self.files.replay_saved_agent(selection.path)
        elif selection.operation == "compare":
            self.comparison.add_saved_agent(selection.path)
        else:
            self.files.open_agent(selection.path)

    @contextmanager
    def _report_input_errors(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.hint_bar.show_message(str(error), "warn")
