"""A close look at one detected object."""

from typing import Protocol

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.imaging.blocks import Window, extent, grown
from hsiviewer.imaging.pictures.overlay import rim
from hsiviewer.imaging.shapes import Pixels

SIDE = 96
LEAST_ACROSS = 15  # image pixels, so that a lone pixel is seen in its surroundings
CHIP_ACROSS = 21  # image pixels at the least
MOST_CHIP_SAMPLES = 64  # along a side; a wider chip skips pixels
BRIGHT_ENOUGH = 170  # of 255, for a chip's brightest sample
MOST_GAIN = 4
OUTLINE = (240, 249, 33, 255)
EDGE = (26, 28, 32, 255)  # so that the outline shows on white ground too


class Found(Protocol):
    """An object in an image of ranks."""

    @property
    def rank(self) -> int: ...
    @property
    def row(self) -> int: ...
    @property
    def col(self) -> int: ...
    @property
    def pixels(self) -> int: ...


def object_window(ranks: Array, found: Found) -> Window:
    """The smallest that holds the object. Being connected, it reaches no farther than its pixel count."""
    peak = slice(found.row, found.row + 1), slice(found.col, found.col + 1)
    near = grown(peak, found.pixels - 1, ranks.shape)
    inside = ranks[near] == found.rank
    rows, cols = (np.flatnonzero(inside.any(axis=1 - axis)) + near[axis].start for axis in (0, 1))
    return slice(int(rows[0]), int(rows[-1]) + 1), slice(int(cols[0]), int(cols[-1]) + 1)


def thumbnail(picture: Array, ranks: Array, found: Found, side: int = SIDE) -> Array:
    """(side, side, 4) uint8: the picture around the object, with its outline."""
    box = object_window(ranks, found)
    across = max(LEAST_ACROSS, *(3 * (span.stop - span.start) // 2 for span in box))
    rows, cols = ((span.start + span.stop - across) // 2 + np.arange(side) * across // side for span in box)
    seen = np.ix_(rows.clip(0, len(ranks) - 1), cols.clip(0, ranks.shape[1] - 1))
    on_image = (seen[0] == rows[:, None]) & (seen[1] == cols)
    image: Array = picture[seen] * on_image[..., None]
    inside = (ranks[seen] == found.rank) & on_image
    line = rim(inside, 1)
    image[line], image[rim(inside | line, 1)] = OUTLINE, EDGE
    return image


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
    samples = min(across, MOST_CHIP_SAMPLES)
    rows, cols = (span.start + (2 * np.arange(samples) + 1) * across // (2 * samples) for span in window)
    seen = np.ix_(rows.clip(0, picture.shape[0] - 1), cols.clip(0, picture.shape[1] - 1))
    on_image = (seen[0] == rows[:, None]) & (seen[1] == cols)
    return np.asarray(picture[seen] * on_image[..., None])


def brightened(picture: Array) -> Array:
    """Returns a chip of water or shadow bright enough to judge. Other chips stay as they are."""
    gain = min(MOST_GAIN, BRIGHT_ENOUGH / max(1, int(picture[..., :3].max())))
    return picture if gain <= 1 else (picture * [gain, gain, gain, 1]).astype(np.uint8)
