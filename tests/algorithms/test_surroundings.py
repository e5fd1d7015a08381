"""Each filter against its definition, worked out one pixel at a time."""

from functools import cache

import numpy as np
import pytest
from scipy.ndimage import maximum_filter

from hsiviewer.algorithms.surroundings import (
    REGROWTH,
    circles,
    distance_to_nearest,
    highest,
    prominence,
    square,
    weighted_mean,
)


@pytest.fixture(params=[(11, 14), (1, 12), (9, 1), (2, 3)], ids=str)
def scene(request):
    """Three planes, and a mask with holes."""
    random = np.random.default_rng(0)
    return random.normal(size=(3, *request.param)).astype(np.float32), random.random(request.param) > 0.15


def around(pixel, offsets, mask):
    spots = [(pixel[0] + down, pixel[1] + across) for down, across in offsets]
    return [spot for spot in spots if min(spot) >= 0 and np.less(spot, mask.shape).all() and mask[spot]]


def test_offsets():
    assert circles([2], 4) == [(-2, 0), (0, -2), (0, 2), (2, 0)]
    assert set(circles([1, 1.2], 16)) == set(square(1)) and len(square(2)) == 16


def test_highest(scene):
    plane = scene[0][0]
    outline = np.pad(np.zeros((3, 3), bool), 1, constant_values=True)
    want = maximum_filter(plane, footprint=outline, mode="constant", cval=-np.inf)
    np.testing.assert_array_equal(highest(plane, square(2)), want)


def test_weighted_mean(scene):
    (plane, *_), valid = scene
    got = weighted_mean(plane, valid, np.array([1.0, 3.0, 1.0]))
    for row, col in np.argwhere(valid):
        spots = around((row, col), [(0, 0), *square(1)], valid)
        weights = [3 ** (int(down == row) + int(across == col)) for down, across in spots]
        want = np.average([plane[spot] for spot in spots], weights=weights)
        assert got[row, col] == pytest.approx(want, abs=1e-5)


def test_distance_to_nearest(scene):
    planes, usable = scene
    spectra, offsets = np.moveaxis(planes, 0, 2), circles([2, 4], 8)
    got = distance_to_nearest(planes, usable, offsets, 3)
    for pixel in np.ndindex(usable.shape):
        squares = [np.sum((spectra[pixel] - spectra[spot]) ** 2) for spot in around(pixel, offsets, usable)]
        nearest = [*sorted(squares), *[np.sum(spectra[pixel] ** 2)] * 3][:3]
        assert got[pixel] == pytest.approx(np.sqrt(np.mean(nearest)), rel=1e-5)


def test_prominence(scene):
    (plane, *_), valid = scene
    headings = [tuple(step for step in square(1) if step[axis] == way) for axis in (0, 1) for way in (-1, 1)]

    @cache
    def best_path(pixel, steps, length):
        if not length:
            return plane[pixel]
        onward = [best_path(spot, steps, length - 1) for spot in around(pixel, steps, valid)]
        return min(plane[pixel], max(onward, default=-np.inf))

    level = np.full(plane.shape, -np.inf)
    level[valid] = [max(best_path(tuple(at), steps, 4) for steps in headings) for at in np.argwhere(valid)]
    for _ in range(REGROWTH):
        level = np.where(valid, np.minimum(plane, maximum_filter(level, 3)), -np.inf)
    want = np.maximum(plane - np.nan_to_num(level, neginf=0), 0) * valid
    np.testing.assert_allclose(prominence(plane, valid, 4), want, atol=1e-6)
