"""The renderer for MountainCarContinuous."""

from functools import partial
from typing import Any

from rltui.core.tasks.task import Renderer
from rltui.envs.mountain_car.renderer import draw_frame


def create_renderer(env: Any) -> Renderer:
    """Create the renderer for the unwrapped `env`."""
    return partial(draw_frame, env.goal_position, 0)
