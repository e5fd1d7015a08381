"""Indexing a cube like an array, in physical units, reading only the part that is asked for."""

from typing import Any, Protocol

import numpy as np

from hsiviewer.algorithms.arrays import Array, spans
from hsiviewer.imaging.fill import USUAL_FILLS
from hsiviewer.imaging.scan import NoData, Scan

BLOCK = 8_000_000  # samples of whole spectra
PROBES = 5  # bands that are read too, to tell which pixels may be fill


class Readable(Protocol):
    """What indexing needs of a cube."""

    no_data: NoData

    @property
    def shape(self) -> tuple[int, int, int]: ...
    def stored(self, index: Any) -> Array: ...
    def gather(self, pixels: Array, bands: Array) -> Array: ...
    def scan(self) -> Scan: ...


def indexed(cube: Readable, key: Any, trusted: Array) -> Any:
    """Returns `cube[key]` as floats, with NaN for no-data. `trusted` masks the bands that can show fill."""
    height, width, depth = cube.shape
    place, band_key = _split(key)
    # These are views of one row and one column, so a slice of them costs nothing.
    rows, cols = (axis[place] for axis in np.broadcast_arrays(np.arange(height)[:, None], np.arange(width)))
    bands = np.arange(depth)[band_key]
    dtype = np.result_type(cube.stored(np.s_[:0, :0]).dtype, np.float32)
    values = np.empty((rows.size, bands.size), dtype)
    for part in spans(len(values), BLOCK // depth) if values.size else ():
        values[part] = _spectra(cube, rows.flat[part], cols.flat[part], bands.ravel(), trusted)
    return values.reshape(rows.shape + bands.shape)[()]


def _split(key: Any) -> tuple[tuple[Any, ...], Any]:
    """Returns the part of an index that chooses pixels, and the part that chooses bands."""
    parts = list(key) if isinstance(key, tuple) else [key]
    is_mask = bool(parts) and np.ndim(parts[0]) == 2 and np.asarray(parts[0]).dtype == bool
    count = 2 if is_mask else 3  # a mask stands for both rows and columns
    gap = next((n for n, part in enumerate(parts) if part is Ellipsis), len(parts))
    given = parts[:gap] + parts[gap + 1 :]
    if len(given) > count or any(part is None for part in given):
        raise IndexError("Index a cube as cube[rows, cols, bands] or cube[mask, bands].")
    *place, bands = given[:gap] + [slice(None)] * (count - len(given)) + given[gap:]
    return tuple(place), bands


def _spectra(cube: Readable, rows: Array, cols: Array, bands: Array, trusted: Array) -> Array:
    usable = np.flatnonzero(trusted)
    probes = usable[np.linspace(0, len(usable) - 1, PROBES, dtype=int)]
    stored = _stored(cube, rows, cols, np.concatenate([bands, probes]))
    stored, probed = stored[:, : len(bands)], stored[:, len(bands) :]
    no_data = cube.no_data
    blank = np.zeros(len(rows), bool) if no_data.footprint is None else ~no_data.footprint[rows, cols]
    suspects = np.flatnonzero((no_data.blank(probed) | ~np.isnan(no_data.level(probed))) & ~blank)
    flat = False
    if len(suspects):
        whole = _stored(cube, rows[suspects], cols[suspects], usable)
        blank[suspects] = no_data.blank(whole)
        flat = bool((~np.isnan(no_data.level(whole)) & ~blank[suspects]).any())
    # Only the whole scene tells undeclared fill from data.
    if no_data.undeclared and (flat or _holds_usual_fill(stored, blank, no_data)):
        no_data = cube.scan().no_data
        blank = cube.scan().blank[rows, cols]
    values = cube.gather(rows * cube.shape[1] + cols, bands)
    values = values.astype(np.result_type(values.dtype, np.float32), copy=False)
    values[no_data.missing(stored) | blank[:, None]] = np.nan
    return values


def _holds_usual_fill(stored: Array, blank: Array, no_data: NoData) -> bool:
    undeclared = (value for value in USUAL_FILLS if value and value not in no_data.sample)
    return any(((stored == value).any(axis=1) & ~blank).any() for value in undeclared)


def _stored(cube: Readable, rows: Array, cols: Array, bands: Array) -> Array:
    top = rows.min()
    left = cols.min()
    window = slice(top, rows.max() + 1), slice(left, cols.max() + 1)
    if (window[0].stop - top) * (window[1].stop - left) > 4 * len(rows):
        return cube.stored((rows[:, None], cols[:, None], bands))
    return np.asarray(cube.stored(window)[..., bands][rows - top, cols - left])
