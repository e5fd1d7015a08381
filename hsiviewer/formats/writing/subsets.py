"""Saving part of a cube as a new ENVI or GeoTIFF file, a block at a time."""

import errno
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from hsiviewer.algorithms.arrays import Array, spans
from hsiviewer.errors import InputError
from hsiviewer.formats.envi.writer import holds_grid, write_header
from hsiviewer.formats.writing.files import protect, staged
from hsiviewer.formats.writing.rasters import quiet_gdal
from hsiviewer.imaging.blocks import Window, contains, extent
from hsiviewer.imaging.cube import Cube
from hsiviewer.imaging.maps.georeference import Georeference
from hsiviewer.imaging.maps.swath import Swath
from hsiviewer.imaging.notation import parse_rectangle
from hsiviewer.work import Work

SUBSET_FORMATS: dict[str, tuple[str, ...]] = {
    "ENVI": (".img", ".hdr", ".dat", ".bip"),
    "GeoTIFF": (".tif", ".tiff"),
}
BLOCK = 4_000_000  # samples
GDAL_CACHE = 64 << 20  # bytes
SIDECARS = (".aux.xml", ".ovr", ".sta")  # those of a replaced file would pass for the new one's


def write_subset(
    path: str | os.PathLike[str],
    cube: Cube,
    rows: slice = slice(None),
    cols: slice = slice(None),
    bands: Iterable[int] | slice = slice(None),
    *,
    overwrite: bool = False,
    work: Work | None = None,
) -> list[Path]:
    """Saves a rectangle of a cube, with its map, wavelengths and bad bands, and returns the files.

    Integers stay as they are stored, with their scale and no-data value, if that loses nothing. Anything else
    is written as floats in physical units, with NaN for no-data. A swath is projected onto its map.

    Args:
        path: A name that ends in .tif for GeoTIFF, or in .img or .hdr for ENVI.
        rows, cols: Slices without a step, from 0.
        bands: Band indexes from 0, a slice, or a mask of bands.
        overwrite: Whether to replace a file of that name. The cube's own files are never replaced.

    Example:
        hsiviewer.write_subset("corner.tif", cube, slice(0, 50), slice(0, 80), cube.good_bands)
    """
    work = work or Work()
    files = subset_files(Path(path).expanduser())
    subset = Subset.of(cube, _window(cube, rows, cols), checked_bands(cube, bands))
    is_envi = len(files) == 2
    if is_envi and not holds_grid(subset.place):
        raise InputError("An ENVI header cannot describe this scene's skewed grid; save a GeoTIFF instead.")
    protect(files, cube.files)
    if not overwrite and (present := [file for file in files if file.exists()]):
        raise InputError(f"{present[0]} exists already; choose another name, or ask to overwrite it.")
    stale = [files[0].with_name(files[0].name + suffix) for suffix in SIDECARS if files[0].exists()]
    with staged(files[0].parent, remove=stale) as scratch:
        subset = subset.narrowed(work.part(0, 0.4))
        write = _write_envi if is_envi else _write_geotiff
        write(scratch / files[0].name, subset, work.part(0.4, 1))
    return files


def subset_files(path: Path) -> list[Path]:
    """Returns the files that a subset of this name is made of, with the samples first."""
    suffix = path.suffix.lower()
    if suffix in SUBSET_FORMATS["GeoTIFF"]:
        return [path]
    if suffix in SUBSET_FORMATS["ENVI"]:
        return [path.with_suffix(".img") if suffix == ".hdr" else path, path.with_suffix(".hdr")]
    raise InputError(f"{path.name} names no format; end it in .img for ENVI, or in .tif for GeoTIFF.")


