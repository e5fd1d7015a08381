"""Habits of real files that hold whatever the format."""

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.imaging.survey import NoData

NANOMETRES_IN = {
    "nm": 1,
    "nano": 1,
    "um": 1e3,
    "µ": 1e3,
    "μ": 1e3,
    "micro": 1e3,
    "mm": 1e6,
    "milli": 1e6,
    "angs": 0.1,
}


def nanometres(values: Array, units: str = "") -> Array | None:
    """None if the values are not wavelengths. Without a known unit, small values are micrometres."""
    units = units.strip().lower()
    if units in ("index", "ghz", "mhz") or not (np.isfinite(values).all() and values.max() > 0):
        return None
    if units.startswith("wavenumber"):
        return 1e7 / values if values.all() else None
    factor = next((factor for prefix, factor in NANOMETRES_IN.items() if units.startswith(prefix)), None)
    if factor is None or not 100 <= values.max() * factor <= 1e6:  # the unit is often left stale
        if np.array_equal(values - values[0], np.arange(len(values))) and values[0] <= 1:
            return None  # band numbers
        factor = 1e9 if values.max() < 1e-3 else 1e3 if values.max() < 100 else 1
    return values * factor


def no_data(declared: float | None, bands: int, footprint: Array | None = None) -> NoData:
    """Borders filled with 0 or −9999 often go undeclared, and no real spectrum is that in every band."""
    if declared is None:
        return NoData(None, (0, -9999) if bands > 4 else (-9999,), footprint)
    return NoData(None, (0,), footprint) if declared == 0 else NoData(declared, (), footprint)
