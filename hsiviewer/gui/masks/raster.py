"""Drawing a scene-sized array over the image, at the cost of only what is in view."""

import math
from collections.abc import Callable

import numpy as np
from PyQt6.QtCore import QRectF
from PyQt6.QtGui import QPainter, QPixmap, QTransform

from hsiviewer.algorithms.arrays import Array
from hsiviewer.gui.widgets.controls import pixmap
from hsiviewer.imaging.blocks import Window

Render = Callable[[Window, int], Array]  # the RGBA cells of a window, each so many pixels wide


class Raster:
    """Keeps its last picture, since the marks over the image are repainted often."""

    def __init__(self, least_cell: float = 1.0) -> None:
        """`least_cell` is the width on screen that a cell has at least, so that lone pixels can be seen."""
        self._least_cell = least_cell
        self._source: object = None
        self._drawn_for: object = None
        self._picture = QPixmap()

    def paint(
        self,
        painter: QPainter,
        to_screen: QTransform,
        view: Window,
        source: object,
        render: Render,
        style: object = None,
    ) -> None:
        """`render` is called again only for another `source` object, another `style` or another view."""
        step = max(1, math.floor(self._least_cell / to_screen.m11()))
        rows, cols = (slice(span.start // step * step, span.stop) for span in view)
        if rows.start >= rows.stop or cols.start >= cols.stop:
            return
        if source is not self._source or self._drawn_for != (rows, cols, step, style):
            self._source = source
            self._drawn_for = rows, cols, step, style
            self._picture = pixmap(render((rows, cols), step))
        area = QRectF(cols.start, rows.start, cols.stop - cols.start, rows.stop - rows.start)
        cells = QRectF(0, 0, area.width() / step, area.height() / step)
        painter.drawPixmap(to_screen.mapRect(area), self._picture, cells)


def tinted(mask: Array, colour: tuple[int, int, int, int]) -> Array:
    return np.asarray(mask[..., None] * np.array(colour, np.uint8))
