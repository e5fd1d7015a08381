"""Spectra as curves to plot. `x` holds rising wavelengths or band numbers, and NaN marks a missing value."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hsiviewer.algorithms.arrays import Array

GAP = 2.5  # times the usual spacing on both sides
NEIGHBOURS = 4  # spacings on each side


def joined(x: Array) -> Array:
    """Says whether each band may be joined to the next by a line, or the sensor has a gap between them."""
    if len(x) <= 2 * NEIGHBOURS:
        return np.arange(len(x)) < len(x) - 1
    steps = np.diff(x)
    usual = np.median(sliding_window_view(np.pad(steps, NEIGHBOURS, "reflect"), NEIGHBOURS), axis=1)
    around = np.maximum(usual[: len(steps)], usual[NEIGHBOURS + 1 :]).clip(np.median(steps))
    return np.append(steps <= GAP * around, False)


def continuum(x: Array, values: Array) -> Array:
    """Returns the upper convex hull of the spectrum. Dividing by it leaves the absorption features."""
    from spectral import continuum_points

    known = np.isfinite(values)
    places, where = np.unique(x[known], return_inverse=True)  # overlapping spectrometers can repeat one
    if len(places) < 2:
        return values.copy()
    highest = np.full(len(places), -np.inf)
    np.maximum.at(highest, where, values[known])
    hull = np.interp(x, *continuum_points(highest, places))
    return np.where(hull > 0, hull, np.nan)


def brightness(values: Array) -> float:
    """Returns the root mean square. Dividing by it leaves the shape of a spectrum, whatever the light."""
    known = values[np.isfinite(values)]
    return float(np.sqrt(np.square(known).mean())) if known.any() else np.nan
