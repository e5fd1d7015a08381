"""Regions as images: a pixel is inside where the image is not zero, black, transparent or no-data."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter, ValidationError

from hsiviewer.algorithms.arrays import Array
from hsiviewer.errors import InputError
from hsiviewer.formats import open_file
from hsiviewer.formats.georeferencing import cells_under, is_swath
from hsiviewer.formats.reading import MOST_PIXELS
from hsiviewer.formats.regions.features import described
from hsiviewer.formats.writing.rasters import new_raster, quiet_gdal
from hsiviewer.imaging.cube import Cube
from hsiviewer.imaging.maps.georeference import Georeference
from hsiviewer.imaging.region import Region
from hsiviewer.imaging.shapes import Pixels

# Only formats that hold their own pixels. Others, such as VRT, can point to any file or address.
DRIVERS = ["GTiff", "PNG", "BMP", "JPEG", "GIF", "PNM", "HFA"]
MOST_BANDS = 4
Reader = Callable[[slice, slice], Array]  # the values in these rows and columns
TAG = "HSIVIEWER_REGIONS"
KEY = TypeAdapter(list[tuple[dict[str, str], list[int]]])  # each region's attributes, and its pixel values


def read(path: Path, cube: Cube) -> tuple[list[Region], list[str]]:
    values, key = _read_values(path, cube)
    try:
        masks = [(attributes, np.isin(values, own)) for attributes, own in KEY.validate_json(key)]
    except (ValidationError, OverflowError):
        masks = []
    # Values that the key does not know were painted in by another program.
    unknown = np.logical_and.reduce([values != 0, *(~mask for _, mask in masks)])
    if unknown.any() or not masks:
        masks.append(({}, unknown))
    return [Region(**described(found, path.name), shapes=(Pixels.of(mask),)) for found, mask in masks], []


def write(path: Path, regions: Sequence[Region], cube: Cube) -> None:
    """Each combination of regions gets a value of its own, so that overlaps survive."""
    values = np.zeros(cube.shape[:2], np.int32)
    members = list[tuple[int, ...]]([()])
    for number, region in enumerate(regions):
        mask = region.mask(cube.shape)
        before, which = np.unique(values[mask], return_inverse=True)
        values[mask] = len(members) + which
        members += [(*members[value], number) for value in before]
    key = [
        (
            region.model_dump(exclude={"shapes"}),
            [value for value, held in enumerate(members) if number in held],
        )
        for number, region in enumerate(regions)
    ]
    png = path.suffix.lower() == ".png"
    options = (
        {"driver": "PNG", "write_metadata_as_text": "YES"} if png else {"driver": "GTiff", "compress": "lzw"}
    )
    place = None if png or is_swath(cube.georeference) else cube.georeference
    with new_raster(path, values.astype(np.min_scalar_type(len(members))), place, **options) as dataset:
        dataset.update_tags(**{TAG: KEY.dump_json(key).decode()})
        if len(members) < 256:
            colours = [regions[held[-1]].colour if held else "#000000" for held in members]
            dataset.write_colormap(1, {i: tuple(bytes.fromhex(rgb[1:])) for i, rgb in enumerate(colours)})


def _read_values(path: Path, cube: Cube) -> tuple[Array, str]:
    """A value for each of the cube's pixels, 0 outside, and the file's key to them."""
    from rasterio._err import CPLE_BaseError
    from rasterio.errors import RasterioError
    from rasterio.io import DatasetReader

    if path.suffix.lower() in (".mat", ".npy"):
        return np.nan_to_num(_read_array(path, cube)), ""
    unreadable = InputError(
        f"{path.name} is not a readable mask or region file; "
        "save it as TIFF, PNG, GeoPackage, GeoJSON, a shapefile or ENVI ROI XML."
    )
    try:
        with quiet_gdal(), DatasetReader(path.absolute(), driver=DRIVERS) as dataset:
            return _from_dataset(path, dataset, cube), dataset.tags().get(TAG, "")
    except InputError:
        raise
    except (RasterioError, CPLE_BaseError, ValueError):
        if path.suffix.lower() in (".tif", ".tiff", ".png"):
            raise unreadable from None
    try:
        image = open_file(path)  # ENVI, which GDAL can misread
    except InputError:
        raise unreadable from None
    _check_bands(path, image.shape[2])

    def read_window(rows: slice, cols: slice) -> Array:
        bands = image.stored((rows, cols))
        return _flattened(np.where(image.no_data.missing(bands), 0, bands))

    return _placed(path, image.shape[:2], image.georeference, read_window, cube), ""


def _from_dataset(path: Path, dataset: Any, cube: Cube) -> Array:
    _check_bands(path, dataset.count)
    mapped = not dataset.transform.is_identity and dataset.transform.determinant
    place = Georeference(dataset.transform.to_gdal(), dataset.crs.to_string() if dataset.crs else None)
    alpha = dataset.colorinterp[-1].name == "alpha" and dataset.count > 1

    def read_window(rows: slice, cols: slice) -> Array:
        bands = np.moveaxis(dataset.read(window=((rows.start, rows.stop), (cols.start, cols.stop))), 0, 2)
        bands[bands == dataset.nodata] = 0
        return _flattened(bands[..., :-1] * (bands[..., -1:] > 0) if alpha else bands)

    return _placed(path, dataset.shape, place if mapped else None, read_window, cube)


def _check_bands(path: Path, count: int) -> None:
    if not 1 <= count <= MOST_BANDS:
        raise InputError(f"{path.name} has {count} bands, so it is not a mask; choose a one-band image.")


def _flattened(bands: Array) -> Array:
    bands = np.nan_to_num(bands[..., :3])
    return bands[..., 0] if bands.shape[2] == 1 else np.asarray(bands.any(axis=2))


def _placed(
    path: Path,
    size: tuple[int, int],
    place: Georeference | None,
    read_window: Reader,
    cube: Cube,
) -> Array:
    """By map position if both have maps, and otherwise pixel for pixel."""
    own = cube.georeference
    if place and own and (place.crs is None or own.crs) and (place, size) != (own, cube.shape[:2]):
        return _resampled(path, size, place, read_window, cube)
    if size != cube.shape[:2]:
        raise InputError(
            f"{path.name} has {size[0]} × {size[1]} pixels; give a mask of the cube's size, "
            f"{cube.shape[0]} × {cube.shape[1]}."
        )
    return read_window(slice(0, size[0]), slice(0, size[1]))


def _resampled(
    path: Path, size: tuple[int, int], place: Georeference, read_window: Reader, cube: Cube
) -> Array:
    elsewhere = InputError(f"{path.name} lies wholly off the image; choose a mask that covers {cube.name}.")
    try:
        rows, cols = cells_under(cube, place, size)
    except ValueError:
        raise elsewhere from None
    under = (rows >= 0) & (rows < size[0]) & (cols >= 0) & (cols < size[1])
    if not under.any():
        raise elsewhere
    rows = rows[under].astype(int)
    cols = cols[under].astype(int)
    if (np.ptp(rows) + 1) * (np.ptp(cols) + 1) > MOST_PIXELS:
        raise InputError(f"{path.name} is too fine to read; resample it to about the cube's pixel size.")
    window = read_window(slice(rows.min(), rows.max() + 1), slice(cols.min(), cols.max() + 1))
    values = np.zeros(under.shape, window.dtype)
    values[under] = window[rows - rows.min(), cols - cols.min()]
    return values


def _read_array(path: Path, cube: Cube) -> Array:
    from pymatreader import read_mat

    try:
        npy = path.suffix.lower() == ".npy"
        variables = {path.stem: np.load(path, mmap_mode="r")} if npy else read_mat(path)
    except Exception:  # each reader has its own ways to fail on a damaged file
        raise InputError(f"{path.name} is damaged or holds no plain array; save the mask again.") from None
    size = cube.shape[:2]
    masks = {
        name: value.reshape(size)
        for name, value in variables.items()
        if isinstance(value, np.ndarray)
        and value.dtype.kind in "biuf"
        and value.squeeze().shape == tuple(length for length in size if length > 1)
    }
    binary = [mask for mask in masks.values() if np.isin(mask, (0, 1, 255)).all()]
    if len(found := binary or list(masks.values())) != 1:
        count = f"{len(found)} arrays" if found else "no array"
        raise InputError(
            f"{path.name} holds {count} of {size[0]} × {size[1]}; save one mask of that size alone."
        )
    return found[0]
