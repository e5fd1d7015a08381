"""A close look at one detected object."""

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.imaging.blocks import Window, extent, grown
from hsiviewer.imaging.shapes import Pixels

CHIP_ACROSS = 19  # image pixels at the least
MOST_CHIP_SAMPLES = 64  # along a side; a wider chip skips pixels
BRIGHT_ENOUGH = 170  # of 255, for a chip's brightest sample
MOST_GAIN = 4
OUTLINE = (240, 249, 33, 255)


def chip_window(outline: Pixels) -> Window:
    """Returns the square around an object that its chip shows. It may reach beyond the image."""
    across = max(CHIP_ACROSS, 2 * max(outline.rows, outline.cols))
    top = outline.top + (outline.rows - across) // 2
    left = outline.left + (outline.cols - across) // 2
    return slice(top, top + across), slice(left, left + across)


def chip(picture: Array, outline: Pixels) -> Array:
    """Returns (k, k, 4) uint8: the picture in an object's `chip_window`, transparent beyond the image."""
    window = chip_window(outline)
    across = extent(window)[0]
    if across <= MOST_CHIP_SAMPLES and grown(window, 0, picture.shape) == window:
        return picture[window]
    samples = min(across, MOST_CHIP_SAMPLES)
    rows, cols = (span.start + (2 * np.arange(samples) + 1) * across // (2 * samples) for span in window)
    seen = np.ix_(rows.clip(0, picture.shape[0] - 1), cols.clip(0, picture.shape[1] - 1))
    on_image = (seen[0] == rows[:, None]) & (seen[1] == cols)
    return np.asarray(picture[seen] * on_image[..., None])


def brightened(picture: Array) -> Array:
    """Returns a chip of water or shadow bright enough to judge. Other chips stay as they are."""
    gain = min(MOST_GAIN, BRIGHT_ENOUGH / max(1, int(picture[..., :3].max())))
    return picture if gain <= 1 else (picture * [gain, gain, gain, 1]).astype(np.uint8)
