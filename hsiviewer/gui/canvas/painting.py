"""Strokes and plates that stay legible on any imagery."""

from typing import Any

import shapely
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QPainter, QPainterPath, QPen, QPolygonF

SHADOW = QColor(0, 0, 0, 150)
PLATE = QColor(26, 28, 32, 215)
INK = QColor("#e3e6ea")
FOOTER = 24  # screen pixels along the bottom, for the scale bar and the colour bar


def path_of(geometry: Any) -> QPainterPath:
    path = QPainterPath()
    for part in shapely.get_parts(geometry):
        for line in shapely.get_rings(part) if part.geom_type == "Polygon" else [part]:
            path.addPolygon(QPolygonF([QPointF(x, y) for x, y in shapely.get_coordinates(line)]))
    return path


def stroke(
    painter: QPainter,
    path: QPainterPath,
    colour: QColor,
    width: float,
    line: Qt.PenStyle = Qt.PenStyle.SolidLine,
) -> None:
    """With a dark edge, to stand out on any ground."""
    painter.strokePath(path, QPen(SHADOW, width + 1.5))
    painter.strokePath(path, QPen(colour, width, line))


def paint_plate(painter: QPainter, box: QRectF) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(PLATE)
    painter.drawRoundedRect(box, 5, 5)
