"""Pictures of a run that has not finished."""

import time
from collections.abc import Callable

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.algorithms.thresholds import top_share_threshold
from hsiviewer.analysis.detection.result import Result
from hsiviewer.imaging.blocks import Window
from hsiviewer.imaging.pictures.overlay import ScoreImage

FIRST_PREVIEW = 0.3  # seconds before a view that is only partly scored is shown
PREVIEW_INTERVAL = 0.15
SUSPECTS = 1500  # of the last run's highest pixels, which a first answer rescores one by one


def suspects(last: Result, view: Window) -> Array:
    rows, cols = np.nonzero(last.scores[view] > last.ranked[-min(SUSPECTS, len(last.ranked))])
    return np.asarray((rows + view[0].start) * last.scores.shape[1] + cols + view[1].start)


class Previews:
    """Turns unfinished scores into pictures, on the worker's thread and never for long."""

    def __init__(self, share: float, show: Callable[[ScoreImage, float], None]) -> None:
        self._share, self._show = share, show
        self._due, self._filled = time.monotonic() + FIRST_PREVIEW, False

    def __call__(self, scores: Array, filled: bool) -> None:
        # A view that is only partly scored would flicker, so it is shown only if filling it takes long.
        started, first = time.monotonic(), filled and not self._filled
        if not first and (started < self._due or self._filled > filled):
            return
        step = int(max(1, (scores.size / 200_000) ** 0.5))
        sample = scores[::step, ::step]
        if len(ranked := np.sort(sample[~np.isnan(sample)])):
            self._show(ScoreImage(scores.copy(), ranked), top_share_threshold(ranked, self._share).score)
        self._filled = filled
        self._due = time.monotonic() + max(PREVIEW_INTERVAL, 8 * (time.monotonic() - started))
