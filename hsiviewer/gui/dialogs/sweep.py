"""One parameter across its range, as a strip of thumbnails."""

from contextlib import suppress
from functools import partial

import numpy as np
from PyQt6.QtCore import QSize, Qt
from PyQt6.QtGui import QIcon, QPainter
from PyQt6.QtWidgets import QLayout, QToolButton, QWidget

from hsiviewer.algorithms.arrays import Array
from hsiviewer.analysis.assessment.evaluation import evaluate
from hsiviewer.analysis.detection.overlay import overlay_of
from hsiviewer.analysis.detection.result import Result
from hsiviewer.analysis.detection.sweep import STEPS, sweep, sweep_values, sweepable
from hsiviewer.errors import InputError
from hsiviewer.gui.dialogs.base import DIALOG_MARGIN, Dialog
from hsiviewer.gui.state.jobs import Post
from hsiviewer.gui.state.workspace import Workspace
from hsiviewer.gui.widgets.controls import (
    Choice,
    button,
    column,
    counted,
    label,
    named,
    pixmap,
    plain_tip,
    row,
)
from hsiviewer.imaging.pictures.overlay import OverlayStyle
from hsiviewer.work import Work

SIDE = 144  # screen pixels


class SweepDialog(Dialog):
    def __init__(self, parent: QWidget, workspace: Workspace) -> None:
        super().__init__(parent, "Sweep a Parameter", 30)
        result = workspace.runner.result
        assert result
        self._workspace, self._result, self._lane = workspace, result, workspace.runner.sweeping
        self._parameters = {parameter.name: parameter for parameter in sweepable(result)}
        self._values: list[float] = []
        labels = {name: result.method.detector.label(name) for name in self._parameters}
        self.parameter = named(
            Choice(labels, "The other settings stay as they were in this run.", self._start), "Parameter"
        )
        self.parameter.setMinimumContentsLength(16)
        self.tiles = [QToolButton() for _ in range(STEPS)]
        side = min(SIDE, parent.width() // STEPS - 24)
        for index, tile in enumerate(self.tiles):
            tile.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
            tile.setIconSize(QSize(side, side))
            tile.setFixedSize(side + 12, side + 3 * self.fontMetrics().height() + 18)
            tile.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
            tile.clicked.connect(partial(self._use, index))
        top = row(label(f"{result.method.detector.title}:"), self.parameter, None)
        bottom = row(
            label("Choose a picture to use its value.", hint=True),
            None,
            button("Close", "Change nothing.", self.reject),
        )
        self.setLayout(layout := column(top, row(*self.tiles, None), bottom, margin=DIALOG_MARGIN))
        layout.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)
        self.finished.connect(self._lane.cancel)
        self._start(self.parameter.value)

    def _start(self, name: str) -> None:
        result, truth, style = self._result, self._workspace.evaluator.truth, self._workspace.display.style
        values = self._values = sweep_values(result, self._parameters[name])
        for index, tile in enumerate(self.tiles):
            tile.setVisible(index < len(values))
            if index < len(values):
                self._show(index, "…", None)

        def work_out(work: Work, post: Post) -> None:
            for index, run in enumerate(sweep(result, name, values, work)):
                if isinstance(run, InputError):
                    post(partial(self._show, index, "not possible", None, str(run)))
                    continue
                figures = counted(len(run.detections), "object")
                with suppress(InputError):
                    figures += "" if truth is None else f"\nAUC {evaluate(run, truth).auc:.4f}"
                post(partial(self._show, index, figures, _overlay(run, style)))

        self._lane.start(work_out, lambda _: None, self._workspace.complain)

    def _show(self, index: int, figures: str, overlay: Array | None, tip: str = "Use this value.") -> None:
        tile, image, (rows, cols) = (
            self.tiles[index],
            self._workspace.display.image,
            self._result.scores.shape,
        )
        tile.setText(f"{self._values[index]:g}\n{figures}")
        tile.setToolTip(plain_tip(tip))
        tile.setEnabled(overlay is not None)
        step, scale = max(1, max(rows, cols) // (2 * SIDE)), 2 * SIDE / max(rows, cols)
        base = np.zeros((1, 1, 4), np.uint8) if image is None else image[::step, ::step]
        picture = pixmap(base).scaled(max(1, round(cols * scale)), max(1, round(rows * scale)))
        if overlay is not None:
            painter = QPainter(picture)
            painter.drawPixmap(picture.rect(), pixmap(overlay))
            painter.end()
        tile.setIcon(QIcon(picture))

    def _use(self, index: int) -> None:
        recipe = self._result.recipe.with_parameters(**{self.parameter.value: self._values[index]})
        self._workspace.adopt("Use swept value", recipe, self._workspace.runner.run)
        self.accept()


def _overlay(result: Result, style: OverlayStyle) -> Array:
    """In cells of about two screen pixels, so that a lone pixel still shows."""
    step = 1 << (2 * max(result.scores.shape) // SIDE).bit_length() >> 1 or 1
    return overlay_of(result, style).render(step=step)
