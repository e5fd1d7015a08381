"""A model for each tile, fitted on the tiles around it, for scenes whose background drifts."""

import math
from dataclasses import replace

import numpy as np

from hsiviewer.algorithms.arrays import Array, spans, thinned
from hsiviewer.algorithms.detectors.base import Detector, Model
from hsiviewer.algorithms.thresholds import tail_scale
from hsiviewer.analysis.detection.engine import Watcher
from hsiviewer.analysis.detection.training import SceneTraining
from hsiviewer.errors import InputError
from hsiviewer.imaging.blocks import Window, grown, overlap
from hsiviewer.work import Work

LEAST_PIXELS = 500  # a neighbourhood grows until it holds this much background
REFERENCE_PIXELS = 4000


def score_locally(
    detector: Detector,
    training: SceneTraining,
    reference: Array,
    tile: int,
    work: Work,
    watcher: Watcher | None,
) -> Array:
    """Scores as −log10 of a tail probability.

    The tail is that of the `reference` pixels nearby. Each model reaches to the centres of the next tiles
    and fades out on the way, so there are no seams.
    """
    engine = training.engine
    shape = training.engine.valid.shape
    tiles = [
        (down, across)
        for down in _tents(shape[0], tile)
        for across in _tents(shape[1], tile)
        if engine.valid[down[0], across[0]].any()
    ]
    if watcher:
        tiles.sort(key=lambda tents: overlap((tents[0][0], tents[1][0]), watcher.view) is None)

    def score_tile(tents: tuple[tuple[slice, Array], tuple[slice, Array]]) -> tuple[Window, Array]:
        (rows, down), (cols, across) = tents
        quiet = work.part(0, 0)
        surroundings = grown((rows, cols), tile // 2, shape)
        model = _fit_around(detector, replace(training, work=quiet), surroundings)
        nearby = reference[_around(reference, surroundings, LEAST_PIXELS, shape)]
        usual = engine.score_pixels(model, thinned(nearby, REFERENCE_PIXELS, training.seed), quiet)
        scores = tail_scale(usual, engine.score_window(model, (rows, cols), quiet))
        return (rows, cols), scores * np.outer(down, across)

    blend = np.where(engine.valid, 0.0, np.nan)
    scores = np.full(shape, np.nan, np.float32)
    for window, weighted in work.stream(score_tile, tiles):
        blend[window] += weighted
        scores[window] = blend[window]
        if watcher:
            watcher.show(scores, overlap(window, watcher.view) is None)
    return scores


def _tents(length: int, tile: int) -> list[tuple[slice, Array]]:
    """Each tile's span of influence, and its weights there. At every pixel the weights sum to one."""
    centres = [(span.start + span.stop - 1) / 2 for span in spans(length, tile)]
    tents = []
    for index, peak in enumerate(np.eye(len(centres))):
        start = math.ceil(centres[index - 1]) if index else 0
        stop = math.ceil(centres[index + 1]) if index + 1 < len(centres) else length
        tents.append((slice(start, stop), np.interp(np.arange(start, stop), centres, peak)))
    return tents


def _around(pixels: Array, window: Window, least: int, shape: tuple[int, ...]) -> Array:
    """Positions among sorted flat indexes of those in a window, widened until it holds `least`."""
    margin = 4
    while True:
        lines = np.arange(window[0].start, window[0].stop) * shape[1]
        starts, stops = np.searchsorted(pixels, [lines + window[1].start, lines + window[1].stop])
        if (stops - starts).sum() >= min(least, len(pixels)):
            return np.concatenate([np.arange(start, stop) for start, stop in zip(starts, stops, strict=True)])
        window = grown(window, margin, shape)
        margin = margin * 3 // 2


def _fit_around(detector: Detector, training: SceneTraining, window: Window) -> Model:
    background = training.background_pixels
    least = max(LEAST_PIXELS, 3 * len(training.engine.bands))
    while True:
        nearby = background[_around(background.pixels, window, least, training.engine.valid.shape)]
        try:
            return detector.for_fold(len(background), len(nearby)).fit(training.on(nearby))
        except InputError:  # flat background, such as a saturated cloud: look wider
            if len(nearby) == len(background):
                raise
            least = 4 * len(nearby)
