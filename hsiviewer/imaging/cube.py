"""A hyperspectral image: read-only samples, and what is known about them."""

import math
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.errors import InputError
from hsiviewer.imaging.blocks import Window, extent, strips, whole
from hsiviewer.imaging.decompression import DecompressedCache
from hsiviewer.imaging.fill import USUAL_FILLS
from hsiviewer.imaging.maps.georeference import Georeference
from hsiviewer.imaging.mends import Mends
from hsiviewer.imaging.pictures.notebook import Pictured
from hsiviewer.imaging.references import References
from hsiviewer.imaging.scan import NoData, Scan, Scanner
from hsiviewer.imaging.slicing import indexed
from hsiviewer.imaging.sources import Source
from hsiviewer.work import Work

MOST_BANDS = 5000
MAIN_FILES = 6  # the samples, a header or two, and references
CACHE_LINE = 64  # bytes
DECOMPRESSED = 0.9  # the share of a scan's progress that unpacking gets


@dataclass(eq=False, repr=False)
class Cube(Pictured):
    """A hyperspectral image of (rows, cols, bands), as `open_cube` and `Cube.from_array` return it.

    The samples stay as the file stores them, usually mapped from disk, and are converted a block at a time.
    `wavelengths` and `band_widths` (full width at half maximum) are in nanometres, with shape (bands,), or
    None. `notes` lists each choice that was made where the file is silent.

    Example:
        cube = hsiviewer.open_cube("scene.hdr")
        print(cube.shape, cube.crs, cube.bad_bands, cube.notes)
        spectrum = cube.spectrum(10, 20)
    """

    samples: Array | DecompressedCache  # (rows, cols, bands)
    name: str = "array"
    files: tuple[Path, ...] = ()  # the first holds the samples, and reopens the cube
    wavelengths: Array | None = None  # nm
    band_widths: Array | None = None  # nm, the full width at half maximum
    flagged_bands: tuple[int, ...] = ()
    no_data: NoData = field(default_factory=NoData)
    gains: Array | None = None  # value = stored · gain + offset, for each band
    offsets: Array | None = None
    georeference: Georeference | None = None
    truth: Array | None = None
    default_bands: tuple[int, ...] = ()
    reader_notes: tuple[str, ...] = ()
    format: str = "Array"
    units: str = ""
    details: Mapping[str, str] = field(default_factory=dict)  # what else the reader found or chose
    variable: str | None = None  # the one that was asked for, among several in the file
    sources: tuple[Source, ...] = ()  # the files that must not change while the cube is in use
    mends: Mends = field(default_factory=Mends)
    unmended: "Cube | None" = None
    references: References | None = None  # those that the corrections name
    offered_references: Mapping[str, Path] = field(default_factory=dict)  # beside the file, by kind
    apply_references: "Callable[[Cube, Mends], Cube] | None" = None  # from the reader, which can open them

    def __post_init__(self) -> None:
        if len(self.samples.shape) != 3 or not all(self.samples.shape):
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
        if isinstance(self.samples, np.ndarray) and self.samples.dtype.str[1:] == "f2":
            self.samples = DecompressedCache.of(self.samples)
        elif isinstance(self.samples, np.ndarray):
            self.samples = np.asarray(self.samples).view()
            self.samples.flags.writeable = False
        self._scan: Scan | None = None
        self._scanning = threading.Lock()
        self._last_valid: tuple[bytes, Array] | None = None

    @classmethod
    def from_array(cls, values: Any) -> "Cube":
        """NaN marks no-data, and so do the mask of a masked array and a border of a usual fill value."""
        if np.ma.is_masked(values):
            values = values.astype(np.result_type(values.dtype, np.float32)).filled(np.nan)
        return cls(np.asarray(values), no_data=NoData(undeclared=True, only_usual=True))

    def __repr__(self) -> str:
        return f"<Cube {self.name!r}: {' × '.join(map(str, self.shape))} {self.samples.dtype.name}>"

    def __getitem__(self, key: Any) -> Any:
        """Returns `cube[rows, cols, bands]` in physical units, with NaN for no-data. Only that is read."""
        return indexed(self, key, self._trusted())

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self[...], dtype)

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

    def mended(self, mends: Mends) -> "Cube":
        """Returns the cube as it was read, with these corrections in place of any earlier ones."""
        if mends == self.mends:
            return self
        plain = self.unmended or self
        cube = plain if mends == plain.mends else plain._with(mends)
        if cube._scan is None and (mends.no_data, mends.masked) == (self.mends.no_data, self.mends.masked):
            cube._scan = self._scan
        return cube

    def _with(self, mends: Mends) -> "Cube":
        rows, cols, bands = self.shape
        no_data = self.no_data.with_value(mends.no_data)
        if mends.masked:
            if mends.masked.window() != whole(self.shape):
                raise InputError(
                    f"The mask is {mends.masked.rows} × {mends.masked.cols} pixels and {self.name} is "
                    f"{rows} × {cols}; choose a mask of this scene."
                )
            no_data = no_data.within(~mends.masked.mask(whole(self.shape)))
        if mends.wavelengths is not None and len(mends.wavelengths) != bands:
            raise InputError(
                f"There are {len(mends.wavelengths)} wavelengths for the {bands} bands of {self.name}; "
                "give one for each band."
            )
        if max(mends.bad_bands, default=0) >= bands:
            raise InputError(
                f"Band {max(mends.bad_bands) + 1} is marked as bad, but {self.name} has {bands} bands; "
                "correct the list."
            )
        return replace(
            self._referenced(mends) if mends.references else self,
            no_data=no_data,
            flagged_bands=tuple(sorted({*self.flagged_bands, *mends.bad_bands})),
            wavelengths=self.wavelengths if mends.wavelengths is None else np.array(mends.wavelengths),
            mends=mends,
            unmended=self,
        )

    def _referenced(self, mends: Mends) -> "Cube":
        if self.apply_references is None:
            raise InputError(f"{self.name} is not in a file, so apply its references to the array yourself.")
        return self.apply_references(self, mends)

    def scan(self, work: Work | None = None) -> Scan:
        """Returns the cube's no-data and the range of each band. The first call reads the whole cube."""
        with self._scanning:
            if self._scan is None:
                work = work or Work()
                scanner = Scanner(self.shape, self.samples.dtype, self.no_data, self._trusted())
                if isinstance(self.samples, DecompressedCache) and not self.samples.is_decompressed:
                    self.check_files()
                    self.samples.decompressed(work.part(0, DECOMPRESSED), scanner.add)
                    work = work.part(DECOMPRESSED, 1)
                found = scanner.finish(self.stored, work)
                self.check_files()
                self._scan = found
            return self._scan

    def _trusted(self) -> Array:
        """The bands that decide whether a pixel is blank. Those that the file flags may hold anything."""
        trusted = np.ones(self.shape[2], bool)
        trusted[list((self.unmended or self).flagged_bands)] = False
        return trusted if trusted.any() else ~trusted

    def stored(self, index: Any) -> Array:
        """Samples as the file holds them."""
        self.check_files()
        return np.asarray(self.samples[index])

    def check_files(self) -> None:
        """Raises InputError if a file of the cube has changed, since its samples would then be a mixture."""
        # A decompressed copy cannot change, so a product of hundreds of files need not be checked whole.
        copied = isinstance(self.samples, DecompressedCache) and self.samples.is_decompressed
        for source in self.sources[:MAIN_FILES] if copied else self.sources:
            source.check()

    @property
    def dead_bands(self) -> list[int]:
        """Bands that hold nothing to detect with: no-data, or constant."""
        found = self.scan()
        unlit = self.references.unlit if self.references else False
        return [int(band) for band in np.flatnonzero(found.empty | found.constant | unlit)]

    @property
    def bad_bands(self) -> list[int]:
        return sorted({*self.flagged_bands, *self.dead_bands})

    @property
    def good_bands(self) -> Array:
        return np.delete(np.arange(self.shape[2]), self.bad_bands)

    @property
    def notes(self) -> list[str]:
        """What was assumed about the file or left out of it, in sentences."""
        found = self.scan()
        notes = list(self.reader_notes)
        reasons = {"without data": found.empty, "constant": found.constant & ~found.empty}
        if self.references:
            reasons["no brighter in the white reference than in the dark"] = self.references.unlit
        for reason, mask in reasons.items():
            if unflagged := sorted(set(np.flatnonzero(mask).tolist()) - set(self.flagged_bands)):
                notes.append(f"Bands left out as {reason}: {band_ranges(unflagged)}.")
        notes += [
            f"The value {value:.10g} was taken as no-data, since it is fill that the file does not declare."
            for value in found.fills
        ]
        if invalid := np.count_nonzero(~self.valid_mask()):
            notes.append(f"Pixels without data, which are not scored: {invalid:,}.")
        return notes

    def valid_mask(self, bands: Array | None = None, work: Work | None = None) -> Array:
        """True where a pixel has data in all of these bands; by default, in every good band."""
        found = self.scan()
        bands = self.good_bands if bands is None else bands
        gappy = bands[found.gappy[bands]]
        remembered = self._last_valid
        if remembered is None or remembered[0] != gappy.tobytes():
            valid = ~found.blank
            windows = strips(self.shape) if len(gappy) else []

            def exclude_gaps(window: Window) -> None:
                valid[window] &= ~found.no_data.missing(self.stored(window)[..., gappy]).any(axis=2)

            (work or Work()).map(exclude_gaps, windows)
            remembered = self._last_valid = gappy.tobytes(), valid
        return remembered[1] & self.references.usable(bands) if self.references else remembered[1].copy()

    def spectrum(self, row: int, col: int) -> Array:
        """Every band of one pixel in float64, with NaN for no-data."""
        row = range(self.shape[0])[row]
        col = range(self.shape[1])[col]
        stored = self.stored(np.s_[row : row + 1, col : col + 1])[0, 0]
        no_data = self.no_data
        trusted = stored[self._trusted()]
        blank = no_data.blank(trusted) or not (no_data.footprint is None or no_data.footprint[row, col])
        # Only the whole scene tells undeclared fill from data.
        doubtful = np.isin(stored, USUAL_FILLS).any() or not np.isnan(no_data.level(trusted))
        if found := self._scan or (self.scan() if no_data.undeclared and doubtful and not blank else None):
            no_data = found.no_data
            blank = found.blank[row, col]
        bands = np.arange(len(stored))
        values = self.calibrated(
            np.where(no_data.missing(stored) | blank, np.nan, stored.astype(float)), bands
        )
        return self.references.applied(values, col, bands) if self.references else values

    def read(self, window: Window, bands: Array) -> Array:
        """Returns a new (rows, cols, bands) array, in the stored type unless calibration makes it float."""
        return self._converted(self.stored(window), window[1], bands)

    def view(self, window: Window, bands: Array) -> Array:
        """Does what `read` does with the least copying, so the answer may be read-only or band by band."""
        stored = self.stored(window)
        as_stored = self.gains is None and self.offsets is None and self.references is None
        in_order = len(bands) == stored.shape[2] and (np.diff(bands) == 1).all()
        if as_stored and in_order and stored.dtype.isnative and stored.flags.c_contiguous:
            return stored
        return self._converted(stored, window[1], bands, "K")

    def gather(self, pixels: Array, bands: Array) -> Array:
        """The (n, bands) spectra at these flat indexes."""
        rows, cols = np.divmod(pixels, self.shape[1])
        top = rows.min()
        left = cols.min()
        window = slice(top, rows.max() + 1), slice(left, cols.max() + 1)
        area = math.prod(extent(window))
        if area > 4 * len(pixels):
            return self._converted(self.stored((rows, cols)), cols, bands)
        values = self.read(window, bands)  # a dense run is far quicker to read as a rectangle
        if area == len(pixels) and (np.diff(pixels) > 0).all():
            return values.reshape(area, -1)
        return np.asarray(values[rows - top, cols - left])

    def _converted(
        self, stored: Array, cols: slice | Array, bands: Array, order: Literal["C", "K"] = "C"
    ) -> Array:
        as_stored = self.gains is None and self.references is None
        dtype = stored.dtype.newbyteorder("=") if as_stored else np.result_type(stored.dtype, np.float32)
        values = _buffer_like(stored, len(bands), dtype)
        # Copying runs of neighbouring bands is several times faster than indexing them.
        ends = [*np.flatnonzero(np.diff(bands) != 1) + 1, len(bands)]
        for start, stop in zip([0, *ends], ends, strict=False):
            values[..., start:stop] = stored[..., bands[start] : bands[stop - 1] + 1]
        self.check_files()  # a mapped file has been read only now
        values = self.calibrated(np.asarray(values, order=order), bands)
        return self.references.applied(values, cols, bands) if self.references else values

    def calibrated(self, values: Array, bands: Array) -> Array:
        """Applies gains and offsets to stored values, in place."""
        with np.errstate(over="ignore", invalid="ignore"):  # fill values may overflow
            if self.gains is not None:
                values *= self.gains[bands].astype(values.dtype)
            if self.offsets is not None:
                values += self.offsets[bands].astype(values.dtype)
        return values

    def band_label(self, band: int) -> str:
        return f"{band + 1}" if self.wavelengths is None else f"{band + 1} · {self.wavelengths[band]:.0f} nm"


def _buffer_like(stored: Array, bands: int, dtype: np.dtype) -> Array:
    """Room for that many bands, in the order of the file.

    BSQ and BIL are turned into spectra three times faster from such a copy, if its bands start an odd number
    of cache lines apart.
    """
    shape = stored.shape[:-1]
    line = CACHE_LINE // dtype.itemsize
    if stored.strides[-1] <= stored.strides[-2]:
        return np.empty((*shape, bands), dtype)
    pixels = math.prod(shape)
    return np.empty((bands, (-(-pixels // line) | 1) * line), dtype)[:, :pixels].T.reshape(*shape, bands)


def band_ranges(bands: Sequence[int]) -> str:
    """Band numbers as people count them: "1-3, 7"."""
    runs = np.split(np.asarray(bands) + 1, np.flatnonzero(np.diff(bands) != 1) + 1)
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else f"{run[0]}" for run in runs if len(run))
