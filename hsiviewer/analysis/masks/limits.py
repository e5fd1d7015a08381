"""Where a run looks, given its areas to search and to ignore, and its mask."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.analysis.cube_memory import remembered
from hsiviewer.analysis.masks.band_math import evaluate
from hsiviewer.analysis.masks.expression import parse
from hsiviewer.errors import InputError
from hsiviewer.imaging.blocks import bounds, grown
from hsiviewer.imaging.cube import Cube
from hsiviewer.imaging.region import Region, covered
from hsiviewer.work import Work

SURROUNDINGS = 64  # pixels around an area to search, so that even a small one has ground to be judged against
LEARNED_FROM = ("background", "target", "learnt")


@dataclass(frozen=True)
class Limits:
    """Four (rows, cols) masks."""

    seen: Array  # all that the run reads
    left_out: Array  # neither listed nor learned from
    masked: Array  # the part of that which band math chose, and which is ordinary ground
    searched: Array


def find_limits(
    cube: Cube, valid: Array, regions: Sequence[Region], mask: str | None, work: Work
) -> Limits | None:
    """Returns None if nothing limits the search. Raises InputError if nothing is left of it."""
    roles = {region.role for region in regions}
    if not (mask or roles & {"search", "ignore"}):
        return None
    left_out = covered(regions, "ignore", cube.shape)
    searched = valid & ~left_out
    if "search" in roles:
        searched &= covered(regions, "search", cube.shape)
    if not searched.any():
        raise InputError(
            f"No pixel of {cube.name} with data is left to search; "
            "move the areas to search onto data, or ignore less."
        )
    seen = valid
    if "search" in roles:
        drawn = covered([region for region in regions if region.role in LEARNED_FROM], None, cube.shape)
        seen = valid & (_with_surroundings(searched) | drawn)
    masked = np.zeros_like(valid)
    if mask:
        # An example of a target may well be made of what is masked, and is wanted all the same.
        masked = remembered(cube, "mask", mask, seen, lambda: evaluate(cube, parse(mask), work, seen))
        searched &= ~masked
        masked = masked & ~covered(regions, "target", cube.shape) & ~left_out
        left_out |= masked
    if not searched.any():
        raise InputError(f"The mask leaves nothing of {cube.name} to search; change its threshold.")
    return Limits(seen, left_out, masked, searched)


def _with_surroundings(area: Array) -> Array:
    from scipy.ndimage import maximum_filter

    window = grown(bounds(area), SURROUNDINGS, area.shape)
    wider = area.copy()
    wider[window] = maximum_filter(area[window], 2 * SURROUNDINGS + 1)
    return wider
