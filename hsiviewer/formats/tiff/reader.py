"""GeoTIFF, and stacks with one TIFF page for each band."""

import math
import re
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.errors import InputError
from hsiviewer.formats import conventions
from hsiviewer.formats.conventions import Fields, numbers_in
from hsiviewer.formats.reading import check_claim, damaged
from hsiviewer.formats.tiff.layout import Page, mapped_pages, read_pages
from hsiviewer.formats.variables import choose
from hsiviewer.imaging.cube import Cube
from hsiviewer.imaging.decompression import PIECE, Box, DecompressedCache

NAME = "TIFF"
SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
SUFFIXES = (".tif", ".tiff", ".geotiff")
VAST_TILE = 200 << 20  # bytes
_OPENING = threading.Lock()  # warnings are silenced for the whole process


def read(path: Path, variable: str | None = None) -> Cube:
    images = _images(read_pages(path))
    chosen = choose(path, {name: _depth(pages) for name, pages in images.items()}, variable)
    pages = images[chosen]
    notes = [f"The cube is {chosen} of the file."] if len(images) > 1 else []
    shape = (*pages[0].shape[:2], _depth(pages))
    with _opened(path, pages[0]) as dataset:
        if "complex" in dataset.dtypes[0]:
            raise InputError(
                f"{path.name} holds complex values, which are not supported; save their magnitude."
            )
        if (*dataset.shape, dataset.count) != pages[0].shape:
            raise damaged(path, NAME)
        dtype = np.dtype(dataset.dtypes[0])
        stacked = shape[2] > dataset.count
        check_claim(path, shape, dtype.itemsize)
        samples: Array | DecompressedCache | None = mapped_pages(path, pages, dtype, shape[2])
        if samples is None:
            shape = (*shape[:2], len(pages) * dataset.count)
            samples = _packed(path, pages, shape, dtype, dataset.overviews(1))
        cube = Cube(samples, name=path.name, files=(path,))
        place = conventions.georeference(dataset.transform.to_gdal(), dataset.crs, notes)
        if place is None and (dataset.gcps[0] or dataset.rpcs):
            notes.append("The file is placed only by control points, which are not used, so it has no map.")
        kind = "TIFF stack, one page for each band" if stacked else "GeoTIFF" if place else NAME
        fields = _page_fields(dataset, pages, shape[2], notes) if stacked else _band_fields(dataset, notes)
        return replace(
            cube,
            format=", ".join([kind, *([dataset.compression.value] if dataset.compression else [])]),
            georeference=place,
            no_data=conventions.no_data([dataset.nodata], shape[2], _footprint(dataset)),
            units=dataset.units[0] or "",
            reader_notes=tuple(notes),
            **fields,
            **conventions.calibration(
                path.name, np.array(dataset.scales), np.array(dataset.offsets), 1, shape[2]
            ),
        )


def samples_of(path: Path, pages: list[Page], dtype: np.dtype) -> Array | DecompressedCache:
    """Returns the (rows, cols, bands) samples of these pages, without reading any of their metadata."""
    shape = (*pages[0].shape[:2], _depth(pages))
    samples = mapped_pages(path, pages, dtype, shape[2])
    return _packed(path, pages, shape, dtype, []) if samples is None else samples


@contextmanager
def _opened(path: Path, page: Page, **options: Any) -> Iterator[Any]:
    """A dataset serves one thread, and closing it is what frees GDAL's cache of its blocks."""
    import rasterio
    from rasterio._err import CPLE_BaseError

    # Only a file that is opened by its plain name is given its overviews and its world file.
    name = path if page.first else f"GTIFF_DIR:off:{page.position}:{path}"
    vast = math.prod(page.block) * page.number("bits") / 8 > VAST_TILE
    try:
        with rasterio.Env(**{"GDAL_CACHEMAX": PIECE} if vast else {}):  # or it would hold the tile twice
            with _OPENING, warnings.catch_warnings(action="ignore"):  # that it has no map
                dataset = rasterio.open(name, driver="GTiff", **options)
            with dataset:
                yield dataset
    except (rasterio.errors.RasterioError, rasterio.errors.CRSError, CPLE_BaseError, UnicodeError):
        if vast:
            raise InputError(
                f"{path.name} is damaged, or its blocks are too large for memory; save it with smaller tiles."
            ) from None
        raise damaged(path, NAME) from None


def _images(pages: list[Page]) -> dict[str, list[Page]]:
    """Pages of one band and the same size make a stack. Any other page is an image of its own."""
    groups: dict[object, list[int]] = {}
    for index, page in enumerate(pages):
        groups.setdefault((page.shape, page.sample_type) if page.shape[2] == 1 else index, []).append(index)
    return {
        f"page {group[0] + 1}" if len(group) == 1 else f"pages {group[0] + 1}-{group[-1] + 1}": [
            pages[index] for index in group
        ]
        for group in groups.values()
    }


