"""The one path from a cube to a result, for the window, the command line and the API."""

import os
import threading
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.algorithms.detectors import DEFAULT_DETECTOR, make_detector
from hsiviewer.algorithms.detectors.base import Model
from hsiviewer.algorithms.diagnostics import Diagnostics
from hsiviewer.algorithms.memory import Memory
from hsiviewer.analysis.detection.engine import Watcher
from hsiviewer.analysis.detection.held_out import CrossFit, can_hold_out, hold_out, independent
from hsiviewer.analysis.detection.local_training import score_locally
from hsiviewer.analysis.detection.result import Result, threshold_fields
from hsiviewer.analysis.detection.reuse import applied, own_scene
from hsiviewer.analysis.detection.selection import reselect
from hsiviewer.analysis.detection.training import SceneTraining
from hsiviewer.analysis.recipe.adaptation import carry, open_for
from hsiviewer.analysis.recipe.recipe import Recipe, overlaid
from hsiviewer.errors import InputError
from hsiviewer.imaging.cube import Cube
from hsiviewer.imaging.region import Region, Role
from hsiviewer.work import Work, serial_blas

Area = Array | Region | Iterable[Region | Array] | None
LEAST_FOR_LOCAL = 100
FITTED = 0.35  # the share of the progress bar that fitting gets
REUSED_MODEL = (
    "This recipe reuses the model of another scene, where new regions and mends have no place; "
    "remove its reuse_model to fit on this one."
)


