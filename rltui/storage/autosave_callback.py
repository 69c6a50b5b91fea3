"""Autosaving from the training loop."""

from collections.abc import Callable

from rltui.core.errors import RunError
from rltui.run.callbacks import Callback, Phase
from rltui.storage.autosave import Autosave


class AutosaveCallback(Callback):
    """Keeps `autosave` current, and interrupts the loop on a handover request. Failures go to `on_error`."""

    def __init__(self, autosave: Autosave, on_error: Callable[[RunError], object]) -> None:
        self.handover_requested = False
        self._autosave, self._on_error = autosave, on_error

    def on_progress(self, phase: Phase) -> bool:
        if not self.handover_requested:
            try:
                self.handover_requested = self._autosave.save_if_due("training" if phase == "training" else "scoring")
            except RunError as error:
                self._on_error(error)
        return not self.handover_requested
