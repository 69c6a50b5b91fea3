"""The coach's line, which displays one diagnosis at a time."""

import time

from rltui.core.rendering.canvas import Canvas, truncate_text
from rltui.diagnostics.rules import Diagnosis, diagnose_run
from rltui.diagnostics.snapshot import Snapshot
from rltui.tui.widgets.canvas_widget import CanvasWidget

DIAGNOSIS_INTERVAL_SECONDS = 1.0
ROTATION_INTERVAL_SECONDS = 8  # How long each of several diagnoses is displayed.


class DiagnosticBar(CanvasWidget):
    """Rotates through the run's diagnoses, and is hidden while there are none."""

    def __init__(self) -> None:
        super().__init__("coach")
        self.diagnoses: list[Diagnosis] = []
        self._rotation_count = 0
        self._next_diagnosis_time = self._next_rotation_time = 0.0

    @property
    def displayed_diagnosis(self) -> Diagnosis | None:
        """The diagnosis on screen, if there is one."""
        return self.diagnoses[self._rotation_count % len(self.diagnoses)] if self.diagnoses else None

    def update_diagnoses(self, snapshot: Snapshot) -> None:
        """Diagnose `snapshot`. During training, this runs at most once per `DIAGNOSIS_INTERVAL_SECONDS`."""
        now, is_training = time.monotonic(), snapshot.state == "training"
        if is_training and now < self._next_diagnosis_time:
            return
        self._next_diagnosis_time = now + DIAGNOSIS_INTERVAL_SECONDS
        self.diagnoses = diagnose_run(snapshot)
        if is_training and now >= self._next_rotation_time:
            self._rotation_count = self._rotation_count + 1 if self.display else 0
            self._next_rotation_time = now + ROTATION_INTERVAL_SECONDS
        self.display = bool(self.diagnoses)
        self.redraw_canvas()

    def pop_diagnosis(self) -> Diagnosis | None:
        """Return the displayed diagnosis, and clear the list so that the next snapshot is diagnosed."""
        diagnosis = self.displayed_diagnosis
        self.diagnoses, self._next_diagnosis_time = [], 0
        return diagnosis

    def paint_canvas(self, canvas: Canvas) -> None:
        if diagnosis := self.displayed_diagnosis:
            count = len(self.diagnoses)
            counter = f" {self._rotation_count % count + 1}/{count}" if count > 1 else ""
            x = canvas.write_text(1, 0, f"Coach{counter} ", "cool", bold=True)
            problem_width = canvas.width - x - len(diagnosis.remedy) - 5
            x = canvas.write_text(x, 0, truncate_text(diagnosis.problem, problem_width), "text")
            x = canvas.write_text(x + 2, 0, "A ", "accent", bold=True)
            canvas.write_text(x, 0, diagnosis.remedy, "muted")

    def on_click(self) -> None:
        self._rotation_count += 1
        self.redraw_canvas()
