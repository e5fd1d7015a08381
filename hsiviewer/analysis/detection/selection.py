"""Which bands and pixels of a cube a recipe means."""

from dataclasses import replace

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.algorithms.memory import Memory
from hsiviewer.analysis.detection.engine import Engine
from hsiviewer.analysis.detection.training import NO_PIXELS, PixelSet, SceneTraining
from hsiviewer.analysis.recipe.recipe import Recipe
from hsiviewer.errors import InputError
from hsiviewer.imaging.cube import Cube
from hsiviewer.imaging.region import Role, covered
from hsiviewer.work import Work


def chosen_bands(cube: Cube, recipe: Recipe) -> Array:
    if recipe.bands is None:
        return cube.good_bands
    if recipe.bands and max(recipe.bands) >= cube.shape[2]:
        raise InputError(
            f"Band {max(recipe.bands) + 1} is past the last of {cube.name}; "
            f"choose among its {cube.shape[2]} bands."
        )
    return np.setdiff1d(
        np.array(recipe.bands, int), cube.dead_bands if recipe.keep_flagged else cube.bad_bands
    )


def reselect(
    memory: Memory, cube: Cube, recipe: Recipe, work: Work, block_pixels: int | None
) -> SceneTraining:
    """`select`, with all that earlier fits remember, unless the bands or regions have changed."""
    detector, regions = recipe.detector, [(region.role, region.shapes) for region in recipe.regions]
    needs = detector.needs_targets, detector.least_pixels
    inputs = cube, regions, recipe.bands, recipe.keep_flagged, recipe.seed, needs, block_pixels
    return replace(
        memory.recall("selection", inputs, lambda: select(cube, recipe, work, block_pixels)), work=work
    )


def select(cube: Cube, recipe: Recipe, work: Work, block_pixels: int | None = None) -> SceneTraining:
    """Everything that the detector could learn from, or an InputError if that is too little."""
    detector, bands = recipe.detector, chosen_bands(cube, recipe)
    if not len(bands):
        raise InputError(
            f"No chosen band of {cube.name} holds varying data; choose other bands, or another file."
        )
    valid = cube.valid_mask(bands, work)
    included = valid & ~covered(recipe.regions, "exclude", cube.shape)
    usable = included & ~covered(recipe.regions, "target", cube.shape)
    background = (
        _drawn(recipe, "background", usable) if recipe.has("background") else PixelSet(np.flatnonzero(usable))
    )
    if len(background) < detector.least_pixels:
        raise InputError(
            f"{detector.title} needs at least {detector.least_pixels} background pixels with data, and there "
            f"{'is 1' if len(background) == 1 else 'are none'}; give it a larger background."
        )
    target = NO_PIXELS
    if detector.needs_targets:
        if not recipe.has("target"):
            raise InputError(f"{detector.title} learns from examples; draw a target region on one.")
        target = _drawn(recipe, "target", included)
    learnt = _drawn(recipe, "learnt", usable) if recipe.has("learnt") else NO_PIXELS
    engine = Engine(cube, bands, valid, usable, block_pixels)
    return SceneTraining(engine, background, target, recipe.seed, work, learnt=learnt)


def _drawn(recipe: Recipe, role: Role, allowed: Array) -> PixelSet:
    from scipy.ndimage import label

    areas, count = np.zeros(allowed.shape, np.int32), 0
    masks = [
        (region, region.mask(allowed.shape) & allowed) for region in recipe.regions if region.role == role
    ]
    # Small regions are numbered last, so that they keep their identity inside large ones.
    for region, mask in sorted(masks, key=lambda pair: -np.count_nonzero(pair[1])):
        rows = np.flatnonzero(mask.any(axis=1))
        if not len(rows):
            raise InputError(
                f"The {role} region '{region.name}' holds no usable pixel; "
                "move it onto data that is not excluded, or delete it."
            )
        span = slice(rows[0], rows[-1] + 1)
        pieces, found = label(mask[span], np.ones((3, 3)))
        np.copyto(areas[span], pieces + count, where=mask[span])
        count += found
    pixels = np.flatnonzero(areas)
    return PixelSet(pixels, areas.ravel()[pixels])
