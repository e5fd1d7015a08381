"""The line under the window: what is beneath the mouse, what the tool does, and progress."""

import math

import numpy as np
from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QProgressBar, QStatusBar

from hsiviewer.gui.state.workspace import Workspace
from hsiviewer.gui.widgets.controls import Line, counted, label


class StatusBar(QStatusBar):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._queues = [
            workspace.opening,
            workspace.files.writing,
            workspace.runner.scoring,
            workspace.runner.sweeping,
            workspace.comparer.comparing,
            workspace.evaluator.implanting,
            workspace.display.drawing,
        ]
        self.position = label()
        self.hint = Line(hint=True)
        self._task = label()
        self.bar = QProgressBar()
        self.position.setIndent(6)
        self.hint.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.bar.setFixedWidth(140)
        self.bar.setTextVisible(False)
        self.bar.setAccessibleName("Progress")
        self.addWidget(self.position)
        self.addWidget(self.hint, 1)
        self.addPermanentWidget(self._task)
        self.addPermanentWidget(self.bar)
        for queue in self._queues:
            queue.changed.connect(self._show_progress)
        workspace.document.opened.connect(lambda: self.show_position(None))
        self._show_progress()

    def show_position(self, pixel: tuple[int, int] | None) -> None:
        cube = self._workspace.document.cube
        result = self._workspace.runner.result
        if cube is None:
            return
        rows, cols, _ = cube.shape
        if pixel is None or not (0 <= pixel[0] < rows and 0 <= pixel[1] < cols):
            self.position.setText(" × ".join(map(counted, cube.shape, ("row", "column", "band"))))
            return
        parts = [f"Row {pixel[0]}, col {pixel[1]}"]
        if place := cube.georeference:
            digits = 1 if math.hypot(*place.geotransform[1:3]) >= 0.5 else 6
            parts.append("x {:.{n}f}, y {:.{n}f}".format(*map(float, place.position(*pixel)), n=digits))
            if degrees := place.longitude_latitude(*np.array(pixel)[:, None]):
                east, north = (float(angle[0]) for angle in degrees)
                parts.append(f"{abs(north):.6f}° {'NS'[north < 0]}, {abs(east):.6f}° {'EW'[east < 0]}")
        if result:
            parts.append("no data" if math.isnan(score := result.scores[pixel]) else f"score {score:.5g}")
        self.position.setText("  ·  ".join(parts))

    def _show_progress(self) -> None:
        queue = next((queue for queue in self._queues if queue.busy), None)
        self.hint.setVisible(queue is None)
        self._task.setText(queue.label if queue else "")
        self.bar.setVisible(queue is not None)
        self.bar.setUpdatesEnabled(False)  # or it would repaint the window here and now
        self.bar.setValue(round(100 * queue.progress) if queue else 0)
        self.bar.setUpdatesEnabled(True)
