"""What tells the analyst where they are: the scale bar, the north arrow and the overview."""

import math

from PyQt6.QtCore import QPointF, QRectF, QSizeF, Qt
from PyQt6.QtGui import QColor, QPainter, QPen, QPixmap, QPolygonF, QTransform

from hsiviewer.algorithms.arrays import Array
from hsiviewer.gui.canvas.painting import FOOTER, INK, paint_plate
from hsiviewer.gui.state.workspace import Workspace
from hsiviewer.gui.widgets.controls import pixmap
from hsiviewer.imaging.blocks import extent
from hsiviewer.imaging.maps.scale import MapScale, map_scale, scale_bar

LONGEST_BAR = 110  # screen pixels
OVERVIEW_SIDE = 130
LEAST_SIDE = 18  # a long flight line is widened to this, so that it can be clicked
MOSTLY_SEEN = 0.7  # with this share of the scene in view, an overview would only be in the way
ARROW = QPolygonF([QPointF(0, -8), QPointF(5, 7), QPointF(0, 3.5), QPointF(-5, 7)])
VIEW_COLOUR = QColor("#ffd43b")


class Orientation:
    def __init__(self, workspace: Workspace) -> None:
        self._document = workspace.document
        self._display = workspace.display
        self._scale: tuple[object, MapScale | None] = (None, None)
        self._picture: tuple[Array | None, QPixmap] = (None, QPixmap())

    def paint(self, painter: QPainter, area: QRectF, zoom: float) -> None:
        if scale := self._map_scale():
            _paint_scale(painter, area, scale, zoom)
        if box := self.overview(area):
            self._paint_overview(painter, box)

    def overview(self, area: QRectF) -> QRectF | None:
        """Returns where the overview lies on the canvas, if it is on show."""
        image = self._display.image
        if image is None or math.prod(extent(self._display.view)) > MOSTLY_SEEN * math.prod(image.shape[:2]):
            return None
        side = min(OVERVIEW_SIDE, area.width() / 4, area.height() / 3)
        size = QSizeF(image.shape[1], image.shape[0]).scaled(side, side, Qt.AspectRatioMode.KeepAspectRatio)
        box = QRectF(QPointF(), size.expandedTo(QSizeF(LEAST_SIDE, LEAST_SIDE)))
        box.moveTopRight(area.topRight() + QPointF(-10, 10))
        return box

    def to_overview(self, box: QRectF) -> QTransform:
        """Returns the transform from (col, row) to the overview's place on the canvas."""
        assert self._document.cube
        rows, cols, _ = self._document.cube.shape
        return QTransform.fromTranslate(box.left(), box.top()).scale(box.width() / cols, box.height() / rows)

    def _map_scale(self) -> MapScale | None:
        cube = self._document.cube
        assert cube
        middle = tuple((span.start + span.stop) // 128 * 64 for span in self._display.view)
        if self._scale[0] != (cube.georeference, middle):
            self._scale = (cube.georeference, middle), map_scale(cube.georeference, *middle)
        return self._scale[1]

    def _paint_overview(self, painter: QPainter, box: QRectF) -> None:
        image = self._display.image
        assert image is not None
        if self._picture[0] is not image:
            down, across = (max(1, length // (2 * OVERVIEW_SIDE)) for length in image.shape[:2])
            self._picture = image, pixmap(image[::down, ::across])
        picture = self._picture[1]
        paint_plate(painter, box.adjusted(-3, -3, 3, 3))
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawPixmap(box, picture, QRectF(picture.rect()))
        rows, cols = self._display.view
        view = QRectF(QPointF(cols.start, rows.start), QPointF(cols.stop, rows.stop))
        painter.setPen(QPen(VIEW_COLOUR, 1.5))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRect(self.to_overview(box).mapRect(view).adjusted(-1, -1, 1, 1))


def _paint_scale(painter: QPainter, area: QRectF, scale: MapScale, zoom: float) -> None:
    length, text = scale_bar(scale.metres / zoom, min(LONGEST_BAR, max(20, area.width() / 6)))
    text_width = painter.fontMetrics().horizontalAdvance(text)
    plate = QRectF(0, 0, 56 + length + text_width + 8, FOOTER - 2)
    plate.moveBottomLeft(area.bottomLeft() + QPointF(2, -2))
    paint_plate(painter, plate)
    start = QPointF(plate.left() + 48, plate.center().y() + 3)
    end = start + QPointF(length, 0)
    painter.setPen(QPen(INK, 1.5))
    painter.drawPolyline(QPolygonF([start - QPointF(0, 6), start, end, end - QPointF(0, 6)]))
    middle = Qt.AlignmentFlag.AlignVCenter
    painter.drawText(plate.adjusted(26, 0, 0, 0), middle | Qt.AlignmentFlag.AlignLeft, "N")
    painter.drawText(plate.adjusted(0, 0, -8, 0), middle | Qt.AlignmentFlag.AlignRight, text)
    turned = QTransform.fromTranslate(plate.left() + 14, plate.center().y()).rotate(scale.north)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(INK)
    painter.drawPolygon(turned.map(ARROW))
