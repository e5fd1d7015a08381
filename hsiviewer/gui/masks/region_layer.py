"""Drawing the regions, however many there are and however intricate."""

from functools import cached_property
from itertools import islice

import numpy as np
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QPainter, QPainterPath, QPen, QTransform

from hsiviewer.algorithms.arrays import Array
from hsiviewer.gui.canvas.painting import SHADOW, path_of, stroke
from hsiviewer.gui.masks.raster import Raster, tinted
from hsiviewer.gui.state.document import Document
from hsiviewer.imaging.blocks import Window, overlap, within
from hsiviewer.imaging.region import Region

MOST_STYLED = 60  # regions in view; more than this get a plain thin line
MOST_CORNERS = 5000  # of an outline with a dark edge and dashes
MOST_HANDLES = 400
ROLE_LINES = {
    "search": Qt.PenStyle.DashDotLine,
    "ignore": Qt.PenStyle.DashLine,
    "exclude": Qt.PenStyle.DashLine,
    "learnt": Qt.PenStyle.DotLine,
}


class _Figure:
    """What is needed to draw one region's shapes, worked out once."""

    def __init__(self, region: Region, shape: tuple[int, ...]) -> None:
        self._region = region  # which also keeps the identity of its shapes from being reused
        self._shape = shape
        self.path = None if region.is_intricate else path_of(region.outline())
        self.box = self.path.boundingRect() if self.path is not None else QRectF(0, 0, shape[1], shape[0])
        self._raster = Raster()

    @cached_property
    def _patch(self) -> tuple[Window, Array]:
        return self._region.patch(self._shape)

    def paint_pixels(
        self, painter: QPainter, to_screen: QTransform, view: Window, colour: QColor, alpha: int
    ) -> None:
        window, mask = self._patch
        tint = colour.red(), colour.green(), colour.blue(), alpha

        def render(part: Window, step: int) -> Array:
            return tinted(mask[part][::step, ::step], tint)

        if shared := overlap(window, view):
            placed = QTransform.fromTranslate(window[1].start, window[0].start) * to_screen
            self._raster.paint(painter, placed, within(shared, window), mask, render, tint)


class RegionLayer:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._regions: tuple[Region, ...] = ()
        self._figures: dict[
            int, _Figure
        ] = {}  # by the identity of a region's shapes, as hashing them is slow
        self._boxes = np.empty((0, 4))
        document.cube_changed.connect(self._forget)

    def _forget(self) -> None:
        self._regions = ()
        self._figures = {}
        self._boxes = np.empty((0, 4))

    def paint(self, painter: QPainter, to_screen: QTransform, view: Window) -> None:
        self._follow_regions()
        rows, cols = view
        left, top, right, bottom = self._boxes.T
        seen = np.flatnonzero(
            (left <= cols.stop) & (right >= cols.start) & (top <= rows.stop) & (bottom >= rows.start)
        )
        for index in seen.tolist():
            region = self._regions[index]
            figure = self._figures[id(region.shapes)]
            selected = index == self._document.selected
            colour = QColor(region.colour)
            if figure.path is None:
                figure.paint_pixels(painter, to_screen, view, colour, 130 if selected else 70)
            elif figure.path.elementCount() > MOST_CORNERS or (len(seen) > MOST_STYLED and not selected):
                painter.strokePath(to_screen.map(figure.path), QPen(colour, 0))
            else:
                _paint_outline(painter, to_screen.map(figure.path), region, selected)
        if self._document.selected is not None:
            _paint_handles(painter, to_screen, self._regions[self._document.selected])

    def _follow_regions(self) -> None:
        regions = self._document.regions
        cube = self._document.cube
        if regions is self._regions or cube is None:
            return
        self._regions = regions
        self._figures = {
            id(region.shapes): self._figures.get(id(region.shapes)) or _Figure(region, cube.shape)
            for region in regions
        }
        boxes = [self._figures[id(region.shapes)].box.getCoords() for region in regions]
        self._boxes = np.array(boxes).reshape(-1, 4)


def _paint_outline(painter: QPainter, path: QPainterPath, region: Region, selected: bool) -> None:
    fill = QColor(region.colour)
    fill.setAlpha(24 if selected else 10)
    painter.fillPath(path, fill)
    line = ROLE_LINES.get(region.role, Qt.PenStyle.SolidLine)
    stroke(painter, path, QColor(region.colour), 2.2 if selected else 1.3, line)


def _paint_handles(painter: QPainter, to_screen: QTransform, region: Region) -> None:
    handles = list(islice((point for shape in region.shapes for point in shape.handles()), MOST_HANDLES + 1))
    painter.setPen(QPen(SHADOW, 1))
    painter.setBrush(QColor("white"))
    for row, col in handles if len(handles) <= MOST_HANDLES else ():
        painter.drawRect(QRectF(-3, -3, 6, 6).translated(to_screen.map(QPointF(col, row))))