def detect(
    cube: Cube | Array | str | os.PathLike[str],
    detector: str | Recipe = DEFAULT_DETECTOR,
    *,
    background: Area = None,
    target: Area = None,
    exclude: Area = None,
    learnt: Area = None,
    bands: Iterable[int] | None = None,
    local_tile: int | None = None,
    seed: int | None = None,
    rule: str | None = None,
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
    """Score every pixel of a cube, a (rows, cols, bands) array or a file.

    `detector` is a name or a whole recipe, which the other arguments then amend. `background`,
    `target`, `exclude` and `learnt` take (rows, cols) masks or regions. `progress` hears a fraction from 0
    to 1. Setting `cancel` raises Cancelled within one block. Bad input raises InputError.
    Runs that share a `memory` reuse each other's steps, and give the same scores as they would alone.
    A recipe that was made on another scene is carried over to this one, and the notes say how.
    """
    recipe = detector if isinstance(detector, Recipe) else Recipe(detector=make_detector(detector))
    if not isinstance(cube, Cube):
        cube = open_for(recipe, cube) if isinstance(cube, str | os.PathLike) else Cube.from_array(cube)
    areas: dict[Role, Area] = {
        "background": background,
        "target": target,
        "exclude": exclude,
        "learnt": learnt,
    }
    drawn = [region for role, area in areas.items() for region in _regions(area, role, cube)]
    if drawn and recipe.reuse_model:
        raise InputError(REUSED_MODEL)
    recipe = recipe.changed(regions=[region for region in recipe.regions if areas[region.role] is None])
    recipe, notes = (recipe, []) if recipe.reuse_model else carry(recipe, cube)
    regions = [*recipe.regions, *drawn]
    given = {"bands": None if bands is None else _indexes(bands), "local_tile": local_tile, "seed": seed}
    given |= {"min_pixels": min_pixels, "max_pixels": max_pixels}
    given = {name: value for name, value in given.items() if value is not None}
    recipe = recipe.with_parameters(**parameters)
    recipe = recipe.changed(regions=regions, **given, **threshold_fields(rule, rate, delta, threshold))
    recipe.check_rule()
    if recipe.local_tile and not recipe.detector.trained:
        raise InputError(f"{recipe.detector.title} is local already; turn local training off.")
    work = Work(progress, cancel)
    if recipe.reuse_model:
        own = recipe.changed(reuse_model=False)
        fitted = detect(own_scene(own), own, progress=work.part(0, 0.5).report, cancel=cancel)
        return applied(fitted, cube, work.part(0.5, 1))
    cube = cube.mended(overlaid(cube.mends, recipe.mends))
    with serial_blas():
        cube.scan(work.part(0, 0.1))
        recipe = recipe.on(cube)
        training = reselect(memory or Memory(), cube, recipe, work.part(0.1, FITTED), block_pixels)
        result = _run(training, recipe, work, watcher)
    work.report(1.0)
    return replace(result, fit_notes=(*notes, *result.fit_notes))


class _Scored(NamedTuple):
    scores: Array
    held_out: Array | None  # the scores of drawn background, by a model that did not learn from it
    diagnostics: Diagnostics
    settings: Mapping[str, Any] = {}
    notes: tuple[str, ...] = ()
    model: Model | None = None


def _run(training: SceneTraining, recipe: Recipe, work: Work, watcher: Watcher | None) -> Result:
    scores, held_out, diagnostics, settings, notes, model = (_local if recipe.local_tile else _global)(
        training, recipe, work, watcher
    )
    scores.flags.writeable = False
    learnt = (
        training.background_pixels.pixels
        if diagnostics.training_pixels is None
        else diagnostics.training_pixels
    )
    return Result(
        cube=training.engine.cube,
        recipe=recipe,
        scores=scores,
        bands=training.engine.bands,
        settings={name: value for name, value in recipe.detector if recipe.detector.uses(name)}
        | dict(settings),
        diagnostics=diagnostics,
        fit_notes=notes,
        ranked=np.sort(scores[training.engine.valid]),
        held_out=None if held_out is None else independent(held_out),
        farthest=float(scores.ravel()[learnt].max()),
        model=model,
    )


def _global(training: SceneTraining, recipe: Recipe, work: Work, watcher: Watcher | None) -> _Scored:
    detector, engine, drawn = recipe.detector, training.engine, recipe.has("background")
    held_pixels, cross_fit = training.background_pixels.pixels, None
    if drawn and can_hold_out(detector, training):
        training, held_pixels = hold_out(training, detector.sample_limit())
    elif drawn and detector.trained:
        cross_fit = CrossFit(detector, training)
    if watcher and (draft := detector.draft(replace(training, work=work.part(0, 0)))):
        watcher.show(engine.sketch(draft, watcher, work), True)
    model = cross_fit.fit() if cross_fit else detector.fit(training)
    scores = engine.score(model, work.part(FITTED, 0.85 if cross_fit else 0.99), watcher)
    held_out, notes = scores.ravel()[held_pixels] if drawn else None, model.notes
    if cross_fit and len(crossed := cross_fit.held_out_scores(work.part(0.85, 0.99))):
        held_out = crossed
    elif cross_fit:
        notes += ("The background is too small to hold any out, so the false-alarm rate is not assured.",)
    return _Scored(scores, held_out, model.diagnostics, model.settings, notes, model)


def _local(training: SceneTraining, recipe: Recipe, work: Work, watcher: Watcher | None) -> _Scored:
    assert recipe.local_tile
    if training.count < LEAST_FOR_LOCAL:
        raise InputError(
            f"Local training needs at least {LEAST_FOR_LOCAL} background pixels, "
            "spread over the scene; draw more, or turn it off."
        )
    drawn = recipe.has("background")
    training, reference = hold_out(training, None) if drawn else (training, training.background_pixels.pixels)
    scores = score_locally(
        recipe.detector, training, reference, recipe.local_tile, work.part(0.1, 0.99), watcher
    )
    return _Scored(scores, scores.ravel()[reference] if drawn else None, Diagnostics(training.count))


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


def _indexes(bands: Iterable[int]) -> list[int]:
    chosen = np.asarray(list(bands))
    return list((np.flatnonzero(chosen) if chosen.dtype == bool else chosen).tolist())
