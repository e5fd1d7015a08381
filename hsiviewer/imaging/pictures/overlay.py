"""Scores as colour. The screen and the exported picture both draw through here."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Literal

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.imaging.blocks import Window, contains, whole

Mode = Literal["heat", "mask", "outlines", "grey"]
Scale = Literal["log", "rank", "linear"]
# All are safe for colour-blind eyes. The darkest part of each is skipped, as it would read as shadow.
COLOUR_MAPS = {"plasma": 0.3, "inferno": 0.35, "viridis": 0.35, "cividis": 0.4}
NEAR_MISS_OPACITY = 0.5
GREYS = np.arange(256, dtype=np.uint8)[:, None].repeat(3, axis=1)


@dataclass(frozen=True)
class OverlayStyle:
    mode: Mode = "heat"
    opacity: float = 0.6
    colour_map: str = "plasma"
    scale: Scale = "log"


class ScoreImage:
    """Scores, sorted for thresholds and reduced by block maximum so that no peak vanishes zoomed out."""

    def __init__(self, scores: Array, ranked: Array | None = None) -> None:
        self.scores = scores
        self.ranked = np.sort(scores[~np.isnan(scores)]) if ranked is None else ranked
        self._levels = [scores]
        while max(self._levels[-1].shape) > 1:
            self._levels.append(_halved(_halved(self._levels[-1]).T).T)

    def reduced(self, step: int) -> Array:
        """One value for each `step` × `step` cell; `step` is a power of two."""
        return self._levels[min(step.bit_length(), len(self._levels)) - 1]


def _halved(values: Array) -> Array:
    halved = values[::2].copy(order="K")
    paired = len(values) // 2  # an odd last row stands alone
    np.fmax(halved[:paired], values[1::2], out=halved[:paired])
    return halved


@cache
def palette(name: str) -> Array:
    """(256, 3) uint8."""
    from cmap import Colormap

    return np.asarray(Colormap(name)(np.linspace(COLOUR_MAPS[name], 1, 256), bytes=True)[:, :3])


def count_above(ranked: Array, score: float) -> int:
    return len(ranked) - int(np.searchsorted(ranked, np.float32(score), "right"))


@dataclass(frozen=True, eq=False)
class Overlay:
    """Colour starts a little below the threshold, so near misses show faintly and the rest stays clear."""

    image: ScoreImage
    threshold: float
    style: OverlayStyle
    listed: Array | None = None  # the flagged pixels as flat indexes, unless they are all above the threshold

    @cached_property
    def _tail(self) -> Array:
        """The sorted scores that get any colour."""
        ranked = self.image.ranked
        if self.style.mode == "grey":
            return ranked
        flagged = count_above(ranked, self.threshold) if self.listed is None else len(self.listed)
        near_misses = max(min(flagged, len(ranked) // 200), len(ranked) // 1000) + 1
        return ranked[-(flagged + near_misses) :]

    @property
    def score_range(self) -> tuple[float, float]:
        return float(self._tail[0]), float(self._tail[-1])

    def position(self, scores: Array) -> Array:
        """Where scores fall on the colour map, from 0 to 1."""
        low, high = self.score_range
        if self.style.scale == "rank":
            return np.asarray(
                np.searchsorted(self._tail, scores.astype(np.float32), "right") / len(self._tail)
            )
        excess = (scores.astype(np.float64) - low).clip(0)
        span = high - low or 1
        if self.style.scale == "linear":
            return np.asarray((excess / span).clip(0, 1))
        knee = float(self._tail[len(self._tail) // 2]) - low or span
        return np.asarray((np.log1p(excess / knee) / np.log1p(span / knee)).clip(0, 1))

    def render(self, window: Window | None = None, step: int = 1, magnify: int = 1) -> Array:
        """RGBA for a window of the cells of `step` pixels. `magnify` draws outlines finer than a pixel."""
        scores = self.image.reduced(step)[window or ...]
        if self.style.mode == "grey":
            return self._grey(scores)
        flagged = scores > self.threshold if self.listed is None else self._listed_cells(window, step)
        colours = palette(self.style.colour_map)
        opacity = 255 * self.style.opacity
        if self.style.mode != "heat":
            shown = flagged if self.style.mode == "mask" else rim(flagged, magnify)
            image = np.zeros((*shown.shape, 4), np.uint8)
            image[shown] = (*colours[-1], round(opacity))
            return image
        low = self.score_range[0]
        shown = flagged | (scores > low)
        values = scores[shown]
        image = np.zeros((*scores.shape, 4), np.uint8)
        nearness = (values - low) / (min(self.threshold, self.score_range[1]) - low or 1)
        alpha = opacity * np.where(flagged[shown], 1, NEAR_MISS_OPACITY * nearness.clip(0, 1))
        image[shown] = np.column_stack([colours[(255 * self.position(values)).astype(int)], alpha.round()])
        return image

    @property
    def colours(self) -> Array:
        """The colours from the lowest score shown to the highest, (256, 3) uint8."""
        return GREYS if self.style.mode == "grey" else palette(self.style.colour_map)

    def _grey(self, scores: Array) -> Array:
        """Every score is shown, and hides the image beneath."""
        scored = ~np.isnan(scores)
        levels = (255 * self.position(np.where(scored, scores, self.score_range[0]))).astype(np.uint8)
        return np.dstack([levels, levels, levels, scored * np.uint8(255)])

    def _listed_cells(self, window: Window | None, step: int) -> Array:
        assert self.listed is not None
        down, across = window or whole(self.image.reduced(step).shape)
        rows, cols = (index // step for index in np.divmod(self.listed, self.image.scores.shape[1]))
        flagged = np.zeros(self.image.reduced(step)[down, across].shape, bool)
        seen = contains((down, across), rows, cols)
        flagged[rows[seen] - down.start, cols[seen] - across.start] = True
        return flagged


def any_in_cells(mask: Array, step: int) -> Array:
    """Says whether each cell, of `step` pixels on a side, holds any of the mask."""
    for axis in (0, 1) if step > 1 and mask.size else ():
        mask = np.logical_or.reduceat(mask, np.arange(0, mask.shape[axis], step), axis)
    return mask


def rim(flagged: Array, magnify: int) -> Array:
    """A line just outside the flagged pixels, which leaves them in view."""
    inside = flagged.repeat(magnify, axis=0).repeat(magnify, axis=1)
    padded = np.pad(inside, 1)
    wider = padded[:-2] | padded[1:-1] | padded[2:]
    return np.asarray((wider[:, :-2] | wider[:, 1:-1] | wider[:, 2:]) & ~inside)
