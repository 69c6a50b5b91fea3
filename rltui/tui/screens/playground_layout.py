"""The playground's widgets and their layout. `playground.py` adds the controllers, messages and actions."""

from textual import events

from rltui.tui.controllers.map_editor import EDITOR_KEY_ITEMS
from rltui.tui.controllers.messages import LessonStarted, PaneFocusRequested, PaneRevealRequested
from rltui.tui.panes.pickers import AlgorithmPicker, EnvironmentPicker, Picker
from rltui.tui.panes.settings import SettingsPane
from rltui.tui.screens.dashboard import DashboardScreen
from rltui.tui.state.playground_state import PlaygroundState
from rltui.tui.state.session_client import SessionClient
from rltui.tui.widgets.bars import BarItem, HintBar, create_key_item
from rltui.tui.widgets.diagnostic_bar import DiagnosticBar
from rltui.tui.widgets.pane import Pane
from rltui.tui.widgets.status_items import create_run_items, create_title_items, format_speed

_SPACE_KEY_DESCRIPTIONS = {"ready": "start", "paused": "go on", "finished": "train on"}


class PlaygroundLayout(DashboardScreen):
    """A dashboard for `state`, with the pickers, the settings pane, the progress bar and the coach's line."""

    def __init__(self, state: PlaygroundState) -> None:
        super().__init__(state)
        self.state = state
        self.client = SessionClient(state, self.dispatcher)
        self.env_picker = EnvironmentPicker(state, self.client)
        self.algorithm_picker = AlgorithmPicker(state, self.client)
        self.settings_pane = SettingsPane(state, self.client)
        self.pickers = (self.env_picker, self.algorithm_picker)
        self.side_panes = (*self.pickers, self.settings_pane)
        self.progress_bar = HintBar("progress")
        self.diagnostic_bar = DiagnosticBar()
        self.extra_bars = (self.progress_bar, self.diagnostic_bar)

    def redraw_controls(self, include_pickers: bool = True) -> None:
        """Redraw the status bar, the key bar, the settings pane and, if `include_pickers`, the pickers."""
        for widget in (self.status_bar, self.key_bar, self.settings_pane, *(self.pickers if include_pickers else ())):
            widget.redraw_canvas()

    def get_focus_hint(self) -> str:
        """Return the focused pane's hint, or an empty string."""
        return self.focused.get_hint() if isinstance(self.focused, Pane) else ""

    def get_status_items(self) -> list[BarItem]:
        if snapshot := self.state.current_snapshot:
            return create_run_items(snapshot, self.state.speed)
        return [*create_title_items(self.state.pending_config), BarItem("", "○ loading", "muted")]

    def get_key_items(self) -> list[BarItem]:
        if self.state.is_editing_map:
            return EDITOR_KEY_ITEMS
        run_state = self.state.snapshot.state if self.state.snapshot else "ready"
        is_ready, is_compact = run_state == "ready", self.has_class("-compact")
        items = [create_key_item("space", _SPACE_KEY_DESCRIPTIONS.get(run_state, "pause"), "toggle_training")]
        if self.state.resumable_autosave:
            items.append(create_key_item("c", "continue", "resume_autosave"))
        if is_compact:
            items.append(create_key_item("1", "env", "focus_pane(1)", 1))
            items.append(create_key_item("2", "algo", "focus_pane(2)", 1))
        # Until there is an agent to save or replay, the lessons have priority over those two keys.
        return [
            *items,
            create_key_item("n", "step", "step_once", 4),
            create_key_item("+/-", format_speed(self.state.speed) if is_compact else "speed", "change_speed(1)", 1),
            create_key_item("R", "restart", "restart_run", 5),
            create_key_item("s", "save", "save_agent", 6 if is_ready else 1),
            create_key_item("r", "replay", "replay_agent", 7 if is_ready else 2),
            create_key_item("o", "open", "browse_agents", 3),
            create_key_item("f", "fork", "fork_run", 7),
            create_key_item("p h", "views", "cycle_heatmap_tab", 6),
            create_key_item("L", "lessons", "show_lessons", 1 if is_ready and not self.state.is_lesson_active else 5),
            create_key_item("?", "help", "show_help"),
            create_key_item("q", "quit", "app.quit"),
        ]

    def update_layout(self) -> None:
        super().update_layout()
        is_collapsed = self.has_class("-compact") or self.state.is_lesson_active
        self.set_class(self.state.is_lesson_active, "-lesson")
        self.set_class(is_collapsed, "-collapsed")
        reserved_height = 34 if self.settings_pane.is_expanded else 18  # For the settings pane and the bars.
        max_picker_height = max(self.app.size.height - reserved_height, 8) // 2
        for picker in self.pickers:
            picker.styles.height = None if is_collapsed else min(len(picker.get_choices()) + 2, max_picker_height)

    def focus_pane(self, pane: Pane) -> None:
        self._expand_picker(pane)
        super().focus_pane(pane)

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        self._expand_picker(event.widget)

    def on_controls_changed(self) -> None:
        self.redraw_controls()

    def on_picker_selected(self) -> None:
        self.focus_pane(self.settings_pane)

    def on_settings_pane_expansion_changed(self) -> None:
        self.update_layout()

    def on_pane_reveal_requested(self, request: PaneRevealRequested) -> None:
        self.reveal_pane(request.pane)

    def on_pane_focus_requested(self, request: PaneFocusRequested) -> None:
        if request.after_refresh:
            self.call_after_refresh(self.focus_pane, request.pane)
        else:
            self.focus_pane(request.pane)

    def on_lesson_started(self, message: LessonStarted) -> None:
        if not message.pane.is_attached:
            self.mount(message.pane, after=self.status_bar)
        self.side_panes = (message.pane, *self.pickers, self.settings_pane)
        self.update_layout()

    def on_lesson_ended(self) -> None:
        self.side_panes = (*self.pickers, self.settings_pane)
        self.update_layout()
        self.focus_pane(self.settings_pane)

    def _expand_picker(self, focused_widget: object) -> None:
        """In the collapsed layout, a focused picker replaces the settings pane."""
        for picker in self.pickers:
            picker.set_class(picker is focused_widget, "-expanded")
        self.set_class(isinstance(focused_widget, Picker), "-picking")
