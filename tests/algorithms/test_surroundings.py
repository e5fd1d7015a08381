"""Each filter against its definition, worked out one pixel at a time."""

from functools import cache

import numpy as np
import pytest
from scipy.ndimage import maximum_filter

from hsiviewer.algorithms.surroundings import (
    contrast,
    dilated,
    edge_strength,
    fence,
    fill_gap_rims,
    half_circles,
    opened,
    path_levels,
    weighted_mean,
)

NEIGHBOURS = [(down, across) for down in (-1, 0, 1) for across in (-1, 0, 1)]


@pytest.fixture(params=[(11, 14), (1, 12), (9, 1), (2, 3)], ids=str)
def scene(request):
    """Three planes, and a mask with holes."""
    random = np.random.default_rng(0)
    return random.normal(size=(3, *request.param)).astype(np.float32), random.random(request.param) > 0.15


def around(pixel, offsets, mask):
    spots = [(pixel[0] + down, pixel[1] + across) for down, across in offsets]
    return [spot for spot in spots if min(spot) >= 0 and np.less(spot, mask.shape).all() and mask[spot]]


def test_half_circles_hold_one_of_each_opposite_pair():
    assert half_circles([2], 4) == [(0, 2), (2, 0)]
    assert half_circles([1, 3], 4) == [(0, 1), (1, 0), (2, -2), (2, 2)]
    assert half_circles([0.7], 12) == [(0, 1), (1, 0)]


def test_dilated(scene):
    plane = scene[0][0]
    np.testing.assert_array_equal(dilated(plane, 2), maximum_filter(plane, 5, mode="nearest"))


@pytest.mark.parametrize("width", [3, 4])
def test_opened(scene, width):
    plane = np.abs(scene[0][0])
    valid = scene[1]
    square = [np.subtract(spot, width // 2) for spot in np.ndindex(width, width)]
    want = np.zeros_like(plane)
    for middle in np.argwhere(valid):
        covered = tuple(np.transpose(around(middle, square, valid)))
        want[covered] = np.maximum(want[covered], plane[covered].min())
    np.testing.assert_array_equal(opened(plane, width, valid), want)


def test_fill_gap_rims(scene):
    planes, valid = scene
    filled = planes.copy()
    known = fill_gap_rims(filled, valid)
    for pixel in np.ndindex(valid.shape):
        sources = around(pixel, [(0, 0), (0, 1), (0, -1), (1, 0), (-1, 0)], valid)
        assert known[pixel] == bool(sources)
        np.testing.assert_array_equal(filled[:, *pixel], planes[:, *[*sources, pixel][0]])


def test_fence(scene):
    plane = scene[0][0]
    outline = np.pad(np.zeros((3, 3), bool), 1, constant_values=True)
    want = maximum_filter(plane, footprint=outline, mode="constant", cval=-np.inf)
    np.testing.assert_array_equal(fence(plane, 2), want)


def test_weighted_mean(scene):
    (plane, *_), valid = scene
    got = weighted_mean(plane, valid, (1, 3, 1))
    for row, col in np.argwhere(valid):
        spots = around((row, col), NEIGHBOURS, valid)
        weights = [3 ** (int(down == row) + int(across == col)) for down, across in spots]
        want = np.average([plane[spot] for spot in spots], weights=weights)
        assert got[row, col] == pytest.approx(want, abs=1e-5)


def test_contrast(scene):
    planes, valid = scene
    spectra = np.moveaxis(planes, 0, 2)
    offsets = half_circles([2, 4], 8)
    both_ways = [*offsets, *(-np.array(offsets))]
    got = contrast(planes, valid, offsets, 0.1)
    for pixel in np.ndindex(valid.shape):
        squares = [np.sum((spectra[pixel] - spectra[at]) ** 2) for at in around(pixel, both_ways, valid)]
        want = np.sqrt(1 / np.mean(1 / np.add(squares, 0.1)) - 0.1) if squares else 0
        assert got[pixel] == pytest.approx(want, rel=1e-4)


def test_edge_strength(scene):
    planes, valid = scene
    spectra = np.moveaxis(planes, 0, 2)
    got = edge_strength(planes, valid)
    for pixel in np.ndindex(valid.shape):
        pairs = [around(pixel, sides, valid) for sides in ([(-1, 0), (1, 0)], [(0, -1), (0, 1)])]
        steps = [np.linalg.norm(spectra[pair[0]] - spectra[pair[1]]) for pair in pairs if len(pair) == 2]
        assert got[pixel] == pytest.approx(max(steps, default=0), rel=1e-5)


def test_path_levels(scene):
    plane = scene[0][0]
    inside = np.ones(plane.shape, bool)
    headings = [tuple(step for step in NEIGHBOURS if step[axis] == way) for axis in (0, 1) for way in (-1, 1)]

    @cache
    def best_path(pixel, steps, length):
        onward = around(pixel, steps, inside)
        if not length or len(onward) < len(steps):
            return plane[pixel]
        return min(plane[pixel], max(best_path(spot, steps, length - 1) for spot in onward))

    for length, got in zip((2, 5), path_levels(plane, (2, 5)), strict=True):
        want = [max(best_path(at, steps, length) for steps in headings) for at in np.ndindex(plane.shape)]
        np.testing.assert_array_equal(got.ravel(), want)
