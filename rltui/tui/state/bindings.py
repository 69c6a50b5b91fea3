"""The playground's key bindings, declared once for the screen, the help dialog and the command palette."""

from typing import NamedTuple


class KeyBinding(NamedTuple):
    """A key, and the Textual action that it runs."""

    keys: str  # Textual's key names, separated by commas.
    label: str  # The key as it is displayed.
    action: str  # "name(arguments)" calls the screen's `action_name(arguments)`; "app.name" calls the app's.
    description: str


BINDING_GROUPS: dict[str, tuple[KeyBinding, ...]] = {
    "Training": (
        KeyBinding("space", "space", "toggle_training", "Start or pause"),
        KeyBinding("n", "n", "step_once", "One step: the microscope"),
        KeyBinding("N", "N", "step_to_update", "On to the next update"),
        KeyBinding("R", "R", "restart_run", "Restart, and compare"),
        KeyBinding("plus,equals_sign", "+", "change_speed(1)", "Faster"),
        KeyBinding("minus,underscore", "-", "change_speed(-1)", "Slower"),
    ),
    "Agents": (
        KeyBinding("s", "s", "save_agent", "Save the agent"),
        KeyBinding("r", "r", "replay_agent", "Replay the agent"),
        KeyBinding("o", "o", "browse_agents", "Open a saved agent"),
        KeyBinding("c", "c", "resume_autosave", "Continue the last autosave"),
        KeyBinding("D", "D", "detach_run", "Leave it training, and quit"),
    ),
    "Views": (
        KeyBinding("p", "p", "cycle_plot_tab", "Plot: reward, loss, length"),
        KeyBinding("x", "x", "toggle_plot_axis", "Plot: by step or by episode"),
        KeyBinding("left_square_bracket", "[", "change_smoothing(-1)", "Plot: smooth less"),
        KeyBinding("right_square_bracket", "]", "change_smoothing(1)", "Plot: smooth more"),
        KeyBinding("h", "h", "cycle_heatmap_tab", "Heatmap: next view"),
        KeyBinding("d", "d", "cycle_heatmap_axes", "Heatmap: other axes"),
        KeyBinding("m", "m", "toggle_maximized", "Maximise the pane, or restore it"),
        KeyBinding("t", "t", "app.switch_theme", "Dark or light theme"),
    ),
    "Understanding": (
        KeyBinding("L", "L", "show_lessons", "Lessons"),
        KeyBinding("g", "g", "show_glossary", "Glossary"),
        KeyBinding("a", "a", "toggle_optimal_values", "Answer key, on or off"),
        KeyBinding("comma", ",", "step_checkpoint(-1)", "Time-lapse: earlier"),
        KeyBinding("full_stop", ".", "step_checkpoint(1)", "Time-lapse: later"),
        KeyBinding("T", "T", "show_checkpoint_grid", "Four checkpoints, side by side"),
        KeyBinding("y", "y", "start_manual_play", "Play it yourself"),
        KeyBinding("e", "e", "toggle_map_editor", "Edit a GridWorld"),
        KeyBinding("A", "A", "apply_diagnosis", "Take the coach's advice"),
    ),
    "Experiments": (
        KeyBinding("f", "f", "fork_run", "Fork, and race two settings"),
        KeyBinding("l", "l", "run_other_seeds", "Was that luck? Ten seeds"),
        KeyBinding("w", "w", "run_ablation", "Which change mattered?"),
        KeyBinding("S", "S", "open_sweep", "Open a sweep"),
    ),
    "General": (
        KeyBinding("colon", ":", "app.command_palette", "Search all commands"),
        KeyBinding("question_mark", "?", "show_help", "Help"),
        KeyBinding("q", "q", "app.quit", "Quit; the run is autosaved"),
    ),
}

# (label, description) of the keys that the panes bind themselves. Only the help and the manual read this.
PANE_KEY_HELP = (
    ("1-6 tab", "Go to a pane"),
    ("↑ ↓", "Choose a row; zoom"),
    ("← →", "Move a slider or cursor"),
    ("PgUp PgDn", "Move it ten stops"),
    ("enter", "Pick; type a value"),
    ("backspace", "Reset it"),
)

PLAYGROUND_BINDINGS = tuple(binding for group in BINDING_GROUPS.values() for binding in group)
WATCH_BINDINGS = (*BINDING_GROUPS["Views"], KeyBinding("q", "q", "app.quit", "Quit"))
