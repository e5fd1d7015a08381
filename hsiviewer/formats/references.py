"""Finding and opening the white and dark references that cameras save beside a cube."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.errors import InputError
from hsiviewer.formats.reading import readable
from hsiviewer.formats.writing.files import is_among
from hsiviewer.imaging.blocks import strips
from hsiviewer.imaging.cube import Cube
from hsiviewer.imaging.mends import Mends
from hsiviewer.imaging.references import References

Opener = Callable[[Path], Cube]

OFFER = "References lie beside the cube but have not been applied"
KINDS = ("white", "dark")
# Specim writes WHITEREF_<name>, and Headwall whiteReference. A plain "white" counts only as a whole name.
LABEL = re.compile(r"(?<![a-z])(white|dark)[ _-]?ref(?:erence)?(?![a-z])|^(white|dark)$", re.IGNORECASE)
FRAME_SUFFIXES = (".hdr", ".tif", ".tiff", ".npy")


def is_reference(path: Path) -> bool:
    """Says whether the file is named as a white or dark reference."""
    return bool(LABEL.search(_stem(path)))


def attach(cube: Cube, opener: Opener) -> None:
    """Lets a newly opened cube take references, and offers any that lie beside it."""
    cube.apply_references = partial(_referenced, opener)
    found = {}
    with suppress(OSError):  # a folder may forbid listing
        for kind, path in _named_beside(cube.files[0]).items():
            with suppress(InputError):
                _check_fit(opener(path), cube)
                found[kind] = path
    if found:
        names = " and ".join(path.name for path in found.values())
        flags = " and ".join(f"--{kind}" for kind in found)
        cube.reader_notes += (f"{OFFER}: {names}. On the command line, give them with {flags}.",)
        cube.offered_references = found


def _referenced(opener: Opener, cube: Cube, mends: Mends) -> Cube:
    frames = {}
    for kind, path in mends.references.items():
        moved = cube.files[0].with_name(path.name)  # a recipe may have been parted from its scene
        frames[kind] = opener(moved if moved.is_file() and not path.exists() else path)
        _check_fit(frames[kind], cube)
    means = {kind: _mean_line(frame) for kind, frame in frames.items()}
    return replace(
        cube,
        references=References.of(means.get("white"), means.get("dark"), next(iter(frames.values())).name),
        files=(*cube.files, *(file for frame in frames.values() for file in frame.files)),
        sources=(*cube.sources, *(source for frame in frames.values() for source in frame.sources)),
        units="reflectance" if mends.white else cube.units,
        reader_notes=tuple(note for note in cube.reader_notes if not note.startswith(OFFER)),
    )


def _check_fit(reference: Cube, cube: Cube) -> None:
    cure = "choose one that was recorded with the same camera settings"
    if is_among(reference.files[0], cube.files):
        raise InputError(f"{cube.name} cannot be its own reference; choose the white or dark frames.")
    if reference.shape[1:] != cube.shape[1:]:
        raise InputError(
            f"The reference {reference.name} has {reference.shape[1]} columns and {reference.shape[2]} "
            f"bands, and {cube.name} has {cube.shape[1]} and {cube.shape[2]}; {cure}."
        )
    if cube.wavelengths is not None and reference.wavelengths is not None:
        spacing = np.ptp(cube.wavelengths) / cube.shape[2]
        if np.abs(cube.wavelengths - reference.wavelengths).max() > max(1, spacing):
            raise InputError(
                f"The reference {reference.name} has other wavelengths than {cube.name}; {cure}."
            )


def _mean_line(reference: Cube) -> Array:
    """Returns the (cols, bands) mean over the rows. A dark frame may be 0 throughout, which is data."""
    total = np.zeros(reference.shape[1:])
    count = np.zeros(reference.shape[1:])
    for window in strips(reference.shape):
        stored = reference.stored(window)
        present = ~reference.no_data.missing(stored)
        total[window[1]] += stored.sum(axis=0, dtype=float, where=present)
        count[window[1]] += present.sum(axis=0)
    with np.errstate(invalid="ignore"):
        return reference.calibrated(total / count, np.arange(reference.shape[2]))


def _named_beside(data: Path) -> dict[str, Path]:
    """Returns the files that are named as this one's references, or else as the whole folder's."""
    if is_reference(data):
        return {}
    found: dict[tuple[str, str], list[Path]] = {}
    for file in sorted(data.parent.resolve().iterdir()):
        if file.suffix.lower() in FRAME_SUFFIXES and (label := LABEL.search(_stem(file))):
            owner = LABEL.sub("", _stem(file)).strip(" _-")
            found.setdefault((label[1] or label[2], owner), []).append(file)
    return {
        kind: files[0]
        for kind in KINDS
        if (files := found.get((kind, _stem(data).strip(" _-"))) or found.get((kind, "")))
    }


def with_references(
    mends: Mends, white: str | os.PathLike[str] | None, dark: str | os.PathLike[str] | None
) -> Mends:
    """Returns the corrections with whichever of these references are given, as absolute paths."""
    for kind, path in zip(KINDS, (white, dark), strict=True):
        if path is not None:
            with readable(path) as file:
                mends = mends.model_copy(update={kind: file})
    return mends.with_paths(lambda path: path.parent.resolve() / path.name)


def references_for(cube: Cube, mends: Mends, scene: Path | None, notes: list[str]) -> Mends:
    """Returns the corrections of another `scene`, with the references that belong to this cube.

    Light and dark current change between captures, so a cube's own references replace the scene's.
    """
    if not mends.references:
        return mends
    if cube.references or not cube.files:
        return mends.model_copy(update=dict.fromkeys(KINDS))
    own = _named_beside(cube.files[0])
    passed_over = _named_beside(scene) if scene and scene.parent.is_dir() else {}
    for kind, path in mends.references.items():
        # A reference that the analyst passed over for the scene is passed over here too.
        if kind in own and own[kind] != passed_over.get(kind):
            mends = mends.model_copy(update={kind: own[kind]})
            notes.append(f"The {kind} reference is {own[kind].name}, which lies beside this cube.")
        else:
            notes.append(f"The {kind} reference is the recipe's, {path.name}.")
    return mends


def _stem(path: Path) -> str:
    """Returns the name that a header and its data share, in lower case."""
    return re.sub(r"(\.(raw|img|dat|bin|bsq|bil|bip|tiff?|npy))?(\.hdr)?$", "", path.name.lower(), count=1)
