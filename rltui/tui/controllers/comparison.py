"""The plot's "compare" tab: previews of a setting change, and the curves of forks and saved agents."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING, Any, NamedTuple

from textual.worker import Worker, get_current_worker

from rltui.charts.overlay import MAX_CURVES
from rltui.core.metrics.history import Curve, History
from rltui.diagnostics.snapshot import Snapshot
from rltui.experiments.curves import compute_learning_curve, compute_median_curve, get_run_attributes, label_differences
from rltui.experiments.preview import PREVIEW_SEED_COUNT, Previewer, can_preview
from rltui.experiments.statistics import FAILED_SCORE, format_seed_score
from rltui.run.config import UNLIMITED, RunConfig
from rltui.session.trainer import Trainer
from rltui.tui.controllers.base import Controller
from rltui.tui.controllers.messages import AnnouncementPosted
from rltui.tui.dialogs.menu import MenuDialog, MenuRow
from rltui.tui.panes.plot import PREVIEW_HEADING, RUN_COMPARISON_HEADING, Comparison, PlotPane
from rltui.tui.state.dispatcher import Dispatcher
from rltui.tui.state.messages import PreviewProgressed
from rltui.tui.state.playground_state import PlaygroundState
from rltui.tui.state.session_client import SessionClient

if TYPE_CHECKING:
    from rltui.run.run import Run

MAX_PREVIEW_BUDGET_RATIO = 10  # A budget above this multiple of the preset's is previewed at the preset's.


class RunRecord(NamedTuple):
    """A run's history, with the `attributes` that its legend label is derived from."""

    name: str
    attributes: dict[str, Any]
    history: History

    @classmethod
    def from_run(cls, name: str, run: "Run") -> "RunRecord":
        """Record `run` under `name`."""
        return cls(name, get_run_attributes(run.config, run.settings), run.get_history())


