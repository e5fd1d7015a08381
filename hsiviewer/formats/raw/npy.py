"""NumPy's .npy files, which are mapped from disk."""

import warnings
from pathlib import Path

import numpy as np
from numpy.lib import format as layout

from hsiviewer.errors import InputError
from hsiviewer.formats.conventions import axes_notes, no_data
from hsiviewer.formats.reading import damaged, mapped
from hsiviewer.imaging.cube import Cube

NAME = "NumPy"
SIGNATURES = (b"\x93NUMPY",)
SUFFIXES = (".npy",)


def read(path: Path, variable: str | None = None) -> Cube:
    shape, fortran, dtype, offset = _header(path)
    if dtype.kind not in "iuf":
        raise InputError(f"{path.name} holds {dtype.name} values; save an array of real numbers.")
    lengths = list(shape)
    while len(lengths) > 3 and 1 in lengths:  # a batch of one
        lengths.remove(1)
    if len(lengths) != 3 or min(lengths) < 1:
        raise InputError(
            f"{path.name} has no cube, only an array of shape {shape}; save one of rows × columns × bands."
        )
    return Cube(
        mapped(path, dtype, offset, tuple(lengths), (2, 1, 0) if fortran else (0, 1, 2)),
        name=path.name,
        files=(path,),
        format=NAME,
        details={"Axes": "taken as rows, columns, bands"},
        no_data=no_data([], lengths[2]),
        reader_notes=tuple(axes_notes(tuple(lengths))),
    )


def _header(path: Path) -> tuple[tuple[int, ...], bool, np.dtype, int]:
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):  # about files from Python 2
        try:
            first = layout.read_magic(file) == (1, 0)
            shape, fortran, dtype = (layout.read_array_header_1_0 if first else layout.read_array_header_2_0)(
                file
            )
        except Exception:  # the header is Python text, and its parser raises many types
            raise damaged(path, NAME) from None
        return shape, fortran, dtype, file.tell()
