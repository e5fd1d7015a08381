"""The evidence that an object lies at each pixel, from its whitened components and its rarity.

Accuracy is flat around each constant here; docs/accuracy.md says how they were chosen.
"""

from dataclasses import dataclass

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.algorithms.surroundings import (
    contrast,
    dilated,
    edge_strength,
    fence,
    half_circles,
    path_levels,
    weighted_mean,
)

RADII = (1 / 3, 2 / 3, 1)  # of the circles of neighbours, in object sizes
POINTS_A_CIRCLE = 12
SOFTENING = 0.03
STRANGENESS_IN_CONTRAST = 0.25
LONG = 5 / 3  # in object sizes: anything longer is ground, unless it is a uniform patch
WIDEST = 8 / 3  # in object sizes: a uniform patch must be narrower than this
GAP_REACH = 6  # pixels from which a gap in the data takes the level of the ground
REGROWTH = 2  # pixels by which the ground reclaims its own spurs and corners
CLUTTERED = 1.4  # on a scene of roughness 1, a background of this level quarters the evidence on it
MOST_CLUTTER = 5  # beyond this the discount grows only in proportion, so a strong object always shows
FAINT_BLUR = (1, 4, 6, 4, 1)
FAINT_REACH = 5
PATCH_CORE = 2  # the reach of the square that must fit inside a uniform patch
CLEAR_EDGE = 2.5  # a patch with a weaker edge than this fades quickly

PEAK_WEIGHT = 3.3
LARGE_WEIGHT = 1.0
SPIKE_WEIGHT = 8.0
FAINT_WEIGHT = 2.5
PATCH_WEIGHT = 1.5


@dataclass(frozen=True)
class Evidence:
    """Sums the evidence for objects of each size.

    `size` is the width in pixels of the largest ordinary object. `roughness` is that of the scene as a whole.
    """

    size: int
    roughness: float

    @property
    def reach(self) -> int:
        """How far away a pixel can be and still affect the evidence."""
        peaks = self.size + GAP_REACH + round(LONG * self.size) + REGROWTH
        patches = 1 + round(WIDEST * self.size) + 2 * PATCH_CORE + 1
        return max(peaks, patches)

    def __call__(self, components: Array, rarity: Array, valid: Array, usable: Array) -> Array:
        """Returns the evidence at each pixel. `components` is (features, rows, cols)."""
        strangeness = np.sqrt(np.einsum("kij,kij->ij", components, components)) * valid
        rarity = rarity * valid
        neighbours = half_circles([share * self.size for share in RADII], POINTS_A_CIRCLE)
        height = contrast(components, usable, neighbours, SOFTENING) + STRANGENESS_IN_CONTRAST * strangeness
        near, far = self._background_levels(height, valid)

        level = near / (CLUTTERED * self.roughness)
        clutter = (1 + level) * (1 + np.minimum(level, MOST_CLUTTER))
        compact = PEAK_WEIGHT * (height - far) + SPIKE_WEIGHT * _spikes(rarity)
        compact += FAINT_WEIGHT * _faint_patches(rarity, valid)
        # An object longer than `size` is its own clutter, so it is judged against what lies farther off.
        large = LARGE_WEIGHT * (near - far) / np.square(1 + far)
        patches = PATCH_WEIGHT * self._uniform_patches(components, strangeness, valid)
        return np.asarray((compact / clutter + large + patches) * valid)

    def _background_levels(self, height: Array, valid: Array) -> list[Array]:
        """Returns the levels that the ground keeps up for one object size, and for `LONG` of them.

        The ground is taken to go on through gaps and past the scene's edge, at its mean height nearby.
        """
        known = np.pad(valid, GAP_REACH)
        framed = np.pad(height, GAP_REACH)
        nearby = weighted_mean(framed, known, [1] * (2 * GAP_REACH + 1), otherwise=np.inf)
        levels = path_levels(np.where(known, framed, nearby), [self.size, round(LONG * self.size)])
        inside = slice(GAP_REACH, -GAP_REACH)
        ceiling = height * valid
        return [_regrown(np.minimum(level[inside, inside], ceiling), ceiling) for level in levels]

    def _uniform_patches(self, components: Array, strangeness: Array, valid: Array) -> Array:
        """Returns the strength of the edge around each pixel that lies in a patch of strange material.

        Contrast misses a roof or a tarpaulin, since each of its pixels has neighbours just like it.
        """
        edges = edge_strength(components, valid)
        weakest_way_out = -path_levels(-edges, [round(WIDEST * self.size)])[0]
        depth = np.minimum(weakest_way_out - edges, strangeness)
        cores = -dilated(-depth, PATCH_CORE)
        depth = np.minimum(dilated(cores, PATCH_CORE + 1), strangeness)  # one more for the edge itself
        return np.asarray(depth * np.square(np.minimum(depth / CLEAR_EDGE, 1)))


def _regrown(level: Array, ceiling: Array) -> Array:
    for _ in range(REGROWTH):
        level = np.minimum(dilated(level, 1), ceiling)
    return level


def _spikes(rarity: Array) -> Array:
    """Returns the share by which a pixel tops a square around it. A target may straddle pixels."""
    around = np.minimum(fence(rarity, 1), fence(rarity, 2))
    return np.asarray((rarity / around.clip(1) - 1).clip(0))


def _faint_patches(rarity: Array, valid: Array) -> Array:
    """Returns the logarithm of the factor by which the smoothed rarity tops a wider square around it."""
    smooth = weighted_mean(rarity, valid, FAINT_BLUR) * valid
    return np.asarray(np.log((smooth / fence(smooth, FAINT_REACH).clip(1)).clip(1)))
