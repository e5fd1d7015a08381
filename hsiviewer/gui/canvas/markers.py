"""Each object's outline and rank, drawn so that it can be seen at any zoom."""

from functools import cache, lru_cache

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import QPointF, QRectF, QSizeF, Qt
from PyQt6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPainterPath, QPen, QTransform

from hsiviewer.analysis.detection.detections import Detections
from hsiviewer.analysis.review.review import Verdict
from hsiviewer.gui.canvas.painting import SHADOW
from hsiviewer.gui.shell.theme import VERDICT_COLOURS
from hsiviewer.gui.state.reviewer import MOST_MARKS, Mark
from hsiviewer.imaging.blocks import Window, contains
from hsiviewer.imaging.shapes import Pixels

MOST_LABELS = 40
SMALL = 9  # screen pixels: an object no wider than this gets a ring
RING = 9
MOST_EDGES = 20_000  # a longer outline is drawn as its bounding box
UNJUDGED = "#ffd43b"
DARK = QColor("#15171a")


def marks_of(detections: Detections, view: Window) -> list[Mark]:
    """Returns the marks of a list that is not under review, such as that of a compared run."""
    rows = detections.columns["row"]
    cols = detections.columns["col"]
    seen = contains(view, rows, cols)
    return [
        Mark(index + 1, int(rows[index]), int(cols[index]), detections.outline(index), "", "", True, False)
        for index in np.flatnonzero(seen)[:MOST_MARKS].tolist()
    ]


def paint_marks(painter: QPainter, to_screen: QTransform, area: QRectF, marks: list[Mark]) -> None:
    """The marks come in order of importance, so the first are drawn on top and get their labels first."""
    painter.save()
    painter.setBrush(Qt.BrushStyle.NoBrush)
    boxes = [_paint_outline(painter, to_screen, mark) for mark in reversed(marks)][::-1]
    font = QFont(painter.font())
    font.setBold(True)
    font.setPointSizeF(0.85 * painter.fontInfo().pointSizeF())
    painter.setFont(font)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    metrics = QFontMetricsF(font)
    taken: list[QRectF] = []
    for mark, box in zip(marks[:MOST_LABELS], boxes, strict=False):
        text = str(mark.rank or "+")
        size = QSizeF(max(metrics.horizontalAdvance(text) + 7, metrics.height()), metrics.height())
        if area.intersects(box) and (plate := _free_corner(box, size, area, taken)):
            taken.append(plate)
            painter.setPen(QPen(SHADOW, 1))
            painter.setBrush(QColor("white") if mark.chosen else _colour(mark.verdict))
            painter.drawRoundedRect(plate, 3, 3)
            painter.setPen(DARK)
            painter.drawText(plate, Qt.AlignmentFlag.AlignCenter, text)
    painter.restore()


def _paint_outline(painter: QPainter, to_screen: QTransform, mark: Mark) -> QRectF:
    """Returns the room that the object takes on the screen."""
    outline = mark.outline
    box = to_screen.mapRect(QRectF(outline.left, outline.top, outline.cols, outline.rows))
    small = max(box.width(), box.height()) <= SMALL
    if small:
        path = QPainterPath()
        path.addEllipse(box.center(), RING, RING)
        box = path.boundingRect().adjusted(2, 2, -2, -2)
    else:
        path = to_screen.map(_edges(outline))
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, small)
    for pen in _pens(small, mark.chosen, mark.listed, mark.verdict):
        painter.setPen(pen)
        painter.drawPath(path)
    return box


@cache
def _pens(small: bool, chosen: bool, listed: bool, verdict: Verdict) -> tuple[QPen, QPen]:
    """Returns a dark edge, and the line that goes over it."""
    width = (1.5 if small else 1) + chosen
    line = Qt.PenStyle.SolidLine if listed or verdict else Qt.PenStyle.DotLine
    colour = QColor("white") if chosen and not verdict else _colour(verdict)
    return QPen(DARK, width + 2), QPen(colour, width, line)


def _colour(verdict: Verdict) -> QColor:
    return QColor(VERDICT_COLOURS.get(verdict, UNJUDGED))


def _free_corner(box: QRectF, size: QSizeF, area: QRectF, taken: list[QRectF]) -> QRectF | None:
    for top in (box.top() - size.height() - 1, box.bottom() + 1, max(box.top(), area.top())):
        for left in (box.right() + 1, box.left() - size.width() - 1, max(box.left(), area.left())):
            plate = QRectF(QPointF(left, top), size)
            if area.contains(plate) and not any(map(plate.intersects, taken)):
                return plate
    return None


@lru_cache(maxsize=4 * MOST_MARKS)
def _edges(outline: Pixels) -> QPainterPath:
    """Returns a segment for each side of a pixel that lies between the object and the ground."""
    inside = np.pad(outline.mask(outline.window()), 1)
    level = np.argwhere(inside[1:, 1:-1] != inside[:-1, 1:-1])
    upright = np.argwhere(inside[1:-1, 1:] != inside[1:-1, :-1])
    segments = np.vstack(
        [np.tile(level, 2) + np.array([0, 0, 0, 1]), np.tile(upright, 2) + np.array([0, 0, 1, 0])]
    )
    if len(segments) > MOST_EDGES:
        path = QPainterPath()
        path.addRect(outline.left, outline.top, outline.cols, outline.rows)
        return path
    rows, cols = segments.reshape(-1, 2).T.astype(float)
    return QPainterPath(pg.arrayToQPath(cols + outline.left, rows + outline.top, connect="pairs"))
