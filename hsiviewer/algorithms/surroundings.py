"""How each pixel of an image compares with those around it. Planes are float32, (rows, cols).

Each function looks no farther than a stated reach, so blocks with that margin join without seams.
"""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from hsiviewer.algorithms.arrays import Array, spans

CACHED_VALUES = 200_000  # so many differences stay in the processor's cache
Offset = tuple[int, int]
Window = tuple[slice, slice]


def fill_gap_rims(planes: Array, valid: Array) -> Array:
    """Copies a valid neighbour into each gap pixel that has one, in place, and returns where there is data.

    `planes` is (features, rows, cols). This closes pinholes and inlets, which would break up the ground.
    """
    filled = valid.copy()
    if valid.all():
        return filled
    for offset in ((0, 1), (0, -1), (1, 0), (-1, 0)):
        here = _inside(valid.shape, offset)
        there = _inside(valid.shape, (-offset[0], -offset[1]))
        gaps = valid[there] & ~filled[here]
        np.copyto(planes[:, here[0], here[1]], planes[:, there[0], there[1]], where=gaps)
        filled[here] |= gaps
    return filled


def half_circles(radii: Iterable[float], points: int) -> list[Offset]:
    """Returns one of each opposite pair of `points` offsets on each circle. The circles are staggered."""
    offsets = set()
    for index, radius in enumerate(radii):
        angles = 2 * np.pi * (np.arange(points // 2) + index % 2 / 2) / points
        for spot in np.round(radius * np.exp(1j * angles)):
            offset = int(spot.imag), int(spot.real)
            offsets.add(max(offset, (-offset[0], -offset[1])))
    return sorted(offsets - {(0, 0)})


def squared_steps(planes: Array, offset: Offset) -> tuple[Array, Window, Window]:
    """Returns the squared distances between the pixels that lie this far apart, and the windows of both ends.

    `planes` is (features, rows, cols).
    """
    here = _inside(planes.shape[1:], offset)
    there = _inside(planes.shape[1:], (-offset[0], -offset[1]))
    ends = planes[:, there[0], there[1]]
    starts = planes[:, here[0], here[1]]
    squares = np.empty(ends.shape[1:], planes.dtype)
    for rows in spans(len(squares), CACHED_VALUES // planes[:, 0].size):
        steps = ends[:, rows] - starts[:, rows]
        np.einsum("kij,kij->ij", steps, steps, out=squares[rows])
    return squares, here, there


def _inside(shape: Sequence[int], offset: Offset) -> Window:
    """Returns the pixels from which this offset stays inside the image."""
    down, across = (slice(max(0, -by), max(0, size - by)) for size, by in zip(shape, offset, strict=True))
    return down, across


def contrast(planes: Array, valid: Array, offsets: list[Offset], softening: float) -> Array:
    """Returns how far each pixel lies from the valid pixels at these offsets and their opposites.

    This is the root of the harmonic mean of the squared distances, so the most similar neighbours decide it.
    `softening` is added to each square and taken off the mean. A pixel with no neighbour gets zero.
    """
    total = np.zeros(valid.shape, np.float32)
    count = np.zeros(valid.shape, np.uint8)
    whole = bool(valid.all())
    for offset in offsets:
        squares, here, there = squared_steps(planes, offset)
        squares += softening
        closeness = np.reciprocal(squares, out=squares)
        for own, other in ((here, there), (there, here)):
            total[own] += closeness if whole else closeness * valid[other]
            count[own] += valid[other].view(np.uint8)
    mean = np.divide(count, total, out=total, where=count > 0)
    return np.asarray(np.sqrt((mean - softening).clip(0)))


def edge_strength(planes: Array, valid: Array) -> Array:
    """Returns the distance between the pixels on either side of each, down or across, whichever is more.

    A gap in the data is not an edge.
    """
    strongest = np.zeros(valid.shape, np.float32)
    for offset, middle in (((2, 0), np.s_[1:-1, :]), ((0, 2), np.s_[:, 1:-1])):
        squares, here, there = squared_steps(planes, offset)
        squares *= valid[here] & valid[there]
        np.maximum(strongest[middle], squares, out=strongest[middle])
    return np.sqrt(strongest)


def _shifts(plane: Array, axis: int, reach: int, beyond: float) -> list[Array]:
    """Returns the plane moved along an axis by each step from `-reach` to `reach`."""
    margins = [(0, 0), (0, 0)]
    margins[axis] = reach, reach
    padded = np.pad(plane, margins, constant_values=beyond).swapaxes(0, axis)
    return [padded[start : start + plane.shape[axis]].swapaxes(0, axis) for start in range(2 * reach + 1)]


def _combined(operation: np.ufunc, planes: Sequence[Array]) -> Array:
    """Returns the planes reduced to one, which is the only new array."""
    result: Array = operation(planes[0], planes[1])
    for plane in planes[2:]:
        operation(result, plane, out=result)
    return result


def dilated(plane: Array, reach: int) -> Array:
    """Returns the largest value in the square around each pixel."""
    for axis in (0, 1):
        plane = _combined(np.maximum, _shifts(plane, axis, reach, -np.inf))
    return plane


def opened(plane: Array, width: int, valid: Array) -> Array:
    """Returns a non-negative plane without the parts into which a square of this width does not fit.

    A square may cover gaps in the data or overhang the image, if the pixel at its middle is valid.
    """
    reach = width // 2
    plane = np.where(valid, plane, np.inf)
    for axis in (0, 1):
        plane = _combined(np.minimum, _shifts(plane, axis, reach, np.inf)[:width])
    plane = np.where(valid, plane, 0)
    for axis in (0, 1):
        plane = _combined(np.maximum, _shifts(plane, axis, reach, 0)[-width:])
    return np.asarray(plane * valid)


def fence(plane: Array, reach: int) -> Array:
    """Returns the largest value on the outline of the square around each pixel, or −∞ if there is none."""
    sides = []
    for axis in (0, 1):
        along = _combined(np.maximum, _shifts(plane, axis, reach, -np.inf))
        lines = _shifts(along, 1 - axis, reach, -np.inf)
        sides += [lines[0], lines[-1]]
    return _combined(np.maximum, sides)


def weighted_mean(plane: Array, valid: Array, weights: Sequence[int], otherwise: float = 0) -> Array:
    """Returns the mean of the valid pixels around each, with these weights both down and across."""
    total = _weighted_sum(np.where(valid, plane, 0), weights)
    weight = _weighted_sum(valid.astype(np.uint16), weights)
    return np.asarray(np.divide(total, weight, out=np.full_like(total, otherwise), where=weight > 0))


def _weighted_sum(plane: Array, weights: Sequence[int]) -> Array:
    for axis in (0, 1):
        terms = zip(weights, _shifts(plane, axis, len(weights) // 2, 0), strict=True)
        plane = _combined(np.add, [moved if weight == 1 else weight * moved for weight, moved in terms])
    return plane


def path_levels(plane: Array, lengths: Sequence[int]) -> list[Array]:
    """Returns, for each length, the highest level at which a path can leave each pixel for so many steps.

    A path's level is its lowest value. It keeps one of four headings, may sidestep as it goes, and may leave
    the image. Roads, shores and fields hold paths at their own level, and compact peaks do not. This is a
    one-sided path opening, and its reach is the length.
    """
    # Flattened inside a wall, every shift is one contiguous slice.
    walled = np.pad(plane, [(2, 2), (1, 1)], constant_values=np.inf)
    width = walled.shape[1]
    best = {length: np.full(walled.size, -np.inf, plane.dtype) for length in lengths}
    for ahead, aside in ((width, 1), (-width, 1), (1, width), (-1, width)):
        for length, level in enumerate(_walk(walled, ahead, aside, max(lengths)), 1):
            if length in best:
                np.maximum(best[length], level, out=best[length])
    return [best[length].reshape(walled.shape)[2:-2, 1:-1] for length in lengths]


def _walk(walled: Array, ahead: int, aside: int, steps: int) -> Iterator[Array]:
    """Yields the flat levels of the paths of one heading, after each further step."""
    start = walled.shape[1] + 1
    stop = walled.size - start
    plane = walled.ravel()[start:stop]
    level = walled.flatten()
    onward = np.empty_like(plane)
    left, straight, right = (level[start + ahead + by : stop + ahead + by] for by in (-aside, 0, aside))
    inner = level[start:stop]
    for _ in range(steps):
        np.maximum(left, right, out=onward)
        np.maximum(onward, straight, out=onward)
        np.minimum(onward, plane, out=inner)
        # Flattening joins the end of each row to the start of the next, so the wall is put up again.
        level[:: walled.shape[1]] = level[walled.shape[1] - 1 :: walled.shape[1]] = np.inf
        yield level