@dataclass(frozen=True)
class Subset:
    cube: Cube
    window: Window
    bands: Array
    place: Georeference | None
    table: Array | None = None  # for a swath: (2, rows, cols), the pixel in each cell of the map, or -1
    as_stored: bool = False

    @classmethod
    def of(cls, cube: Cube, window: Window, bands: Array) -> "Subset":
        place = cube.georeference
        if not isinstance(place, Swath):
            return cls(cube, window, bands, place and place.shifted(window[0].start, window[1].start))
        rows, cols = place.table
        inside = contains(window, rows, cols)
        if not inside.any():
            raise InputError("None of these pixels lies on the swath's map; choose a larger area.")
        first, second = (slice(cells.min(), cells.max() + 1) for cells in np.nonzero(inside))
        table = np.where(inside, place.table, -1)[:, first, second]
        return cls(cube, window, bands, place.shifted(first.start, second.start), table)

    @property
    def shape(self) -> tuple[int, int, int]:
        rows, cols = extent(self.window) if self.table is None else self.table.shape[1:]
        return rows, cols, len(self.bands)

    @property
    def dtype(self) -> np.dtype:
        stored = self.cube.samples.dtype
        return stored.newbyteorder("=") if self.as_stored else np.result_type(stored, np.float32)

    @property
    def no_data(self) -> float | None:
        return next(iter(self.cube.no_data.sample), None) if self.as_stored else np.nan

    def narrowed(self, work: Work) -> "Subset":
        """Returns the subset in the stored integers, if one declared value marks all of its no-data."""
        stored = replace(self, as_stored=True)
        dtype = stored.dtype
        if dtype.kind == "f" or dtype.itemsize > 4 or dtype == np.int8 or self.cube.references:
            return self
        limits = np.iinfo(dtype)
        if self.table is not None or not limits.min <= (stored.no_data or 0) <= limits.max:
            return self

        def agrees(strip: slice) -> bool:
            return np.array_equal(np.isnan(self.read(strip)), stored.read(strip) == stored.no_data)

        return stored if all(list(work.stream(agrees, self.strips))) else self

    @property
    def strips(self) -> list[slice]:
        rows, cols, _ = self.shape
        return list(spans(rows, BLOCK // (cols * self.cube.shape[2])))

    def read(self, strip: slice) -> Array:
        """Returns these rows of the subset, as (rows, cols, bands)."""
        if self.table is not None:
            rows, cols = self.table[:, strip]
            block = np.full((*rows.shape, len(self.bands)), np.nan, self.dtype)
            block[rows >= 0] = self.cube[rows[rows >= 0], cols[rows >= 0], self.bands]
            return block
        down, across = self.window
        down = slice(down.start + strip.start, down.start + strip.stop)
        if self.as_stored:
            return np.asarray(self.cube.stored((down, across))[..., self.bands], self.dtype)
        return np.asarray(self.cube[down, across, self.bands])

    def blocks(self, work: Work) -> Iterator[tuple[slice, Array]]:
        return zip(self.strips, work.stream(self.read, self.strips), strict=True)

    def lists(self) -> dict[str, list[float]]:
        """Returns what is known of each band, under the names that ENVI uses."""
        cube = self.cube
        good = ~np.isin(np.arange(cube.shape[2]), cube.flagged_bands)
        known = {
            "wavelength": cube.wavelengths,
            "fwhm": cube.band_widths,
            "bbl": None if good[self.bands].all() else good.astype(int),
            "data gain values": cube.gains if self.as_stored else None,
            "data offset values": cube.offsets if self.as_stored else None,
        }
        return {name: values[self.bands].tolist() for name, values in known.items() if values is not None}


def parse_area(text: str, cube: Cube) -> Window:
    """Returns the window of rows and columns as people type them, such as "0:40,10:90"."""
    if (box := parse_rectangle(text.strip(), cube.shape)) is None:
        raise InputError(f"'{text}' is not an area; give rows and columns such as 0:40,10:90.")
    return _window(cube, slice(int(box.top), int(box.bottom)), slice(int(box.left), int(box.right)))


def _window(cube: Cube, rows: slice, cols: slice) -> Window:
    down, across = (range(length)[span] for length, span in zip(cube.shape, (rows, cols), strict=False))
    if not (down and across) or down.step != 1 or across.step != 1:
        raise InputError(
            f"That is no rectangle of {cube.name}, which has {cube.shape[0]} rows and {cube.shape[1]} "
            "columns; give rows and columns inside it, without a step."
        )
    return slice(down.start, down.stop), slice(across.start, across.stop)


def checked_bands(cube: Cube, bands: Iterable[int] | slice) -> Array:
    """Returns the sorted indexes of these bands, or raises InputError if the cube lacks any."""
    try:
        chosen = np.unique(np.arange(cube.shape[2])[bands if isinstance(bands, slice) else list(bands)])
    except IndexError:
        chosen = np.zeros(0, int)
    if not len(chosen):
        raise InputError(f"{cube.name} has {cube.shape[2]} bands; choose one or more of those.")
    return chosen


def _write_envi(path: Path, subset: Subset, work: Work) -> None:
    with path.open("wb") as file:
        for _, block in subset.blocks(work):
            file.write(np.ascontiguousarray(block, block.dtype.newbyteorder("<")).data)
    fields: dict[str, Any] = dict(subset.lists())
    if "wavelength" in fields:
        fields["wavelength units"] = "Nanometers"
    if units := " ".join(subset.cube.units.replace("{", "(").replace("}", ")").split()):
        fields["data units"] = units.encode("ascii", "replace").decode()
    write_header(path, subset.shape, subset.dtype, subset.no_data, subset.place, fields)


def _write_geotiff(path: Path, subset: Subset, work: Work) -> None:
    import rasterio
    from rasterio._err import CPLE_BaseError

    rows, cols, bands = subset.shape
    options = {"crs": subset.place.crs, "transform": subset.place.affine} if subset.place else {}
    options |= {
        "width": cols,
        "height": rows,
        "count": bands,
        "dtype": subset.dtype,
        "nodata": subset.no_data,
    }
    unfinished = partial(OSError, errno.EIO, f"{path.name} could not be written whole")
    try:
        with quiet_gdal(), rasterio.Env(GDAL_CACHEMAX=GDAL_CACHE):
            with rasterio.open(path, "w", "GTiff", photometric="minisblack", **options) as dataset:
                _describe(dataset, subset)
                for strip, block in subset.blocks(work):
                    dataset.write(np.moveaxis(block, 2, 0), window=((strip.start, strip.stop), (0, cols)))
            # GDAL can miss a full disk, so the end of the file is read back.
            with rasterio.open(path) as dataset:
                last = np.moveaxis(dataset.read(window=((rows - 1, rows), (0, cols))), 0, 2)
    except (rasterio.errors.RasterioError, CPLE_BaseError):
        raise unfinished() from None
    except UnicodeError:
        raise InputError(
            f"GeoTIFF cannot be written under the name {path.name} there; save as ENVI."
        ) from None
    if not np.array_equal(last, block[-1:], equal_nan=True):
        raise unfinished()


def _describe(dataset: Any, subset: Subset) -> None:
    lists = subset.lists()
    dataset.scales = lists.pop("data gain values", dataset.scales)
    dataset.offsets = lists.pop("data offset values", dataset.offsets)
    dataset.units = [subset.cube.units] * dataset.count
    for index in range(dataset.count):
        tags: dict[str, object] = {name: values[index] for name, values in lists.items()}
        if "wavelength" in tags:
            dataset.set_band_description(index + 1, f"{tags['wavelength']:g} nm")
            tags["wavelength_units"] = "Nanometers"
        dataset.update_tags(index + 1, **tags)
