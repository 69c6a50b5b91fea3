"""Saving, opening, replaying and detaching."""

from pathlib import Path
from typing import TYPE_CHECKING

from rltui.core.errors import InputError, OverwriteError
from rltui.session.trainer import Trainer
from rltui.storage import autosave, paths, run_ipc
from rltui.tui.controllers.base import Controller
from rltui.tui.controllers.messages import ReplayRequested
from rltui.tui.dialogs.prompt import ConfirmDialog, PromptDialog
from rltui.tui.state.messages import DetachRequested, RunLoading
from rltui.tui.state.replay_agent import ReplayAgent, load_replay_agent

if TYPE_CHECKING:
    from rltui.run.run import Run


class FileController(Controller):
    """Reads and writes agent files, on the trainer thread."""

    def save_agent(self) -> None:
        """Prompt for a name, and save the run under it."""
        snapshot = self._state.snapshot
        if snapshot is None or not snapshot.history.steps:
            self._dispatcher.post_hint("There is nothing to save yet. Space starts training.", "warn")
            return
        default_name = snapshot.saved_as.stem if snapshot.saved_as else snapshot.config.slug[: paths.MAX_NAME_LENGTH]
        dialog = PromptDialog(
            "Save the agent",
            f"Give it a name. It goes into {paths.get_saves_directory()}",
            default_name,
            lambda name: self._write_agent(paths.get_save_path(name)),
        )
        self._show_dialog(dialog)

    def open_agent(self, path: Path) -> None:
        """Resume the run in the agent file `path`, taking it over if another process is training it."""
        open_run_name = self._state.snapshot and self._state.snapshot.name

        def resume_run() -> "Run":
            from rltui.storage.agent_file import AgentFile

            if run_ipc.is_locked(path) and path.stem != open_run_name:
                run_ipc.request_handover(path)
            return AgentFile(path).resume_run(self._state.get_allowed_env(path), self._state.pending_config.jobs)

        self._client.open_run(resume_run, source_path=path)
        self._dispatcher.post_message(RunLoading())

    def resume_autosave(self) -> None:
        """Open the working directory's latest autosave."""
        if summary := autosave.find_latest_autosave():
            self.open_agent(summary.path)
        else:
            self._dispatcher.post_hint("This directory has no autosave to go on with.", "warn")

    def detach_run(self) -> None:
        """Autosave and quit, so that the command line can continue the run in a background process."""

        def stop_run(trainer: Trainer) -> None:
            if trainer.run.finished:
                raise InputError("The run has used its budget. Raise that in the settings, and press D again.")
            run_ipc.require_free_worker()
            trainer.pause_and_autosave(always_save=True)

        self._client.submit_command(stop_run, lambda _: self._dispatcher.post_message(DetachRequested()))

    def replay_current_agent(self) -> None:
        """Replay the displayed policy, which is the selected checkpoint's or the latest."""
        if snapshot := self._state.snapshot:
            policy = self._state.get_displayed_policy(snapshot)
            visit_counts = policy.get_visit_counts() or snapshot.sampled_visits
            title = snapshot.config.definition.title
            self._request_replay(ReplayAgent(title, snapshot.task, policy, visit_counts, snapshot.all_checkpoints))

    def replay_saved_agent(self, path: Path) -> None:
        """Replay the agent file `path`. The run stays open."""
        self._client.submit_command(
            lambda _: load_replay_agent(path, self._state.get_allowed_env(path)), self._request_replay
        )

    def _request_replay(self, agent: ReplayAgent) -> None:
        self._dispatcher.post_message(ReplayRequested(agent))

    def _write_agent(self, path: Path, overwrite: bool = False) -> None:
        def try_save(trainer: Trainer) -> OverwriteError | None:
            try:
                trainer.save_agent(path, overwrite)
            except OverwriteError as error:
                return error
            return None

        def report_result(error: OverwriteError | None) -> None:
            if error is None:
                self._dispatcher.post_hint(f"Saved to {path}", "good")
                return
            dialog = ConfirmDialog(
                "Replace it?",
                str(error),
                "replace it",
                on_confirm=lambda: self._write_agent(path, overwrite=True),
                on_cancel=self.save_agent,
            )
            self._show_dialog(dialog)

        self._client.submit_command(try_save, report_result)
