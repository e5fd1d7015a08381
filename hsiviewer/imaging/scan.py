"""One pass over a cube to find its no-data and its useless bands."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.imaging.blocks import Window, strips
from hsiviewer.work import Work

MOST_RUNS = 64  # in one block
ABSURD = 1e30  # beyond this a sample is a fill value such as −3.4e38, never a measurement


@dataclass(frozen=True)
class NoData:
    """How a file marks the absence of data, in stored units. NaN and infinities always do."""

    sample: tuple[float, ...] = ()  # in any band
    pixel: tuple[float, ...] = ()  # only when every band holds it: one band of real ground may be 0
    footprint: Array | None = None  # (rows, cols), true where there is data

    def with_value(self, value: float | None) -> "NoData":
        if value is None or value in self.sample or not abs(value) < ABSURD:
            return self
        if value == 0:
            return self if 0 in self.pixel else replace(self, pixel=(*self.pixel, 0))
        return replace(self, sample=(*self.sample, value))

    def within(self, footprint: Array) -> "NoData":
        return replace(self, footprint=footprint if self.footprint is None else footprint & self.footprint)

    def missing(self, stored: Array) -> Array:
        missing = ~(np.abs(stored) < ABSURD) if stored.dtype.kind == "f" else np.zeros(stored.shape, bool)
        for value in self.sample:
            missing |= stored == value
        return missing

    def blank(self, spectra: Array) -> Array:
        """Which of these (..., bands) spectra hold nothing but no-data."""
        missing = self.missing(spectra)
        filled = [(missing | (spectra == fill)).all(axis=-1) for fill in self.pixel or [np.nan]]
        return np.asarray(np.any(filled, axis=0))


@dataclass(frozen=True)
class Scan:
    blank: Array  # (rows, cols): no data in any band
    gappy: Array  # (bands,): some other pixels are missing too
    empty: Array  # (bands,): most pixels are missing
    constant: Array  # (bands,)
    low: Array  # (bands,) in stored units; NaN if the band has no data
    high: Array


def scan(
    read: Callable[[Window], Array], shape: tuple[int, ...], no_data: NoData, trusted: Array, work: Work
) -> Scan:
    """`trusted` masks the bands that decide whether a pixel is blank."""
    rows, cols, bands = shape
    blank = np.zeros((rows, cols), bool) if no_data.footprint is None else ~no_data.footprint

    probe = int(np.flatnonzero(trusted)[np.count_nonzero(trusted) // 2])

    def scan(window: Window) -> tuple[Array, Array, Array]:
        stored, absent = read(window), blank[window]
        # A blank pixel is blank in any one band, so only those need a closer look.
        for run in _runs(no_data.blank(stored[..., probe, None]) & ~absent):
            spectra = stored[run]
            one_fill = (spectra == spectra[0, probe]).all()
            absent[run] = one_fill or no_data.blank(spectra[:, trusted])
        parts = [stored[run][None] for run in _runs(~absent)] if absent.any() else [stored]
        if not parts:
            return np.full(bands, np.nan), np.full(bands, np.nan), np.zeros(bands, int)
        extremes, gaps = np.array([_extremes(part) for part in parts]), np.zeros(bands, int)
        low, high = extremes[:, 0].min(axis=0), extremes[:, 1].max(axis=0)
        marked = ~(np.maximum(-low, high) < ABSURD)
        for value in np.array(no_data.sample, np.result_type(stored.dtype, np.float32)):
            marked |= (low <= value) & (high >= value)
        if len(doubtful := np.flatnonzero(marked)):
            values = np.concatenate([part[..., doubtful] for part in parts], axis=1)
            missing = no_data.missing(values)
            low[doubtful], high[doubtful] = _extremes(np.where(missing, np.nan, values), np.fmin, np.fmax)
            gaps[doubtful] = missing.sum(axis=(0, 1))
        return low, high, gaps

    low, high, gaps = np.full(bands, np.nan), np.full(bands, np.nan), np.zeros(bands, int)
    for block_low, block_high, block_gaps in work.stream(scan, strips(shape, 8192)):
        low, high, gaps = np.fmin(low, block_low), np.fmax(high, block_high), gaps + block_gaps
    present = blank.size - np.count_nonzero(blank)
    # A band that most pixels lack would take those pixels with it.
    empty = (gaps > present / 2) | np.isnan(low)
    return Scan(blank, gaps > 0, empty, (low == high) & (present > 1), low, high)


def _runs(mask: Array) -> list[tuple[Any, Any]]:
    """Indexes that cover a mask: runs along its rows, which need no copy, unless it is speckled."""
    rows, edges = np.nonzero(np.diff(mask, prepend=False, append=False))
    if len(rows) > 2 * MOST_RUNS:
        rows, cols = np.nonzero(mask)
        return [(rows, cols)]
    return [(row, slice(*ends)) for row, ends in zip(rows[::2], edges.reshape(-1, 2), strict=True)]


def _extremes(stored: Array, least: np.ufunc = np.minimum, most: np.ufunc = np.maximum) -> Array:
    return np.array([least.reduce(stored, axis=(0, 1)), most.reduce(stored, axis=(0, 1))], np.float64)
