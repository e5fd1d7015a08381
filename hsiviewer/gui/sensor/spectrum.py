"""Sensor corrections on the spectrum plot."""

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import Qt

from hsiviewer.algorithms.arrays import Array
from hsiviewer.algorithms.departure import runs_of
from hsiviewer.gui.widgets.plots import Plot, band_edges, shade, spectrum_curve

COLOUR = "#e0569f"


def draw_noise_bands(plot: Plot, x: Array, noisy: Array) -> None:
    """Tints the bands that were left out. `x` is rising, and `noisy` is a mask in that order."""
    edges = band_edges(x)
    for start, stop in runs_of(noisy):
        plot.draw(shade(edges[start], edges[stop], COLOUR, 55), ignoreBounds=True)
    if noisy.any():
        key = pg.PlotCurveItem([], [], pen=pg.mkPen(f"{COLOUR}70"))
        plot.draw(key, "Left out as noise")


def draw_corrected(plot: Plot, x: Array, stored: Array, corrected: Array) -> None:
    """Draws a corrected spectrum, with a ring on each stored sample that it replaces, if those are few."""
    pen = pg.mkPen(COLOUR, width=1.5, style=Qt.PenStyle.DashLine)
    curve = spectrum_curve(x, corrected, pen=pen)
    curve.setZValue(0.5)  # under the stored spectrum, so that it shows only where the two differ
    plot.draw(curve, "As corrected")
    changed = ~np.isclose(stored, corrected, rtol=1e-5, atol=0) & np.isfinite(stored + corrected)
    if changed.mean() < 0.1:
        plot.draw(
            pg.ScatterPlotItem(x[changed], stored[changed], pen=pg.mkPen(COLOUR, width=1.5), brush=None)
        )
