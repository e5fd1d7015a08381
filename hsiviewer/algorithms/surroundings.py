"""How each pixel of an image compares with those around it. Planes are float32, (rows, cols).

Each function looks no farther than a stated reach, so blocks with that margin join without seams.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from hsiviewer.algorithms.arrays import Array

Offset = tuple[int, int]
REGROWTH = 6  # pixels by which a long structure reclaims its own spurs and corners


def circles(radii: Iterable[float], points: int) -> list[Offset]:
    """Offsets evenly spaced around each circle."""
    turns = np.exp(2j * np.pi * np.arange(points) / points)
    spots = np.outer(list(radii), turns).round().ravel()
    return sorted({(int(spot.imag), int(spot.real)) for spot in spots})


def square(reach: int) -> list[Offset]:
    """The offsets along the outline of a square."""
    side = range(-reach, reach + 1)
    return [(down, across) for down in side for across in side if reach in (abs(down), abs(across))]


def shifted(planes: Array, offsets: list[Offset], beyond: float) -> Iterator[Array]:
    """For each offset, the value that lies that far from each pixel."""
    reach, (rows, cols) = int(np.abs(offsets).max()), planes.shape[-2:]
    margins = [(0, 0)] * (planes.ndim - 2) + [(reach, reach)] * 2
    padded = np.pad(planes, margins, constant_values=beyond)
    for down, across in offsets:
        yield padded[..., reach + down : reach + down + rows, reach + across : reach + across + cols]


def highest(plane: Array, offsets: list[Offset]) -> Array:
    """The largest value at these offsets, or −∞ if all are outside."""
    top = np.full_like(plane, -np.inf)
    for neighbour in shifted(plane, offsets, -np.inf):
        np.maximum(top, neighbour, out=top)
    return top


def weighted_mean(plane: Array, valid: Array, weights: Array) -> Array:
    """The mean of the valid pixels around each, with these weights both down and across."""
    from scipy.ndimage import correlate1d

    sums = np.stack([np.where(valid, plane, 0), valid], dtype=np.float32)
    for axis in (1, 2):
        sums = correlate1d(sums, weights, axis, mode="constant")
    return np.asarray(sums[0] / np.where(valid, sums[1], np.inf))


def distance_to_nearest(planes: Array, usable: Array, offsets: list[Offset], count: int) -> Array:
    """The root mean square distance from each pixel to the `count` most like it at these offsets.

    `planes` is (features, rows, cols). The origin stands in where too few of those pixels are usable.
    """
    nearest = np.full((count, *usable.shape), np.inf, np.float32)  # squared, in rising order
    step, spare = np.zeros_like(planes), np.empty_like(nearest[0])
    for neighbour in shifted(np.where(usable, planes, np.inf), offsets, np.inf):
        np.subtract(neighbour, planes, out=step)
        squares = np.einsum("kij,kij->ij", step, step)
        for kept in nearest:
            np.maximum(kept, squares, out=spare)
            np.minimum(kept, squares, out=kept)
            squares, spare = spare, squares
    return np.asarray(
        np.sqrt(np.where(np.isinf(nearest), np.square(planes).sum(axis=0), nearest).mean(axis=0))
    )


def prominence(plane: Array, valid: Array, length: int) -> Array:
    """How far each pixel rises above the highest level at which a path can leave it for `length` steps.

    Roads, shores and fields hold such paths and give zero; compact peaks do not. This is the top-hat of a
    one-sided path opening. Where there is no room for a path, the level is zero. The reach is
    `length + REGROWTH`.
    """
    ground = np.where(valid, plane, -np.inf)
    level = _path_level(ground, length)
    for _ in range(REGROWTH):
        level = np.minimum(ground, highest(level, [(0, 0), *square(1)]))
    return np.asarray((ground - np.where(np.isinf(level), 0, level)).clip(0))


def _path_level(ground: Array, length: int) -> Array:
    """The best path's lowest value. A path keeps one of four headings, and may sidestep as it goes."""
    # Flattened inside a wall of −∞, every shift is one contiguous slice.
    walled = np.pad(ground, [(2, 2), (1, 1)], constant_values=-np.inf)
    width, flat = walled.shape[1], walled.ravel()
    start, stop = width + 1, len(flat) - width - 1
    best, onward = np.full_like(flat, -np.inf), np.empty_like(flat[start:stop])
    for ahead, aside in ((width, 1), (-width, 1), (1, width), (-1, width)):
        level = flat.copy()
        left, straight, right = (level[start + ahead + by : stop + ahead + by] for by in (-aside, 0, aside))
        for _ in range(length):
            np.maximum(left, right, out=onward)
            np.maximum(onward, straight, out=onward)
            np.minimum(onward, flat[start:stop], out=level[start:stop])
        np.maximum(best, level, out=best)
    return best.reshape(walled.shape)[2:-2, 1:-1]
