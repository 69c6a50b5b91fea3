"""The UI thread's client of the trainer thread."""

from collections.abc import Callable, Iterable
from concurrent.futures import Future
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from rltui import registry
from rltui.core.metrics.history import History, SettingChange
from rltui.core.settings import SettingValues
from rltui.core.tasks.definition import EnvDefinition
from rltui.diagnostics.snapshot import Snapshot
from rltui.run.code_reload import reload_config
from rltui.run.config import Budget, RunConfig, create_config
from rltui.session.speed_limiter import Speed
from rltui.session.thread import TrainerThread
from rltui.session.trainer import Trainer
from rltui.tui.state.dispatcher import Dispatcher
from rltui.tui.state.messages import CommandCompleted, RunLoading, SnapshotPublished
from rltui.tui.state.playground_state import PlaygroundState

if TYPE_CHECKING:
    from rltui.run.run import Run

Result = TypeVar("Result")


class CommandCallbacks(NamedTuple):
    """The callbacks of a submitted command; see `SessionClient.submit_command`."""

    on_success: Callable[[Any], None] | None
    on_discard: Callable[[], None] | None


def create_run(config: RunConfig, scheduled_changes: Iterable[SettingChange] = ()) -> "Run":
    """Create a run from `config` and `scheduled_changes`. Call it on the trainer thread: it imports numba."""
    from rltui.run.run import Run

    return Run(config, scheduled_changes=scheduled_changes)


class SessionClient:
    """Submits commands to the trainer thread without blocking, and keeps `state` consistent with them.

    The thread replies through `dispatcher`, with `CommandCompleted` and then `SnapshotPublished`.
    """

    def __init__(self, state: PlaygroundState, dispatcher: Dispatcher) -> None:
        self._state, self._dispatcher = state, dispatcher
        self._callbacks: dict[Future[Any], CommandCallbacks] = {}
        self._last_submitted_config: RunConfig | None = None
        self._last_run_settings: SettingValues = {}
        self.thread = TrainerThread(
            state.speed,
            lambda snapshot, command_count: dispatcher.post_message(SnapshotPublished(snapshot, command_count)),
            lambda warning: dispatcher.post_hint(warning, "warn"),
        )

    def submit_command(
        self,
        command: Callable[[Trainer], Result],
        on_success: Callable[[Result], None] | None = None,
        on_discard: Callable[[], None] | None = None,
    ) -> Future[Result]:
        """Queue `command` for the trainer thread, and return its future. If it raises, the error is displayed.

        Args:
            command: Called on the trainer thread.
            on_success: Called on the UI thread with the result.
            on_discard: For a command that closes the run. Called on the UI thread if the autosave fails and the
                user agrees to discard the run.
        """
        future = self.thread.submit_command(command)
        self._callbacks[future] = CommandCallbacks(on_success, on_discard)
        future.add_done_callback(lambda _: self._dispatcher.post_message(CommandCompleted(future)))
        return future

    def pop_callbacks(self, future: Future[Any]) -> CommandCallbacks:
        """Remove and return the callbacks of the completed command `future`."""
        return self._callbacks.pop(future)

    def request_snapshot(self) -> None:
        """Make the trainer thread publish a snapshot."""
        self.thread.request_snapshot()

    def handle_snapshot(self, snapshot: Snapshot, completed_command_count: int) -> None:
        """Store `snapshot`, and make the controls follow the settings that the run's scheduled changes have set."""
        state = self._state
        state.set_snapshot(snapshot, completed_command_count)
        if completed_command_count < self.thread.submitted_count:  # The controls may be ahead of the run.
            return
        config, previous, self._last_run_settings = state.pending_config, self._last_run_settings, snapshot.settings
        changed = {name: value for name, value in snapshot.settings.items() if previous.get(name, value) != value}
        params = {name: changed.get(name, value) for name, value in config.params.items()}
        if params != config.params:
            state.set_pending_config(replace(config, params=params))

    def open_run(
        self,
        run_factory: Callable[[], "Run"],
        source_path: Path | None = None,
        start: bool = False,
        discard: bool = False,
    ) -> None:
        """Replace the run, and then set the pending config to the new run's.

        Args:
            run_factory: Creates the new run, on the trainer thread.
            source_path: The file that the new run is loaded from, if any.
            start: Whether to start training immediately.
            discard: Whether to proceed if the old run cannot be autosaved.
        """
        state = self._state
        submitted_config = state.pending_config

        def replace_run(trainer: Trainer) -> tuple[RunConfig, History | None]:
            old_run = trainer.autosave and trainer.run
            old_history = old_run.get_history() if old_run and old_run.steps and not source_path else None
            registry.reload_user_code()
            trainer.open_run(run_factory, source_path, discard)
            if start:
                trainer.start_training()
            config = replace(trainer.run.config, params=trainer.run.settings, initial_policy_state=None)
            is_same_env = old_run and old_run.config.definition.id == config.definition.id
            return config, old_history if is_same_env else None

        def update_state(result: tuple[RunConfig, History | None]) -> None:
            config, state.previous_history = result
            self._last_run_settings = config.params
            if state.pending_config is submitted_config:  # Otherwise a control has changed since.
                state.set_pending_config(config)

        self.submit_command(
            replace_run, update_state, on_discard=lambda: self.open_run(run_factory, source_path, start, discard=True)
        )
        state.mark_loading(self.thread.submitted_count)

    def open_config(self, config: RunConfig, scheduled_changes: Iterable[SettingChange] = ()) -> None:
        """Replace the run with a new one from `config` and `scheduled_changes`, and clear the panes."""
        self._state.set_pending_config(config)
        self.open_run(lambda: create_run(reload_config(config), scheduled_changes))
        self._dispatcher.post_message(RunLoading())

    def open_preset(self, definition: EnvDefinition, algorithm_name: str) -> None:
        """Open the default preset of `algorithm_name` on `definition`, or of another algorithm if incompatible."""
        if registry.get_incompatibility(definition, registry.get_algorithm(algorithm_name)):
            algorithm_name = registry.select_default_algorithm(definition).name
        old_config = self._state.pending_config
        env_args = old_config.env_args if definition is old_config.definition else {}
        config = create_config(definition, algorithm_name, seed=old_config.seed, env_args=env_args)
        self.open_config(config.with_jobs(old_config.jobs))

    def restart_run(self) -> None:
        """Replace the run with a new one from the pending config and the current code, and start training."""
        config = self._state.pending_config
        self.open_run(lambda: create_run(reload_config(config)), start=True)

    def update_config(self, config: RunConfig, live_changes: SettingValues | None = None) -> None:
        """Make `config` the pending config.

        A run that has taken no steps is recreated from `config`. Any other run receives only `live_changes`, and the
        remaining differences take effect on a restart.
        """
        self._state.set_pending_config(config)
        self._last_submitted_config = config

        def apply_config(trainer: Trainer) -> None:
            has_started = trainer.autosave and trainer.run.steps > 0
            # Skip superseded configs, so that dragging a slider does not create a run for each value.
            if has_started or self._last_submitted_config is config:
                trainer.change_settings(lambda: create_run(config), live_changes or {})

        self.submit_command(apply_config)

    def set_budget(self, budget: Budget) -> None:
        """Set `budget` on both the pending config and the run."""
        self._state.set_pending_config(replace(self._state.pending_config, budget=budget))
        self.submit_command(lambda trainer: trainer.set_budget(budget))

    def set_speed(self, speed: Speed) -> None:
        """Limit training to `speed`, which is steps per second, "auto" or "max"."""
        self._state.speed = speed
        self.submit_command(lambda trainer: trainer.set_speed(speed))
