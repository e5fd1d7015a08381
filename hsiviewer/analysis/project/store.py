"""The folder beside a project that holds the stored candidates of its scenes."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from hsiviewer.analysis.project.scene import ProjectScene
from hsiviewer.formats.writing.files import staged

STORE_SUFFIX = ".candidates"


def store_of(project: Path) -> Path:
    return project.with_suffix(STORE_SUFFIX)


def gathered(scenes: Iterable[ProjectScene], project: Path) -> list[ProjectScene]:
    """Returns the scenes with their candidates copied into the store of this project file."""
    return [_gathered(scene, store_of(project)) for scene in scenes]


def _gathered(scene: ProjectScene, store: Path) -> ProjectScene:
    if scene.candidates is None or scene.candidates.path.parent == store:
        return scene
    try:
        content = scene.candidates.path.read_bytes()
    except OSError:  # running the scene gives them again
        return scene
    # Named by its content, so that no file changes under a window that has the project open.
    name = f"{hashlib.sha256(content).hexdigest()[:16]}.dat"
    if not ((store / name).is_file() and (store / name).read_bytes() == content):
        with staged(store) as scratch:
            (scratch / name).write_bytes(content)
    return scene.changed(candidates=scene.candidates.changed(path=store / name))


def remove_unused(before: Iterable[ProjectScene], after: Iterable[ProjectScene], project: Path) -> None:
    """Deletes the files in the store that the project used before a save, and no longer does."""
    for file in _files(before) - _files(after):
        if file.parent == store_of(project) and file.suffix == ".dat":
            with suppress(OSError):
                file.unlink()


def _files(scenes: Iterable[ProjectScene]) -> set[Path]:
    return {scene.candidates.path for scene in scenes if scene.candidates}
