"""Spectra of pixels and regions, and the place to switch bands off and on."""

from functools import partial
from typing import Any

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtGui import QColor, QPainterPath
from PyQt6.QtWidgets import QApplication, QGraphicsPathItem, QWidget

from hsiviewer.algorithms.arrays import Array
from hsiviewer.algorithms.departure import runs_of
from hsiviewer.gui.sensor.spectrum import draw_corrected, draw_noise_bands
from hsiviewer.gui.shell.theme import CHANNEL_COLOURS, GREY
from hsiviewer.gui.state.workspace import Workspace
from hsiviewer.gui.widgets.controls import MARGIN, Choice, button, column, label, named, row
from hsiviewer.gui.widgets.plots import Plot, band_axis, band_edges, shade, spectrum_curve
from hsiviewer.imaging.spectra.curves import brightness, continuum, joined

MOST_REGIONS = 12  # that are plotted, besides the selected one
TIP = (
    "Drag across bands to switch them off or on. Drag the R, G and B lines to change the picture.\n"
    "The wheel zooms, and a double click zooms back out."
)
MODES = {
    "values": "Values",
    "normalised": "Normalised",
    "continuum": "Continuum removed",
    "noise": "Noise of each band",
    "snr": "Signal to noise",
}
MODE_TIP = (
    "Normalising divides each spectrum by its brightness, so that shapes can be compared. Removing the\n"
    "continuum divides it by its upper hull, which leaves the absorption features. The noise is the\n"
    "standard deviation that neither neighbouring pixels nor the other bands explain."
)


class _RangeView(pg.ViewBox):
    """A left drag marks a range rather than panning."""

    swept = pyqtSignal(float, float)

    def __init__(self) -> None:
        super().__init__(enableMenu=False)
        self._marker = shade(0, 0, GREY, 110)
        self._marker.hide()
        self.addItem(self._marker, ignoreBounds=True)

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        if event.button() != Qt.MouseButton.LeftButton or axis is not None:
            super().mouseDragEvent(event, axis)
            return
        event.accept()
        low, high = sorted(self.mapToView(position).x() for position in (event.buttonDownPos(), event.pos()))
        self._marker.setRegion((low, high))
        self._marker.setVisible(not event.isFinish())
        if event.isFinish():
            self.swept.emit(low, high)

    def mouseClickEvent(self, event: Any) -> None:
        if event.double():
            self.setXRange(*self.state["limits"]["xLimits"], padding=0)


