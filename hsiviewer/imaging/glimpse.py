"""A look at a cube that reads only a small part of its file."""

import math
from collections.abc import Sequence

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.imaging.blocks import Window
from hsiviewer.imaging.cube import Cube
from hsiviewer.imaging.packed import Packed
from hsiviewer.work import Work

BUDGET = 128 << 20  # bytes to read or unpack
MAPPED_DISCOUNT = 4  # reading a byte is this much quicker than unpacking it
PICTURE_PIXELS = 300_000
LEAST_SIDE = 32
PROBED_ROWS = 7


def probe(cube: Cube) -> tuple[Window, ...]:
    """A few runs of pixels whose every band is cheap to read, if there are any."""
    (rows, cols, bands), (_, width, _) = cube.shape, _chunk(cube)
    left = cols // 2 // width * width
    count = min(PROBED_ROWS, rows, int(BUDGET / 4 // _cost(cube, range(bands))))
    return tuple(
        (slice(row, row + 1), slice(left, min(cols, left + width)))
        for row in ((2 * n + 1) * rows // (2 * count) for n in range(count))
    )


def glimpse(cube: Cube, bands: Sequence[int]) -> tuple[Array, Array, int]:
    """Stored samples at every step-th row and column, a mask of those that were read, and the step.

    Where even a coarse step would unpack too much, only the middle of the scene is read.
    """
    (rows, cols, _), (height, width, depth) = cube.shape, _chunk(cube)
    step = math.ceil(math.sqrt(rows * cols / PICTURE_PIXELS))
    affordable = int(BUDGET // _cost(cube, bands))
    needed = -(-rows // max(height, step)) * -(-cols // width)
    if needed > affordable and isinstance(cube.samples, Packed) and cube.samples.overviews:
        steps = sorted(cube.samples.overviews)
        step = next((n for n in steps if n >= step and needed <= affordable * n**2), steps[-1])
        values = cube.samples.overviews[step](step, bands)
        return values, np.ones(values.shape[:2], bool), step
    coarse = -(-rows // max(1, affordable // -(-cols // width)))
    if needed > affordable and coarse <= min(rows, cols) // LEAST_SIDE:
        step = max(step, coarse)
    values = np.zeros((-(-rows // step), -(-cols // step), len(bands)), cube.samples.dtype)
    seen = np.zeros(values.shape[:2], bool)
    windows = [(down, across) for down in _runs(rows, height, step) for across in _runs(cols, width, step)]
    windows.sort(key=lambda window: math.dist([span.start + span.stop for span in window], (rows, cols)))

    def read(window: Window) -> None:
        down, across = (slice(span.start // step, -(-span.stop // step)) for span in window)
        for group in {band // depth for band in bands}:
            wanted = [band for band in bands if band // depth == group]
            stored = cube.stored((*window, slice(min(wanted), max(wanted) + 1)))[::step, ::step]
            for band in wanted:
                values[down, across, bands.index(band)] = stored[..., band - min(wanted)]
        seen[down, across] = True

    Work().map(read, windows[: max(1, affordable)])
    return values, seen, step


def _runs(length: int, chunk: int, step: int) -> list[slice]:
    """From the first to the last step-th index of each chunk that has any."""
    wanted = [
        range(-(-start // step) * step, min(length, start + chunk), step) for start in range(0, length, chunk)
    ]
    return [slice(run[0], run[-1] + 1) for run in wanted if run]


def _chunk(cube: Cube) -> tuple[int, ...]:
    """The least that can be read: for a mapped file, one row of a band or of all of them."""
    if isinstance(samples := cube.samples, Packed):
        return (1, cube.shape[1], cube.shape[2]) if samples.is_unpacked else samples.chunk
    return 1, cube.shape[1], cube.shape[2] if samples.strides[2] < samples.strides[1] else 1


def _cost(cube: Cube, bands: Sequence[int]) -> float:
    """Of reading these bands at one chunk's pixels."""
    chunk = _chunk(cube)
    size = math.prod(chunk) * len({band // chunk[2] for band in bands}) * cube.samples.dtype.itemsize
    return (
        size if isinstance(cube.samples, Packed) and not cube.samples.is_unpacked else size / MAPPED_DISCOUNT
    )