class ComparisonController(Controller):
    """Supplies the comparisons that `plot` displays, and forks the run."""

    def __init__(self, state: PlaygroundState, client: SessionClient, dispatcher: Dispatcher, plot: PlotPane) -> None:
        super().__init__(state, client, dispatcher)
        self._plot = plot
        self._previewer = Previewer()
        self._preview_worker: Worker[None] | None = None
        self._preview_request_id = 0  # A canceled worker may still post results, under an older id.
        self._preview_baseline: tuple[str, RunConfig] | None = None  # A setting, and the config before it changed.
        self._preview_labels: list[str] = []
        self._preview_x_max = 0
        self._fork_steps: list[int] = []
        self._stored_runs: list[RunRecord] = []

    def start_preview(self, setting_name: str, previous_config: RunConfig) -> None:
        """Preview the change of `setting_name` from `previous_config` to the pending config, unless training."""
        config, snapshot = self._state.pending_config, self._state.snapshot
        is_idle = snapshot is None or snapshot.state in ("ready", "paused", "finished")
        if self._state.is_lesson_active or not (is_idle and can_preview(config) and can_preview(previous_config)):
            return
        if self._preview_baseline is None or self._preview_baseline[0] != setting_name:
            self._preview_baseline = (setting_name, previous_config)
        budget, preset_budget = config.budget, config.get_preset_config().budget
        if budget.get_fraction_used(*preset_budget) < 1 / MAX_PREVIEW_BUDGET_RATIO:
            budget = preset_budget
        configs = [config, self._preview_baseline[1]]
        if setting_name != "preset":  # Each preset keeps its own budget.
            configs = [replace(compared, budget=budget) for compared in configs]
        attributes = [get_run_attributes(compared, compared.params) for compared in configs]
        self._preview_labels = label_differences(attributes)
        if not any(self._preview_labels):
            self.end_preview()
            return
        self._preview_x_max = 0 if budget.steps == UNLIMITED else budget.steps
        self._cancel_preview_worker()
        compute_preview = partial(self._compute_preview, self._preview_request_id, configs)
        self._preview_worker = self._dispatcher.start_worker(compute_preview, "preview")

    def show_preview(self, progress: PreviewProgressed) -> None:
        """Plot the results in `progress`, unless a newer request has superseded them."""
        if progress.request_id != self._preview_request_id:
            return
        curves = []
        for label, seed_results in zip(self._preview_labels, progress.results, strict=True):
            scores = [score for _, score in seed_results if score is not None]
            suffix = f" → greedy {format_seed_score(median(scores))}" if scores else ""
            if failure_count := scores.count(FAILED_SCORE):
                suffix += f" ({failure_count} failed)"
            curves.append(compute_median_curve(label + suffix, [curve for curve, _ in seed_results]))
        note = f"median of {min(map(len, progress.results))}/{PREVIEW_SEED_COUNT} seeds"
        if any(score == FAILED_SCORE for seed_results in progress.results for _, score in seed_results):
            note += ", failed as lowest"
        self._plot.set_comparison(Comparison(PREVIEW_HEADING, lambda: curves, note, self._preview_x_max))

    def end_preview(self) -> None:
        """Cancel the preview, and display the stored runs again if there are any."""
        self._cancel_preview_worker()
        self._preview_baseline = None
        if self._plot.comparison and self._plot.comparison.heading == PREVIEW_HEADING:
            self._show_stored_runs()

    def clear_comparison(self) -> None:
        """Discard the stored runs and the preview."""
        self._stored_runs, self._fork_steps = [], []
        self.end_preview()
        self._plot.set_comparison(None)

    def fork_run(self) -> None:
        """Fork at the selected checkpoint, or ask for a step if none is selected."""
        snapshot, checkpoint = self._state.trained_snapshot, self._state.selected_checkpoint
        if snapshot is None:
            self._dispatcher.post_hint("There is nothing to fork yet. Space starts training.", "warn")
        elif checkpoint:
            self._fork_at_step(checkpoint.steps)
        else:
            self._show_fork_menu(snapshot)

    def add_saved_agent(self, path: Path) -> None:
        """Add the learning curve of the agent file `path` to the comparison."""

        def load_record(_trainer: Trainer) -> RunRecord:
            from rltui.storage.agent_file import AgentFile

            run = AgentFile(path).resume_run(self._state.get_allowed_env(path), jobs=1)
            run.close()
            return RunRecord.from_run(path.stem, run)

        self._client.submit_command(load_record, self._store_run)

    def _compute_preview(self, request_id: int, configs: list[RunConfig]) -> None:
        worker = get_current_worker()
        self._previewer.compute_preview(
            configs,
            lambda results: self._dispatcher.post_message(PreviewProgressed(request_id, results)),
            lambda: worker.is_cancelled,
        )

    def _cancel_preview_worker(self) -> None:
        self._preview_request_id += 1
        if self._preview_worker:
            self._preview_worker.cancel()
        self._preview_worker = None

    def _show_fork_menu(self, snapshot: Snapshot) -> None:
        current_step = snapshot.history.steps
        labels_by_step = {step: "where you forked before" for step in self._fork_steps if step < current_step}
        for checkpoint in reversed(snapshot.all_checkpoints[:-1]):
            labels_by_step.setdefault(checkpoint.steps, checkpoint.label)
        rows = [MenuRow("From now", f"step {current_step:,}", on_select=partial(self._fork_at_step, UNLIMITED))]
        rows += [
            MenuRow(f"From {label}", f"step {step:,}", on_select=partial(self._fork_at_step, step))
            for step, label in labels_by_step.items()
        ]
        if self._stored_runs:
            rows.append(MenuRow("Forget the other curves", on_select=self.clear_comparison, color="muted"))
        hint = "The present curve stays, and the run is autosaved. Going back retrains from the seed, at full speed."
        self._show_dialog(MenuDialog("Fork", rows, hint))

    def _fork_at_step(self, requested_step: int, discard: bool = False) -> None:
        def fork_parent(trainer: Trainer) -> tuple[RunRecord, int, RunConfig]:
            run = trainer.run
            parent, step = RunRecord.from_run("parent", run), min(requested_step, run.steps)
            changes = {change.name: change.value for change in run.changes if change.steps < step or step == run.steps}
            trainer.fork_run(step, discard)
            return parent, step, replace(run.config, params={**run.config.params, **changes})

        def show_fork(result: tuple[RunRecord, int, RunConfig]) -> None:
            parent, step, config = result
            self._state.set_pending_config(config)
            self._state.clear_selected_checkpoint()
            self._fork_steps.append(step)
            self._plot.update_view(cursor=None)
            self._store_run(parent)
            announcement = f"Forked at step {step:,}. Change a setting, then press space."
            self._dispatcher.post_message(AnnouncementPosted(announcement))

        self._client.submit_command(
            fork_parent, show_fork, on_discard=lambda: self._fork_at_step(requested_step, discard=True)
        )

    def _store_run(self, record: RunRecord) -> None:
        self._stored_runs = [*self._stored_runs, record][1 - MAX_CURVES :]  # The open run takes one more curve.
        self._show_stored_runs()

    def _show_stored_runs(self) -> None:
        comparison = Comparison(RUN_COMPARISON_HEADING, self._compute_run_curves, "f forks again")
        self._plot.set_comparison(comparison if self._stored_runs else None)

    def _compute_run_curves(self) -> list[Curve]:
        records = self._stored_runs[::-1]
        if snapshot := self._state.trained_snapshot:
            attributes = get_run_attributes(snapshot.config, snapshot.settings)
            records.insert(0, RunRecord("now", attributes, snapshot.history))
        differences = label_differences([record.attributes for record in records])
        max_steps = max(record.history.steps for record in records)
        curves = []
        for record, difference in zip(records, differences, strict=True):
            label = f"now: {difference}" if record.name == "now" and difference else difference or record.name
            curves.append(Curve(label, *compute_learning_curve(record.history, max_steps)))
        return curves
