"""Reading cubes and writing results, one module a format."""

import os
from pathlib import Path

from hsiviewer.errors import InputError
from hsiviewer.formats import envi, matlab
from hsiviewer.formats.matlab import SeveralCubes
from hsiviewer.imaging.cube import Cube
from hsiviewer.imaging.mends import Mends

__all__ = ["FILE_PATTERNS", "SeveralCubes", "open_cube"]

SUFFIXES = "hdr img dat raw bsq bil bip tif tiff mat npy lan h5 hdf5 he5 nc nc4"
FILE_PATTERNS = tuple(f"*.{suffix}" for suffix in SUFFIXES.split())


def open_cube(path: str | os.PathLike[str], variable: str | None = None, mends: Mends | None = None) -> Cube:
    """Open an ENVI or MATLAB cube, read-only. Either file of an ENVI pair will do.

    `variable` chooses among several cubes in one MATLAB file.
    """
    file = Path(path).expanduser()
    try:
        if file.is_dir():
            raise InputError(f"{file} is a folder; choose the cube's file inside it.")
        if not file.exists():
            raise InputError(f"{file} does not exist; check the name and the folder.")
        cube = matlab.read(file, variable) if file.suffix.lower() == ".mat" else envi.read(file)
        cube.variable = variable
        return cube.mended(mends or Mends())
    except OSError as error:
        raise InputError(
            f"{file} cannot be read ({error.strerror}); check the path and its permissions."
        ) from None
