"""Matching the scenes of a project with files: those that are new to it, and those that have moved."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from hsiviewer.analysis.project.scene import ProjectScene
from hsiviewer.analysis.recipe.scene import real_path
from hsiviewer.errors import InputError
from hsiviewer.formats import open_cube
from hsiviewer.work import Work


def new_scenes(files: Iterable[Path], known: Sequence[ProjectScene], work: Work) -> list[ProjectScene]:
    """Returns a scene for each file whose cube the project does not have yet."""
    taken = {scene.cube for scene in known}
    scenes = []
    for file in map(real_path, files):
        work.check()
        if file.suffix.lower() in (".hdr", ".xml"):  # a scene is known by the file that holds its samples
            with suppress(InputError):  # a bad file is reported when it is run or shown
                file = real_path(open_cube(file).files[0])
        if file not in taken:
            taken.add(file)
            scenes.append(ProjectScene(cube=file))
    return scenes


def relocated(scenes: Sequence[ProjectScene], scene: ProjectScene, path: Path | None) -> list[ProjectScene]:
    """Returns the scene with its cube at `path`, and any missing scenes that have moved along with it.

    Without a path, the scene accepts the cube that its file now holds, and keeps its findings.
    """
    if path is None:
        return [
            scene.changed(checksum=None, candidates=None, problem="", setup=scene.setup.changed(scene=None))
        ]
    moved = [scene.changed(cube=real_path(path), problem="")]
    if scene.cube is None:
        return moved
    old = scene.cube.parent
    new = real_path(path).parent
    while old.name and old.name == new.name:
        old = old.parent
        new = new.parent
    for other in scenes:
        if other.id != scene.id and other.cube and other.cube.is_relative_to(old) and not other.cube.exists():
            file = new / other.cube.relative_to(old)
            moved += [other.changed(cube=file, problem="")] if file.exists() else []
    return moved
