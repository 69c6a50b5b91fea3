"""Experiments with many runs: other seeds, ablations and sweeps."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from rltui.diagnostics.snapshot import Snapshot
from rltui.experiments import seeds
from rltui.experiments.ablation import Ablation, format_effect_notes
from rltui.experiments.curves import format_short_value, get_run_attributes, label_differences
from rltui.experiments.jobs import JobResult
from rltui.experiments.statistics import MIN_SEED_COUNT, describe_difference
from rltui.experiments.sweep import Sweep
from rltui.experiments.sweep_files import PLAN_FILENAME
from rltui.run.code_reload import is_code_outdated
from rltui.run.config import UNLIMITED, Budget
from rltui.tui.controllers.base import Controller
from rltui.tui.controllers.job_runner import JobRunner
from rltui.tui.controllers.messages import AnnouncementPosted
from rltui.tui.dialogs.menu import MenuDialog, MenuRow
from rltui.tui.dialogs.prompt import PromptDialog
from rltui.tui.panes.plot import Comparison, PlotPane
from rltui.tui.state.dispatcher import Dispatcher
from rltui.tui.state.playground_state import PlaygroundState
from rltui.tui.state.session_client import SessionClient
from rltui.tui.widgets.bars import HintBar

MAX_SWEEP_ROWS = 500


class _SeedExperiment(NamedTuple):
    attributes: dict[str, Any]
    results: list[JobResult]
    code_versions: tuple[int, int]  # Of the environment and the algorithm.


class ExperimentController(Controller):
    """Runs experiments, with their progress in `progress_bar` and their results in `plot` or a menu."""

    def __init__(
        self,
        state: PlaygroundState,
        client: SessionClient,
        dispatcher: Dispatcher,
        plot: PlotPane,
        progress_bar: HintBar,
    ) -> None:
        super().__init__(state, client, dispatcher)
        self.job_runner = JobRunner(dispatcher, progress_bar)
        self._plot = plot
        self._last_seed_experiment: _SeedExperiment | None = None
        self._last_sweep: Sweep | None = None

    def run_other_seeds(self) -> None:
        """Repeat the run on other seeds, or cancel the running batch.

        The results are compared with the previous ones, if those are for the same environment with other settings.
        """
        if self.job_runner.cancel_batch() or not (snapshot := self._require_trained_snapshot()):
            return
        progress = Budget(snapshot.history.steps, snapshot.history.episode_count)
        config = seeds.get_repeat_config(snapshot.config, snapshot.budget, progress, snapshot.diverged)
        limits = {unit: "any" if count == UNLIMITED else count for unit, count in config.budget._asdict().items()}
        attributes = get_run_attributes(config, snapshot.settings) | {"seed": 0} | limits
        baseline = self._last_seed_experiment
        if baseline and (baseline.attributes["env"] != attributes["env"] or baseline.attributes == attributes):
            baseline = None
        code_versions = (config.definition.code_version, config.algorithm.code_version)
        if baseline and any(
            old and new and old != new for old, new in zip(baseline.code_versions, code_versions, strict=True)
        ):
            baseline = None
        labels = label_differences([attributes, baseline.attributes]) if baseline else ["median and range"]

        def show_results(results: list[JobResult], is_complete: bool) -> None:
            curves = [seeds.compute_seed_band(labels[0], results)]
            if baseline:
                curves.append(seeds.compute_seed_band(labels[1], baseline.results))
            self._plot.set_comparison(Comparison("Was that luck?", lambda: curves, f"{len(results)} other seeds"))
            if not is_complete:
                return
            self._last_seed_experiment = _SeedExperiment(attributes, results, code_versions)
            summary = seeds.summarize_results(results)
            if baseline:
                scores, baseline_scores = seeds.get_scores(results), seeds.get_scores(baseline.results)
                summary += " " + describe_difference(("This", "the last"), scores, baseline_scores)
            notes = seeds.format_cut_notes([seeds.get_time_limit_cut(results)])
            self._dispatcher.post_message(AnnouncementPosted(" ".join([summary, *notes])))

        jobs = seeds.create_seed_jobs(None, config, snapshot.history.changes)
        self.job_runner.start_batch("Other seeds", jobs, snapshot, show_results)

    def run_ablation(self) -> None:
        """Rank the differences between the pending config and the tuned preset, or cancel the running batch."""
        if self.job_runner.cancel_batch() or not (snapshot := self._require_trained_snapshot()):
            return
        config = self._state.pending_config
        tuned_config = config.get_tuned_config()
        if config.select_applicable(config.params) == config.select_applicable(tuned_config.params):
            hint = "This compares your settings with the tuned ones. Change some, or choose another preset."
            self._dispatcher.post_hint(hint, "warn")
            return
        ablation = Ablation(replace(config, budget=config.get_preset_config().budget), tuned_config)

        def show_results(results: list[JobResult], is_complete: bool) -> None:
            if not is_complete:
                return
            rows, effects = [], ablation.compute_effects(results)
            for effect in effects:
                name, change, score, gap_fraction, significance = effect.table_cells
                rows.append(MenuRow(f"{name} {change}", f"{score}  {gap_fraction:>5} {significance:6}"))
            hint = f"Each was set as in tuned, alone; % is of the gap closed. {ablation.describe_gap(results)}"
            self._show_dialog(
                MenuDialog("Which change mattered?", rows, " ".join([hint, *format_effect_notes(effects)]))
            )

        self.job_runner.start_batch("Which change", ablation.create_jobs(MIN_SEED_COUNT), snapshot, show_results)

    def open_sweep(self) -> None:
        """Prompt for a sweep's directory, and show that sweep. The default is the last one shown, or the newest."""
        plan_paths = Path("sweeps").glob(f"*/{PLAN_FILENAME}")
        newest_plan = max(plan_paths, key=lambda path: path.stat().st_mtime, default=None)
        default_directory = self._last_sweep.directory if self._last_sweep else newest_plan and newest_plan.parent
        description = "The directory that the command rltui sweep wrote."
        self._show_dialog(PromptDialog("Open a sweep", description, str(default_directory or ""), self._load_sweep))

    def show_sweep(self, sweep: Sweep) -> None:
        """List the ranking of `sweep`. Selecting a row opens a run with its config."""
        self._last_sweep = sweep
        menu_rows = []
        for row in sweep.ranking[:MAX_SWEEP_ROWS]:
            text = ", ".join(f"{name} {format_short_value(value)}" for name, value in row.values.items())
            if row.valid_scores:
                detail = f"{row.format_estimate()}  {row.solved_count}/{len(row.scores)} solved"
                open_row = partial(self._client.open_config, sweep.build_row_config(row), sweep.scheduled_changes)
                notes = [row.describe_failures(), *seeds.format_cut_notes([row.cut_at])]
                menu_rows.append(MenuRow(text, detail, " ".join(filter(None, notes)), open_row))
            else:
                menu_rows.append(MenuRow(text, "no result", row.error_message))
        heading = f"Sweep of {sweep.base_config.algorithm.title} on {sweep.base_config.definition.title}"
        self._show_dialog(
            MenuDialog(heading, menu_rows, "Enter loads a row into the sliders. S brings this list back.")
        )

    def _load_sweep(self, directory: str) -> None:
        allowed_env = self._state.pending_config.definition.id
        self._client.submit_command(
            lambda _: Sweep.from_directory(Path(directory).expanduser(), allowed_env), self.show_sweep
        )

    def _require_trained_snapshot(self) -> Snapshot | None:
        """Return the trained snapshot, or None after posting a hint."""
        if (snapshot := self._state.trained_snapshot) is None:
            self._dispatcher.post_hint("Train for a while first. Space starts.", "warn")
        elif is_code_outdated(snapshot.config):  # Workers would load other code than this run's.
            self._dispatcher.post_hint("Your code has changed since this run began. R restarts with it.", "warn")
            return None
        return snapshot
