"""The text files of the USGS spectral library, version 7, whose wavelengths are in a file of their own."""

import re
from functools import lru_cache
from pathlib import Path

from hsiviewer.algorithms.arrays import Array
from hsiviewer.errors import InputError
from hsiviewer.formats.spectra.cells import numbers, read_lines
from hsiviewer.formats.spectra.curves import Curves

USGS_TITLE = re.compile(r"\s*\S+ Record=\d+:\s*(.*)")
USGS_AXIS = re.compile(r"_(wavelengths|wavenumbers?|bandpass|resolution)_|^errorbars_", re.IGNORECASE)
USGS_FOLDERS_ABOVE = 2


def read_usgs(file: Path, name: str, lines: list[str]) -> Curves:
    if USGS_AXIS.search(file.name):
        raise InputError(
            f"{file.name} describes the USGS library's channels; choose a spectrum, or its folder."
        )
    values = _values(file.name, lines)
    for folder in file.parents[: USGS_FOLDERS_ABOVE + 1]:
        lists = [_wavelengths(path, path.stat().st_mtime_ns) for path in folder.glob("*_Wavelengths_*.txt")]
        fitting = {found.round(2).tobytes(): found for found in lists if len(found) == len(values)}
        if len(fitting) > 1:
            raise InputError(
                f"{folder} has several lists of {len(values)} wavelengths that differ; "
                f"put {file.name} in a folder with its own."
            )
        if fitting:
            return Curves([name], fitting.popitem()[1], values[None], "reflectance")
    raise InputError(
        f"{file.name} needs the USGS file of its {len(values)} wavelengths, named like "
        "splib07a_Wavelengths_….txt; put that in the same folder, or the one above."
    )


def _values(file: str, lines: list[str]) -> Array:
    filled = {number: line.strip() for number, line in enumerate(lines[1:], 2) if line.strip()}
    return numbers(list(filled.values()), list(filled), file, ".")


@lru_cache(16)
def _wavelengths(file: Path, _changed: int) -> Array:
    """One list serves thousands of spectra, so it is read once."""
    return _values(file.name, read_lines(file)) * 1000
