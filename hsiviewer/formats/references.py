"""Finding the white and dark references that cameras save beside a cube."""

import os
import re
from pathlib import Path

from hsiviewer.formats.reading import readable
from hsiviewer.imaging.cube import Cube
from hsiviewer.imaging.mends import Mends
from hsiviewer.imaging.references import Offer

OFFER = "References lie beside the cube, and are not applied"
KINDS = ("white", "dark")
# Specim writes WHITEREF_<name>, and Headwall whiteReference. A plain "white" counts only as a whole name.
LABEL = re.compile(r"(?<![a-z])(white|dark)[ _-]?ref(?:erence)?(?![a-z])|^(white|dark)$", re.IGNORECASE)
FRAME_SUFFIXES = (".hdr", ".tif", ".tiff", ".npy")


def is_reference(path: Path) -> bool:
    """Says whether the file is named as a white or dark reference."""
    return bool(LABEL.search(_stem(path)))


def references_beside(data: Path) -> dict[str, Path]:
    """Returns the references in the cube's folder, by kind. One that is named after the cube comes first."""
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


def offer(data: Path) -> tuple[Offer, ...]:
    """Returns a note about the references beside this file, if there are any."""
    if not (found := references_beside(data)):
        return ()
    names = " and ".join(path.name for path in found.values())
    flags = " and ".join(f"--{kind}" for kind in found)
    return (Offer(f"{OFFER}: {names}. Apply them in the window, or with {flags}."),)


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
    own = references_beside(cube.files[0])
    passed_over = references_beside(scene) if scene and scene.parent.is_dir() else {}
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
