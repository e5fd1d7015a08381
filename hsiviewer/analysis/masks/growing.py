"""Growing an area from one pixel, through the adjoining pixels whose spectra are like its own."""

from functools import cache

import numpy as np

from hsiviewer.algorithms.arrays import Array, centred, squared_norms
from hsiviewer.errors import InputError
from hsiviewer.imaging.blocks import Window, grown, within
from hsiviewer.imaging.cube import Cube
from hsiviewer.imaging.region import cropped
from hsiviewer.imaging.shapes import Pixels
from hsiviewer.work import Work

TOLERANCE = 0.12
TILE = 64  # pixels on a side; only the tiles that the area reaches are read
OBJECT_REACH = 24  # pixels from the click
DARKEST = 0.3  # of the scene's usual brightness; water and shadow are mostly noise, and need more room
SAMPLE_PIXELS = 200
ADJOINING = np.ones((3, 3), bool)


def grow_area(
    cube: Cube,
    row: int,
    col: int,
    tolerance: float = TOLERANCE,
    bands: Array | None = None,
    work: Work | None = None,
) -> Pixels:
    """Returns the connected area around a pixel whose spectra differ from its own by at most `tolerance`.

    The difference is the length of the difference of two spectra, as a fraction of the first one's length.
    """
    from scipy.ndimage import binary_dilation, label

    work = work or Work()
    likeness = _Likeness(cube, row, col, bands)
    limit = tolerance * likeness.brightness()
    area = np.zeros(cube.shape[:2], bool)

    @cache
    def patches(top: int, left: int) -> Array:
        return np.asarray(label(likeness.distances(_tile(top, left, cube)) <= limit, ADJOINING, np.int16)[0])

    seeds = np.zeros_like(area)
    seeds[row, col] = True
    waiting = {(row // TILE, col // TILE)}
    while waiting:
        work.check()
        place = waiting.pop()
        tile = _tile(*place, cube)
        labels = patches(*place)
        reached = np.isin(labels, labels[seeds[tile] & ~area[tile]]) & (labels > 0)
        area[tile] |= reached
        around = grown(tile, 1, cube.shape)
        rim = binary_dilation(area[around], ADJOINING) & ~seeds[around]
        seeds[around] |= rim
        rim[within(tile, around)] = False
        rows, cols = np.nonzero(rim)
        tops = (rows + around[0].start) // TILE
        lefts = (cols + around[1].start) // TILE
        waiting.update(zip(tops.tolist(), lefts.tolist(), strict=True))
    return cropped(area)


def grow_object(cube: Cube, row: int, col: int, bands: Array | None = None) -> Pixels:
    """Returns the object at a pixel: the adjoining pixels that are more like it than like the ground."""
    from scipy.ndimage import label

    window = grown((slice(row, row + 1), slice(col, col + 1)), OBJECT_REACH, cube.shape)
    distances = _Likeness(cube, row, col, bands).distances(window)
    seed = row - window[0].start, col - window[1].start
    limit = np.median(distances[np.isfinite(distances)]) / 2
    # An object ends inside the window. An area that does not has leaked into ground that resembles it.
    while True:
        labels = label(distances <= limit, ADJOINING)[0]
        area = labels == labels[seed]
        farthest = np.abs(np.argwhere(area) - seed).max()
        if farthest < OBJECT_REACH or not distances[area].any():
            return cropped(area).moved(window[0].start, window[1].start)
        limit = 0.8 * distances[area].max()


def _tile(top: int, left: int, cube: Cube) -> Window:
    return grown((slice(top * TILE, (top + 1) * TILE), slice(left * TILE, (left + 1) * TILE)), 0, cube.shape)


class _Likeness:
    def __init__(self, cube: Cube, row: int, col: int, bands: Array | None) -> None:
        self._cube = cube
        self._bands = cube.good_bands if bands is None else bands
        self._valid = cube.valid_mask(self._bands)
        inside = 0 <= row < cube.shape[0] and 0 <= col < cube.shape[1]
        if not (inside and len(self._bands) and self._valid[row, col]):
            raise InputError(f"Row {row}, col {col} has no data; choose a pixel that has.")
        self._seed = cube.gather(np.array([row * cube.shape[1] + col]), self._bands)[0]

    def distances(self, window: Window) -> Array:
        """Returns each pixel's distance from the seed, which is infinite where there is no data."""
        with np.errstate(all="ignore"):
            squares = squared_norms(centred(self._cube.read(window, self._bands), self._seed, np.float32))
        return np.where(self._valid[window], np.sqrt(squares), np.inf)

    def brightness(self) -> float:
        pixels = np.random.default_rng(0).integers(self._valid.size, size=SAMPLE_PIXELS)
        pixels = np.sort(pixels[self._valid.flat[pixels]])
        own = np.linalg.norm(self._seed.astype(float))
        if not len(pixels):
            return float(own)
        usual = np.median(np.linalg.norm(self._cube.gather(pixels, self._bands).astype(float), axis=1))
        return float(max(own, DARKEST * usual))
