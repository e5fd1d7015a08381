"""Recognising fill that a file does not declare.

A flat pixel holds one value in every band. No ground looks like that, so flat pixels that reach the edge of
the data are fill. A flat pixel inside the scene may be a saturated glint, which is data.
"""

import numpy as np

from hsiviewer.algorithms.arrays import Array

USUAL_FILLS = (-(2**31), -32768, -32767, -9999, -999, 32767, 65535, 2**31 - 1, 2**32 - 1)
FEW_BANDS = 4  # with so few, ground is often flat, so only the usual values can be fill
MANY_BANDS = 10  # with so many, ground is never flat by chance
MOST_FILLS = 4  # an edge with more values than this belongs to a grey picture
FAR_BEYOND = 100  # times the largest measurement


def find_fill(flat: Array, levels: Array, blank: Array, measured: Array, bands: int) -> Array:
    """Returns the (rows, cols) mask of the flat pixels that are fill.

    `levels` holds the value of each flat pixel, `blank` masks the known no-data, and `measured` is the
    least and the greatest value of all other pixels.
    """
    from scipy import ndimage

    fill = np.zeros(flat.shape, bool)
    if np.isnan(measured).any():
        return fill
    parts, count = ndimage.label(flat | blank, np.ones((3, 3)))
    reaches_edge = np.zeros(count + 1, bool)
    reaches_edge[np.concatenate([parts[0], parts[-1], parts[:, 0], parts[:, -1]])] = True
    outer = flat & reaches_edge[parts]
    on_edge = np.unique(levels[outer]).tolist()
    if len(on_edge) > MOST_FILLS:
        on_edge = [value for value in on_edge if value in USUAL_FILLS]
    low, high = measured
    for value in {*on_edge, *USUAL_FILLS}:
        same = flat & (levels == value)
        if value in on_edge:
            ordinary = value >= 0 and value not in USUAL_FILLS and low < value < high
            if ordinary and (bands < MANY_BANDS or same.mean() > 0.5):
                continue
            may_be_ground = 0 <= value < 2 * high
            fill |= same & outer if may_be_ground else same
        elif value < 0 or (levels.dtype.kind == "f" and is_far_beyond(value, measured)):
            fill |= same
    return fill


def is_far_beyond(value: float, measured: Array) -> bool:
    return bool(abs(value) > FAR_BEYOND * np.abs(measured).max())
