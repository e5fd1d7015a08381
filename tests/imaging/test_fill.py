"""Fill that a file does not declare is no-data, and real dark or saturated pixels are not."""

import numpy as np
import pytest

from hsiviewer import detect, open_cube
from tests.products import write_tiff
from tests.scenes import area, blend, plant, write_envi

SHAPE = 20, 18, 12
BORDER = np.add(*np.indices(SHAPE[:2])) < 5


def ground(dtype, scale=1.0):
    return (plant(blend(*SHAPE), (9, 9)) * scale).astype(dtype)


@pytest.mark.parametrize(
    ("dtype", "fill"),
    [("f4", 65535), ("u2", 65535), (">i2", -50), ("i2", -32768), ("i2", 32767), ("f4", -0.005), ("u2", 1)],
)
def test_a_flat_border_is_no_data_with_a_note(tmp_path, dtype, fill):
    stored = ground(dtype)
    stored[BORDER] = fill
    header = write_envi(tmp_path, stored)
    assert np.isnan(open_cube(header).spectrum(0, 0)).all()
    cube = open_cube(header)
    np.testing.assert_array_equal(cube.valid_mask(), ~BORDER)
    assert "does not declare" in cube.notes[0]
    expected = detect(np.where(BORDER[..., None], np.nan, stored), "rx").scores
    np.testing.assert_allclose(detect(cube, "rx").scores, expected, rtol=1e-3)


def test_fill_is_found_while_a_compressed_file_is_decompressed(tmp_path):
    stored = ground("i2")
    stored[BORDER] = -50
    cube = open_cube(write_tiff(tmp_path / "a.tif", stored, compress="deflate", nodata=-9999))
    np.testing.assert_array_equal(cube.valid_mask(), ~BORDER)
    np.testing.assert_array_equal(cube.scan().low, stored[~BORDER].min(axis=0))


@pytest.mark.parametrize("zeroed", [~BORDER, BORDER | ~BORDER])
def test_dead_bands_and_fill_do_not_hide_each_other(tmp_path, zeroed):
    stored = ground("f4")
    stored[BORDER] = -50
    stored[zeroed, 3] = 0
    stored[..., 4] = np.nan
    cube = open_cube(write_envi(tmp_path, stored))
    assert cube.bad_bands == [3, 4]
    np.testing.assert_array_equal(cube.valid_mask(), ~BORDER)


def test_saturated_and_dark_pixels_are_data(tmp_path):
    stored = ground("u2", 10)
    stored[BORDER] = 65535
    stored[12, 12] = 65535  # a glint in every band, away from the edge
    stored[-1, -1, :9] = 65535
    stored[-1, 0, 2:] = 0
    cube = open_cube(write_envi(tmp_path, stored))
    np.testing.assert_array_equal(cube.valid_mask(), ~BORDER)
    assert (cube.spectrum(12, 12) == 65535).all()
    assert (cube.scan().high == 65535).all()


@pytest.mark.parametrize("edge", [True, False])
def test_a_hole_of_fill_inside_the_scene_is_no_data(tmp_path, edge):
    stored = ground("i2")
    missing = area(SHAPE, slice(12, 14), slice(5, 8)) | (BORDER & edge)
    stored[missing] = -32768
    np.testing.assert_array_equal(open_cube(write_envi(tmp_path, stored)).valid_mask(), ~missing)


def test_among_reflectances_one_sample_of_the_fill_is_missing_too(tmp_path):
    stored = ground("f4", 1e-4)
    stored[BORDER] = 65535
    stored[12, 12, 5] = 65535
    cube = open_cube(write_envi(tmp_path, stored))
    assert np.isnan(cube.spectrum(12, 12)).tolist() == [band == 5 for band in range(12)]
    assert np.argwhere(~cube.valid_mask() & ~BORDER).tolist() == [[12, 12]]


@pytest.mark.parametrize("bands", [3, 12])
def test_a_grey_picture_has_no_fill(tmp_path, bands):
    stored = np.repeat(ground("u2")[..., :1], bands, axis=2)
    stored[9, 9, 0] += 100
    assert open_cube(write_envi(tmp_path, stored)).valid_mask().all()


@pytest.mark.parametrize("fill", [-32768, -9999, 65535])
def test_a_border_of_fill_in_an_array_scores_as_nan_does(fill):
    filled, marked = blend(), blend()
    filled[:6] = fill
    marked[:6] = np.nan
    np.testing.assert_array_equal(detect(filled).scores, detect(marked).scores)
