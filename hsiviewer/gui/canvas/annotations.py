"""What is drawn over the image at a constant size on screen: regions, markers and the colour bar."""

from functools import lru_cache
from typing import Any

import numpy as np
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QLinearGradient, QPainter, QPainterPath, QPen, QPolygonF, QTransform

from hsiviewer.algorithms.arrays import Array
from hsiviewer.analysis.detection.detections import Detections
from hsiviewer.analysis.detection.result import readable
from hsiviewer.gui.canvas.painting import FOOTER, INK, SHADOW, paint_plate, path_of, stroke
from hsiviewer.gui.canvas.panes import Pane
from hsiviewer.gui.shell.theme import VERDICT_COLOURS
from hsiviewer.gui.state.workspace import Workspace
from hsiviewer.imaging.pictures.overlay import Overlay, palette
from hsiviewer.imaging.region import Region

MOST_CIRCLES = 100
BOLD_CIRCLES = 12  # the strongest in view
MOST_MARKERS = 1500
ROLE_LINES = {
    "background": Qt.PenStyle.SolidLine,
    "target": Qt.PenStyle.SolidLine,
    "search": Qt.PenStyle.DashDotLine,
    "ignore": Qt.PenStyle.DashLine,
    "exclude": Qt.PenStyle.DashLine,
    "learnt": Qt.PenStyle.DotLine,
}


@lru_cache(maxsize=256)
def _region_path(region: Region) -> QPainterPath:
    return path_of(region.outline())


class Annotations:
    def __init__(self, workspace: Workspace) -> None:
        self._document, self._display, self._runner = workspace.document, workspace.display, workspace.runner
        self._reviewer = workspace.reviewer

    def paint(self, painter: QPainter, to_screen: QTransform, panes: list[Pane], sketch: Any) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for index, region in enumerate(self._document.regions):
            _paint_region(painter, to_screen, region, index == self._document.selected)
        for pane in panes:
            painter.setClipRect(pane.area)
            self._paint_findings(painter, to_screen, pane.detections)
        painter.setClipping(False)
        for probe in self._display.probes:
            centre, gap = (
                to_screen.map(QPointF(probe.col + 0.5, probe.row + 0.5)),
                max(3, to_screen.m11() / 2),
            )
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

    def _paint_findings(
        self, painter: QPainter, to_screen: QTransform, detections: Detections | None
    ) -> None:
        runner, marks, zoom = self._runner, self._display.marks, to_screen.m11()
        if runner.result is None or runner.previewing:
            return
        width = runner.result.scores.shape[1]

        def on_screen(rows: Array, cols: Array, most: int) -> list[QPointF]:
            down, across = self._display.view
            seen = np.flatnonzero(
                (rows >= down.start) & (rows < down.stop) & (cols >= across.start) & (cols < across.stop)
            )[:most]
            return [
                to_screen.map(QPointF(col + 0.5, row + 0.5))
                for row, col in zip(rows[seen], cols[seen], strict=True)
            ]

        def mark(points: list[QPointF], colour: QColor, radius: float, square: bool = False) -> None:
            for pen in (QPen(SHADOW, 3), QPen(colour, 1.4)):
                painter.setPen(pen)
                for point in points:
                    box = QRectF(point.x() - radius, point.y() - radius, 2 * radius, 2 * radius)
                    (painter.drawRect if square else painter.drawEllipse)(box)

        painter.setBrush(Qt.BrushStyle.NoBrush)
        if marks.support_vectors and (support := runner.result.diagnostics.support_pixels) is not None:
            mark(
                on_screen(*np.divmod(support, width), MOST_MARKERS),
                QColor("white"),
                max(2, zoom / 2),
                square=True,
            )
        if marks.background_check and runner.checker.check:
            outliers = on_screen(*np.divmod(runner.checker.check.outlier_pixels, width), MOST_MARKERS)
            mark(outliers, QColor("#ff5c5c"), max(3, zoom / 2), square=True)
        if marks.circles and detections:
            found = detections.columns
            small = np.sqrt(found["pixels"]) * zoom < 10
            objects = self._reviewer.marks(self._display.view, MOST_MARKERS)
            for verdict, name in VERDICT_COLOURS.items():
                judged = np.array([(o.row, o.col) for o in objects if o.verdict == verdict], int).reshape(
                    -1, 2
                )
                mark(on_screen(judged[:, 0], judged[:, 1], MOST_MARKERS), QColor(name), 9)
            colour = QColor(*palette(self._display.style.colour_map)[-1].tolist())
            circles = on_screen(found["row"][small], found["col"][small], MOST_CIRCLES)
            mark(circles[:BOLD_CIRCLES], colour, 9)
            painter.setOpacity(0.55)
            mark(circles[BOLD_CIRCLES:], colour, 6)
            painter.setOpacity(1)


def _paint_region(painter: QPainter, to_screen: QTransform, region: Region, selected: bool) -> None:
    path, colour = to_screen.map(_region_path(region)), QColor(region.colour)
    painter.fillPath(path, QColor(colour.red(), colour.green(), colour.blue(), 24 if selected else 10))
    stroke(painter, path, colour, 2.2 if selected else 1.3, ROLE_LINES[region.role])
    if selected:
        painter.setPen(QPen(SHADOW, 1))
        painter.setBrush(QColor("white"))
        for row, col in (point for shape in region.shapes for point in shape.handles()):
            painter.drawRect(QRectF(-3, -3, 6, 6).translated(to_screen.map(QPointF(col, row))))


def _paint_divider(painter: QPainter, left: QRectF) -> None:
    line, grip = QPainterPath(left.topRight()), QPointF(left.right(), left.center().y())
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
    before, after = f"{'Scores so far' if unfinished else 'Score'}   {readable(low)}", readable(high)
    left, right = (painter.fontMetrics().horizontalAdvance(text) + 16 for text in (before, after))
    plate = QRectF(0, 0, left + 150 + right, FOOTER - 2)
    plate.moveBottomRight(area.bottomRight() - QPointF(2, 2))
    bar = QRectF(plate.left() + left, plate.center().y() - 4, 150, 8)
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
