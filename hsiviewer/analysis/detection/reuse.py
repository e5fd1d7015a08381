"""Applying the model that was fitted on one scene to others."""

from dataclasses import replace

import numpy as np

from hsiviewer.analysis.detection.engine import LARGEST_SCORE, Engine
from hsiviewer.analysis.detection.result import Result
from hsiviewer.analysis.recipe.adaptation import carried_mends, open_for, same_bands
from hsiviewer.analysis.recipe.recipe import Recipe
from hsiviewer.errors import InputError
from hsiviewer.imaging.cube import Cube, band_ranges
from hsiviewer.imaging.demo import DEMO_NAME, demo_cube
from hsiviewer.work import Work, serial_blas


def own_scene(recipe: Recipe) -> Cube:
    """The cube that the recipe was made on, to fit the model on again."""
    scene = recipe.scene
    if recipe.local_tile:
        raise InputError("Local training has no single model to reuse; refit on each file, or turn it off.")
    if scene is None or not (scene.path or scene.name == DEMO_NAME):
        raise InputError("The recipe names no file to fit its model on; use the recipe.json of an export.")
    if scene.path and not scene.path.exists():
        raise InputError(f"The recipe's scene is no longer at {scene.path}; put it back, or export it again.")
    cube = open_for(recipe, scene.path) if scene.path else demo_cube()
    if not scene.is_of(cube):
        raise InputError(f"{scene.path} has changed since the recipe was made; run it and export it again.")
    return cube


def applied(fitted: Result, cube: Cube, work: Work) -> Result:
    """The cube, scored by the model of `fitted` and cut at its threshold."""
    scene = fitted.recipe.scene
    assert scene and fitted.model
    notes = [f"The model and the threshold are those of {scene.name}."]
    mends = fitted.recipe.mends
    cube = cube.mended(mends if scene.is_of(cube) else carried_mends(mends, scene, cube, notes))
    with serial_blas():
        cube.scan(work.part(0, 0.2))
        _check_bands(fitted, cube)
        valid = cube.valid_mask(fitted.bands, work)
        if not valid.any():
            raise InputError(f"No pixel of {cube.name} has data in all of the model's bands; refit on it.")
        scores = Engine(cube, fitted.bands, valid, valid).score(fitted.model, work.part(0.2, 1))
    scores.flags.writeable = False
    threshold = min(fitted.threshold, LARGEST_SCORE)
    return replace(
        fitted,
        cube=cube,
        recipe=fitted.recipe.changed(reuse_model=True, rule="manual", threshold=threshold),
        scores=scores,
        fit_notes=(*notes, *fitted.notes),
        ranked=np.sort(scores[valid]),
    )


def _check_bands(fitted: Result, cube: Cube) -> None:
    source = fitted.cube
    if cube.shape[2] != source.shape[2]:
        problem = f"has {cube.shape[2]} bands, and the model's scene has {source.shape[2]}"
    elif not (
        source.wavelengths is None
        or cube.wavelengths is None
        or same_bands(source.wavelengths, cube.wavelengths)
    ):
        problem = "has its bands at other wavelengths than the model's scene"
    elif bad := sorted(
        {*(cube.dead_bands if fitted.recipe.keep_flagged else cube.bad_bands)} & {*fitted.bands}
    ):
        problem = f"has bad bands that the model uses ({band_ranges(bad)})"
    else:
        return
    raise InputError(f"{cube.name} {problem}; refit on it instead of reusing the model.")
