"""A hyperspectral image: read-only samples, and what is known about them."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.errors import InputError
from hsiviewer.imaging.blocks import Window, strips
from hsiviewer.imaging.georeference import Georeference
from hsiviewer.imaging.survey import NoData, Survey, survey
from hsiviewer.work import Work

MOST_BANDS = 5000


@dataclass(eq=False, repr=False)
class Cube:
    """Samples stay as stored, usually mapped from disk, and are converted a block at a time."""

    samples: Array  # (rows, cols, bands)
    name: str = "array"
    files: tuple[Path, ...] = ()
    wavelengths: Array | None = None  # nm
    flagged_bands: tuple[int, ...] = ()
    no_data: NoData = field(default_factory=NoData)
    gains: Array | None = None  # value = stored · gain + offset, for each band
    offsets: Array | None = None
    georeference: Georeference | None = None
    truth: Array | None = None
    default_bands: tuple[int, ...] = ()
    reader_notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.samples.ndim != 3 or not self.samples.size:
            raise InputError(
                f"{self.name} has shape {self.samples.shape}; a cube needs rows, columns and bands."
            )
        if self.samples.dtype.kind not in "iuf":
            raise InputError(f"{self.name} holds {self.samples.dtype} values; convert them to real numbers.")
        if self.shape[2] > MOST_BANDS:
            raise InputError(
                f"{self.name} has {self.shape[2]:,} bands, and the limit is {MOST_BANDS:,}; "
                "check that its axes are rows, columns, bands."
            )
        self.samples = np.asarray(
            self.samples, np.float32 if self.samples.dtype == np.float16 else None
        ).view()
        self.samples.flags.writeable = False
        self._survey: Survey | None = None
        self._surveying = threading.Lock()
        self._last_valid: tuple[bytes, Array] | None = None

    @classmethod
    def from_array(cls, values: Any) -> "Cube":
        """NaN marks no-data, and so does the mask of a masked array."""
        if np.ma.is_masked(values):
            values = values.astype(np.result_type(values.dtype, np.float32)).filled(np.nan)
        return cls(np.asarray(values))

    def __repr__(self) -> str:
        return f"<Cube {self.name!r}: {' × '.join(map(str, self.shape))} {self.samples.dtype.name}>"

    @property
    def shape(self) -> tuple[int, int, int]:
        rows, cols, bands = self.samples.shape
        return rows, cols, bands

    @property
    def crs(self) -> str | None:
        return self.georeference.crs if self.georeference else None

    @property
    def geotransform(self) -> tuple[float, ...] | None:
        return self.georeference.geotransform if self.georeference else None

    def survey(self, work: Work | None = None) -> Survey:
        """The first call reads the whole cube."""
        with self._surveying:
            if self._survey is None:
                trusted = ~np.isin(np.arange(self.shape[2]), self.flagged_bands)
                self._survey = survey(self.samples, self.no_data, trusted | ~trusted.any(), work or Work())
            return self._survey

    @property
    def dead_bands(self) -> list[int]:
        """Bands that hold nothing to detect with: no-data, or constant."""
        found = self.survey()
        return [int(band) for band in np.flatnonzero(found.empty | found.constant)]

    @property
    def bad_bands(self) -> list[int]:
        return sorted({*self.flagged_bands, *self.dead_bands})

    @property
    def good_bands(self) -> Array:
        return np.setdiff1d(np.arange(self.shape[2]), self.bad_bands)

    @property
    def notes(self) -> list[str]:
        found, notes = self.survey(), list(self.reader_notes)
        for mask, state in ((found.empty, "without data"), (found.constant & ~found.empty, "constant")):
            if unflagged := sorted(set(np.flatnonzero(mask).tolist()) - set(self.flagged_bands)):
                notes.append(f"Bands left out as {state}: {band_ranges(unflagged)}.")
        if invalid := np.count_nonzero(~self.valid_mask()):
            notes.append(f"Pixels without data, which are not scored: {invalid:,}.")
        return notes

    def valid_mask(self, bands: Array | None = None, work: Work | None = None) -> Array:
        """True where a pixel has data in all of these bands; by default, in every good band."""
        found = self.survey()
        bands = self.good_bands if bands is None else bands
        gappy = bands[found.gappy[bands]]
        remembered = self._last_valid
        if remembered is None or remembered[0] != gappy.tobytes():
            valid, windows = ~found.blank, strips(self.shape) if len(gappy) else []

            def exclude_gaps(window: Window) -> None:
                valid[window] &= ~self.no_data.missing(self.samples[window][..., gappy]).any(axis=2)

            (work or Work()).map(exclude_gaps, windows)
            remembered = self._last_valid = gappy.tobytes(), valid
        return remembered[1].copy()

    def spectrum(self, row: int, col: int) -> Array:
        """Every band of one pixel in float64, with NaN for no-data."""
        stored = self.samples[row, col]
        values = np.where(
            self.no_data.missing(stored) | self.survey().blank[row, col], np.nan, stored.astype(float)
        )
        return self._calibrated(values, np.arange(len(values)))

    def read(self, window: Window, bands: Array) -> Array:
        """A new (rows, cols, bands) array, in the stored type unless gains make it float."""
        return self._converted(self.samples[window], bands)

    def gather(self, pixels: Array, bands: Array) -> Array:
        """The (n, bands) spectra at these flat indexes."""
        rows, cols = np.divmod(pixels, self.shape[1])
        top, left = rows.min(), cols.min()
        window = slice(top, rows.max() + 1), slice(left, cols.max() + 1)
        area = self.samples[window][..., 0].size
        if area > 4 * len(pixels):
            return self._converted(self.samples[rows, cols], bands)
        values = self.read(window, bands)  # a dense run is far quicker to read as a rectangle
        if area == len(pixels) and (np.diff(pixels) > 0).all():
            return values.reshape(area, -1)
        return np.asarray(values[rows - top, cols - left])

    def _converted(self, stored: Array, bands: Array) -> Array:
        dtype = (
            stored.dtype.newbyteorder("=") if self.gains is None else np.result_type(stored.dtype, np.float32)
        )
        values = np.empty((*stored.shape[:-1], len(bands)), dtype)
        # Copying runs of neighbouring bands is several times faster than indexing them.
        ends = [*np.flatnonzero(np.diff(bands) != 1) + 1, len(bands)]
        for start, stop in zip([0, *ends], ends, strict=False):
            values[..., start:stop] = stored[..., bands[start] : bands[stop - 1] + 1]
        return self._calibrated(values, bands)

    def _calibrated(self, values: Array, bands: Array) -> Array:
        with np.errstate(over="ignore", invalid="ignore"):  # fill values may overflow
            if self.gains is not None:
                values *= self.gains[bands].astype(values.dtype)
            if self.offsets is not None:
                values += self.offsets[bands].astype(values.dtype)
        return values

    def band_label(self, band: int) -> str:
        return f"{band + 1}" if self.wavelengths is None else f"{band + 1} · {self.wavelengths[band]:.0f} nm"


def band_ranges(bands: Sequence[int]) -> str:
    """Band numbers as people count them: "1-3, 7"."""
    runs = np.split(np.asarray(bands) + 1, np.flatnonzero(np.diff(bands) != 1) + 1)
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else f"{run[0]}" for run in runs if len(run))
