"""Writing images through GDAL."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.imaging.maps.georeference import Georeference


@contextmanager
def quiet_gdal() -> Iterator[None]:
    """An image without a map is nothing to warn about."""
    import rasterio

    with (
        rasterio.Env(),
        warnings.catch_warnings(action="ignore", category=rasterio.errors.NotGeoreferencedWarning),
    ):
        yield


@contextmanager
def new_raster(path: Path, image: Array, place: Georeference | None, **options: Any) -> Iterator[Any]:
    """The dataset of a (rows, cols[, bands]) image that is already on the map's grid, to describe further.

    It is built in memory and written by Python, because GDAL can miss a full disk.
    """
    from rasterio import MemoryFile

    bands = np.moveaxis(np.atleast_3d(image), 2, 0)
    count, height, width = bands.shape
    options |= {"crs": place.crs, "transform": place.affine} if place else {}
    with quiet_gdal(), MemoryFile() as memory:
        with memory.open(width=width, height=height, count=count, dtype=image.dtype, **options) as dataset:
            dataset.write(bands)
            yield dataset
        path.write_bytes(memory.getbuffer())


def write_geotiff(path: Path, band: Array, no_data: float, name: str, place: Georeference | None) -> None:
    packing = {"compress": "deflate"} if band.dtype == np.uint8 else {}  # scores would barely shrink
    band = place.on_grid(band, no_data) if place else band
    with new_raster(path, band, place, driver="GTiff", nodata=no_data, **packing) as dataset:
        dataset.set_band_description(1, name)


def write_rgba_geotiff(path: Path, picture: Array, place: Georeference | None) -> None:
    picture = place.on_grid(picture, 0) if place else picture
    options = {"photometric": "rgb", "alpha": "yes", "compress": "deflate", "zlevel": 1}
    with new_raster(path, picture, place, driver="GTiff", **options):
        pass


def write_png(path: Path, picture: Array) -> None:
    from PIL import Image

    Image.fromarray(picture).save(path, "PNG", compress_level=1)
