"""Signs that a detection was made by the sensor rather than by the ground."""

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.analysis.detection.result import Result
from hsiviewer.imaging.blocks import Window, grown

ARTEFACTS = {
    "One-band spike": "Nearly all of the difference is in one band, as from a faulty detector element.",
    "Stripe": "High scores run along this whole row or column, as from a miscalibrated detector element.",
    "Saturation": "Several bands sit at one highest value, so the sensor was probably overloaded.",
    "Swath edge": "It touches the edge of the data, where resampling and stray light distort spectra.",
    "Corrected": "The sensor had a fault at this pixel, which was corrected before it was scored.",
}
STRIPE_LENGTH = 20  # pixels on either side
SATURATED_BANDS = 3


def artefacts(result: Result, row: int, col: int, excess: Array) -> list[str]:
    """Keys of ARTEFACTS. `excess` is the pixel's departure from the background in each band in use."""
    pixel = slice(row, row + 1), slice(col, col + 1)
    near = grown(pixel, 1, result.scores.shape)
    corrections = result.engine.corrections
    found = (
        len(excess) > 4 and np.abs(excess).max() > 8 and np.square(excess).max() > 0.7 * excess @ excess,
        _striped(result, result.scores, row, col) or _striped(result, result.scores.T, col, row),
        _saturated(result.cube.stored(pixel)[0, 0, result.bands]),
        np.count_nonzero(~np.isnan(result.scores[near])) < 9 and not _is_cut_off(result, near),
        corrections is not None and corrections.touched[row, col],
    )
    return [name for name, applies in zip(ARTEFACTS, found, strict=True) if applies]


def _is_cut_off(result: Result, near: Window) -> bool:
    """Says whether the scores end here only because of a mask or a region."""
    limited = result.engine.searched is not None
    return limited and np.count_nonzero(result.cube.valid_mask(result.bands)[near]) == 9


def _striped(result: Result, scores: Array, along: int, line: int) -> bool:
    """Whether a column stands above both of the columns that flank it, nearly all along a stretch."""
    stretch = scores[max(0, along - STRIPE_LENGTH) : along + STRIPE_LENGTH + 1]
    flanks = [side for side in (line - 2, line + 2) if 0 <= side < scores.shape[1]]
    if len(stretch) < STRIPE_LENGTH or not flanks:
        return False
    high = stretch[:, line] > result.ranked[int(0.9 * len(result.ranked))]
    return bool((high & (stretch[:, line] > stretch[:, flanks].max(axis=1))).mean() > 0.85)


def _saturated(stored: Array) -> bool:
    top = stored.max()
    if stored.dtype.kind == "f":
        return bool(np.count_nonzero(stored == top) >= SATURATED_BANDS)
    # Whole numbers tie by chance, except at the top of a converter's range.
    full_scale = top >= 255 and int(top) & (int(top) + 1) == 0
    return bool(np.count_nonzero(stored == top) >= (2 if full_scale else 2 * SATURATED_BANDS))
