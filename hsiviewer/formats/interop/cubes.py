"""Making a cube of whatever a script holds."""

import sys
from typing import Any

from hsiviewer.errors import InputError
from hsiviewer.formats.interop.data_arrays import from_data_array
from hsiviewer.formats.interop.spectral_images import from_spectral
from hsiviewer.imaging.cube import Cube


def as_cube(image: Any) -> Cube:
    """Returns an image in memory as a Cube, with any wavelengths, bad bands, no-data and map that it has.

    Args:
        image: An xarray DataArray, a Spectral Python image, a Cube, or a (rows, cols, bands) array with NaN
            for no-data. The spectral dimension of a DataArray is found by its name, in any position.

    Example:
        cube = hsiviewer.as_cube(cube[:50, :50])
        print(cube.shape, cube.wavelengths)
    """
    if isinstance(image, Cube):
        return image
    if _is(image, "xarray", "DataArray"):
        return from_data_array(image)
    if _is(image, "xarray", "Dataset"):
        names = [name for name, variable in image.data_vars.items() if variable.ndim >= 3]
        if len(names) != 1:
            raise InputError("This Dataset does not hold exactly one cube; give one of its variables.")
        return from_data_array(image[names[0]].assign_attrs(image.attrs | image[names[0]].attrs))
    if _is(image, "spectral.image", "Image"):
        return from_spectral(image)
    return Cube.from_array(image)


def _is(image: Any, module: str, kind: str) -> bool:
    """An object of a library that has not been imported cannot exist."""
    return isinstance(image, getattr(sys.modules.get(module), kind, ()))
