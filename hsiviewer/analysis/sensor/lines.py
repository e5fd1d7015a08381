"""Finding the dead elements and the stripes of a scene, from a few places along each line."""

from dataclasses import replace
from functools import partial

import numpy as np

from hsiviewer.algorithms.arrays import Array, spans
from hsiviewer.algorithms.faults.stripes import REACH, Stripe, stripes, stuck_elements
from hsiviewer.analysis.sensor.corrections import Corrections
from hsiviewer.analysis.sensor.pilot import learn_predictor
from hsiviewer.imaging.blocks import bounds
from hsiviewer.imaging.cube import Cube
from hsiviewer.work import Work

LINE_SAMPLES = 32  # the places along a line at which it is compared with its neighbours
LINES_AT_ONCE = 128
RELEARNT = 2  # times


def with_columns(cube: Cube, found: Corrections, work: Work) -> Corrections:
    """Returns the corrections with those of the dead elements and the striped columns added."""
    groups = cut(bounds(found.valid)[1], LINES_AT_ONCE)

    def stuck_among(span: slice) -> dict[int, Array]:
        values, valid, first = _along_lines(cube, found, span, axis=1)
        stuck = stuck_elements(values, valid)
        lines = first + np.flatnonzero(stuck.any(axis=1))
        return {col: stuck[col - first] for col in lines.tolist() if span.start <= col < span.stop}

    dead = dict(found.dead_elements)
    for stuck in work.map(stuck_among, groups):
        dead |= {col: bands | dead.get(col, False) for col, bands in stuck.items()}
    filled = replace(found, dead_elements=dead)
    if dead and not found.dead_elements:
        filled = _relearnt(cube, filled)
    striped = work.map(lambda span: stripes_among(cube, filled, span, axis=1), groups)
    return replace(filled, striped_cols={col: stripe for part in striped for col, stripe in part.items()})


def _relearnt(cube: Cube, found: Corrections) -> Corrections:
    """Dead elements spoil the predictor, so it is learned again without them, or with them filled."""
    sound = found.valid & ~found.touched
    enough = np.count_nonzero(sound) > np.count_nonzero(found.valid) / 2
    for pixels in [sound] if enough else [found.valid] * RELEARNT:
        predictor = learn_predictor(partial(found.gather, cube), pixels, len(found.bands))
        found = replace(found, predictor=predictor or found.predictor)
    return found


def stripes_among(cube: Cube, found: Corrections, span: slice, axis: int) -> dict[int, Stripe]:
    """Returns the stripes among these rows (axis 0) or columns (axis 1)."""
    assert found.predictor
    values, valid, first = _along_lines(cube, found, span, axis)
    valid &= values.any(axis=2)
    striped = {first + line: stripe for line, stripe in stripes(values, valid, found.predictor).items()}
    return {line: stripe for line, stripe in striped.items() if span.start <= line < span.stop}


def _along_lines(cube: Cube, found: Corrections, span: slice, axis: int) -> tuple[Array, Array, int]:
    """Samples these rows or columns and a few more. Returns the values, their validity and the first line."""
    lines = np.arange(max(0, span.start - 2 * REACH), min(cube.shape[axis], span.stop + 2 * REACH))
    places = np.flatnonzero((found.valid.T if axis else found.valid)[lines[0] : lines[-1] + 1].any(axis=0))
    places = places[np.linspace(0, len(places) - 1, min(len(places), LINE_SAMPLES), dtype=int)]
    width = cube.shape[1]
    pixels = places[:, None] * width + lines if axis else lines * width + places[:, None]
    valid = found.valid.flat[pixels]
    values = np.zeros((*pixels.shape, len(found.bands)), np.float32)
    if valid.any():
        values[valid] = found.gather(cube, pixels[valid])
    return values, valid, int(lines[0])


def cut(span: slice, most: int) -> list[slice]:
    return [
        slice(span.start + part.start, span.start + part.stop) for part in spans(span.stop - span.start, most)
    ]
