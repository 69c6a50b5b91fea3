"""The renderer for Bandit."""

from functools import partial
from typing import Any

from rltui.core.rendering.canvas import Canvas, TileLayout
from rltui.core.spaces import Array
from rltui.core.tasks.task import Renderer
from rltui.core.vector.buffers import TimeStep


def create_renderer(env: Any) -> Renderer:
    """Create the renderer for the unwrapped `env`."""
    return partial(draw_frame, env.means)


def draw_frame(means: Array, canvas: Canvas, time_step: TimeStep) -> None:
    """Draw each arm's true mean, which the agent cannot observe, as a bar. `means` has shape (num_arms,)."""
    selected_arm = None if time_step.action is None else int(time_step.action[0])
    layout = TileLayout.fit_grid(canvas.width, 5, 1, len(means), follow=(0, selected_arm or 0))
    baseline, max_bar_height = canvas.height - 2, max(canvas.height - 3, 1)
    low, high = means.min(), means.max()
    for _, arm in layout.iter_visible_tiles():
        x, _, width, _ = layout.get_tile_bounds(0, arm)
        eighths = round(2 + (8 * max_bar_height - 2) * (means[arm] - low) / (high - low))
        for level in range(max_bar_height):
            block = " ▁▂▃▄▅▆▇█"[min(max(eighths - 8 * level, 0), 8)]
            canvas.write_text(
                x, baseline - level, block * max(width - 1, 1), "good" if arm == selected_arm else "faint"
            )
        label = str(arm) if len(str(arm)) < width or arm < 10 else ""
        canvas.write_text(
            x + (width - 2) // 2 * (width > 2),
            baseline + 1,
            "▲" if arm == selected_arm else label,
            "good" if arm == selected_arm else "muted",
        )
    caption = f"arm {selected_arm} paid {time_step.reward:+.2f}"
    canvas.write_centered(
        0, caption if time_step.terminated else "the hidden means", "text" if time_step.terminated else "muted"
    )
