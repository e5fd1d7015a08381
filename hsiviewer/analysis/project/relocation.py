"""Finding the cubes of a project again after they have moved."""

from collections.abc import Sequence
from pathlib import Path

from hsiviewer.analysis.project.scene import ProjectScene
from hsiviewer.analysis.recipe.scene import real_path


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
