"""MATLAB files, versions 5 and 7.3. They carry no layout, so variables are known by shape and name."""

import re
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.errors import InputError
from hsiviewer.formats.conventions import nanometres, no_data
from hsiviewer.imaging.cube import Cube

PREVIEW_BANDS = 4
WAVELENGTH_NAME = re.compile(r"wave|lambda|(?<![a-z])wv?l", re.IGNORECASE)
VALID_NAME = re.compile(r"(?<!in)valid|footprint", re.IGNORECASE)
TRUTH_NAME = re.compile(r"gt|truth|map|mask|label|target|anomal", re.IGNORECASE)
NOT_TRUTH_NAME = re.compile(r"invalid|nodata|no_data|cloud|water|shadow|bad|train|background", re.IGNORECASE)
SIZE_NAMES = (
    ("nrow", "ncol"),
    ("nrows", "ncols"),
    ("rows", "cols"),
    ("lines", "samples"),
    ("h", "w"),
    ("height", "width"),
)


class SeveralCubes(InputError):
    def __init__(self, path: Path, names: list[str]) -> None:
        super().__init__(f"{path.name} holds several cubes ({', '.join(names)}); choose one as the variable.")
        self.names = names


def read(path: Path, variable: str | None) -> Cube:
    arrays = dict(_numeric(_load(path)))
    name, samples = _choose(path, arrays, variable)
    rows, cols, bands = samples.shape
    notes = [f"The cube is the variable '{name}'."]
    masks = {
        key: value > 0 for key, value in arrays.items() if value.shape == (rows, cols) and _is_binary(value)
    }
    # Anomalies are rare, so a mask that covers most of the scene says where the data is.
    valid = next(
        (
            key
            for key, mask in masks.items()
            if VALID_NAME.search(key) or ("mask" in key.lower() and mask.mean() > 0.5)
        ),
        None,
    )
    truths = [
        key
        for key, mask in masks.items()
        if key != valid and mask.mean() <= 0.5 and not NOT_TRUTH_NAME.search(key)
    ]
    truth = next((key for key in truths if TRUTH_NAME.search(key)), None)
    notes += [
        f"'{key}' was taken to mark {what}."
        for key, what in ((valid, "valid pixels"), (truth, "true anomalies"))
        if key
    ]
    wavelengths = next(
        (v for key, v in arrays.items() if v.shape == (bands,) and WAVELENGTH_NAME.search(key)), None
    )
    return Cube(
        np.ascontiguousarray(samples),  # MATLAB's order scatters each spectrum across the whole array
        name=f"{path.name} ({variable})" if variable else path.name,
        files=(path,),
        wavelengths=None if wavelengths is None else nanometres(wavelengths.astype(float)),
        no_data=no_data(None, bands, masks[valid] if valid else None),
        truth=masks[truth] if truth else None,
        reader_notes=(" ".join(notes),) if valid or len(_cubes(arrays)) > 1 else (),
    )


def _load(path: Path) -> Mapping[str, Any]:
    from pymatreader import read_mat

    try:
        with warnings.catch_warnings(action="ignore"):  # about objects and classes, which hold no cube
            return dict(read_mat(path))
    except PermissionError:
        raise
    except MemoryError:
        raise InputError(
            f"{path.name} does not fit in memory; save it as ENVI, which is read from disk."
        ) from None
    except Exception:  # scipy and h5py raise a dozen types for a damaged file
        raise InputError(
            f"{path.name} is cut short or is not a MATLAB file; copy or save it again."
        ) from None


def _numeric(variables: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Array]]:
    for name, value in variables.items():
        if isinstance(value, Mapping):
            yield from _numeric(value, f"{prefix}{name}.")
        elif (
            isinstance(value, np.ndarray | np.number | int | float)
            and np.asarray(value).dtype.kind in "biufc"
        ):
            yield prefix + name, np.asarray(value)


def _cubes(arrays: Mapping[str, Array]) -> dict[str, Array]:
    cubes = {name: value for name, value in arrays.items() if value.ndim == 3}
    sizes = {
        name.lower(): value.item()
        for name, value in arrays.items()
        if value.size == 1 and np.isrealobj(value)
    }
    for rows, cols in (
        (sizes[a], sizes[b]) for a, b in SIZE_NAMES if sizes.get(a, 0) >= 1 and sizes.get(b, 0) >= 1
    ):
        for name, value in arrays.items():
            if (
                value.ndim == 2 and int(rows) * int(cols) in value.shape
            ):  # a matrix of spectra, down the columns
                by_pixel = value.T if value.shape[1] == int(rows) * int(cols) else value
                cubes[name] = by_pixel.reshape(int(cols), int(rows), -1).swapaxes(0, 1)
    return cubes


def _choose(path: Path, arrays: Mapping[str, Array], variable: str | None) -> tuple[str, Array]:
    cubes = _cubes(arrays)
    if not cubes:
        held = ", ".join(
            f"'{name}' ({' × '.join(map(str, value.shape or (1,)))})"
            for name, value in list(arrays.items())[:6]
        )
        raise InputError(
            f"{path.name} has no cube, only {held or 'other data'}; choose the file that holds the scene."
        )
    if variable is None:
        names = [name for name, cube in cubes.items() if cube.shape[2] > PREVIEW_BANDS] or list(cubes)
        if len(names) > 1:
            raise SeveralCubes(path, names)
        variable = names[0]
    if variable not in cubes:
        raise InputError(f"{path.name} has no cube named {variable!r}; choose from {', '.join(cubes)}.")
    return variable, cubes[variable]


def _is_binary(values: Array) -> bool:
    levels = np.unique(values)
    return np.isrealobj(values) and len(levels) == 2 and levels[0] == 0
