"""The cubes that a list of files, folders and wildcards stands for."""

import glob
import os
from collections.abc import Iterable, Iterator
from fnmatch import fnmatch
from pathlib import Path

from hsiviewer.analysis.export.export import RECIPE
from hsiviewer.analysis.project.store import STORE_SUFFIX
from hsiviewer.analysis.recipe.scene import real_path
from hsiviewer.errors import InputError
from hsiviewer.formats import FILE_PATTERNS, matlab, open_cube
from hsiviewer.formats.references import is_reference
from hsiviewer.imaging.cube import Cube
from hsiviewer.work import Work

LEAST_BANDS = 5  # a file in a folder with fewer is taken for a mask or a quicklook
RESULTS = ("scores*", "mask*", "overlay*")  # rasters beside a recipe are an export's
HEADERS = (".hdr", ".xml", ".lbl")


def cube_files(names: Iterable[str | os.PathLike[str]], work: Work) -> dict[Path, Path]:
    """Returns one file for each cube, in order, with the absolute path of the file that holds its samples.

    A folder stands for the cubes in it and in its subfolders. A file that cannot be read is kept, so that it
    is reported in its turn.
    """
    is_named: dict[Path, bool] = {}
    for path in (match for name in names for match in _matches(Path(name).expanduser())):
        is_named |= (
            {file: file in is_named for file in _likely_files(path)} if path.is_dir() else {path: True}
        )
    samples: dict[Path, Path] = {}
    seen: set[Path] = set()
    # A pattern such as `line*` names both a header and its data, and the header is the better name.
    for file in sorted(is_named, key=lambda file: file.suffix.lower() not in HEADERS):
        work.check()
        if real_path(file) in seen:
            continue
        cube = _peek(file)
        members = [real_path(member) for member in (*(cube.files if cube else ()), file)]
        if members[0] not in seen and (is_named[file] or cube is None or cube.shape[2] >= LEAST_BANDS):
            samples[file] = members[0]
        seen.update(members)
    return {file: samples[file] for file in is_named if file in samples}


def _peek(file: Path) -> Cube | None:
    if file.suffix.lower() in matlab.SUFFIXES:  # looking into one means reading all of it
        return None
    try:
        return open_cube(file)
    except Exception:
        return None


def _matches(path: Path) -> list[Path]:
    """The shells of Windows leave wildcards to the program."""
    if not glob.has_magic(str(path)) or path.exists():
        return [path]
    # A folder's own name may hold brackets, so the part of the path that exists is taken as it is.
    root = next((parent for parent in path.parents if parent.is_dir()), Path(path.anchor))
    found = glob.glob(str(path.relative_to(root)), root_dir=root, recursive=True)  # noqa: PTH207
    if not found and any(wildcard in str(path) for wildcard in "*?"):
        raise InputError(f"No file matches {path}; check the folder and the pattern.")
    return [root / name for name in sorted(found)] or [path]


def _likely_files(folder: Path) -> Iterator[Path]:
    for parent, subfolders, names in os.walk(folder):
        subfolders[:] = sorted(
            name for name in subfolders if name[0] != "." and not name.endswith(STORE_SUFFIX)
        )
        libraries = {name for name in names if name.endswith(".sli")}
        is_export = RECIPE in names
        for name in sorted(names):
            file = Path(parent, name)
            is_cube = any(fnmatch(name.lower(), pattern.lower()) for pattern in FILE_PATTERNS)
            is_result = is_export and any(fnmatch(name, pattern) for pattern in RESULTS)
            is_library = file.stem in libraries or f"{file.stem}.sli" in libraries
            if is_cube and not (name[0] == "." or is_result or is_library or is_reference(file)):
                yield file
