"""The objects in one image of scores, found once and shared by every threshold that is tried on it."""

import math
from collections.abc import Callable
from itertools import product

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.algorithms.memory import Memory
from hsiviewer.algorithms.objects import Objects, whole_objects
from hsiviewer.algorithms.thresholds import ObjectScale

# Candidates are sought among the highest fifth of the pixels, or on a flight line among the highest
# 60,000. More are taken where listed objects need them, up to a limit that bounds the memory.
SEARCHED_SHARE = 0.2
ENOUGH_PIXELS = 60_000
MOST_PIXELS = 2_000_000

Kinds = Callable[[Array], Array] | None


class Segmentation:
    def __init__(self, scores: Array, ranked: Array) -> None:
        self.scores = scores
        self._ranked = ranked
        self._memory = Memory()

    def objects(self, scale: ObjectScale, kinds: Kinds = None) -> Objects:
        """Returns every object, strong or weak. The sensitivity only decides how many of them are listed."""
        return self._memory.recall("objects", scale, lambda: self._found(scale, kinds))

    def _found(self, scale: ObjectScale, kinds: Kinds) -> Objects:
        rule = scale.rule
        return whole_objects(
            self.scores,
            self._floor(scale),
            scale.ground,
            rule.saddle,
            rule.outline,
            rule.power,
            scale.reach,
            kinds,
        )

    def _floor(self, scale: ObjectScale) -> float:
        """Returns the score under which no pixel is part of any object."""
        ranked = self._ranked
        enough = ranked[-min(ENOUGH_PIXELS, math.ceil(SEARCHED_SHARE * len(ranked)) + 1, len(ranked))]
        most = ranked[-MOST_PIXELS] if len(ranked) > MOST_PIXELS else -math.inf
        needed = min(enough, scale.threshold(sensitivity=100), scale.lowest_outline)
        return float(np.float32(max(scale.ground_score, most, needed)))


def complete(objects: Objects, scores: Array, valid: Array) -> Objects:
    """Returns the objects that touch no pixel which is still to be scored."""
    rows, cols = np.divmod(objects.pixels, scores.shape[1])
    waiting = np.zeros(len(rows), bool)
    for down, across in product((-1, 1), repeat=2):  # blocks are rectangles, so the corners are enough
        beside = (rows + down).clip(0, scores.shape[0] - 1), (cols + across).clip(0, scores.shape[1] - 1)
        waiting |= valid[beside] & np.isnan(scores[beside])
    return objects.where(~np.logical_or.reduceat(waiting, objects.starts[:-1]))
