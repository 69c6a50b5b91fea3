"""The forms in which an environment's frame is captured."""

from rltui.core.rendering.scene import Scene
from rltui.core.spaces import Array

RenderedFrame = str | Array | Scene  # ANSI text, pixels of shape (height, width, 3), or rigid bodies.
