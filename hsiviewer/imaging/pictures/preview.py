"""A look at a cube that reads only a small part of its file."""

import math
import mmap
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds

from hsiviewer.algorithms.arrays import Array
from hsiviewer.imaging.blocks import Window
from hsiviewer.imaging.cube import Cube
from hsiviewer.imaging.decompression import DecompressedCache
from hsiviewer.work import Work

BUDGET = 128 << 20  # bytes to read or unpack
MAPPED_DISCOUNT = 2  # reading a byte is this much quicker than unpacking it
PICTURE_PIXELS = 300_000
LEAST_SIDE = 16
LEAST_READ = 1 << 18  # samples
MOST_FETCHED = 128 << 10  # bytes; Linux cuts a longer request short
PROBED_ROWS = 3


def probe(cube: Cube) -> Array:
    """(runs, pixels, bands): a few runs of whole spectra, or none if they are not cheap to read."""
    (rows, cols, bands) = cube.shape
    (_, width, _) = _chunk(cube)
    left = cols // 2 // width * width
    count = min(PROBED_ROWS, rows, int(BUDGET / 4 // _cost(cube, range(bands))))
    middles = [(2 * n + 1) * rows // (2 * count) for n in range(count)]
    return np.array([_fetched(cube.stored(np.s_[row : row + 1, left : left + width]))[0] for row in middles])


def preview(cube: Cube, bands: Sequence[int]) -> tuple[Array, Array, int]:
    """Stored samples at every step-th row and column, a mask of those that were read, and the step.

    Where even a coarse step would unpack too much, only the middle of the scene is read.
    """
    (rows, cols, _) = cube.shape
    (height, width, depth) = _chunk(cube)
    step = math.ceil(math.sqrt(rows * cols / PICTURE_PIXELS))
    affordable = int(BUDGET // _cost(cube, bands))
    needed = -(-rows // max(height, step)) * -(-cols // width)
    if needed > affordable and isinstance(cube.samples, DecompressedCache) and cube.samples.overviews:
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
            stored = _fetched(cube.stored((*window, slice(min(wanted), max(wanted) + 1))))[::step, ::step]
            for band in wanted:
                values[down, across, bands.index(band)] = stored[..., band - min(wanted)]
        seen[down, across] = True

    Work().map(read, windows[: affordable or int(_cost(cube, bands) < 2 * BUDGET)])
    return values, seen, step


def _fetched(stored: Array) -> Array:
    """Asks the system for just these rows of a mapped file. Unasked, it reads far around each."""
    source: Any = stored
    while isinstance(source, np.ndarray):
        source = source.base
    if isinstance(source, mmap.mmap) and hasattr(mmap, "MADV_WILLNEED"):
        origin = byte_bounds(np.frombuffer(source, np.uint8))[0]
        for row in stored:
            for run in [row] if row.strides[1] < row.strides[0] else row.T:
                start, end = (address - origin for address in byte_bounds(run))
                for page in range(start - start % mmap.PAGESIZE, end, MOST_FETCHED):
                    source.madvise(mmap.MADV_WILLNEED, page, min(MOST_FETCHED, end - page))
    return stored


def _runs(length: int, chunk: int, step: int) -> list[slice]:
    """From the first to the last step-th index of each chunk that has any."""
    wanted = [
        range(-(-start // step) * step, min(length, start + chunk), step) for start in range(0, length, chunk)
    ]
    return [slice(run[0], run[-1] + 1) for run in wanted if run]


def _chunk(cube: Cube) -> tuple[int, ...]:
    """The least that can be read: for a mapped file, one row of a band or of all of them."""
    if isinstance(samples := cube.samples, DecompressedCache) and not samples.is_decompressed:
        # Each read opens the file, so small chunks are read several at a time.
        (rows, cols, _) = cube.shape
        (height, width, depth) = samples.chunk
        width = min(cols, width * max(1, LEAST_READ // (height * width * depth)))
        return min(rows, height * max(1, LEAST_READ // (height * width * depth))), width, depth
    samples = samples[...]
    return 1, cube.shape[1], cube.shape[2] if samples.strides[2] < samples.strides[1] else 1


def _cost(cube: Cube, bands: Sequence[int]) -> float:
    """Of reading these bands at one chunk's pixels."""
    chunk = _chunk(cube)
    size = math.prod(chunk) * len({band // chunk[2] for band in bands}) * cube.samples.dtype.itemsize
    return (
        size
        if isinstance(cube.samples, DecompressedCache) and not cube.samples.is_decompressed
        else size / MAPPED_DISCOUNT
    )
