"""A model for each tile, fitted on the tiles around it, for scenes whose background drifts."""

import math
from dataclasses import replace

import numpy as np

from hsiviewer.algorithms.arrays import Array, spans
from hsiviewer.algorithms.detectors.base import Detector, Model
from hsiviewer.algorithms.thresholds import tail_scale
from hsiviewer.analysis.engine import Watcher
from hsiviewer.analysis.training import PixelSet, SceneTraining
from hsiviewer.errors import InputError
from hsiviewer.imaging.blocks import Window, grown, overlap
from hsiviewer.work import Work

LEAST_PIXELS = 500  # a neighbourhood grows until it holds this much background
REFERENCE_PIXELS = 4000


def score_locally(
    detector: Detector, training: SceneTraining, tile: int, work: Work, watcher: Watcher | None
) -> tuple[Array, Model]:
    """Scores as −log10 of a tail probability, and the model of the last tile.

    Each model reaches to the centres of the next tiles and fades out on the way, so there are no seams.
    """
    engine, shape = training.engine, training.engine.valid.shape
    tiles = [
        (down, across)
        for down in _tents(shape[0], tile)
        for across in _tents(shape[1], tile)
        if engine.valid[down[0], across[0]].any()
    ]
    if watcher:
        tiles.sort(key=lambda tents: overlap((tents[0][0], tents[1][0]), watcher.view) is None)

    def score_tile(tents: tuple[tuple[slice, Array], tuple[slice, Array]]) -> tuple[Window, Array, Model]:
        (rows, down), (cols, across) = tents
        model, nearby = _fit_around(
            detector, replace(training, work=work.part(0, 0)), (rows, cols), tile // 2
        )
        reference = engine.score_pixels(model, _reference(nearby, model), work)
        scores = tail_scale(reference, engine.score_window(model, (rows, cols), work.part(0, 0)))
        return (rows, cols), scores * np.outer(down, across), model

    blend = np.where(engine.valid, 0.0, np.nan)
    scores = np.full(shape, np.nan, np.float32)
    for window, weighted, model in work.stream(score_tile, tiles):  # noqa: B007
        blend[window] += weighted
        scores[window] = blend[window]
        if watcher:
            watcher.show(scores)
    return scores, model


def _tents(length: int, tile: int) -> list[tuple[slice, Array]]:
    """Each tile's span of influence, and its weights there. At every pixel the weights sum to one."""
    centres = [(span.start + span.stop - 1) / 2 for span in spans(length, tile)]
    tents = []
    for index, peak in enumerate(np.eye(len(centres))):
        start = math.ceil(centres[index - 1]) if index else 0
        stop = math.ceil(centres[index + 1]) if index + 1 < len(centres) else length
        tents.append((slice(start, stop), np.interp(np.arange(start, stop), centres, peak)))
    return tents


def _fit_around(
    detector: Detector, training: SceneTraining, window: Window, margin: int
) -> tuple[Model, PixelSet]:
    ground, shape = training.ground, training.engine.valid.shape
    least = max(LEAST_PIXELS, 3 * len(training.engine.bands))
    while True:
        rows, cols = grown(window, margin, shape)
        lines = np.arange(rows.start, rows.stop) * shape[1]
        starts, stops = np.searchsorted(ground.pixels, [lines + cols.start, lines + cols.stop])
        nearby = ground[
            np.concatenate([np.arange(start, stop) for start, stop in zip(starts, stops, strict=True)])
        ]
        everything = len(nearby) == len(ground)
        if everything or len(nearby) >= least:
            try:
                return detector.for_fold(len(ground), len(nearby)).fit(training.on(nearby)), nearby
            except InputError:  # flat ground, such as a saturated cloud: look wider
                if everything:
                    raise
        margin *= 2


def _reference(nearby: PixelSet, model: Model) -> Array:
    """Background whose scores define the tail: pixels that the model did not see, if there are enough."""
    seen = model.diagnostics.training_pixels
    unseen = nearby.pixels if seen is None else np.setdiff1d(nearby.pixels, seen, assume_unique=True)
    pixels = unseen if len(unseen) > len(nearby) / 2 else nearby.pixels
    return np.sort(np.random.default_rng(0).choice(pixels, min(len(pixels), REFERENCE_PIXELS), replace=False))
