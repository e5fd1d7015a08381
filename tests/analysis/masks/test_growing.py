import numpy as np
import pytest
from scipy import ndimage

from hsiviewer import Cube, InputError
from hsiviewer.analysis.masks.growing import grow_area, grow_object
from hsiviewer.imaging.blocks import whole


def two_materials(second):
    values = np.where(second[..., None], [100.0, 300, 200], [300.0, 100, 200])
    return Cube(values + np.random.default_rng(0).normal(0, 2, values.shape))


@pytest.mark.parametrize("seed", range(4))
def test_an_area_is_the_connected_patch_however_it_winds_through_the_tiles(seed):
    second = np.random.default_rng(seed).random((150, 200)) < 0.45
    second[70, 90] = True
    labels = ndimage.label(second, np.ones((3, 3)))[0]
    area = grow_area(two_materials(second), 70, 90)
    assert np.array_equal(area.mask(whole(second.shape)), labels == labels[70, 90])


def test_a_small_area_reads_only_its_own_part_of_the_scene(monkeypatch):
    second = np.zeros((640, 320), bool)
    second[10:20, 10:20] = True
    cube = two_materials(second)
    cube.scan()
    windows = []
    read = cube.read
    monkeypatch.setattr(cube, "read", lambda window, bands: windows.append(window) or read(window, bands))
    assert grow_area(cube, 12, 12).window() == (slice(10, 20), slice(10, 20))
    assert max(window[0].stop for window in windows) <= 64


def test_an_object_needs_no_tolerance():
    second = np.zeros((80, 80), bool)
    second[30:35, 70:78] = True
    assert np.array_equal(grow_object(two_materials(second), 31, 71).mask(whole(second.shape)), second)


def test_an_object_grown_on_plain_ground_stays_near_the_click():
    assert grow_object(Cube(np.arange(3.0) + np.zeros((200, 200, 3))), 100, 100, np.arange(3)).rows < 50


def test_a_pixel_without_data_is_refused():
    values = np.random.default_rng(0).random((5, 5, 3))
    values[2, 2] = np.nan
    with pytest.raises(InputError, match="no data"):
        grow_area(Cube(values), 2, 2)
