"""From an image of scores to whole objects, each with its own outline.

Only the highest pixels take part, as a list and not as an image. So the cost is small on any scene, and the
scene needs no cutting into blocks.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from hsiviewer.algorithms.arrays import Array

LEVELLED = 9.0  # within exp(−9) of its reach a score has levelled off, and the kernel's stretch takes over


@dataclass(frozen=True, eq=False)
class Objects:
    """Objects that do not overlap, from the highest peak down.

    Object i has the flat indexes `pixels[starts[i] : starts[i + 1]]`, of which the first is its peak.
    """

    pixels: Array
    starts: Array
    peaks: Array  # the highest score of each

    def __len__(self) -> int:
        return len(self.peaks)

    def __add__(self, weaker: "Objects") -> "Objects":
        return Objects(
            np.concatenate([self.pixels, weaker.pixels]),
            np.concatenate([self.starts[:-1], weaker.starts + len(self.pixels)]),
            np.concatenate([self.peaks, weaker.peaks]),
        )

    def __getitem__(self, span: slice) -> "Objects":
        first, last, _ = span.indices(len(self))
        starts = self.starts[first : last + 1]
        return Objects(self.pixels[starts[0] : starts[-1]], starts - starts[0], self.peaks[first:last])

    @property
    def sizes(self) -> Array:
        return np.diff(self.starts)

    @property
    def owners(self) -> Array:
        """The index of the object that each of `pixels` belongs to."""
        return np.arange(len(self)).repeat(self.sizes)

    def count_above(self, score: float) -> int:
        """Returns how many objects have a peak above this score."""
        return int(np.count_nonzero(self.peaks > score))

    def sized(self, least: int, most: int | None) -> "Objects":
        """Returns the objects whose number of pixels lies within these limits."""
        if least == 1 and most is None:
            return self
        sizes = self.sizes
        return self.where((sizes >= least) & (sizes <= (most or len(self.pixels))))

    def where(self, kept: Array) -> "Objects":
        """Returns the objects that this mask, with a value for each, keeps."""
        sizes = self.sizes
        return Objects(self.pixels[kept.repeat(sizes)], _starts(sizes[kept]), self.peaks[kept])


def connected_objects(scores: Array, threshold: float) -> Objects:
    """Returns the 8-connected groups of the pixels that score above the threshold."""
    from scipy.ndimage import label

    flagged = scores > threshold
    labels, count = label(flagged, np.ones((3, 3)))
    pixels = np.flatnonzero(flagged)
    owners = labels.ravel()[pixels] - 1
    values = scores.ravel()[pixels]
    peaks = np.full(count, -np.inf, scores.dtype)
    np.maximum.at(peaks, owners, values)
    order = np.argsort(-peaks, kind="stable")
    ranks = np.empty(count, int)
    ranks[order] = np.arange(count)
    peak_first = np.argsort(2 * ranks[owners] + (values < peaks[owners]), kind="stable")
    return Objects(pixels[peak_first], _starts(np.bincount(owners, minlength=count)[order]), peaks[order])


def whole_objects(
    scores: Array,
    floor: float,
    ground: float,
    saddle: float,
    outline: float,
    power: float = 1,
    reach: float = math.inf,
    kinds: Callable[[Array], Array] | None = None,
) -> Objects:
    """Returns an object for each peak that stands clear of its neighbours, among the scores above `floor`.

    A pixel's height is its score's excess over `ground`, to this `power`. Each pixel belongs to the peak
    that it reaches by the steepest way up, as in a watershed. A peak is part of a higher one unless every
    way between them dips under `saddle` of its height. An object is what adjoins its peak above `outline`
    of the peak's height. `ground` and the heights are in terms of `unsaturated(scores, reach)`.
    `kinds` numbers some flat indexes, with −1 for any kind. Pixels of different kinds do not touch.
    """
    pixels = np.flatnonzero(scores > floor)
    # From here on a pixel is known by its place in this order, so the lesser of two is the higher.
    pixels = pixels[np.argsort(-scores.ravel()[pixels], kind="stable")]
    values = scores.ravel()[pixels]
    heights = (unsaturated(values, reach) - ground).clip(0) ** power
    upper, lower = _neighbours(pixels, scores.shape)
    if kinds:
        kind = kinds(pixels)
        touching = (kind[upper] == kind[lower]) | (kind[lower] < 0)
        upper = upper[touching]
        lower = lower[touching]

    summits, hills = np.unique(_climbed(len(pixels), upper, lower), return_inverse=True)
    crossing = hills[upper] != hills[lower]
    sides = np.array([hills[upper[crossing]], hills[lower[crossing]]])
    passes = heights[lower[crossing]]
    owners = _merged(sides, passes, saddle * heights[summits])

    levels = outline * heights[summits[owners]]
    within = (owners[sides[0]] == owners[sides[1]]) & (passes >= levels[sides[0]])
    attached = first_joined(len(summits), sides[:, within]) == owners
    kept = np.flatnonzero(attached[hills] & (heights >= levels[hills]))
    keepers = owners[hills[kept]]
    tops, sizes = np.unique(keepers, return_counts=True)
    return Objects(pixels[kept[np.argsort(keepers, kind="stable")]], _starts(sizes), values[summits[tops]])


def unsaturated(scores: Array, reach: float) -> Array:
    """Returns the scores on a scale that does not level off, if they have a finite `reach`.

    An RBF score nears its reach as 1 − exp(−d²/2σ²) does, which crowds strong and weak objects together, and
    differently at each σ. This gives back d²/2σ², roughly, and undoes the kernel's stretch beyond the reach.
    """
    values = np.asarray(scores, float)
    if math.isinf(reach):
        return values
    excess = values / reach - 1
    return np.asarray(np.expm1(excess.clip(0, 700)) - np.log(np.maximum(-excess, math.exp(-LEVELLED))))


def saturated(value: float, reach: float) -> float:
    """Returns the score that `unsaturated` turns into this value."""
    if math.isinf(reach):
        return value
    return reach * (1 + math.log1p(value - LEVELLED) if value > LEVELLED else -math.expm1(-value))


def _starts(sizes: Array) -> Array:
    return np.concatenate([[0], np.cumsum(sizes)])


def _neighbours(pixels: Array, shape: tuple[int, ...]) -> tuple[Array, Array]:
    """Returns each pair of these pixels that touch, as places in the list: the earlier, and the later."""
    width = shape[1] + 1  # a spare column keeps the end of a row from touching the start of the next
    cells = pixels + pixels // shape[1]
    places = np.zeros((shape[0] + 2) * width, np.int32)
    places[cells] = np.arange(1, len(pixels) + 1)
    beside = np.array([places[cells + step] for step in (1, width - 1, width, width + 1)])
    touching = np.flatnonzero(beside)
    own = (touching % max(1, len(pixels))).astype(np.int32)
    other = beside.ravel()[touching] - 1
    return np.minimum(own, other), np.maximum(own, other)


def _climbed(count: int, upper: Array, lower: Array) -> Array:
    """Returns the summit that each pixel reaches by always stepping to its highest neighbour."""
    reached = np.arange(count, dtype=np.int32)
    np.minimum.at(reached, lower, upper)
    while not np.array_equal(further := reached[reached], reached):
        reached = further
    return reached


def _merged(sides: Array, passes: Array, least: Array) -> Array:
    """Returns the highest hill of the object that each hill is part of.

    Each hill joins what lies over its highest pass, if that reaches its `least`. Then the groups do so.
    """
    owners = np.arange(len(least))
    here, there = np.concatenate([sides, sides[::-1]], axis=1)
    passes = np.tile(passes, 2)
    while (possible := (here != there) & (passes >= least[here])).any():
        here = here[possible]
        there = there[possible]
        passes = passes[possible]
        best = np.zeros(len(least))
        np.maximum.at(best, here, passes)
        # One pass for each hill, or a hill that lies evenly between two objects would unite them.
        highest = passes == best[here]
        over = np.arange(len(least))
        over[here[highest]] = there[highest]
        joined = first_joined(len(least), np.array([np.arange(len(least)), over]))
        owners = joined[owners]
        here = joined[here]
        there = joined[there]
    return owners


def first_joined(count: int, links: Array) -> Array:
    """Returns, for each of `count` things, the first of those that the (2, n) links connect it to."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(links.shape[1], bool), tuple(links)), shape=(count, count))
    groups = connected_components(graph, directed=False)[1]
    return np.asarray(np.unique(groups, return_index=True)[1][groups])
