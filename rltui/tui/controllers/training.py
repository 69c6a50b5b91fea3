"""Starting, pausing and restarting the run, its speed, and the results of commands."""

from concurrent.futures import Future
from dataclasses import replace
from typing import Any

from rltui.core.errors import format_error
from rltui.diagnostics.rules import Diagnosis
from rltui.session.speed_limiter import Speed
from rltui.session.trainer import AutosaveError
from rltui.tui.controllers.base import ChartController
from rltui.tui.controllers.messages import AnnouncementPosted, ControlsChanged
from rltui.tui.dialogs.prompt import ConfirmDialog
from rltui.tui.state.messages import StartupFailed
from rltui.tui.state.stepping import step_through
from rltui.tui.widgets.status_items import format_speed

SPEEDS: tuple[Speed, ...] = (1, 3, 10, 30, 100, 300, 1_000, 10_000, 100_000, 1_000_000, "max")
# Estimates that rank "auto" among `SPEEDS`.
TYPICAL_AUTO_RUN_SECONDS = 30
TYPICAL_EPISODE_LENGTH = 200


class TrainingController(ChartController):
    """Controls the run, and handles every completed command."""

    def toggle_training(self) -> None:
        """Start or pause training."""
        self._client.submit_command(lambda trainer: trainer.toggle_training())

    def pause_training(self) -> bool:
        """Pause training, and return whether it was in progress."""
        snapshot = self._state.snapshot
        self._client.submit_command(lambda trainer: trainer.pause_training())
        return snapshot is not None and snapshot.state == "training"

    def resume_training(self) -> None:
        """Start training."""
        self._client.submit_command(lambda trainer: trainer.start_training())

    def restart_run(self) -> None:
        """Restart with the pending config, and reset the plot's zoom."""
        self._client.restart_run()
        self._charts.plot.action_reset_view()

    def change_speed(self, offset: int) -> None:
        """Move `offset` positions through the speeds, among which "auto" ranks by its estimated mean rate."""
        state = self._state
        budget = state.pending_config.get_preset_config().budget
        auto_rate = min(budget.steps, TYPICAL_EPISODE_LENGTH * budget.episodes) / TYPICAL_AUTO_RUN_SECONDS

        def get_rate(speed: Speed) -> float:
            return auto_rate if speed == "auto" else float("inf") if speed == "max" else speed

        num_envs = state.pending_config.params.get("copies", 1)  # The minimum speed is one vector step per second.
        speeds = {"auto", state.speed, num_envs, *(speed for speed in SPEEDS if get_rate(speed) > num_envs)}
        self._client.set_speed(step_through(sorted(speeds, key=get_rate), state.speed, offset))
        self._dispatcher.post_message(ControlsChanged())
        self._dispatcher.post_hint(f"Speed {format_speed(state.speed)}. It changes what you see, never the result.")

    def apply_diagnosis(self, diagnosis: Diagnosis | None) -> None:
        """Apply the setting changes of `diagnosis`, with a restart if it needs one."""
        if diagnosis is None:
            self._dispatcher.post_message(AnnouncementPosted("The coach has nothing to suggest."))
            return
        config = self._state.pending_config
        config = replace(config, params=config.apply_changes(config.params, diagnosis.changes))
        if diagnosis.needs_restart:
            self._state.set_pending_config(config)
            self._client.restart_run()
        else:
            self._client.update_config(config, diagnosis.changes)
        prefix = "Restarted with" if diagnosis.needs_restart else "From here on,"
        changes = ", ".join(f"{name} = {value}" for name, value in diagnosis.changes.items())
        self._dispatcher.post_message(AnnouncementPosted(f"{prefix} {changes}."))

    def handle_command_result(self, future: Future[Any]) -> None:
        """Call the success callback of the completed command `future`, or report its error."""
        on_success, on_discard = self._client.pop_callbacks(future)
        error = future.exception()
        if error is None:
            if on_success:
                on_success(future.result())
                self._dispatcher.post_message(ControlsChanged())
                self._charts.plot.redraw_canvas()
            return
        if self._state.snapshot is None and on_discard:  # The first run failed to open.
            self._dispatcher.post_message(StartupFailed(error))
        self._state.revert_pending_config()
        self._dispatcher.post_message(ControlsChanged())
        if isinstance(error, AutosaveError) and on_discard:
            description = f"{error}\nIf not, s can save it under a name."
            self._show_dialog(ConfirmDialog("Give up this run?", description, "give it up", on_discard))
        else:
            self._dispatcher.post_hint(format_error(error), "bad")
