"""One parameter across its range, as a strip of pictures that mark what each value changes."""

from functools import partial

import numpy as np
from PyQt6.QtCore import QPointF, QSize, Qt
from PyQt6.QtGui import QColor, QIcon, QPainter, QPen, QPixmap
from PyQt6.QtWidgets import QLabel, QLayout, QToolButton, QWidget

from hsiviewer.analysis.assessment.sweep_steps import SweepStep, sweep_summary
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
from hsiviewer.work import Work

SIDE = 144  # screen pixels
DRAWN_SIDE = 2 * SIDE  # so that it stays sharp on a dense screen
MOST_MARKS = 150  # of each kind
# The colour and the radius of each kind of mark. A lost object is a cross, and the others are rings.
MARKS = {"kept": ("#c8ccd2", 5), "new": ("#35b8ff", 11), "lost": ("#ff8a3c", 8)}
LEGEND = (
    "○ Listed now too &nbsp; <span style='color:#1e9be0'>◯ New</span> &nbsp; "
    "<span style='color:#e8742a'>✕ Lost</span>"
)


class SweepDialog(Dialog):
    def __init__(self, parent: QWidget, workspace: Workspace) -> None:
        super().__init__(parent, "Sweep a Parameter", 30)
        result = workspace.runner.result
        assert result
        self._workspace = workspace
        self._result = result
        self._sweeping = workspace.runner.sweeping
        self._parameters = {parameter.name: parameter for parameter in sweepable(result)}
        self._values: list[float] = []
        self._scene = self._dimmed_scene()
        labels = {name: result.method.detector.label(name) for name in self._parameters}
        self.parameter = named(
            Choice(labels, "The other settings stay as they were in this run.", self._start), "Parameter"
        )
        self.parameter.setMinimumContentsLength(16)
        self.summary = label(wrap=True)
        self.tiles = [QToolButton() for _ in range(STEPS)]
        side = min(SIDE, parent.width() // STEPS - 24)
        lines = 3 if workspace.evaluator.truth is None else 5
        for index, tile in enumerate(self.tiles):
            tile.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
            tile.setIconSize(QSize(side, side))
            tile.setFixedSize(side + 12, side + lines * self.fontMetrics().height() + 22)
            tile.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
            tile.clicked.connect(partial(self._use, index))
        top = row(label(f"{result.method.detector.title}:"), self.parameter, None, QLabel(LEGEND))
        bottom = row(
            label("Choose a picture to use its value.", hint=True),
            None,
            button("Close", "Change nothing.", self.reject),
        )
        layout = column(top, row(*self.tiles, None), self.summary, bottom, margin=DIALOG_MARGIN)
        layout.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)
        self.setLayout(layout)
        self.finished.connect(self._sweeping.cancel)
        self._start(self.parameter.value)

    def _start(self, name: str) -> None:
        result = self._result
        truth = self._workspace.evaluator.truth
        values = self._values = sweep_values(result, self._parameters[name])
        self.summary.setText("Running the detector with each value…")
        for index, tile in enumerate(self.tiles):
            tile.setVisible(index < len(values))
            if index < len(values):
                self._show_empty(index, "…", "This value has not been tried yet.")

        def work_out(work: Work, post: Post) -> str:
            steps = []
            for index, run in enumerate(sweep(result, name, values, work)):
                if isinstance(run, InputError):
                    post(partial(self._show_empty, index, "not possible", str(run)))
                else:
                    steps.append(SweepStep.of(values[index], run, result, truth))
                    post(partial(self._show, index, steps[-1]))
            return sweep_summary(result.method.detector.label(name), steps)

        self._sweeping.start(work_out, self.summary.setText, self._workspace.complain)

    def _show_empty(self, index: int, state: str, tip: str) -> None:
        tile = self.tiles[index]
        tile.setText(f"{self._values[index]:g}\n{state}")
        tile.setToolTip(plain_tip(tip))
        tile.setIcon(QIcon(self._scene))
        tile.setEnabled(False)

    def _show(self, index: int, step: SweepStep) -> None:
        lines = [f"{step.value:g}", counted(step.listed, "object"), step.difference]
        if judged := step.evaluation:
            lines += [
                f"{judged.objects_found:,} found, {judged.false_objects:,} false",
                f"AUC {judged.auc:.4f}",
            ]
        tile = self.tiles[index]
        tile.setText("\n".join(lines))
        tile.setToolTip("Use this value.")
        tile.setIcon(QIcon(self._marked(step)))
        tile.setEnabled(True)

    def _dimmed_scene(self) -> QPixmap:
        image = self._workspace.display.image
        rows, cols = self._result.scores.shape
        step = max(1, max(rows, cols) // DRAWN_SIDE)
        scale = DRAWN_SIDE / max(rows, cols)
        base = np.zeros((1, 1, 4), np.uint8) if image is None else image[::step, ::step].copy()
        base[..., :3] //= 2
        return pixmap(base).scaled(max(1, round(cols * scale)), max(1, round(rows * scale)))

    def _marked(self, step: SweepStep) -> QPixmap:
        picture = self._scene.copy()
        scale = DRAWN_SIDE / max(self._result.scores.shape)
        painter = QPainter(picture)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for kind, (colour, radius) in MARKS.items():
            painter.setPen(QPen(QColor(colour), 2 if kind == "kept" else 4))
            for down, across in (scale * (getattr(step, kind)[:MOST_MARKS] + 0.5)).tolist():
                centre = QPointF(across, down)
                if kind != "lost":
                    painter.drawEllipse(centre, radius, radius)
                    continue
                for arm in (QPointF(radius, radius), QPointF(radius, -radius)):
                    painter.drawLine(centre - arm, centre + arm)
        painter.end()
        return picture

    def _use(self, index: int) -> None:
        recipe = self._result.recipe.with_parameters(**{self.parameter.value: self._values[index]})
        self._workspace.adopt("Use swept value", recipe, self._workspace.runner.run)
        self.accept()
