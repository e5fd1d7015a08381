"""MATLAB files, versions 5 and 7.3. They carry no layout, so variables are known by shape and name."""

import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.errors import InputError
from hsiviewer.formats import variables as named
from hsiviewer.formats.conventions import no_data
from hsiviewer.formats.hdf5.samples import Dataset, opened
from hsiviewer.formats.reading import damaged
from hsiviewer.formats.variables import Variable, text_of
from hsiviewer.imaging.cube import Cube
from hsiviewer.imaging.decompression import Box, DecompressedCache

NAME = "MATLAB"
SIGNATURES = (b"MATLAB ",)
SUFFIXES = (".mat",)
IN_MEMORY = "MATLAB 5"  # the one format that is read whole
MOST_CELLS = 100  # a longer cell array is a table, not a set of cubes
SIZE_NAMES = (
    ("nrow", "ncol"),
    ("nrows", "ncols"),
    ("rows", "cols"),
    ("lines", "samples"),
    ("h", "w"),
    ("height", "width"),
)


def read(path: Path, variable: str | None = None) -> Cube:
    import h5py

    lazy = h5py.is_hdf5(path)
    variables = _version_7(path) if lazy else dict(_numeric(_version_5(path)))
    axes = {
        name: named.evident_axes(variables, name) or found.cube_axes
        for name, found in variables.items()
        if found.cube_axes
    }
    depths = {name: variables[name].shape[order[2]] for name, order in axes.items()}
    matrices = _matrices(variables, guess=not axes)
    depths |= {name: variables[name].size // (rows * cols) for name, (rows, cols) in matrices.items()}
    if not depths:
        raise named.no_cube(path, variables)
    name = named.choose(path, depths, variable)
    found = variables[name]
    details = {"Variable": f"'{name}'"}
    notes = [f"The cube is the variable '{name}'."] if len(depths) > 1 else []
    if name in matrices:
        samples = _folded(found, *matrices[name])
        details["Axes"] = "a matrix of spectra, with the pixels running down the columns"
    else:
        samples = found.samples(axes[name])
        if axes[name] != found.cube_axes:
            notes.append(
                f"The bands of '{name}' are on axis {axes[name][2] + 1}, to judge by the other variables."
            )
    valid, truth, sources = named.masks(variables, samples.shape)
    if valid is not None:
        notes.append(f"{sources['Valid pixels from']} was taken to mark valid pixels.")
    wavelengths = named.wavelengths(named.wavelength_lists(variables, name), depths[name], notes)
    wavelengths = wavelengths or named.unlabelled_wavelengths(variables, depths[name], notes)
    wavelengths |= named.band_widths(variables, wavelengths)
    return Cube(
        samples if lazy else np.ascontiguousarray(samples),  # MATLAB's order scatters each spectrum
        name=f"{path.name} ({variable})" if variable else path.name,
        files=(path,),
        format="MATLAB 7.3" if lazy else IN_MEMORY,
        details=details | sources,
        no_data=no_data([], depths[name], valid),
        truth=truth,
        reader_notes=tuple(notes),
        **wavelengths,
    )


def _version_5(path: Path) -> Mapping[str, Any]:
    from pymatreader import read_mat

    try:
        with warnings.catch_warnings(action="ignore"):  # about objects and classes, which hold no cube
            return dict(read_mat(path))
    except PermissionError:
        raise
    except MemoryError:
        raise InputError(
            f"{path.name} does not fit in memory; save it as version 7.3, which is read from disk."
        ) from None
    except Exception:  # scipy raises a dozen types for a damaged file
        raise damaged(path, NAME) from None


def _numeric(value: Any, name: str = "") -> Iterator[tuple[str, Variable]]:
    if isinstance(value, Mapping):
        for key, member in value.items():
            yield from _numeric(member, f"{name}.{key}" if name else key)
    elif isinstance(value, list) and len(value) <= MOST_CELLS:
        for number, cell in enumerate(value, 1):
            yield from _numeric(cell, f"{name}{{{number}}}")
    elif isinstance(value, Variable):
        yield name, value
    elif isinstance(value, np.ndarray | np.number | int | float) and np.asarray(value).dtype.kind in "biufc":
        yield name, Variable(np.asarray(value))


class _Reversed(Variable):
    """HDF5 lists MATLAB's axes backwards."""

    def __init__(self, dataset: Dataset) -> None:
        super().__init__(dataset)
        self.shape = dataset.shape[::-1]

    def values(self) -> Array:
        return np.asarray(self.source.values().T)

    def samples(self, axes: tuple[int, ...]) -> Array | DecompressedCache:
        samples: Array | DecompressedCache = self.source.samples(
            tuple(len(self.shape) - 1 - axis for axis in axes)
        )
        return samples


def _version_7(path: Path) -> dict[str, Variable]:
    import h5py

    def tree(item: Any) -> Any:
        if isinstance(item, h5py.Group):
            members = [] if "MATLAB_sparse" in item.attrs else item.items()
            return {key: tree(member) for key, member in members if not key.startswith("#")}
        if not isinstance(item, h5py.Dataset) or "MATLAB_empty" in item.attrs:
            return None
        if h5py.check_dtype(ref=item.dtype):
            return [tree(item.file[cell]) for cell in item[()].ravel()] if item.size <= MOST_CELLS else None
        return (
            None
            if text_of(item.attrs.get("MATLAB_class", "")) == "char"
            else _Reversed(Dataset(item, path, NAME))
        )

    with opened(path, NAME) as file:
        return dict(_numeric(tree(file)))


def _matrices(variables: Mapping[str, Variable], guess: bool) -> dict[str, tuple[int, int]]:
    """The rows and columns of each matrix of spectra. With `guess`, a mask's shape may stand in for them."""
    wanted = {name for pair in SIZE_NAMES for name in pair}
    numbers = {
        key: int(value)
        for name, found in variables.items()
        if (key := named.last_part(name).lower().replace("_", "")) in wanted
        and found.size == 1
        and found.is_real
        if 1 <= (value := found.values().item()) < 2**31
    }
    sizes = [(numbers[rows], numbers[cols]) for rows, cols in SIZE_NAMES if {rows, cols} <= numbers.keys()]
    tables = {
        name: found.shape
        for name, found in variables.items()
        if len(found.shape) == 2 and min(found.shape) > 1
    }
    if guess and not sizes:
        sizes = [(shape[0], shape[1]) for name, shape in tables.items() if named.TRUTH_NAME.search(name)]
    return {name: size for size in sizes for name, shape in tables.items() if size[0] * size[1] in shape}


def _folded(matrix: Variable, rows: int, cols: int) -> Array | DecompressedCache:
    by_pixel = (1, 0) if matrix.shape[1] == rows * cols else (0, 1)
    if not isinstance(dataset := matrix.source, Dataset):
        return matrix.values().transpose(by_pixel).reshape(cols, rows, -1).swapaxes(0, 1)
    dataset.check_readable()
    pixel_axis, band_axis = stored = by_pixel[::-1]

    def fill(box: Box, out: Array) -> None:
        spans = {pixel_axis: slice(box[1].start * rows, box[1].stop * rows), band_axis: box[2]}
        spectra = dataset.read((spans[0], spans[1])).transpose(stored)
        out[...] = spectra.reshape(out.shape[1], rows, -1).swapaxes(0, 1)[box[0]]

    chunk = rows, -(-dataset.chunk[pixel_axis] // rows), dataset.chunk[band_axis]
    return DecompressedCache((rows, cols, dataset.shape[band_axis]), dataset.dtype, chunk, fill)