def _depth(pages: list[Page]) -> int:
    # Past 4 GB, ImageJ describes only the first page of a stack, and the others follow it.
    imagej = re.match(r"ImageJ=.*\nimages=([1-9]\d{0,8})\n", pages[0].text("description"))
    if imagej and len(pages) == pages[0].shape[2] == 1:
        return int(imagej[1])
    return len(pages) * pages[0].shape[2]


def _packed(
    path: Path, pages: list[Page], shape: tuple[int, ...], dtype: np.dtype, overviews: list[int]
) -> DecompressedCache:
    def fill(box: Box, out: Array) -> None:
        window = tuple((span.start, span.stop) for span in box[:2])
        bands = range(box[2].start, box[2].stop)
        by_band = np.moveaxis(out, 2, 0)
        if len(pages) == 1:
            with _opened(path, pages[0], GEOREF_SOURCES="NONE") as dataset:
                dataset.read([band + 1 for band in bands], by_band, window=window)
            return
        for band, plane in zip(bands, by_band, strict=True):
            with _opened(path, pages[band], GEOREF_SOURCES="NONE") as dataset:
                dataset.read(1, plane, window=window)

    def overview(step: int, bands: Sequence[int]) -> Array:
        with _opened(path, pages[0]) as dataset:
            size = len(bands), -(-shape[0] // step), -(-shape[1] // step)
            return np.asarray(dataset.read([band + 1 for band in bands], out_shape=size)).transpose(1, 2, 0)

    packed = DecompressedCache(shape, dtype, pages[0].block, fill)
    if len(pages) == 1:  # its bands share one opening, and rows that are complete can be scanned at once
        packed.growth = 1, 2, 0
        packed.overviews = dict.fromkeys(overviews, overview)
    return packed


def _footprint(dataset: Any) -> Array | None:
    from rasterio.enums import MaskFlags

    return dataset.read_masks(1) > 0 if dataset.mask_flag_enums[0] == [MaskFlags.per_dataset] else None


def _tags(dataset: Any, band: int) -> dict[str, str]:
    """Band 0 is the whole file."""
    return {
        key.lower().replace(" ", "_"): value
        for domain in ("IMAGERY", "ENVI", None)
        for key, value in dataset.tags(band, ns=domain).items()
    }


def _listed_wavelengths(tags: dict[str, str], bands: int, notes: list[str]) -> Fields:
    values = numbers_in(tags.get("wavelength") or tags.get("wavelengths", ""))
    return conventions.listed_wavelengths(values, tags.get("wavelength_units", ""), bands, notes)


def _page_fields(dataset: Any, pages: list[Page], bands: int, notes: list[str]) -> Fields:
    names, descriptions = (", ".join(page.text(tag) for page in pages) for tag in ("name", "description"))
    return (
        conventions.named_wavelengths(names, bands)
        or conventions.named_wavelengths(descriptions, bands)
        or _listed_wavelengths(_tags(dataset, 0), bands, notes)
    )


def _band_fields(dataset: Any, notes: list[str]) -> Fields:
    count = dataset.count
    whole, *each = [_tags(dataset, band) for band in (0, *dataset.indexes)]

    def column(key: str) -> Array:
        return numbers_in(" ".join(tags.get(key, "") for tags in each))

    units = (whole | each[0]).get("wavelength_units") or (whole | each[0]).get("wavelength_unit", "")
    names = ", ".join(name or "" for name in dataset.descriptions)
    wavelengths = (
        conventions.listed_wavelengths(column("wavelength"), units, count, notes)
        or conventions.named_wavelengths(", ".join(tags.get("wavelength", "") for tags in each), count)
        or conventions.listed_wavelengths(column("central_wavelength_um"), "um", count, notes)
        or conventions.named_wavelengths(names, count)
        or _listed_wavelengths(whole, count, notes)
    )
    for widths in (numbers_in(whole.get("fwhm", "")), column("fwhm_um"), column("fwhm")):
        wavelengths |= conventions.band_widths(widths, wavelengths, units)
    good = column("bbl")
    if not len(good):
        good = numbers_in(whole.get("bbl") or whole.get("bad_bands", ""))
    flagged = conventions.flagged_bands(good, count, notes)
    # GDAL calls the fourth of four 8-bit bands alpha unasked, when it is usually infrared.
    if dataset.colorinterp[-1].name == "alpha" and (count, dataset.dtypes[0]) != (4, "uint8"):
        flagged = {"flagged_bands": tuple(sorted({*flagged.get("flagged_bands", ()), count - 1}))}
        notes.append("The last band is transparency, so it is left out.")
    return wavelengths | flagged
