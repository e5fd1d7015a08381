"""Running a project's method on one of its scenes, and storing the candidates."""

from pathlib import Path

from hsiviewer.algorithms.arrays import Array
from hsiviewer.algorithms.memory import Memory
from hsiviewer.analysis.detection.result import Result
from hsiviewer.analysis.detection.run import run
from hsiviewer.analysis.project.project import Project
from hsiviewer.analysis.project.scene import CandidateFile, ProjectScene, setup_digest
from hsiviewer.analysis.project.stored import write_candidates
from hsiviewer.analysis.project.unavailable import UnavailableDetector
from hsiviewer.analysis.recipe.adaptation import adapt
from hsiviewer.analysis.recipe.recipe import Recipe
from hsiviewer.errors import InputError
from hsiviewer.formats.writing.files import staged
from hsiviewer.imaging.cube import Cube
from hsiviewer.work import Work


def recipe_on(project: Project, scene: ProjectScene, cube: Cube) -> Recipe:
    """Returns the project's method as it applies to this scene, whose corrected cube is `cube`."""
    recipe = Recipe(method=project.method, fitted_on=project.fitted_on)
    if len(project.scenes) > 1:
        recipe, _ = adapt(recipe, cube, among_many=True)
    recipe = recipe.changed(setup=scene.setup.changed(scene=None))
    lacks_background = recipe.method.rule == "false-alarm" and not recipe.training_setup.has("background")
    return recipe.changed(rule="top-share") if lacks_background else recipe


def scored(project: Project, scene: ProjectScene, file: Path, memory: Memory, work: Work) -> ProjectScene:
    """Runs the scene, and returns it with its candidates stored in `file`. `memory` keeps a reused model."""
    if isinstance(project.method.detector, UnavailableDetector):
        raise InputError(project.method.detector.refusal)
    cube = scene.read_cube()
    cube.scan(work.part(0, 0.1))
    scene.check(cube)
    recipe = recipe_on(project, scene, cube)
    result = run(cube, recipe, work.part(0.1, 0.9), memory=memory if recipe.fitted_on else None)
    return with_candidates(project, scene.opened(cube), result, file, work.part(0.9, 1))


def with_candidates(
    project: Project,
    scene: ProjectScene,
    result: Result,
    file: Path,
    work: Work,
    picture: Array | None = None,
) -> ProjectScene:
    """Returns the scene with the candidates of this result of the project's method stored in `file`."""
    with staged(file.parent) as scratch:
        write_candidates(scratch / file.name, result, work, picture)
    stored = CandidateFile(path=file, method=project.method_digest, setup=setup_digest(scene.setup))
    return scene.changed(candidates=stored, problem="")
