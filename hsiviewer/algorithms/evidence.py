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
    opened,
    path_levels,
    weighted_mean,
)

RADII = (1 / 3, 2 / 3, 1)  # of the circles of neighbours, in object sizes
POINTS_A_CIRCLE = 12
SOFTENING = 0.03  # squared distances under this are all much the same
STRANGENESS_SHARE = 0.33  # of the height, so that one of many alike still stands out
GAP_REACH = 7  # pixels from which a gap in the data takes the height of the ground
GAP_CAUTION = 1.25  # the ground in a gap is taken to be this much higher, as it cannot be seen
REGROWTH = 2  # pixels by which the ground reclaims its own spurs and corners
CLUTTERED = 1.8  # in a scene of roughness 1, ground at this level quarters the evidence on it
MOST_CLUTTER = 9  # beyond this the discount grows only in proportion, so a strong object always shows
THICK = 3  # pixels; large and faint objects must be this thick, which markings and edges are not
FAINT_REACH = 5
FAINT_CONTRAST = 2.0  # a patch of this contrast is not faint, and gets half the evidence
WIDEST = 8 / 3  # in object sizes; a uniform patch must be narrower than this
PATCH_THICKNESS = 4
PATCH_TEXTURE = 10.0  # edges of this strength inside a patch halve its depth
PATCH_CLUTTER = 3.3  # and ground at this level halves its evidence
CLEAR_DEPTH = 2.4  # a shallower patch fades quickly

PEAK_WEIGHT = 4.0
SPIKE_WEIGHT = 12.0
FAINT_WEIGHT = 8.0
PATCH_WEIGHT = 3.0


@dataclass(frozen=True)
class Evidence:
    """Adds in quadrature the evidence for small and large objects, spikes, and faint and uniform patches.

    `size` is the greatest width in pixels of a small object. `roughness` is that of the scene as a whole.
    """

    size: int
    roughness: float

    @property
    def reach(self) -> int:
        """How far away a pixel can be and still affect the evidence."""
        large = self.size + GAP_REACH + 2 * self.size + REGROWTH + THICK - 1
        uniform = 1 + round(WIDEST * self.size) + PATCH_THICKNESS
        return max(large, uniform)

    def __call__(self, components: Array, rarity: Array, valid: Array) -> Array:
        """Returns the evidence at each pixel. `components` is (features, rows, cols)."""
        strangeness = np.sqrt(np.einsum("kij,kij->ij", components, components)) * valid
        rarity = rarity * valid
        neighbours = half_circles([share * self.size for share in RADII], POINTS_A_CIRCLE)
        contrasts = contrast(components, valid, neighbours, SOFTENING) * valid
        height = contrasts + STRANGENESS_SHARE * strangeness
        near, far = self._ground_levels(height, valid)

        clutter = self._clutter(near)
        small = PEAK_WEIGHT * (height - near) / clutter
        spikes = SPIKE_WEIGHT * _spikes(rarity) / clutter
        large = opened(PEAK_WEIGHT * (height - far) / self._clutter(far), THICK, valid)
        faint = FAINT_WEIGHT * _faint_patches(rarity, valid) / (1 + contrasts / FAINT_CONTRAST)
        uniform = PATCH_WEIGHT * self._uniform_patches(components, strangeness, valid)
        uniform /= 1 + near / PATCH_CLUTTER
        return np.asarray(np.sqrt(small**2 + spikes**2 + large**2 + faint**2 + uniform**2))

    def _ground_levels(self, height: Array, valid: Array) -> list[Array]:
        """Returns the heights that the ground keeps up for one object size, and for two.

        The ground is taken to go on through gaps in the data, and past the edge of the scene.
        """
        known = np.pad(valid, GAP_REACH)
        framed = np.pad(height, GAP_REACH)
        nearby = weighted_mean(framed, known, [1] * (2 * GAP_REACH + 1), otherwise=np.inf)
        levels = path_levels(np.where(known, framed, GAP_CAUTION * nearby), [self.size, 2 * self.size])
        inside = slice(GAP_REACH, -GAP_REACH)
        return [_regrown(level[inside, inside], height) for level in levels]

    def _clutter(self, ground: Array) -> Array:
        level = ground / (CLUTTERED * self.roughness)
        return np.asarray((1 + level) * (1 + np.minimum(level, MOST_CLUTTER)))

    def _uniform_patches(self, components: Array, strangeness: Array, valid: Array) -> Array:
        """Returns the strength of the edge around each pixel that lies in a patch of strange material.

        Contrast misses a roof or a tarpaulin, since each of its pixels has neighbours just like it.
        """
        edges = edge_strength(components, valid)
        weakest_way_out = -path_levels(-edges, [round(WIDEST * self.size)])[0]
        depth = np.minimum((weakest_way_out - edges) / (1 + edges / PATCH_TEXTURE), strangeness)
        with_rim = dilated(opened(depth, PATCH_THICKNESS, valid), 1)
        depth = np.minimum(with_rim, strangeness)
        return np.asarray(depth * np.square(np.minimum(depth / CLEAR_DEPTH, 1)))


def _regrown(level: Array, height: Array) -> Array:
    level = np.minimum(level, height)
    for _ in range(REGROWTH):
        level = np.minimum(dilated(level, 1), height)
    return level


def _spikes(rarity: Array) -> Array:
    """Returns the share by which a pixel tops a square around it. A target may straddle pixels."""
    around = np.minimum(fence(rarity, 1), fence(rarity, 2)).clip(1)
    # Only the middle of a target three pixels wide is clear of its square, so it shares with the rest.
    shared = np.minimum(dilated(rarity / around, 1), rarity * dilated(1 / around, 1))
    return np.asarray((shared - 1).clip(0))


def _faint_patches(rarity: Array, valid: Array) -> Array:
    """Returns the logarithm of the factor by which a few adjoining pixels top a wider square around them."""
    thick = opened(rarity, THICK, valid)
    return np.asarray(np.log((thick / fence(thick, FAINT_REACH).clip(1)).clip(1)))
