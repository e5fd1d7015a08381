"""The look that all plots share."""

import html
from collections.abc import Callable
from typing import Any

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import QEvent, QSize, Qt
from PyQt6.QtGui import QColor, QContextMenuEvent
from PyQt6.QtWidgets import QApplication, QMenu

from hsiviewer.algorithms.arrays import Array
from hsiviewer.gui.widgets.controls import copy_picture
from hsiviewer.imaging.cube import Cube
from hsiviewer.imaging.spectra.curves import joined

MOST_NAMED = 8  # curves in a legend
LONGEST_NAME = 28  # characters


class Plot(pg.PlotWidget):
    """Follows the theme. `draw` adds curves that the next `wipe` removes."""

    def __init__(self, name: str, tip: str, view: Any = None) -> None:
        super().__init__(background=None, viewBox=view, enableMenu=False)
        self._drawn: list[Any] = []
        self.setAccessibleName(name)
        self.setToolTip(tip)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # whatever can be dragged here also has a field
        self.setMinimumHeight(80)
        self.plotItem.hideButtons()
        self.plotItem.setMouseEnabled(False, False)
        self.plotItem.setContentsMargins(0, 4, 6, 0)
        self.legend = pg.LegendItem(offset=(-4, 2), verSpacing=-6, labelTextSize="8pt")
        self.legend.setParentItem(self.plotItem.vb)
        self.legend.setZValue(20)
        self.legend.hide()
        self._follow_theme()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("Copy Plot", lambda: copy_picture(self))
        menu.popup(event.globalPos())

    def sizeHint(self) -> QSize:
        return QSize(200, 100)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange and "_drawn" in vars(self):
            self._follow_theme()
        super().changeEvent(event)

    def _follow_theme(self) -> None:
        palette = QApplication.palette()
        self.setBackground(palette.window().color())
        plate = palette.window().color()
        plate.setAlpha(200)
        self.legend.setBrush(plate)
        self.legend.setLabelTextColor(palette.text().color())
        for side in ("left", "bottom"):
            axis = self.plotItem.getAxis(side)
            axis.setPen(palette.mid().color())
            axis.setTextPen(palette.placeholderText().color())
            axis.enableAutoSIPrefix(False)
            axis.setStyle(maxTickLevel=1)

    def draw(self, item: Any, name: str = "", **options: Any) -> Any:
        """A curve that has a `name` is listed in the legend."""
        if name and len(self.legend.items) < MOST_NAMED:
            short = name if len(name) <= LONGEST_NAME else f"{name[: LONGEST_NAME - 1]}…"
            self.legend.addItem(item, html.escape(short))
            self.legend.setColumnCount(1 + (len(self.legend.items) > MOST_NAMED // 2))
            self.legend.show()
        self._drawn.append(item)
        self.plotItem.addItem(item, **options)
        return item

    def wipe(self) -> None:
        self.legend.clear()
        self.legend.hide()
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


def band_axis(cube: Cube) -> tuple[Array, str]:
    """Where each band lies on a plot, and what to call that axis."""
    if cube.wavelengths is None:
        return np.arange(1.0, cube.shape[2] + 1), "Band"
    return cube.wavelengths, "Wavelength (nm)"


def spectrum_curve(x: Array, values: Array, **style: Any) -> Any:
    """Returns a line over rising `x` that breaks at missing values and at the sensor's gaps."""
    known = np.isfinite(values)
    return pg.PlotCurveItem(x, values, connect=joined(x) & known & np.roll(known, -1), **style)


def band_edges(centres: Array) -> Array:
    """Where each of these sorted bands ends and the next begins."""
    return np.concatenate([centres[:1], (centres[1:] + centres[:-1]) / 2, centres[-1:]])


def shade(low: float, high: float, name: str, alpha: int) -> Any:
    """A tint over a range of the horizontal axis."""
    colour = QColor(name)
    colour.setAlpha(alpha)
    return pg.LinearRegionItem((low, high), movable=False, brush=colour, pen=pg.mkPen(None))
