"""The shapes that faults make in an image: lone pixels, and thin lines along the rows or the columns."""

import numpy as np

from hsiviewer.algorithms.arrays import Array

AROUND = np.array([(-1, -1), (-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0), (1, 1)])
LEAST_BRIEF = 3  # this many separate faults in one band of one line show that the line is faulty there
LEAST_THIN = 8  # and so do this many that have nothing like them on either side
LEAST_ZEROS = 12


def in_patches(pixels: Array, bands: Array, zero: Array, shared: Array, cols: int) -> Array:
    """Says which of these pixels have a real feature, as it covers a patch of several adjoining pixels.

    Args:
        pixels: The sorted flat indexes of pixels that seem to have wrong samples.
        bands: The band of each in which it is most wrong.
        zero: Whether that sample is zero.
        shared: (n, 8), whether each neighbour in the order of AROUND has the same feature.
        cols: The width of the image.
    """
    faulty = np.zeros(len(pixels), bool)
    for axis, line in enumerate(np.divmod(pixels, cols)):
        element = np.unique(line * (bands.max(initial=0) + 1) + bands, return_inverse=True)[1]
        thin = ~shared[:, AROUND[:, axis] != 0].any(axis=1)
        brief = ~shared[:, AROUND[:, 1 - axis] != 0].any(axis=1)
        faulty |= thin & zero
        for kind, least in ((brief, LEAST_BRIEF), (thin, LEAST_THIN), (zero, LEAST_ZEROS)):
            faulty |= np.bincount(element, kind)[element] >= least
    inner = (shared.sum(axis=1) >= 2) & ~faulty
    beside = np.isin(pixels[:, None] + AROUND @ [cols, 1], pixels[inner])
    return np.asarray(inner | (beside & shared).any(axis=1) & ~faulty)


def thin_lines(mask: Array, least_length: int, most_thickness: int) -> Array:
    """Returns the parts of a mask that run far along a row or a column, and are only a few pixels thick."""
    lines = np.zeros_like(mask)
    for view, found in ((mask, lines), (mask.T, lines.T)):
        length = min(least_length, view.shape[1])
        if length < least_length // 2:
            continue
        for line in np.flatnonzero(view.sum(axis=1) >= length):
            sides = [side for side in (line - most_thickness, line + most_thickness) if 0 <= side < len(view)]
            for start, stop in np.flatnonzero(np.diff(view[line], prepend=False, append=False)).reshape(
                -1, 2
            ):
                if stop - start >= length and sides and view[sides, start:stop].mean(axis=1).max() < 0.5:
                    found[line, start:stop] = True
    return lines
