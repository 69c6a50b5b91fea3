"""The Textual app. No other package imports Textual."""

import os

# Textual reads this on import. At the default of 60, a key press waits up to 17 ms for the next frame.
os.environ.setdefault("TEXTUAL_FPS", "240")
