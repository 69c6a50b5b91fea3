"""Editing a map in the world pane. Each edit starts a new run, initialized with the current policy."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from rltui.core.errors import InputError
from rltui.core.tasks.definition import MapEditor
from rltui.session.trainer import Trainer
from rltui.storage import paths
from rltui.tui.controllers.base import ChartController
from rltui.tui.controllers.messages import ControlsChanged, PaneFocusRequested
from rltui.tui.dialogs.prompt import PromptDialog
from rltui.tui.state.session_client import create_run
from rltui.tui.widgets.bars import create_key_item

TOOLS_BY_KEY = {
    "w": "wall",
    "g": "goal",
    "p": "pit",
    "b": "start",
    "x": "floor",
    "plus": "more",
    "equals_sign": "more",
    "minus": "less",
}
CURSOR_OFFSETS_BY_KEY = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}
EDITOR_HINT = "Choose a square with the arrows or the mouse, and change it. The agent goes on from what it knows."
EDITOR_KEY_ITEMS = [
    *(create_key_item(key, tool) for key, tool in TOOLS_BY_KEY.items() if len(key) == 1),
    create_key_item("+/-", "reward"),
    create_key_item("s", "save map"),
    create_key_item("e", "done", "toggle_map_editor"),
]


class MapEditorController(ChartController):
    """Handles the world pane's keys while the editor is open."""

    def toggle_editor(self) -> None:
        """Open or close the editor."""
        world = self._charts.world
        if self._state.is_editing_map:
            self._set_editing(False)
        elif self._state.pending_config.definition.editor is None:
            self._dispatcher.post_hint("Only a GridWorld can be edited; choose it in pane 1.", "warn")
        else:
            world.cursor = (0, 0)
            self._dispatcher.post_message(PaneFocusRequested(world))
            self._set_editing(True)

    def _set_editing(self, is_editing: bool) -> None:
        self._state.is_editing_map = is_editing
        self._charts.world.editor_key_handler = self._handle_key if is_editing else None
        self._charts.world.redraw_canvas()
        self._dispatcher.post_message(ControlsChanged())
        if is_editing:
            self._dispatcher.post_hint(EDITOR_HINT, "accent")
        else:
            self._dispatcher.post_hint("")

    def _handle_key(self, key: str) -> bool:
        """Return whether the editor consumed `key`."""
        world, editor, snapshot = self._charts.world, self._state.pending_config.definition.editor, self._state.snapshot
        if key == "escape" or editor is None or snapshot is None or snapshot.task.board is None:
            self._set_editing(False)
            return key == "escape"
        tiles = snapshot.task.board.tiles
        row_offset, column_offset = CURSOR_OFFSETS_BY_KEY.get(key, (0, 0))
        row = min(max(world.cursor[0] + row_offset, 0), len(tiles) - 1)
        column = min(max(world.cursor[1] + column_offset, 0), len(tiles[0]) - 1)
        world.cursor = (row, column)
        if key in TOOLS_BY_KEY:
            self._apply_tool(editor, TOOLS_BY_KEY[key])
        elif key == "s":
            description = f"Give it a name. It goes into {Path.cwd()}"
            self._show_dialog(PromptDialog("Save the map", description, "my-map", partial(self._save_map, editor)))
        world.redraw_canvas()
        return key in TOOLS_BY_KEY or key in CURSOR_OFFSETS_BY_KEY or key == "s"

    def _apply_tool(self, editor: MapEditor, tool: str) -> None:
        state = self._state
        try:
            env_args = editor.apply_edit(state.pending_config.env_args, *self._charts.world.cursor, tool)
        except (InputError, IndexError) as error:
            self._dispatcher.post_hint(str(error), "warn")
            return
        edited_config = replace(state.pending_config, env_args=env_args)
        state.set_pending_config(edited_config)

        def restart_from_policy(trainer: Trainer) -> None:
            if state.pending_config.env_args is not env_args:  # A later edit is queued, and includes this one.
                return
            run = trainer.run
            config = replace(edited_config, initial_policy_state=run.get_policy().clone().arrays)
            # A run that an earlier edit started is not autosaved: its policy continues in the new run, and its
            # autosave would evict another.
            trainer.open_run(lambda: create_run(config), keep=run.config.initial_policy_state is None)
            trainer.start_training()

        state.previous_history = None
        self._client.submit_command(restart_from_policy)
        self._dispatcher.post_hint(EDITOR_HINT, "accent")

    def _save_map(self, editor: MapEditor, name: str) -> None:
        path = Path.cwd() / f"{paths.validate_name(name.strip().removesuffix('.txt'))}.txt"
        try:
            with path.open("x", encoding="utf-8") as file:
                file.write(editor.format_map(self._state.pending_config.env_args))
        except FileExistsError:
            raise InputError(f"{path.name} already exists; choose another name.") from None
        except OSError as error:
            raise InputError(f"{path} could not be written: {error.strerror}.") from None
        self._dispatcher.post_hint(f"Saved to {path}. Open it with --env-arg map={path.name}", "good")
