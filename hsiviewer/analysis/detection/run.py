"""The one path from a cube to a result, for the window, the commands, batches and Python."""

import os
import threading
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.algorithms.detectors import DEFAULT_DETECTOR, make_detector
from hsiviewer.algorithms.memory import Memory
from hsiviewer.analysis.detection.engine import Watcher
from hsiviewer.analysis.detection.fitting import NO_SINGLE_MODEL, FittedModel, apply, fit
from hsiviewer.analysis.detection.result import Result
from hsiviewer.analysis.recipe.adaptation import adapt, open_for
from hsiviewer.analysis.recipe.method import Method, threshold_fields
from hsiviewer.analysis.recipe.recipe import Recipe
from hsiviewer.analysis.recipe.setup import SceneSetup, overlaid
from hsiviewer.errors import InputError
from hsiviewer.formats.interop.cubes import as_cube
from hsiviewer.formats.spectra.library import Library
from hsiviewer.imaging.cube import Cube
from hsiviewer.imaging.demo.scene import DEMO_NAME, demo_cube
from hsiviewer.imaging.mends import Mends
from hsiviewer.imaging.region import Region, Role
from hsiviewer.work import Work

Area = Array | Region | Iterable[Region | Array] | None
SCANNED = 0.1  # how far the progress bar is when each step ends
FITTED = 0.35


def detect(
    cube: Cube | Array | str | os.PathLike[str],
    detector: str | Recipe = DEFAULT_DETECTOR,
    *,
    background: Area = None,
    target: Area = None,
    search: Area = None,
    ignore: Area = None,
    exclude: Area = None,
    learnt: Area = None,
    spectra: Array | Library | None = None,
    spectra_scale: float | None = None,
    mask: str | None = None,
    mends: Mends | None = None,
    bands: Iterable[int] | None = None,
    local_tile: int | None = None,
    seed: int | None = None,
    sensor_corrections: bool | None = None,
    rule: str | None = None,
    sensitivity: float | None = None,
    rate: float | None = None,
    delta: float | None = None,
    threshold: float | None = None,
    min_pixels: int | None = None,
    max_pixels: int | None = None,
    progress: Callable[[float], object] | None = None,
    cancel: threading.Event | None = None,
    watcher: Watcher | None = None,
    memory: Memory | None = None,
    block_pixels: int | None = None,
    **parameters: Any,
) -> Result:
    """Fits a detector on a cube, scores every pixel, and lists the objects that stand out.

    Args:
        cube: A Cube, a file, a (rows, cols, bands) array with NaN for no-data, an xarray DataArray, or a
            Spectral Python image.
        detector: A name from DETECTORS, or a Recipe that the other arguments amend. A recipe that was made
            on another scene is adapted to this one, and the result's notes say how.
        background, target, search, ignore, exclude, learnt: A (rows, cols) mask, a Region, or a list of
            either. Region says what each role does.
        mask: Band math that is true for the pixels to leave out, such as "ndvi > 0.4" or "water".
        spectra: What to search for: a Library, or a (bands,) or (n, bands) array. The default detector is
            then `similar`.
        spectra_scale: The factor that brings the spectra to the cube's units, if it should not be found.
        mends: Corrections to the file's metadata.
        bands: Band indexes from 0, or a mask of bands.
        sensor_corrections: Whether to correct hot samples, stripes, dropped lines and noise bands for this
            run. By default only `auto` and `similar` do.
        sensitivity: From 0 for fewer objects to 100 for more. The default is 50.
        progress: A function that hears the fraction done, on the caller's thread.
        cancel: An event that raises Cancelled within one block once it is set.
        parameters: The detector's own, such as `sigma`. The other keywords are the fields of Method.

    Example:
        result = hsiviewer.detect("scene.hdr", "rx", min_pixels=2)
        print(result.detections[:5])
    """
    recipe = (
        detector if isinstance(detector, Recipe) else Recipe(method=Method(detector=make_detector(detector)))
    )
    if spectra is not None:
        named = isinstance(detector, str) and detector != DEFAULT_DETECTOR
        recipe = recipe.changed(spectra=spectra) if named else recipe.searching_for(spectra)
    elif target is not None:
        recipe = recipe.changed(spectra=None)
    if isinstance(cube, str | os.PathLike):
        cube = open_for(recipe.setup, cube)
    cube = as_cube(cube)
    areas: dict[Role, Area] = {
        "background": background,
        "target": target,
        "search": search,
        "ignore": ignore,
        "exclude": exclude,
        "learnt": learnt,
    }
    kept = [region for region in recipe.setup.regions if areas[region.role] is None]
    drawn = [region for role, area in areas.items() for region in _regions(area, role, cube)]
    recipe, notes = adapt(recipe.changed(regions=kept), cube)
    given = {
        "bands": None if bands is None else list(bands),
        "local_tile": local_tile,
        "seed": seed,
        "mask": mask,
        "spectra_scale": spectra_scale,
        "sensor_corrections": sensor_corrections,
        "min_pixels": min_pixels,
        "max_pixels": max_pixels,
    }
    listing = {"rule": rule, "sensitivity": sensitivity, "rate": rate, "delta": delta, "threshold": threshold}
    recipe = recipe.with_parameters(**parameters).changed(
        regions=[*recipe.setup.regions, *drawn],
        mends=overlaid(recipe.setup.mends, mends or Mends()),
        **{name: value for name, value in given.items() if value is not None},
        **threshold_fields(recipe.method.rule, listing),
    )
    result = run(cube, recipe, Work(progress, cancel), watcher, memory, block_pixels)
    return result.with_notes(notes)