class SpectrumPanel(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        document, display = self._document, self._display = workspace.document, workspace.display
        self._sensor = workspace.sensor
        self._axis: Array = np.empty(0)
        self._drawn_for: object = None
        self._view = _RangeView()
        self.plot = Plot("Spectra", TIP, self._view)
        self._view.setMouseEnabled(x=True)
        self._view.swept.connect(
            lambda low, high: document.toggle_bands(
                np.flatnonzero((self._axis >= low) & (self._axis <= high))
            )
        )
        self.lines = [
            self.plot.handle(colour, partial(self._drag_line, index), text="RGB"[index])
            for index, colour in enumerate(CHANNEL_COLOURS)
        ]
        for line in self.lines:
            line.sigPositionChangeFinished.connect(self._place_lines)
        self.count = label()
        self._probed = label(hint=True, wrap=True)
        self.mode = named(Choice(MODES, MODE_TIP, lambda _: self._redraw()), "What the plot shows")
        self.drop_water = button(
            "Drop water bands",
            "Switch off 1340–1445 and 1790–1955 nm, where the air absorbs. It needs wavelengths.",
            lambda: document.use_bands(
                "Drop water bands", np.setdiff1d(document.bands, document.water_bands())
            ),
        )
        self.reset = button(
            "Reset bands",
            "Use all of the file's good bands.",
            lambda: document.use_bands("Reset bands", None),
        )
        self._clear = button("Clear spectra", "Remove the clicked and pinned spectra.", display.clear_probes)
        layout = row(
            self.plot,
            column(self.mode, self.count, self.drop_water, self.reset, self._clear, self._probed, None),
            margin=MARGIN,
        )
        layout.setStretchFactor(self.plot, 1)
        self.setLayout(layout)
        document.cube_changed.connect(self._set_axis)
        document.changed.connect(self._follow_recipe)
        display.composite_changed.connect(self._place_lines)
        for signal in (
            display.probes_changed,
            display.summaries_changed,
            display.noise_changed,
            workspace.sensor.changed,
            document.selection_changed,
        ):
            signal.connect(self._redraw)

    def changeEvent(self, event: Any) -> None:
        if event.type() == event.Type.StyleChange:
            self._redraw()

    def _set_axis(self) -> None:
        assert self._document.cube
        self._axis, title = band_axis(self._document.cube)
        margin = 0.01 * np.ptp(self._axis) or 1
        low = self._axis.min() - margin
        high = self._axis.max() + margin
        self.plot.plotItem.setLabel("bottom", title)
        self._view.setLimits(xMin=low, xMax=high)
        self._view.setXRange(low, high, padding=0)
        self._view.setAutoVisible(y=True)

    def _drag_line(self, channel: int, position: float) -> None:
        assert self._document.cube
        alive = np.setdiff1d(np.arange(len(self._axis)), self._document.cube.dead_bands)
        if len(alive):
            self._display.set_band(channel, int(alive[np.abs(self._axis[alive] - position).argmin()]))

    def _place_lines(self) -> None:
        assert self._document.cube
        axis = band_axis(self._document.cube)[0]
        bands = self._display.composite.bands
        for index, line in enumerate(self.lines):
            line.setVisible(index < len(bands))
            if index < len(bands) and not line.moving:
                line.setValue(axis[bands[index]])

    def _follow_recipe(self) -> None:
        recipe = self._document.recipe
        if (state := (self._document.cube, recipe.setup.regions, recipe.method.bands)) != self._drawn_for:
            self._drawn_for = state
            self._redraw()

    def _redraw(self) -> None:
        document = self._document
        probes = self._display.probes
        if document.cube is None:
            return
        axis = band_axis(document.cube)[0]
        order = np.argsort(axis, kind="stable")  # overlapping spectrometers step backwards
        x = axis[order]
        used = np.isin(order, document.bands)
        self.plot.wipe()
        edges = band_edges(x)
        for start, stop in runs_of(~used):
            self.plot.draw(shade(edges[start], edges[stop], GREY, 45), ignoreBounds=True)
        noisy = np.isin(order, self._sensor.corrections.noise_bands if self._sensor.corrections else ())
        draw_noise_bands(self.plot, x, noisy)
        used &= ~noisy
        if self.mode.value in ("noise", "snr"):
            self._draw_noise(x, order)
        else:
            self._draw_spectra(x, order, used)
        self.count.setText(f"{used.sum()} of {len(used)} bands")
        self._probed.setText(
            f"Row {probes[-1].row}, col {probes[-1].col}" if probes else "Click the image for a spectrum."
        )
        self.drop_water.setEnabled(bool(len(document.water_bands())))
        self.reset.setEnabled(document.recipe.method.bands is not None)
        self._clear.setEnabled(bool(probes))

    def _draw_spectra(self, x: Array, order: Array, used: Array) -> None:
        document = self._document
        for probe in reversed(self._display.probes):
            if probe.spectrum is not None:
                values = np.where(used, probe.spectrum[order], np.nan)
                pen = pg.mkPen(probe.colour or QApplication.palette().text().color(), width=1.5)
                curve = spectrum_curve(x, values / self._divisor(x, values), pen=pen)
                curve.setZValue(1)
                self.plot.draw(curve, f"Row {probe.row}, col {probe.col}")
                if (fixed := self._sensor.corrected_spectrum(probe.row, probe.col)) is not None:
                    divisor = self._divisor(x, values)
                    draw_corrected(self.plot, x, values / divisor, fixed[order] / divisor)
        first = range(min(len(document.regions), MOST_REGIONS))
        later = [document.selected] if document.selected and document.selected not in first else []
        for index in (*later, *first):
            region = document.regions[index]
            if (summary := self._display.summary(region)) and summary.pixels:
                selected = index == document.selected
                values = np.where(used, summary.mean[order], np.nan)
                divisor = self._divisor(x, values)
                colour = self._legible(region.colour)
                pen = pg.mkPen(colour, width=2 if selected else 1)
                self.plot.draw(spectrum_curve(x, values / divisor, pen=pen), region.name)
                colour.setAlpha(70 if selected else 28)
                low, high = ((values + sign * summary.spread[order]) / divisor for sign in (-1, 1))
                self.plot.draw(_ribbon(x, low, high, colour))

    def _divisor(self, x: Array, values: Array) -> Array | float:
        if self.mode.value == "continuum":
            return continuum(x, values)
        return brightness(values) if self.mode.value == "normalised" else 1.0

    def _draw_noise(self, x: Array, order: Array) -> None:
        """Bands that are switched off are drawn too, since noise is the usual reason to switch them."""
        if (measured := self._display.noise()) is None:
            return
        mean, noise = measured
        pen = pg.mkPen(QApplication.palette().text().color(), width=1.5)
        if self.mode.value == "noise":
            self.plot.draw(spectrum_curve(x, noise[order], pen=pen), "Standard deviation of noise")
        else:
            ratio = np.abs(mean) / np.where(noise > 0, noise, np.nan)
            self.plot.draw(spectrum_curve(x, ratio[order], pen=pen), "Scene mean over noise")

    def _legible(self, name: str) -> QColor:
        """Region colours are light, to show on imagery."""
        return QColor(name).darker(135 if QApplication.palette().window().color().lightness() > 128 else 100)


def _ribbon(x: Array, low: Array, high: Array, colour: QColor) -> QGraphicsPathItem:
    path = QPainterPath()
    known = np.isfinite(low)
    for start, stop in runs_of(joined(x) & known & np.roll(known, -1)):
        there = slice(start, stop + 1)
        path.addPath(pg.arrayToQPath(np.r_[x[there], x[there][::-1]], np.r_[low[there], high[there][::-1]]))
    item = QGraphicsPathItem(path)
    item.setBrush(colour)
    item.setPen(pg.mkPen(None))
    return item
