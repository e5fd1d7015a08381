"""What is drawn over the image at a constant size on screen: regions, markers and the colour bar."""

from typing import Any

import numpy as np
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QLinearGradient, QPainter, QPainterPath, QPen, QPolygonF, QTransform

from hsiviewer.algorithms.arrays import Array
from hsiviewer.analysis.detection.result import readable
from hsiviewer.gui.canvas.markers import marks_of, paint_marks
from hsiviewer.gui.canvas.painting import FOOTER, INK, SHADOW, paint_plate, path_of, stroke
from hsiviewer.gui.canvas.panes import Pane
from hsiviewer.gui.masks.layers import AreaLayers
from hsiviewer.gui.state.reviewer import MOST_MARKS, Mark
from hsiviewer.gui.state.workspace import Workspace
from hsiviewer.imaging.blocks import contains, grown
from hsiviewer.imaging.pictures.overlay import Overlay

MOST_SQUARES = 1500
REACH = 16  # pixels: an object whose peak is this far out of view may still reach into it


class Annotations:
    def __init__(self, workspace: Workspace) -> None:
        self._document = workspace.document
        self._display = workspace.display
        self._runner = workspace.runner
        self._reviewer = workspace.reviewer
        self._areas = AreaLayers(workspace)

    def paint(self, painter: QPainter, to_screen: QTransform, panes: list[Pane], sketch: Any) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self._areas.paint(painter, to_screen)
        self._paint_diagnostics(painter, to_screen)
        for pane in panes if self._display.marks.circles else ():
            painter.setClipRect(pane.area)
            paint_marks(painter, to_screen, pane.area, self._marks(pane))
        painter.setClipping(False)
        chosen = self._reviewer.chosen
        for probe in self._display.probes:
            if chosen and not probe.colour and (probe.row, probe.col) == (chosen.row, chosen.col):
                continue  # its outline marks it, and a cross would hide it
            centre = to_screen.map(QPointF(probe.col + 0.5, probe.row + 0.5))
            gap = max(3, to_screen.m11() / 2)
            cross = QPainterPath()
            for arm in (QPointF(1, 0), QPointF(-1, 0), QPointF(0, 1), QPointF(0, -1)):
                cross.addPolygon(QPolygonF([centre + arm * gap, centre + arm * (gap + 7)]))
            stroke(painter, cross, QColor(probe.colour or "white"), 2)
        if sketch is not None:
            stroke(painter, to_screen.map(path_of(sketch)), QColor("white"), 1.5, Qt.PenStyle.DashLine)
        for pane in panes:
            painter.setClipRect(pane.area)
            if pane.overlay and pane.overlay.style.mode in ("heat", "grey"):
                _paint_colour_bar(painter, pane.area, pane.overlay, self._runner.previewing)
            if pane.caption:
                _paint_badge(painter, pane.area, pane.caption)
        painter.setClipping(False)
        if len(panes) > 1:
            _paint_divider(painter, panes[0].area)

    def _marks(self, pane: Pane) -> list[Mark]:
        view = self._display.view
        if pane.compared is not None:
            return marks_of(pane.compared, view)
        return self._reviewer.marks(grown(view, REACH, self._shape), MOST_MARKS)

    @property
    def _shape(self) -> tuple[int, ...]:
        assert self._document.cube
        return self._document.cube.shape

    def _paint_diagnostics(self, painter: QPainter, to_screen: QTransform) -> None:
        result = self._runner.result
        check = self._runner.checker.check
        marks = self._display.marks
        if result is None or self._runner.previewing:
            return
        support = None if result.source else result.diagnostics.support_pixels
        if marks.support_vectors and support is not None:
            self._paint_squares(painter, to_screen, support, QColor("white"), 2)
        if marks.background_check and check:
            self._paint_squares(painter, to_screen, check.outlier_pixels, QColor("#ff5c5c"), 3)

    def _paint_squares(
        self, painter: QPainter, to_screen: QTransform, pixels: Array, colour: QColor, least_radius: float
    ) -> None:
        rows, cols = np.divmod(pixels, self._shape[1])
        seen = contains(self._display.view, rows, cols)
        radius = max(least_radius, to_screen.m11() / 2)
        square = QRectF(-radius, -radius, 2 * radius, 2 * radius)
        squares = [
            square.translated(to_screen.map(QPointF(cols[index] + 0.5, rows[index] + 0.5)))
            for index in np.flatnonzero(seen)[:MOST_SQUARES]
        ]
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for pen in (QPen(SHADOW, 3), QPen(colour, 1.4)):
            painter.setPen(pen)
            for box in squares:
                painter.drawRect(box)


def _paint_divider(painter: QPainter, left: QRectF) -> None:
    line = QPainterPath(left.topRight())
    grip = QPointF(left.right(), left.center().y())
    line.lineTo(left.bottomRight())
    stroke(painter, line, QColor("white"), 1.5)
    painter.setPen(QPen(SHADOW, 1))
    painter.setBrush(QColor("white"))
    painter.drawRoundedRect(QRectF(-4, -18, 8, 36).translated(grip), 4, 4)


def _paint_badge(painter: QPainter, area: QRectF, text: str) -> None:
    metrics = painter.fontMetrics()
    text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, int(area.width()) - 40)
    box = QRectF(
        area.left() + 10, area.top() + 10, metrics.horizontalAdvance(text) + 20, metrics.height() + 10
    )
    paint_plate(painter, box)
    painter.setPen(QColor("#f2c14e"))
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)


def _paint_colour_bar(painter: QPainter, area: QRectF, overlay: Overlay, unfinished: bool) -> None:
    low, high = overlay.score_range
    before = f"{'Scores so far' if unfinished else 'Score'}   {readable(low)}"
    after = readable(high)
    left, right = (painter.fontMetrics().horizontalAdvance(text) + 16 for text in (before, after))
    length = min(150, max(30, area.width() - left - right - 4))
    plate = QRectF(0, 0, left + length + right, FOOTER - 2)
    plate.moveBottomRight(area.bottomRight() - QPointF(2, 2))
    bar = QRectF(plate.left() + left, plate.center().y() - 4, length, 8)
    paint_plate(painter, plate)
    gradient = QLinearGradient(bar.topLeft(), bar.topRight())
    for index in range(0, 256, 15):
        gradient.setColorAt(index / 255, QColor(*overlay.colours[index].tolist()))
    painter.fillRect(bar, gradient)
    painter.setPen(QPen(INK, 2))
    if overlay.threshold <= high:
        tick = bar.left() + bar.width() * float(overlay.position(np.array([overlay.threshold]))[0])
        painter.drawLine(QPointF(tick, bar.top() - 3), QPointF(tick, bar.bottom() + 3))
    for text, side in ((before, Qt.AlignmentFlag.AlignLeft), (after, Qt.AlignmentFlag.AlignRight)):
        painter.drawText(plate.adjusted(8, 0, -8, 0), side | Qt.AlignmentFlag.AlignVCenter, text)
