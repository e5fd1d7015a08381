"""Tables as CSV."""

import csv
import os
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.errors import InputError
from hsiviewer.formats.writing.files import protect, staged
from hsiviewer.imaging.cube import Cube

FORMULA_STARTS = ("=", "+", "-", "@")


def write_csv(path: Path, columns: Mapping[str, Array]) -> None:
    with path.open("w", newline="", encoding="utf-8", errors="replace") as file:
        writer = csv.writer(file)
        writer.writerow(map(_as_text, columns))
        writer.writerows(zip(*map(_cells, columns.values()), strict=True))


def write_spectra(path: str | os.PathLike[str], cube: Cube, spectra: Mapping[str, Array]) -> None:
    """Writes a CSV file with a row for each band of the cube, and a column for each named (bands,) spectrum.

    Example:
        hsiviewer.write_spectra("van.csv", cube, {"van": cube.spectrum(41, 18)})
    """
    path = Path(path)
    protect([path], cube.files)
    with staged(path.parent) as scratch:
        write_csv(scratch / path.name, spectra_columns(cube, spectra))


def spectra_columns(cube: Cube, spectra: Mapping[str, Array]) -> dict[str, Array]:
    """A row for each band of the cube, and a column for each named spectrum."""
    bands = cube.shape[2]
    columns: dict[str, Array] = {"band": np.arange(1, bands + 1)}
    if cube.wavelengths is not None:
        columns["wavelength_nm"] = cube.wavelengths.round(6)
    columns["good_band"] = np.isin(np.arange(bands), cube.good_bands).astype(int)
    for name, spectrum in spectra.items():
        if np.shape(spectrum) != (bands,):
            raise InputError(f"The spectrum '{name}' has shape {np.shape(spectrum)}; give {bands} values.")
        columns[unused_name(name, columns)] = np.asarray(spectrum, np.float32)
    return columns


def unused_name(name: str, taken: Mapping[str, object]) -> str:
    """The name itself, or "name (2)" and so on."""
    candidates = (f"{name} ({number})" if number > 1 else name for number in range(1, len(taken) + 2))
    return next(candidate for candidate in candidates if candidate not in taken)


def _cells(column: Array) -> list[str]:
    if column.dtype.kind in "OU":
        return ["" if cell is None else _as_text(str(cell)) for cell in column.tolist()]
    # Cell by cell: NumPy's own conversion keeps the window's thread waiting.
    return ["" if text == "nan" else text for text in map(str, column)]


def _as_text(text: str) -> str:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    return f"'{text}" if text.lstrip().startswith(FORMULA_STARTS) else text
