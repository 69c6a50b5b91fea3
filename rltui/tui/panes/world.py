"""Pane 6: the rendered environment, and the policy's output for each action."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from textual import events

from rltui.charts import actions
from rltui.charts.environment import draw_environment
from rltui.core.rendering.canvas import Canvas, TileLayout
from rltui.core.tasks.task import Task
from rltui.core.vector.buffers import TimeStep
from rltui.policies.base import Policy
from rltui.tui.widgets.pane import Pane
from rltui.utils.formatting import format_number


class WorldFrame(NamedTuple):
    """What the world pane displays."""

    task: Task
    policy: Policy
    time_step: TimeStep


class WorldPane(Pane):
    """Renders one time step, with a row of policy outputs below it if `show_actions`."""

    number, heading = "6", "World"

    def __init__(self, show_actions: bool = True) -> None:
        super().__init__()
        self.frame: WorldFrame | None = None
        # Set while the map is being edited. It receives each key first, and returns whether it consumed the key.
        self.editor_key_handler: Callable[[str], bool] | None = None
        self.cursor = (0, 0)  # The editor's (row, column).
        self._tile_layout: object = None
        self._show_actions = show_actions

    def show_time_step(self, task: Task, policy: Policy, time_step: TimeStep, caption: str) -> None:
        """Display `time_step` of `task` and the outputs of `policy`, with `caption` in the bottom border."""
        self.frame, self.tab = WorldFrame(task, policy, time_step), caption
        self.redraw_canvas()

    def clear_content(self) -> None:
        """Display the loading placeholder."""
        self.frame, self.note, self.tab = None, "", ""
        self.redraw_canvas()

    def draw_content(self, canvas: Canvas) -> None:
        if self.frame is None:
            canvas.write_centered(canvas.height // 2, "loading…", "faint")
            return
        task, policy, time_step = self.frame
        step_counter = f"t {time_step.step}/{task.max_episode_steps}  " if canvas.width >= 30 else ""
        self.note = f"{step_counter}Σ {format_number(time_step.episode_return)}"
        if self.editor_key_handler and task.board:  # Draw the agent at the cursor, so that the viewport follows it.
            row, column = self.cursor
            observation = np.array([row * len(task.board.tiles[0]) + column])
            time_step = TimeStep(observation.clip(0, task.spaces.state_count - 1))
        env_canvas = Canvas(canvas.width, canvas.height - self._show_actions)
        self._tile_layout = draw_environment(env_canvas, task, time_step, self.chart_style)
        if self.editor_key_handler and isinstance(self._tile_layout, TileLayout):
            self._draw_cursor(env_canvas, self._tile_layout)
        canvas.paste_canvas(0, 0, env_canvas)
        if self._show_actions and not time_step.terminated:
            actions.draw_action_row(canvas, canvas.height - 1, policy, policy.compute_step_outputs(time_step))

    def get_hint(self) -> str:
        if self.frame is None or self.editor_key_handler:
            return ""
        task = self.frame.task
        limit = f" Episodes are capped at {task.max_episode_steps:,} steps." if task.uses_default_time_limit else ""
        return f"{task.definition.description}{limit} Σ is this episode's reward."

    def handle_click(self, x: int, y: int) -> None:
        if self.editor_key_handler and isinstance(layout := self._tile_layout, TileLayout):
            row, column = (y - layout.top) // layout.tile_height, (x - layout.left) // layout.tile_width
            self.cursor = (row + layout.rows.start, column + layout.columns.start)
            self.editor_key_handler("")  # Clamps the cursor to the map, and redraws.

    def on_key(self, event: events.Key) -> None:
        if self.editor_key_handler and self.editor_key_handler(event.key):
            event.stop()
            event.prevent_default()

    def _draw_cursor(self, env_canvas: Canvas, layout: TileLayout) -> None:
        self.note = "editing"
        x, y = layout.get_tile_center(*self.cursor)
        marker = "[ ]" if layout.tile_width >= 3 else "+"
        env_canvas.write_text(x - len(marker) // 2, y, marker, "#ffffff", "#d9342b", bold=True)