def run(
    cube: Cube,
    recipe: Recipe,
    work: Work,
    watcher: Watcher | None = None,
    memory: Memory | None = None,
    block_pixels: int | None = None,
) -> Result:
    """Does `fit` and then `apply`, for a recipe whose pixels and bands already refer to this cube.

    Runs that share a `memory` reuse each other's steps, and give the same scores as they would alone.
    """
    recipe.check_rule()
    memory = memory or Memory()
    cube = recipe.setup.corrected(cube)
    cube.scan(work.part(0, SCANNED))
    recipe = recipe.on(cube)
    fitting = work.part(SCANNED, FITTED)
    if recipe.fitted_on:
        model = reused_model(recipe, fitting, memory)
    else:
        model = fit(
            cube,
            recipe.setup,
            recipe.method,
            work=fitting,
            watcher=watcher,
            memory=memory,
            block_pixels=block_pixels,
        )
    result = apply(model, cube, recipe.setup, work=work.part(FITTED, 1), watcher=watcher)
    work.report(1.0)
    if not recipe.fitted_on:
        recipe = recipe.changed(target_spectra=model.recipe.setup.target_spectra)
    return replace(result, recipe=recipe)


def reused_model(recipe: Recipe, work: Work, memory: Memory) -> FittedModel:
    """Returns the model of the scene that the recipe is fitted on. `memory` keeps it for the next cube."""
    check_reusable(recipe)
    setup = recipe.training_setup
    inputs = setup, recipe.method.scoring
    return memory.recall(
        "reused model", inputs, lambda: fit(open_scene(setup), setup, recipe.method, work=work)
    )


def check_reusable(recipe: Recipe) -> None:
    """Raises InputError if the recipe asks to reuse a model in a way that cannot work."""
    if recipe.fitted_on and recipe.method.local_tile:
        raise InputError(NO_SINGLE_MODEL)
    if recipe.fitted_on and any(recipe.setup.has(role) for role in ("background", "target", "learnt")):
        raise InputError(
            "This recipe reuses the model of another scene, which cannot learn from regions drawn here; "
            "remove them, or fit on this scene instead."
        )


def open_scene(setup: SceneSetup) -> Cube:
    """Opens the cube that the setup was made on."""
    scene = setup.scene
    if scene is None or not (scene.path or scene.name == DEMO_NAME):
        raise InputError("The recipe names no file to fit its model on; use the recipe.json of an export.")
    if scene.path and not scene.path.exists():
        raise InputError(f"The recipe's scene is no longer at {scene.path}; put it back, or export it again.")
    cube = open_for(setup, scene.path) if scene.path else demo_cube()
    if not scene.is_of(cube):
        raise InputError(f"{scene.path} has changed since the recipe was made; run it and export it again.")
    return cube


def _regions(area: Area, role: Role, cube: Cube) -> list[Region]:
    if area is None:
        return []
    if isinstance(area, Region):
        return [area.changed(role=role)]
    if not isinstance(area, np.ndarray):
        parts = list(area)
        if all(isinstance(part, Region) or np.ndim(part) == 2 for part in parts):
            return [region for part in parts for region in _regions(part, role, cube)]
        area = np.asarray(parts)
    if area.shape != cube.shape[:2]:
        raise InputError(
            f"The {role} mask has shape {area.shape}; give one of the cube's shape, {cube.shape[:2]}."
        )
    return [Region.from_mask(np.nan_to_num(area) != 0, role)]
