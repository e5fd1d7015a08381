"""The cubes that a list of files, folders and wildcards stands for."""

import glob
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path

from hsiviewer.analysis.export.export import RECIPE
from hsiviewer.analysis.recipe.scene import real_path
from hsiviewer.errors import InputError
from hsiviewer.formats import FILE_PATTERNS, matlab, open_cube
from hsiviewer.work import Work

LEAST_BANDS = 5  # a file in a folder with fewer is taken for a mask or a quicklook
RESULTS = ("scores*", "mask*", "overlay*")  # rasters beside a recipe are an export's


def cube_files(names: Iterable[str | os.PathLike[str]], work: Work | None = None) -> list[Path]:
    """Returns one file for each cube, in order. A folder stands for the cubes in it and in its subfolders.

    A file that is named but cannot be read is kept, so that it is reported in its turn.
    """
    work = work or Work()
    files: list[Path] = []
    for path in (match for name in names for match in _matches(Path(name).expanduser())):
        files += _cubes_in(path, work) if path.is_dir() else [path]
    return _distinct(files, work)


def _matches(path: Path) -> list[Path]:
    """The shells of Windows leave wildcards to the program."""
    if path.exists() or not glob.has_magic(str(path)):
        return [path]
    # A folder's own name may hold brackets, so the part of the path that exists is taken as it is.
    root = next((parent for parent in path.parents if parent.is_dir()), Path())
    found = glob.glob(str(path.relative_to(root)), root_dir=root, recursive=True)  # noqa: PTH207
    if not found and any(wildcard in str(path) for wildcard in "*?"):
        raise InputError(f"No file matches {path}; check the folder and the pattern.")
    return [root / name for name in sorted(found)] or [path]


def _cubes_in(folder: Path, work: Work) -> Iterator[Path]:
    seen: set[Path] = set()
    for file in sorted(_likely_files(folder), key=lambda file: (file.with_suffix(""), file.suffix != ".hdr")):
        work.check()
        if real_path(file) in seen:
            continue
        if file.suffix.lower() in matlab.SUFFIXES:  # looking into one means reading all of it
            yield file
            continue
        try:
            cube = open_cube(file)
        except InputError:
            yield file
            continue
        if cube.shape[2] >= LEAST_BANDS and real_path(cube.files[0]) not in seen:
            yield file
        seen.update(map(real_path, cube.files))


def _likely_files(folder: Path) -> Iterator[Path]:
    for parent, subfolders, names in os.walk(folder):
        subfolders[:] = [
            name for name in subfolders if not name.startswith(".") and not name.endswith(".candidates")
        ]
        libraries = {name for name in names if name.endswith(".sli")}
        for name in names:
            file = Path(parent, name)
            is_cube = any(fnmatch(name.lower(), pattern.lower()) for pattern in FILE_PATTERNS)
            is_result = RECIPE in names and any(fnmatch(name, pattern) for pattern in RESULTS)
            is_library = file.stem in libraries or f"{file.stem}.sli" in libraries
            if is_cube and not (name.startswith(".") or is_result or is_library):
                yield file


def _distinct(files: Iterable[Path], work: Work) -> list[Path]:
    """Each cube once, though a pattern such as `line*` names both a header and its data."""
    paths: dict[Path, Path] = {}
    for file in files:
        paths.setdefault(real_path(file), file)
    for header in [path for path in paths if path.suffix.lower() in (".hdr", ".xml")]:
        work.check()
        if header not in paths:  # it went as another's companion
            continue
        with suppress(Exception):  # a bad file is reported in its turn
            for companion in {*map(real_path, open_cube(header).files)} - {header}:
                paths.pop(companion, None)
    return list(paths.values())
