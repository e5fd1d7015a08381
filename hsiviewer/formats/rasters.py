"""Single-band GeoTIFFs, pictures, and masks kept as images."""

import warnings
from pathlib import Path

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.errors import InputError
from hsiviewer.imaging.georeference import Georeference


def write_geotiff(
    path: Path, band: Array, no_data: float, name: str, georeference: Georeference | None
) -> None:
    import rasterio

    place = {"crs": georeference.crs, "transform": georeference.affine} if georeference else {}
    packing = {"compress": "deflate"} if band.dtype == np.uint8 else {}  # scores would barely shrink
    height, width = band.shape
    with (
        warnings.catch_warnings(action="ignore", category=rasterio.errors.NotGeoreferencedWarning),
        rasterio.open(
            path, "w", "GTiff", width, height, 1, dtype=band.dtype, nodata=no_data, **place, **packing
        ) as file,
    ):
        file.write(band, 1)
        file.set_band_description(1, name)


def write_png(path: Path, base: Array, overlay: Array) -> None:
    from PIL import Image

    Image.alpha_composite(Image.fromarray(base), Image.fromarray(overlay)).save(path, "PNG", compress_level=1)


def read_mask(path: Path) -> Array:
    """True where the image is not zero, black or no-data."""
    import rasterio

    try:
        with (
            warnings.catch_warnings(action="ignore", category=rasterio.errors.NotGeoreferencedWarning),
            rasterio.open(path) as file,
        ):
            if file.count > 4:
                raise InputError(
                    f"{path.name} has {file.count} bands, so it is not a mask; choose a one-band image."
                )
            bands = file.read([1, 2, 3] if file.count >= 3 else [1], masked=True)
            return np.asarray(np.nan_to_num(bands.filled(0)).any(axis=0))
    except rasterio.errors.RasterioError:
        raise InputError(f"{path.name} is not a readable mask image; save it as TIFF, PNG or BMP.") from None
