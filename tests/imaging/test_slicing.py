import numpy as np
import pytest

from hsiviewer import Mends, open_cube
from hsiviewer.imaging.shapes import Pixels
from tests.scenes import area, blend, write_envi

MASK = area((30, 40), slice(3, 9), slice(None, None, 7))
KEYS = [
    np.s_[...],
    np.s_[10:20, 30:40],
    np.s_[2, 3],
    np.s_[-1, -1, -1],
    np.s_[..., 4],
    np.s_[::-3, 5, 2:9:2],
    np.s_[0],
    np.s_[:, :, [7, 4, 4]],
    np.s_[:4, :, np.arange(20) < 5],
    np.s_[[0, 29, 5], [1, 39, 6]],
    np.s_[5:5],
    np.s_[25:99, ..., 1],
    MASK,
    (MASK, 4),
]


@pytest.fixture(params=["bsq", "bip"])
def scene(tmp_path, request):
    """A cube, and the values that it stands for."""
    stored = blend(dtype="int16")
    stored[0, :3] = -9999
    stored[5, 6, 4] = -9999
    want = np.where(stored == -9999, np.nan, stored / 1e4)
    want[29] = np.nan
    extra = "data ignore value = -9999\nreflectance scale factor = 10000"
    header = write_envi(tmp_path, stored, request.param, extra)
    return open_cube(header, mends=Mends(masked=Pixels.of(area(stored.shape, 29)))), want


def test_a_cube_is_indexed_like_the_array_of_its_values(scene):
    cube, want = scene
    for key in KEYS:
        assert np.shape(cube[key]) == want[key].shape, key
        np.testing.assert_allclose(cube[key], want[key], rtol=1e-6)
    np.testing.assert_allclose(np.asarray(cube), want, rtol=1e-6)
    assert cube._scan is None


@pytest.mark.parametrize("key", [30, np.s_[0, 0, 20], np.s_[0, 0, 0, 0], None, "red"], ids=str)
def test_a_wrong_index_is_refused(scene, key):
    with pytest.raises(IndexError):
        scene[0][key]


@pytest.mark.parametrize("fill", [0, 65535])
def test_undeclared_fill_is_no_data_in_any_band(tmp_path, fill):
    stored = blend(dtype="uint16")
    stored[:, :5] = fill
    cube = open_cube(write_envi(tmp_path, stored))
    np.testing.assert_array_equal(np.isnan(cube[:, :, 3]), area(stored.shape, slice(None), slice(5)))
