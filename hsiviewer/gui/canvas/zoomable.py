"""Where the scene lies in a view, under zoom and pan."""

import math

import pyqtgraph as pg
from PyQt6.QtCore import QPointF, QRectF
from PyQt6.QtGui import QTransform

from hsiviewer.gui.canvas.painting import FOOTER
from hsiviewer.gui.state.display import Display
from hsiviewer.gui.state.document import Document
from hsiviewer.imaging.blocks import Window, grown
from hsiviewer.imaging.shapes import Point

MOST_ZOOM = 128


class ZoomableView(pg.GraphicsView):
    """The zoom and the centre are the display's, so two views of one scene move together."""

    def __init__(self, document: Document, display: Display) -> None:
        super().__init__(background=None)
        self._document = document
        self._display = display

    @property
    def zoom(self) -> float:
        return self._display.zoom or self._fitting_zoom()

    @property
    def _centre(self) -> QPointF:
        if self._display.zoom or self._document.cube is None:
            return QPointF(*self._display.centre[::-1])
        rows, cols, _ = self._document.cube.shape
        return QPointF(cols / 2, rows / 2 + (FOOTER - 4) / 2 / self.zoom)

    @property
    def to_screen(self) -> QTransform:
        """From (col, row) to the widget's pixels."""
        middle = QTransform.fromTranslate(self.width() / 2, self.height() / 2)
        centre = self._centre
        return middle.scale(self.zoom, self.zoom).translate(-centre.x(), -centre.y())

    def point_at(self, position: QPointF) -> Point:
        point = self.to_screen.inverted()[0].map(position)
        return point.y(), point.x()

    def fit(self) -> None:
        self._display.look(None, (0, 0))

    def zoom_by(self, factor: float, about: QPointF | None = None) -> None:
        zoom = min(
            max(self.zoom * factor, min(1 / self.devicePixelRatioF(), self._fitting_zoom() / 2)), MOST_ZOOM
        )
        offset = QPointF() if about is None else about - QRectF(self.rect()).center()
        self._move_to(self._centre + offset * (1 / self.zoom - 1 / zoom), zoom)

    def pan_by(self, down: float, across: float) -> None:
        """In shares of the view."""
        self._move_to(
            self._centre + QPointF(across * self.width(), down * self.height()) / self.zoom, self.zoom
        )

    def actual_size(self) -> None:
        self.zoom_by(1 / (self.zoom * self.devicePixelRatioF()))

    def _fitting_zoom(self) -> float:
        rows, cols, _ = self._document.cube.shape if self._document.cube else (1, 1, 1)
        return min(max(1, self.width() - 16) / cols, max(1, self.height() - FOOTER - 8) / rows, MOST_ZOOM)

    def _move_to(self, centre: QPointF, zoom: float) -> None:
        if cube := self._document.cube:
            self._display.look(
                zoom, (min(max(centre.y(), 0), cube.shape[0]), min(max(centre.x(), 0), cube.shape[1]))
            )

    def _cells(self, step: int) -> Window:
        """The cells of `step` pixels that are in view."""
        assert self._document.cube
        first = self.point_at(QPointF())
        last = self.point_at(QPointF(self.width(), self.height()))
        down, across = (
            slice(math.floor(a / step), math.ceil(b / step)) for a, b in zip(first, last, strict=True)
        )
        return grown((down, across), 0, tuple(-(-n // step) for n in self._document.cube.shape))
