"""Whether the drawn background can be trusted: what should not be in it, and what it leaves out."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hsiviewer.algorithms.arrays import Array, spans
from hsiviewer.algorithms.statistics import robust_distance
from hsiviewer.analysis.detection.result import Result
from hsiviewer.analysis.detection.selection import select
from hsiviewer.errors import InputError
from hsiviewer.work import Work, serial_blas

FENCE = 3.0  # interquartile ranges above the upper quartile, on a log scale
BROAD = 7  # pixels across: wider than this, high scores are ground rather than an object


@dataclass(frozen=True)
class BackgroundCheck:
    outliers: Array  # (rows, cols): background pixels far from the rest of it
    unrepresented: Array  # (rows, cols): broad areas unlike any of the background
    unrepresented_share: float  # of the valid pixels
    highest_elsewhere: float  # the top score outside the background

    @cached_property
    def outlier_pixels(self) -> Array:
        """As flat indexes."""
        return np.flatnonzero(self.outliers)


def check_background(result: Result, work: Work | None = None) -> BackgroundCheck:
    """Looks for outliers inside a run's background regions, and for broad ground that they leave out.

    Both are (rows, cols) masks. The run must have had background regions.

    Example:
        ground = hsiviewer.Region(shapes=[hsiviewer.Rectangle(top=0, left=0, bottom=30, right=30)])
        check = hsiviewer.check_background(hsiviewer.detect(cube, "rx", background=ground))
        print(check.outliers.sum(), check.unrepresented_share)
    """
    from scipy.ndimage import maximum_filter, minimum_filter

    if result.source:
        raise InputError(
            f"This run reuses the model of {result.source.cube.name}; check the background there."
        )
    if result.held_out is None:
        raise InputError("This run had no background regions; draw some and run again.")
    work = work or Work()
    with serial_blas():
        training = select(result.cube, result.setup, result.method, work)
        pixels = training.background_pixels.pixels
        engine = training.engine
        outliers = np.zeros(result.scores.shape, bool)
        pool = training.background(1000).pool
        # The detector has learnt its own background, outliers and all, so it cannot be their judge.
        if len(pool) > 20 and np.ptp(pool, axis=0).any():
            distance = robust_distance(pool)
            blocks = work.map(lambda span: distance(engine.spectra(pixels[span])), spans(len(pixels), 4096))
            logs = np.log(np.concatenate(blocks) + 1e-30)
            lower, upper = np.quantile(logs, [0.25, 0.75])
            outliers.flat[pixels[logs > upper + FENCE * (upper - lower)]] = True
    elsewhere = np.where(np.isnan(result.scores), -np.inf, result.scores)
    elsewhere.flat[pixels] = -np.inf
    strange = elsewhere > result.held_out[int(0.99 * (len(result.held_out) - 1))]
    broad = maximum_filter(minimum_filter(strange, BROAD), BROAD)
    return BackgroundCheck(
        outliers, broad, np.count_nonzero(broad) / len(result.ranked), float(elsewhere.max())
    )
