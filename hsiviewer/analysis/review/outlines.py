"""Building the outlines of objects from pixels, and taking them apart."""

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.imaging.shapes import Pixels


def outline_of(rows: Array, cols: Array) -> Pixels:
    """Returns the outline of these pixels, of which there must be at least one."""
    top = int(rows.min())
    left = int(cols.min())
    mask = np.zeros((rows.max() - top + 1, cols.max() - left + 1), bool)
    mask[rows - top, cols - left] = True
    return Pixels.of(mask).moved(top, left)


def pixels_of(outline: Pixels) -> tuple[Array, Array]:
    """Returns the rows and the columns of an outline's pixels."""
    rows, cols = np.nonzero(outline.mask(outline.window()))
    return rows + outline.top, cols + outline.left


def size_of(outline: Pixels) -> int:
    """Returns the number of pixels in an outline."""
    return int(np.count_nonzero(outline.mask(outline.window())))


def holds(outline: Pixels, row: int, col: int) -> bool:
    """Returns whether this pixel is inside the outline."""
    return bool(outline.mask((slice(row, row + 1), slice(col, col + 1))).any())
