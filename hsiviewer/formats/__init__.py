"""Reading cubes and writing results, one module a format."""

import os
from pathlib import Path

from hsiviewer.errors import InputError
from hsiviewer.formats import envi, matlab
from hsiviewer.imaging.cube import Cube


def open_cube(path: str | os.PathLike[str], variable: str | None = None) -> Cube:
    """Open an ENVI or MATLAB cube, read-only. Either file of an ENVI pair will do.

    `variable` chooses among several cubes in one MATLAB file.
    """
    file = Path(path).expanduser()
    try:
        if file.is_dir():
            raise InputError(f"{file} is a folder; choose the cube's file inside it.")
        if not file.exists():
            raise InputError(f"{file} does not exist; check the name and the folder.")
        return matlab.read(file, variable) if file.suffix.lower() == ".mat" else envi.read(file)
    except OSError as error:
        raise InputError(
            f"{file} cannot be read ({error.strerror}); check the path and its permissions."
        ) from None
