"""The project that a batch keeps in its folder, for the review of all its scenes."""

from collections.abc import Sequence
from pathlib import Path

from hsiviewer.analysis.batch.receipt import Outcome, Receipt
from hsiviewer.analysis.project.project import SUFFIX, Project
from hsiviewer.analysis.project.scene import ProjectScene, setup_digest
from hsiviewer.analysis.recipe.adaptation import with_target_spectra
from hsiviewer.analysis.recipe.method import Method
from hsiviewer.analysis.recipe.recipe import Recipe
from hsiviewer.analysis.recipe.scene import real_path
from hsiviewer.errors import InputError

CAMPAIGN = f"campaign{SUFFIX}"
CHANGED = "Its file has changed since these findings were made, and the new cube is another scene."


def update_campaign(out: Path, recipe: Recipe, outcomes: Sequence[Outcome]) -> Project:
    """Brings these files into the folder's project. Its findings and the analyst's regions stay."""
    try:
        earlier = Project.load(out / CAMPAIGN)
    except InputError:  # there is none; or it is damaged, and the save keeps a copy of it
        earlier = None
    scenes = {scene.id: scene for scene in earlier.scenes} if earlier else {}
    for outcome in outcomes:
        _record(outcome, scenes)
    fields = {
        "method": campaign_method(recipe),
        "fitted_on": recipe.fitted_on,
        "scenes": tuple(scenes.values()),
    }
    project = earlier.changed(**fields) if earlier else Project.model_validate(fields)
    return project.saved(out / CAMPAIGN)


def campaign_method(recipe: Recipe) -> Method:
    """Returns the method that the other scenes were run with. A search has its targets as spectra."""
    return with_target_spectra(recipe, []).method


def _record(outcome: Outcome, scenes: dict[str, ProjectScene]) -> None:
    receipt = Receipt.of(outcome.folder)
    new = receipt.scene.found_from(outcome.folder) if receipt and receipt.scene else None
    paths = {real_path(outcome.file), *([new.cube] if new else [])}
    of_file = [scene for scene in scenes.values() if scene.cube in paths]
    if outcome.status == "failed" or new is None:
        failed = of_file[-1] if of_file else ProjectScene(cube=real_path(outcome.file))
        scenes[failed.id] = failed.changed(problem=outcome.message)
        return
    new = new.changed(batch_setup=setup_digest(new.setup))
    old = next((scene for scene in (*of_file, *scenes.values()) if _is_same(scene, new, paths)), None)
    # Findings on what the file held before keep a scene of their own, as they may not apply to it now.
    old = old or next(
        (scene for scene in of_file if scene.variable == new.variable and not scene.reviews), None
    )
    if old is None:
        scenes |= {
            scene.id: scene.changed(problem=CHANGED) for scene in of_file if scene.variable == new.variable
        }
    scene = _rerun(old, new) if old else new
    scenes[scene.id] = scene


def _is_same(old: ProjectScene, new: ProjectScene, paths: set[Path | None]) -> bool:
    """A cube that has moved is known by its values."""
    if old.cube in paths:
        return old.changed(cube=new.cube).has_cube_of(new)
    return old.checksum == new.checksum and old.cube is not None and not old.cube.exists()


def _rerun(old: ProjectScene, new: ProjectScene) -> ProjectScene:
    """Returns the new scene with the analyst's work on the old one."""
    scene = new.changed(id=old.id, runs=old.runs, reviews=old.reviews)
    if old.shape != new.shape:
        return scene
    scene = scene.changed(truth=old.truth, view=old.view)
    if setup_digest(old.setup) == old.batch_setup:
        return scene
    # A run in the window took account of the analyst's own regions, and the batch's run did not.
    own_run = old.candidates if old.checksum == new.checksum else None
    is_current = own_run and new.candidates and own_run.method == new.candidates.method
    return scene.changed(
        setup=old.setup.changed(scene=new.setup.scene), candidates=own_run if is_current else new.candidates
    )
