"""Background scores that the model did not learn from, on which a false-alarm rate can be promised.

Neighbouring pixels are alike, so whole patches are held out.
"""

import math
import operator
from dataclasses import replace
from functools import partial, reduce

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.algorithms.detectors.base import Detector, Model
from hsiviewer.algorithms.memory import Memory
from hsiviewer.algorithms.statistics import Moments
from hsiviewer.analysis.detection.training import MOST_GUARANTEED, PixelSet, SceneTraining
from hsiviewer.errors import InputError
from hsiviewer.work import Work

PATCH = 6  # pixels on a side
MOST_COPIES = 4  # of one measurement, by nearest-neighbour resampling
ENOUGH_HELD_OUT = 3000  # what the default rate and δ need


def folds(background: PixelSet, count: int, cols: int) -> Array:
    """A fold number for each pixel. Patches alternate, so that every fold sees every kind of background."""
    side = int(np.clip(math.isqrt(len(background) // (8 * count)), 1, PATCH))
    down, across = (index // side for index in np.divmod(background.pixels, cols))
    turn = (across + down * max(1, count // 2)) % count
    # Cutting the alternation by count keeps folds equal in a region of any shape.
    rank = np.empty(len(background), int)
    rank[np.argsort(turn.astype(np.uint8), kind="stable")] = np.arange(len(background))
    return np.asarray(rank * count // len(background))


def hold_out(training: SceneTraining, needed: int | None) -> tuple[SceneTraining, Array]:
    """The patches to train on, and the pixels of the rest.

    That is half, or more if fewer are `needed`: the more held out, the tighter the threshold.
    """
    kept, held = training.memory.recall("held out", needed, lambda: _split(training, needed))
    return replace(kept, work=training.work), held


def _split(training: SceneTraining, needed: int | None) -> tuple[SceneTraining, Array]:
    background = training.background_pixels
    assert background.areas is not None
    parts = int(np.clip(len(background) // (1.5 * needed), 2, 4)) if needed else 2
    held = folds(background, parts, training.engine.valid.shape[1]) > 0
    # A small area must not lose its say in training, unless the background is nothing but small areas.
    starved = np.bincount(background.areas, ~held)[background.areas] < MOST_GUARANTEED
    if np.count_nonzero(held & starved) < len(background) / 10:
        held &= ~starved
    return training.on(background[~held]), background.pixels[held]


def can_hold_out(detector: Detector, training: SceneTraining) -> bool:
    """Whether half can be spared: the detector would thin the background anyway, and enough is left."""
    limit = detector.sample_limit()
    return limit is not None and training.count // 2 >= max(limit, ENOUGH_HELD_OUT)


def independent(scores: Array) -> Array:
    """Sorted, with a pixel that resampling copied counted once. Long runs of one score are real background.

    In a large set the copies no longer matter, and float32 scores tie by chance.
    """
    if len(scores) > 50_000:
        return np.sort(scores)
    values, counts = np.unique(scores, return_counts=True)
    return values.repeat(np.where(counts <= MOST_COPIES, 1, counts))


class CrossFit:
    """Scores each fold of the background with a model fitted on the others."""

    def __init__(self, detector: Detector, training: SceneTraining) -> None:
        engine = training.engine
        background = training.background_pixels
        count = min(detector.fold_count(len(background), len(engine.bands)), len(background))
        self._detector = detector
        self._training = training
        self._count = count
        self._folds = folds(background, count, engine.valid.shape[1])
        self._moments: list[Moments] = []

    def fit(self) -> Model:
        """The model of the whole background."""
        return self._detector.fit(replace(self._training, known_moments=partial(self._moments_without, None)))

    def _moments_without(self, fold: int | None) -> Moments:
        """One pass over the background serves the whole fit and every fold."""
        training = self._training
        count = self._count
        self._moments = self._moments or [
            training.engine.moments(
                training.background_pixels.pixels[self._folds == i],
                training.work.part(i / count, (i + 1) / count),
            )
            for i in range(count)
        ]
        return reduce(operator.add, (moments for i, moments in enumerate(self._moments) if i != fold))

    def held_out_scores(self, work: Work) -> Array:
        """Empty if no fold leaves enough to fit on."""
        whole = self._training

        def score_fold(fold: int) -> Array:
            rest = whole.background_pixels[self._folds != fold]
            if len(rest) < self._detector.least_pixels:
                return np.empty(0, np.float32)
            training = replace(
                whole,
                background_pixels=rest,
                work=work,
                known_moments=partial(self._moments_without, fold),
                memory=whole.memory.recall(("fold", fold), self._count, Memory),
            )
            try:
                model = self._detector.for_fold(whole.count, len(rest)).fit(training)
            except InputError:  # all of the background's variety is in this fold
                return np.empty(0, np.float32)
            return whole.engine.score_pixels(model, whole.background_pixels.pixels[self._folds == fold], work)

        return np.concatenate(list(work.stream(score_fold, range(self._count))))
