"""One pass over a cube to find its no-data and its useless bands."""

from dataclasses import dataclass

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.imaging.blocks import Window, strips
from hsiviewer.work import Work

ABSURD = 1e30  # beyond this a sample is a fill value such as −3.4e38, never a measurement


@dataclass(frozen=True)
class NoData:
    """How a file marks the absence of data, in stored units. NaN and infinities always do."""

    sample: float | None = None  # in any band
    pixel: tuple[float, ...] = ()  # only when every band holds it: one band of real ground may be 0
    footprint: Array | None = None  # (rows, cols), true where there is data

    def missing(self, stored: Array) -> Array:
        missing = ~(np.abs(stored) < ABSURD) if stored.dtype.kind == "f" else np.zeros(stored.shape, bool)
        if self.sample is not None and abs(self.sample) < ABSURD:
            missing |= stored == self.sample
        return missing


@dataclass(frozen=True)
class Survey:
    blank: Array  # (rows, cols): no data in any band
    gappy: Array  # (bands,): some other pixels are missing too
    empty: Array  # (bands,): most pixels are missing
    constant: Array  # (bands,)


def survey(samples: Array, no_data: NoData, trusted: Array, work: Work) -> Survey:
    """`trusted` masks the bands that decide whether a pixel is blank."""
    rows, cols, bands = samples.shape
    blank = np.zeros((rows, cols), bool) if no_data.footprint is None else ~no_data.footprint

    probe = int(np.flatnonzero(trusted)[np.count_nonzero(trusted) // 2])

    def scan(window: Window) -> tuple[Array, Array, Array]:
        stored, absent = samples[window], blank[window]
        # A blank pixel is blank in any one band, so only those need a closer look.
        suspects = no_data.missing(stored[..., probe]) | np.isin(stored[..., probe], no_data.pixel)
        spectra = stored[suspects][:, trusted]
        missing = no_data.missing(spectra)
        absent[suspects] |= np.any(
            [(missing | (spectra == fill)).all(axis=1) for fill in no_data.pixel or [np.nan]], axis=0
        )
        if absent.all():
            return np.full(bands, np.nan), np.full(bands, np.nan), np.zeros(bands, int)
        if absent.any():  # a real pixel stands in for them, which changes no band's extremes
            stored = stored.copy(order="K")
            stored[absent] = stored[np.unravel_index(absent.argmin(), absent.shape)]
        (low, high), gaps = _extremes(stored), np.zeros(bands, int)
        marked = no_data.sample is not None and (low <= no_data.sample) & (high >= no_data.sample)
        if len(doubtful := np.flatnonzero(marked | ~(np.maximum(-low, high) < ABSURD))):
            values = stored[..., doubtful]
            missing = no_data.missing(values)
            low[doubtful], high[doubtful] = _extremes(np.where(missing, np.nan, values), np.fmin, np.fmax)
            gaps[doubtful] = missing[~absent].sum(axis=0)
        return low, high, gaps

    low, high, gaps = np.full(bands, np.nan), np.full(bands, np.nan), np.zeros(bands, int)
    for block_low, block_high, block_gaps in work.stream(scan, strips(samples.shape, 8192)):
        low, high, gaps = np.fmin(low, block_low), np.fmax(high, block_high), gaps + block_gaps
    present = blank.size - np.count_nonzero(blank)
    # A band that most pixels lack would take those pixels with it.
    return Survey(blank, gaps > 0, (gaps > present / 2) | np.isnan(low), (low == high) & (present > 1))


def _extremes(stored: Array, least: np.ufunc = np.minimum, most: np.ufunc = np.maximum) -> Array:
    return np.array([least.reduce(stored, axis=(0, 1)), most.reduce(stored, axis=(0, 1))], np.float64)
