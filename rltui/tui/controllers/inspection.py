"""Inspecting a run: single steps (the microscope), optimal values (the answer key) and checkpoints (the time-lapse)."""

from rltui.algorithms.update_trace import format_state
from rltui.core.spaces import Array
from rltui.diagnostics.optimal_values import OptimalValues
from rltui.session.trainer import Trainer
from rltui.tui.controllers.base import ChartController
from rltui.tui.controllers.messages import PaneRevealRequested
from rltui.tui.dialogs.menu import MenuDialog, MenuRow
from rltui.tui.panes.plot import RUN_COMPARISON_HEADING
from rltui.utils.formatting import format_number


class InspectionController(ChartController):
    """Switches the charts between the learning curve and the inspection views."""

    def step_once(self, until_update: bool = False) -> None:
        """Take one step, or run to the next update if `until_update`, and display its trace."""
        self._state.is_single_stepping = True
        self._state.clear_selected_checkpoint()
        self._dispatcher.post_message(PaneRevealRequested(self._charts.plot))
        self._charts.plot.select_tab("step")
        self._client.submit_command(lambda trainer: trainer.step_once(until_update))

    def show_learning_curve(self) -> None:
        """Leave the single-step view, the time-lapse, and any comparison other than that of stored runs."""
        plot = self._charts.plot
        if plot.tab == "step" or (plot.comparison and plot.comparison.heading != RUN_COMPARISON_HEADING):
            plot.select_tab("reward")
        if self._state.selected_checkpoint:
            plot.update_view(cursor=None)
        self._state.is_single_stepping = False
        self._state.clear_selected_checkpoint()

    def toggle_optimal_values(self) -> None:
        """Show or hide the policy's error against the optimal values, in the plot and the heatmap."""
        if not self._state.pending_config.definition.properties.has_model:
            hint = "An exact answer needs a known model, as in FrozenLake, Taxi or GridWorld."
            self._dispatcher.post_hint(hint, "warn")
            return
        plot, heatmap = self._charts.plot, self._charts.heatmap
        show_errors = heatmap.tab != "error"
        plot.select_tab("error" if show_errors else "reward")
        heatmap.select_tab("error" if show_errors else "value")
        hint = f"{heatmap.get_hint()} In pane 5, Enter shows a state's outcomes." if show_errors else ""
        self._dispatcher.post_hint(hint)

    def handle_tab_change(self) -> None:
        """Make snapshots include the optimal values only while an "error" tab is selected."""
        is_needed = "error" in (self._charts.plot.tab, self._charts.heatmap.tab)

        def configure_snapshots(trainer: Trainer) -> None:
            trainer.optimal_values_requested = is_needed

        self._client.submit_command(configure_snapshots)

    def show_transitions(self, observation: Array) -> None:
        """List the optimal action values and the MDP's transitions for the state `observation`."""

        def show_menu(optimal_values: OptimalValues | None) -> None:
            if optimal_values and (snapshot := self._state.current_snapshot):
                lines = optimal_values.describe_state(observation, self._state.get_displayed_policy(snapshot))
                rows = [MenuRow(line, color="muted" if line.startswith(" ") else "text") for line in lines]
                hint = "Each action's exact value Q*, then its outcomes with their probabilities and rewards."
                self._show_dialog(MenuDialog(f"State {format_state(optimal_values.task, observation)}", rows, hint))

        self._client.submit_command(lambda trainer: trainer.get_optimal_values(), show_menu)

    def step_checkpoint(self, offset: int) -> None:
        """Select the checkpoint `offset` positions later, and describe it in the hint bar."""
        self._state.step_checkpoint(offset)
        self._client.request_snapshot()
        if checkpoint := self._state.selected_checkpoint:
            score = "" if checkpoint.score is None else f", greedy {format_number(checkpoint.score)}"
            hint = f"Time-lapse: {checkpoint.label}{score}   , earlier  . later  r replay  f fork"
            self._dispatcher.post_hint(hint, "accent")
        else:
            self._dispatcher.post_hint("Back in the present.")
