"""Pane 3: the settings, editable in the playground and read-only in the watch screen."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

from textual import events
from textual.binding import Binding, BindingType
from textual.message import Message

from rltui.core.errors import InputError
from rltui.core.parsing import parse_value
from rltui.core.rendering.canvas import Canvas, truncate_text
from rltui.core.settings import Setting, serialize_value
from rltui.run.config import RunConfig
from rltui.tui.dialogs.prompt import PromptDialog
from rltui.tui.panes.controls import Control, create_controls
from rltui.tui.state.messages import HintPosted
from rltui.tui.state.playground_state import PlaygroundState
from rltui.tui.state.session_client import SessionClient
from rltui.tui.state.snapshot_source import SnapshotSource
from rltui.tui.widgets.list_pane import ListPane
from rltui.tui.widgets.slider import Slider


class SettingsPane(ListPane):
    """Sliders, toggles and choices for the pending config. Only the main settings are listed until it is expanded."""

    number, heading = "3", "Settings"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "step_value(-1)"),
        Binding("right", "step_value(1)"),
        Binding("pagedown,shift+left", "step_value(-10)"),
        Binding("pageup,shift+right", "step_value(10)"),
        Binding("backspace,delete", "reset_value"),
    ]

    class ExpansionChanged(Message):
        """The list was expanded or collapsed."""

    @dataclass
    class ValueChanged(Message):
        """The setting `setting_name` was changed. `previous_config` is the pending config before the change."""

        setting_name: str
        previous_config: RunConfig

    def __init__(self, state: PlaygroundState, client: SessionClient) -> None:
        super().__init__("settings")
        self._state, self._client = state, client
        self.cursor = 1
        self.is_expanded = False
        self.rows: list[Control | None] = []  # None is the row that expands or collapses the list.
        self._update_rows()

    @property
    def selected_control(self) -> Control | None:
        """The control at the cursor, or None on the row that expands the list."""
        return self.rows[self.cursor] if self.cursor < len(self.rows) else None

    @property
    def row_names(self) -> list[str | None]:
        """The setting name of each row."""
        return [row.setting.name if row else None for row in self.rows]

    def select_setting(self, name: str) -> None:
        """Move the cursor to the setting `name`, expanding the list only if necessary."""
        for is_expanded in (False, True):
            self.is_expanded = is_expanded
            self._update_rows()
            if name in self.row_names:
                self.cursor = self.row_names.index(name)
                break
        self.redraw_with_hint()

    def draw_content(self, canvas: Canvas) -> None:
        self._update_rows()
        super().draw_content(canvas)

    def get_row_heights(self) -> list[int]:
        return [2 if row and Slider.from_setting(row.setting) else 1 for row in self.rows]

    def draw_row(self, canvas: Canvas, index: int) -> None:
        control, right = self.rows[index], canvas.width - 1
        if control is None:
            canvas.write_text(1, 0, "▾ fewer" if self.is_expanded else f"▸ {self._secondary_count} more", "muted")
            return
        setting, is_selected = control.setting, index == self.cursor and self.has_focus
        color = "warn" if control.needs_restart else "cool" if control.is_scheduled else "accent"
        value_width = max(right - len(setting.label) - 3, 11)
        text = truncate_text(setting.format_value(control.value) + control.suffix, value_width)
        value_x = canvas.write_right_aligned(right, 0, ("↻ " if control.needs_restart else "") + text, color, bold=True)
        canvas.write_text(1, 0, truncate_text(setting.label, value_x - 2), "text", bold=is_selected)
        if slider := Slider.from_setting(setting):
            value = max(control.value, default=0) if isinstance(control.value, list) else control.value
            filled_width = round(slider.get_fraction(value) * (right - 2))
            canvas.write_text(1, 1, "━" * filled_width, color)
            canvas.write_text(1 + filled_width, 1, "●", "text" if is_selected else color)
            canvas.write_text(2 + filled_width, 1, "─" * (right - 2 - filled_width), "faint")

    def get_hint(self) -> str:
        if (control := self.selected_control) is None:
            return "Enter shows or hides the other settings, with the seed and the budget."
        setting = control.setting
        if control.needs_restart:
            return f"Waiting for a restart: press R. {setting.help}"
        if setting.implies:
            status = "On schedule; move it to hold it." if control.is_scheduled else "Held; Backspace hands it back."
            return f"{status} {setting.help}"
        if setting.describe_value:
            return f"{setting.help} {setting.describe_value(control.value)}"
        return setting.help if setting.live else f"{setting.help} Needs a restart."

    def action_step_value(self, offset: int) -> None:
        """Move the selected slider by `offset` stops. Other controls step in the direction of its sign."""
        if (control := self.selected_control) is None:
            self.is_expanded = offset > 0
            self.post_message(self.ExpansionChanged())
            self.redraw_with_hint()
            return
        setting, value = control.setting, control.value
        if slider := Slider.from_setting(setting):
            if isinstance(value, list):
                self._set_value(control, [slider.move_value(element, offset) for element in value])
            else:
                self._set_value(control, slider.move_value(value, offset))
        elif isinstance(value, bool):
            self._set_value(control, not value)
        elif choices := setting.choices:
            index = choices.index(value) if value in choices else 0
            self._set_value(control, choices[(index + (1 if offset > 0 else -1)) % len(choices)])
        elif isinstance(value, int):
            self._set_value(control, max(value + offset, int(setting.low)))

    def action_activate_row(self) -> None:
        if (control := self.selected_control) is None:
            self.action_step_value(-1 if self.is_expanded else 1)
        elif isinstance(control.value, bool) or (control.setting.choices and not control.setting.validator):
            self.action_step_value(1)
        else:
            setting = control.setting
            dialog = PromptDialog(
                setting.label,
                f"{setting.help}\nType {setting.allowed_values}.",
                serialize_value(control.value).partition("\n")[0],
                lambda text: self._apply_change(lambda: control.set_value(parse_value(text))),
            )
            self.app.push_screen(dialog, lambda _: self.redraw_with_hint())

    def action_reset_value(self) -> None:
        """Reset the selected setting to its preset value."""
        if control := self.selected_control:
            self._try_change(control.reset_value)

    def handle_row_click(self, x: int, line_index: int) -> None:
        control = self.selected_control
        if line_index == 1:  # The slider's track.
            self.capture_mouse()
            self._drag_slider(x)
        elif not (control and Slider.from_setting(control.setting)):
            self.action_activate_row()

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self.app.mouse_captured is self:
            self._drag_slider(event.x - self.CONTENT_OFFSET[0])

    def on_mouse_up(self) -> None:
        self.release_mouse()

    def _update_rows(self) -> None:
        controls = create_controls(self._state, self._client)
        main_controls = [control for control in controls if control.setting.main]
        secondary_controls = controls[len(main_controls) :]
        self.rows = [*main_controls, None, *(secondary_controls if self.is_expanded else ())]
        self._secondary_count = len(secondary_controls)
        self.note = "R restarts" if any(control.needs_restart for control in controls) else ""

    def _drag_slider(self, x: int) -> None:
        if (control := self.selected_control) and (slider := Slider.from_setting(control.setting)):
            self._set_value(control, slider.get_stop_at((x - 1) / max(self.size.width - 5, 1)))

    def _set_value(self, control: Control, value: Any) -> None:
        if value != control.value or control.is_scheduled:
            self._try_change(lambda: control.set_value(value))

    def _try_change(self, change: Callable[[], None]) -> None:
        try:
            self._apply_change(change)
        except InputError as error:
            self.post_message(HintPosted(str(error), "bad"))

    def _apply_change(self, change: Callable[[], None]) -> None:
        previous_config = self._state.pending_config
        change()
        name = self.selected_control.setting.name if self.selected_control else None
        self.post_message(self.ValueChanged(name or "", previous_config))
        self._update_rows()  # The change may have added or removed rows above the cursor.
        if name in self.row_names:
            self.cursor = self.row_names.index(name)
        self.redraw_with_hint()


class ReadOnlySettingsPane(ListPane):
    """Lists the setting values of the run of `source`."""

    number, heading = "3", "Settings"

    def __init__(self, source: SnapshotSource) -> None:
        super().__init__("settings")
        self._source = source

    def get_row_heights(self) -> list[int]:
        return [1] * len(self._format_rows())

    def draw_row(self, canvas: Canvas, index: int) -> None:
        label, value = self._format_rows()[index]
        value_x = canvas.write_right_aligned(canvas.width - 1, 0, truncate_text(value, 12), "accent")
        canvas.write_text(1, 0, truncate_text(label, value_x - 2))

    def action_activate_row(self) -> None:
        pass

    def _format_rows(self) -> list[tuple[str, str]]:
        if (snapshot := self._source.snapshot) is None:
            return []
        declared_settings = {setting.name: setting for setting in snapshot.config.settings}
        rows = []
        for name, value in snapshot.settings.items():
            setting = declared_settings.get(name) or Setting(name, name, value, "")
            rows.append((setting.label, setting.format_value(value)))
        return rows
