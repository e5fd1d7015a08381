"""One pass over a cube to find its no-data and its useless bands."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.imaging.blocks import Window, strips
from hsiviewer.imaging.fill import FEW_BANDS, USUAL_FILLS, find_fill, is_far_beyond
from hsiviewer.work import Work

BLOCK = 8192  # pixels
PROBES = 4  # bands
EDGE_ROWS = 16  # to look at for fill that the first pass could not see
MOST_RUNS = 64  # in one block
ABSURD = 1e30  # beyond this a sample is a fill value such as −3.4e38, never a measurement


@dataclass(frozen=True)
class NoData:
    """How a file marks the absence of data, in stored units. NaN and infinities always do."""

    sample: tuple[float, ...] = ()  # in any band
    pixel: tuple[float, ...] = ()  # only when every band holds it: one band of real ground may be 0
    footprint: Array | None = None  # (rows, cols), true where there is data
    undeclared: bool = False  # whether to look for fill that the file does not declare
    only_usual: bool = False  # whether to look for no other than the usual values, such as −9999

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

    def level(self, spectra: Array) -> Array:
        """Returns the one value that each of these (..., bands) spectra holds, or NaN if it has several."""
        values = np.where(self.missing(spectra), np.nan, spectra)
        low = np.fmin.reduce(values, axis=-1)
        return np.where(low == np.fmax.reduce(values, axis=-1), low, np.nan)


@dataclass(frozen=True)
class Scan:
    blank: Array  # (rows, cols): no data in any band
    gappy: Array  # (bands,): some other pixels are missing too
    empty: Array  # (bands,): most pixels are missing
    constant: Array  # (bands,)
    low: Array  # (bands,) in stored units; NaN if the band has no data
    high: Array
    no_data: NoData  # the file's own, and any undeclared value that marks single samples
    fills: tuple[float, ...] = ()  # the undeclared values that were taken as no-data

    @property
    def span(self) -> Array:
        """The least and the greatest value of all bands."""
        return np.array([np.fmin.reduce(self.low), np.fmax.reduce(self.high)])


class Scanner:
    """Takes a cube's blocks in any order and on any thread, so that it can follow their decompression."""

    def __init__(self, shape: tuple[int, ...], dtype: np.dtype, no_data: NoData, trusted: Array) -> None:
        """`trusted` masks the bands that decide whether a pixel is blank."""
        rows, cols, bands = self._shape = shape
        self._no_data = no_data
        self._trusted = trusted
        usable = np.flatnonzero(trusted)
        self._probes = usable[(np.arange(PROBES) + 1) * len(usable) // (PROBES + 2)]
        self._blank = np.zeros((rows, cols), bool) if no_data.footprint is None else ~no_data.footprint
        self._flat = np.zeros((rows, cols), bool)  # one value in every band, so perhaps fill
        self._levels = np.zeros((rows, cols), dtype.newbyteorder("="))
        self._low = np.full(bands, np.nan)
        self._high = np.full(bands, np.nan)
        self._gaps = np.zeros(bands, int)
        self._seen = 0
        self._adding = threading.Lock()

    def add(self, window: Window, stored: Array) -> None:
        """Takes the (rows, cols, bands) samples of a window that it has not had yet."""
        for block in strips(stored.shape, BLOCK):
            self._add_block(stored[block], *(whole[window][block] for whole in self._maps))

    def finish(self, read: Callable[[Window], Array], work: Work) -> Scan:
        """Reads the cube, unless it has been added already, and returns what was found."""
        if not self._seen:
            for _ in work.stream(lambda window: self.add(window, read(window)), strips(self._shape, BLOCK)):
                pass
        fills = self._settle_flat_pixels(read, work) if self._flat.any() else ()
        found = self._summary(fills)
        quietly = replace(work, progress=None)
        varying = self._trusted & ~found.constant
        if self._hides_fill(varying, read):
            return Scanner(self._shape, self._levels.dtype, self._no_data, varying).finish(read, quietly)
        return self._with_lone_samples(found, read, quietly)

    def _hides_fill(self, varying: Array, read: Callable[[Window], Array]) -> bool:
        """Says whether the edge is flat in all but the constant bands, as when those were zeroed later."""
        if not (self._no_data.undeclared and FEW_BANDS < varying.sum() < self._trusted.sum()):
            return False
        rows, cols, _ = self._shape
        for row in np.unique(np.linspace(0, rows - 1, EDGE_ROWS).astype(int)):
            ends = slice(None) if row in (0, rows - 1) else [0, -1]
            spectra = read((slice(row, row + 1), slice(0, cols)))[0, ends][:, varying]
            if (~np.isnan(self._no_data.level(spectra)) & ~self._blank[row, ends]).any():
                return True
        return False

    def _with_lone_samples(self, found: Scan, read: Callable[[Window], Array], work: Work) -> Scan:
        """Among reflectances, a fill of 65535 is no measurement even where only one band holds it."""
        extremes = np.nan_to_num(np.concatenate([found.low, found.high]))
        for value in {*found.fills, *self._no_data.pixel} & set(USUAL_FILLS) & set(found.span):
            if is_far_beyond(value, np.where(extremes == value, 0, extremes)):
                stricter = replace(self._no_data.with_value(value), footprint=~self._blank, undeclared=False)
                again = Scanner(self._shape, self._levels.dtype, stricter, self._trusted).finish(read, work)
                if is_far_beyond(value, again.span):
                    return replace(again, fills=tuple(sorted({*found.fills, value})))
        return found

    @property
    def _maps(self) -> tuple[Array, Array, Array]:
        return self._blank, self._flat, self._levels

    def _add_block(self, stored: Array, blank: Array, flat: Array, levels: Array) -> None:
        # A blank or flat pixel is so in any few bands, so only those pixels need a closer look.
        probes = np.array([stored[..., band] for band in self._probes])
        suspect = self._no_data.blank(probes[0][..., None])
        if self._no_data.undeclared:
            suspect |= self._may_be_flat(probes)
        for run in _runs(suspect & ~blank):
            spectra = stored[run]
            first = spectra[:1, self._probes[:1]]
            spectra = first if (spectra == first).all() else spectra[:, self._trusted]
            blank[run] = self._no_data.blank(spectra)
            if self._no_data.undeclared:
                level = self._no_data.level(spectra)
                flat[run] = ~np.isnan(level) & ~blank[run]
                levels[run] = np.nan_to_num(level)
        self._measure(stored, ~(blank | flat))
        with self._adding:
            self._seen += blank.size

    def _may_be_flat(self, probes: Array) -> Array:
        if self._no_data.only_usual or np.count_nonzero(self._trusted) <= FEW_BANDS:
            return np.isin(probes[0], USUAL_FILLS)
        missing = self._no_data.missing(probes)
        return np.asarray(((probes[1:] == probes[:-1]) | missing[1:] | missing[:-1]).all(axis=0))

    def _measure(self, stored: Array, present: Array) -> None:
        """Adds these pixels to each band's extremes and count of gaps."""
        parts = [stored] if present.all() else [stored[run][None] for run in _runs(present)]
        if not parts:
            return
        extremes = np.array([_extremes(part) for part in parts])
        low = extremes[:, 0].min(axis=0)
        high = extremes[:, 1].max(axis=0)
        gaps = np.zeros(len(low), int)
        marked = ~(np.maximum(-low, high) < ABSURD)
        for value in np.array(self._no_data.sample, np.result_type(stored.dtype, np.float32)):
            marked |= (low <= value) & (high >= value)
        if len(doubtful := np.flatnonzero(marked)):
            values = np.concatenate([part[..., doubtful] for part in parts], axis=1)
            missing = self._no_data.missing(values)
            low[doubtful], high[doubtful] = _extremes(np.where(missing, np.nan, values), np.fmin, np.fmax)
            gaps[doubtful] = missing.sum(axis=(0, 1))
        with self._adding:
            self._low = np.fmin(self._low, low)
            self._high = np.fmax(self._high, high)
            self._gaps += gaps

    def _settle_flat_pixels(self, read: Callable[[Window], Array], work: Work) -> tuple[float, ...]:
        """Counts each flat pixel as fill or as data, and returns the values of the fill."""
        bands = np.count_nonzero(self._trusted)
        fill = find_fill(self._flat, self._levels, self._blank, self._summary(()).span, int(bands))
        self._blank |= fill
        ground = self._flat & ~fill
        windows = [window for window in strips(self._shape, BLOCK) if ground[window].any()]
        work.map(lambda window: self._measure(read(window), ground[window]), windows)
        return tuple(np.unique(self._levels[fill]).tolist())

    def _summary(self, fills: tuple[float, ...]) -> Scan:
        present = self._blank.size - np.count_nonzero(self._blank)
        # A band that most pixels lack would take those pixels with it.
        empty = (self._gaps > present / 2) | np.isnan(self._low)
        constant = (self._low == self._high) & (present > 1)
        return Scan(self._blank, self._gaps > 0, empty, constant, self._low, self._high, self._no_data, fills)


def _runs(mask: Array) -> list[tuple[Any, Any]]:
    """Indexes that cover a mask: runs along its rows, which need no copy, unless it is speckled."""
    rows, edges = np.nonzero(np.diff(mask, prepend=False, append=False))
    if len(rows) > 2 * MOST_RUNS:
        rows, cols = np.nonzero(mask)
        return [(rows, cols)]
    return [(row, slice(*ends)) for row, ends in zip(rows[::2], edges.reshape(-1, 2), strict=True)]


def _extremes(stored: Array, least: np.ufunc = np.minimum, most: np.ufunc = np.maximum) -> Array:
    return np.array([least.reduce(stored, axis=(0, 1)), most.reduce(stored, axis=(0, 1))], np.float64)
