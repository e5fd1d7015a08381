"""Which bands and pixels of a cube a method and a setup mean."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.algorithms.memory import Memory
from hsiviewer.analysis.detection.engine import Engine
from hsiviewer.analysis.detection.training import NO_PIXELS, PixelSet, SceneTraining
from hsiviewer.analysis.masks.limits import find_limits
from hsiviewer.analysis.recipe.method import Method
from hsiviewer.analysis.recipe.setup import SceneSetup
from hsiviewer.analysis.sensor.corrections import Corrections
from hsiviewer.analysis.sensor.fault_scan import corrections_for_model, find_corrections
from hsiviewer.errors import InputError
from hsiviewer.imaging.cube import Cube
from hsiviewer.imaging.region import Region, Role, covered
from hsiviewer.work import Work


def engine_for(
    cube: Cube,
    regions: Sequence[Region],
    method: Method,
    work: Work,
    block_pixels: int | None = None,
    reused: Engine | None = None,
) -> Engine:
    """Returns what reads and scores the cube. `reused` is the engine of a reused model's own scene."""
    bands = reused.bands if reused else method.bands_in(cube)
    if not len(bands):
        raise InputError(
            f"No chosen band of {cube.name} holds varying data; choose other bands, or another file."
        )
    seen = cube.valid_mask(bands, work)
    limits = find_limits(cube, seen, regions, method.mask, work)
    if limits:
        seen = limits.seen
    corrections: Corrections | None = None
    if method.corrects_sensor and seen.any():
        if reused and reused.corrections:
            corrections = corrections_for_model(cube, reused.corrections, seen, work)
        else:
            corrections = find_corrections(cube, bands, seen, work)
        bands = corrections.bands
        seen = corrections.valid
    valid = seen & ~limits.left_out if limits else seen
    usable = valid & ~covered(regions, "exclude", cube.shape) & ~covered(regions, "target", cube.shape)
    engine = Engine(cube, bands, valid, usable, block_pixels, corrections)
    if limits is None:
        return engine
    return replace(
        engine, searched=limits.searched & valid, left_out=seen & ~valid, masked=limits.masked & seen
    )


def reselect(
    memory: Memory, cube: Cube, setup: SceneSetup, method: Method, work: Work, block_pixels: int | None
) -> SceneTraining:
    """Does `select`, with all that earlier fits remember, unless the bands or regions have changed."""
    needs = method.needs_target_regions, method.detector.least_pixels
    inputs = (
        cube,
        setup.scoring,
        method.scoring["bands"],
        method.corrects_sensor,
        method.mask,
        method.seed,
        needs,
        block_pixels,
    )
    training = memory.recall("selection", inputs, lambda: select(cube, setup, method, work, block_pixels))
    return replace(training, work=work)


def select(
    cube: Cube, setup: SceneSetup, method: Method, work: Work, block_pixels: int | None = None
) -> SceneTraining:
    """Returns everything that the detector could learn from. Raises InputError if that is too little."""
    detector = method.detector
    engine = engine_for(cube, setup.regions, method, work, block_pixels)
    limited = engine.searched is not None
    if setup.has("background"):
        background = _drawn(setup, "background", engine.usable, limited)
    else:
        background = PixelSet(np.flatnonzero(engine.usable))
    if len(background) < detector.least_pixels:
        raise InputError(
            f"{detector.title} needs at least {detector.least_pixels} background pixels with data, and there "
            f"{'is 1' if len(background) == 1 else 'are none'}; give it a larger background."
        )
    target = NO_PIXELS
    if method.needs_target_regions:
        if not setup.has("target"):
            instead = ", or give it spectra" if detector.takes_spectra else ""
            raise InputError(f"{detector.title} learns from examples; draw a target region on one{instead}.")
        target = _drawn(
            setup, "target", engine.valid & ~covered(setup.regions, "exclude", cube.shape), limited
        )
    learnt = _drawn(setup, "learnt", engine.usable, limited) if setup.has("learnt") else NO_PIXELS
    return SceneTraining(engine, background, target, method.seed, work, learnt=learnt)


def _drawn(setup: SceneSetup, role: Role, allowed: Array, limited: bool) -> PixelSet:
    from scipy.ndimage import label

    patches = []
    for region in (region for region in setup.regions if region.role == role):
        window, mask = region.patch(allowed.shape)
        patches.append((region, window, mask & allowed[window]))
    # One region among many may well lie under a mask or an ignored area. Otherwise it is a mistake.
    empty = [region for region, _, mask in patches if not mask.any()]
    if len(empty) == len(patches) or (empty and not limited):
        raise InputError(
            f"The {role} region '{empty[0].name}' holds no usable pixel; "
            "move it onto data that is neither excluded nor ignored, or delete it."
        )
    areas = np.zeros(allowed.shape, np.int32)
    count = 0
    # Small regions are numbered last, so that they keep their identity inside large ones.
    for _, window, mask in sorted(patches, key=lambda patch: -np.count_nonzero(patch[2])):
        if mask.any():
            pieces, found = label(mask, np.ones((3, 3)))
            np.copyto(areas[window], pieces + count, where=mask)
            count += found
    pixels = np.flatnonzero(areas)
    return PixelSet(pixels, areas.ravel()[pixels])
