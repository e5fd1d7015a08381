"""Cutting a scene into the rectangles in which it is read."""

import math
from collections.abc import Sequence
from typing import TypeVar, cast

import numpy as np

from hsiviewer.algorithms.arrays import Array, spans
from hsiviewer.algorithms.detectors.base import BLOCK_PIXELS

Window = tuple[slice, slice]  # rows, cols
Spans = TypeVar("Spans", bound=tuple[slice, ...])


def strips(shape: tuple[int, ...], pixels: int = BLOCK_PIXELS) -> list[Window]:
    """Whole rows where they fit, since every interleave stores a row's samples close together."""
    rows, cols = shape[:2]
    return [(down, across) for down in spans(rows, pixels // cols) for across in spans(cols, pixels)]


def squares(shape: tuple[int, ...], pixels: int) -> list[Window]:
    """The shape that needs the least margin."""
    side = math.isqrt(pixels)
    return [(down, across) for down in spans(shape[0], side) for across in spans(shape[1], side)]


def grown(window: Window, margin: int, shape: tuple[int, ...]) -> Window:
    down, across = (
        slice(max(0, s.start - margin), min(n, s.stop + margin)) for s, n in zip(window, shape, strict=False)
    )
    return down, across


def within(window: Spans, outer: Spans) -> Spans:
    """The same pixels, counted from the corner of `outer`."""
    moved = (slice(s.start - o.start, s.stop - o.start) for s, o in zip(window, outer, strict=True))
    return cast(Spans, tuple(moved))


def overlap(first: Window, second: Window) -> Window | None:
    down, across = (
        slice(max(a.start, b.start), min(a.stop, b.stop)) for a, b in zip(first, second, strict=True)
    )
    return (down, across) if down.start < down.stop and across.start < across.stop else None


def bounds(mask: Array) -> Window:
    """Returns the least rectangle around the true pixels of a mask, of which there must be one."""
    rows = np.flatnonzero(mask.any(axis=1))
    cols = np.flatnonzero(mask.any(axis=0))
    return slice(int(rows[0]), int(rows[-1]) + 1), slice(int(cols[0]), int(cols[-1]) + 1)


def placed(part: Window, window: Window) -> Window:
    """Returns where in the scene a part of a window lies."""
    return within(part, (slice(-window[0].start, 0), slice(-window[1].start, 0)))


def tightened(window: Window, wanted: Array) -> Window:
    """Returns the least rectangle around the wanted pixels of a window."""
    return placed(bounds(wanted[window]), window)


def enclosing(windows: Sequence[Window]) -> Window:
    down, across = (
        slice(min(span.start for span in axis), max(span.stop for span in axis))
        for axis in zip(*windows, strict=True)
    )
    return down, across


def contains(window: Window, rows: Array, cols: Array) -> Array:
    """Returns a mask of the pixels that lie in the window."""
    down, across = window
    return np.asarray(
        (rows >= down.start) & (rows < down.stop) & (cols >= across.start) & (cols < across.stop)
    )


def whole(shape: tuple[int, ...]) -> Window:
    return slice(0, shape[0]), slice(0, shape[1])


def extent(window: Window) -> tuple[int, int]:
    return window[0].stop - window[0].start, window[1].stop - window[1].start
