"""The look that all plots share."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import QEvent, QRectF, QSize, Qt
from PyQt6.QtGui import QColor, QContextMenuEvent, QPainter
from PyQt6.QtWidgets import QApplication, QMenu

from hsiviewer.algorithms.arrays import Array
from hsiviewer.gui.widgets.controls import copy_picture
from hsiviewer.imaging.cube import Cube
from hsiviewer.imaging.spectra.curves import joined

SWATCH = 14  # pixels
LONGEST_NAME = 190


class Plot(pg.PlotWidget):
    """Follows the theme. `draw` adds curves that the next `wipe` removes."""

    def __init__(self, name: str, tip: str, view: Any = None) -> None:
        super().__init__(background=None, viewBox=view, enableMenu=False)
        self._drawn: list[Any] = []
        self.setAccessibleName(name)
        self.setToolTip(tip)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # whatever can be dragged here also has a field
        self.setMinimumHeight(80)
        self.setViewportUpdateMode(self.ViewportUpdateMode.FullViewportUpdate)  # the legend is no item
        self.plotItem.hideButtons()
        self.plotItem.setMouseEnabled(False, False)
        self.plotItem.setContentsMargins(0, 4, 6, 0)
        self.legend: dict[str, Any] = {}  # the named curves
        self._follow_theme()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("Copy Plot", lambda: copy_picture(self))
        menu.popup(event.globalPos())

    def drawForeground(self, painter: QPainter, area: QRectF) -> None:
        """The legend is one line above the plot, where it hides no curve."""
        metrics = self.fontMetrics()
        left = self.plotItem.vb.geometry().left() + 2
        for name, item in self.legend.items():
            text = metrics.elidedText(name, Qt.TextElideMode.ElideRight, LONGEST_NAME)
            box = QRectF(left + SWATCH + 5, 0, metrics.horizontalAdvance(text) + 2, metrics.height())
            painter.setPen(self.palette().text().color())
            if box.right() > self.width():
                painter.drawText(box.translated(-SWATCH - 5, 0), Qt.AlignmentFlag.AlignVCenter, "…")
                return
            painter.drawText(box, Qt.AlignmentFlag.AlignVCenter, text)
            painter.fillRect(QRectF(left, box.center().y() - 1, SWATCH, 3), _colour_of(item))
            left = box.right() + 12

    def sizeHint(self) -> QSize:
        return QSize(200, 100)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange and "_drawn" in vars(self):
            self._follow_theme()
        super().changeEvent(event)

    def _follow_theme(self) -> None:
        palette = QApplication.palette()
        self.setBackground(palette.window().color())
        for side in ("left", "bottom"):
            axis = self.plotItem.getAxis(side)
            axis.setPen(palette.mid().color())
            axis.setTextPen(palette.placeholderText().color())
            axis.enableAutoSIPrefix(False)
            axis.setStyle(maxTickLevel=1)

    def draw(self, item: Any, name: str = "", **options: Any) -> Any:
        """A curve that has a `name` is listed in the legend."""
        if name:
            self.legend[name] = item
            self.plotItem.setContentsMargins(0, self.fontMetrics().height() + 2, 6, 0)
        self._drawn.append(item)
        self.plotItem.addItem(item, **options)
        return item

    def wipe(self) -> None:
        self.legend.clear()
        self.plotItem.setContentsMargins(0, 4, 6, 0)
        while self._drawn:
            self.plotItem.removeItem(self._drawn.pop())

    def start(self, has_data: bool) -> None:
        """Wipe it, and show axes only if there will be something to measure."""
        self.wipe()
        for side in ("left", "bottom"):
            self.plotItem.showAxis(side, has_data)

    def handle(
        self, colour: str, moved: Callable[[float], object], angle: int = 90, text: str | None = None
    ) -> Any:
        """A line that the user can drag."""
        line = pg.InfiniteLine(
            angle=angle,
            movable=True,
            pen=pg.mkPen(colour, width=2 * self.devicePixelRatioF()),
            hoverPen=pg.mkPen(colour, width=4 * self.devicePixelRatioF()),
            label=text,
            labelOpts={"color": colour, "position": 0.9},
        )
        line.setZValue(10)
        line.setCursor(Qt.CursorShape.SizeHorCursor if angle else Qt.CursorShape.SizeVerCursor)
        line.sigDragged.connect(lambda: moved(line.value()))
        self.plotItem.addItem(line, ignoreBounds=True)
        return line

    def mark_decades(self, side: str, low: float, high: float) -> None:
        """Label an axis whose coordinates are base-10 logarithms."""
        step = max(1, round((high - low) / 4))
        powers = range(step * int(np.ceil(low / step)), int(high) + 1, step)
        raised = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
        ticks: list[tuple[float, str]] = [
            (p, f"{10.0**p:g}" if -2 <= p <= 3 else "10" + str(p).translate(raised)) for p in powers
        ]
        if len(ticks) < 2:  # one label gives no sense of scale
            steps = (
                times * 10.0**power for power in range(int(low) - 1, int(high) + 1) for times in (1, 2, 5)
            )
            ticks = [(np.log10(value), f"{value:g}") for value in steps]
        self.plotItem.getAxis(side).setTicks([ticks])


def _colour_of(item: Any) -> QColor:
    """Of a curve, a set of points or bars, a line or a shaded range."""
    style = getattr(item, "opts", None) or vars(item)
    pen = pg.mkPen(style.get("pen"))
    if pen.style() != Qt.PenStyle.NoPen:
        return QColor(pen.color())
    return QColor(pg.mkBrush(style.get("brush") or style.get("symbolBrush")).color())


def band_axis(cube: Cube) -> tuple[Array, str]:
    """Where each band lies on a plot, and what to call that axis."""
    if cube.wavelengths is None:
        return np.arange(1.0, cube.shape[2] + 1), "Band"
    return cube.wavelengths, "Wavelength (nm)"


def spectrum_curve(x: Array, values: Array, **style: Any) -> Any:
    """Returns a line over rising `x` that breaks at missing values and at the sensor's gaps."""
    known = np.isfinite(values)
    curve = pg.PlotCurveItem(x, values, connect=joined(x) & known & np.roll(known, -1), **style)
    pen = curve.opts["pen"]
    if pen.widthF() > 1 and pen.style() == Qt.PenStyle.SolidLine:
        curve.setSegmentedLineMode("on")  # Qt takes 40 ms to stroke a noisy spectrum as one wide path
    return curve


def band_edges(centres: Array) -> Array:
    """Where each of these sorted bands ends and the next begins."""
    return np.concatenate([centres[:1], (centres[1:] + centres[:-1]) / 2, centres[-1:]])


def shade(low: float, high: float, name: str, alpha: int) -> Any:
    """A tint over a range of the horizontal axis."""
    colour = QColor(name)
    colour.setAlpha(alpha)
    return pg.LinearRegionItem((low, high), movable=False, brush=colour, pen=pg.mkPen(None))
