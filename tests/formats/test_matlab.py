import numpy as np
import pytest
from scipy.io import savemat

from hsiviewer import InputError, open_cube
from tests.products import write_matlab_73
from tests.scenes import area, blend

CUBE = blend(20, 15, 6)
TRUTH = area(CUBE.shape, 4, 2)


def save_5(path, variables):
    savemat(path, variables)


def save_73(path, variables):
    write_matlab_73(path, variables)


def save_73_compressed(path, variables):
    write_matlab_73(path, variables, compression="gzip")


every_version = pytest.mark.parametrize("save", [save_5, save_73, save_73_compressed])


@pytest.fixture
def opened(tmp_path):
    def save_and_open(save=save_5, variable=None, **variables):
        save(tmp_path / "scene.mat", variables)
        return open_cube(tmp_path / "scene.mat", variable)

    return save_and_open


@every_version
def test_cube_truth_and_wavelengths_are_found_and_a_preview_is_ignored(opened, save):
    cube = opened(save, data=CUBE, rgb=CUBE[..., :3], map=TRUTH, wavelength=np.linspace(0.4, 0.9, 6))
    np.testing.assert_array_equal(cube.samples, CUBE)
    np.testing.assert_array_equal(cube.truth, TRUTH)
    assert cube.wavelengths == pytest.approx([400, 500, 600, 700, 800, 900])


@every_version
@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize("sizes", [{"nRow": np.uint8(20), "nCol": np.uint8(15)}, {"map": TRUTH}])
def test_a_matrix_of_spectra(opened, save, turned, sizes):
    spectra = CUBE.reshape(-1, 6, order="F")
    cube = opened(save, Y=spectra.T if turned else spectra, **sizes)
    np.testing.assert_array_equal(cube.spectrum(4, 2), CUBE[4, 2])
    np.testing.assert_array_equal(cube.samples, CUBE)


@every_version
def test_a_cube_inside_a_struct(opened, save):
    np.testing.assert_array_equal(opened(save, hsi={"Data": CUBE, "year": 2020}).samples, CUBE)


def test_a_cube_inside_a_cell_array(opened):
    np.testing.assert_array_equal(opened(cells=np.array([CUBE, "text"], object)).samples, CUBE)


@every_version
def test_a_mask_shows_that_the_bands_come_first(opened, save):
    cube = opened(save, data=np.moveaxis(CUBE, 2, 0), gt=TRUTH)
    np.testing.assert_array_equal(cube.samples, CUBE)
    assert "axis 1" in cube.notes[0]


def test_a_wide_cloud_mask_does_not_mark_valid_pixels(opened):
    assert opened(data=CUBE, cloud_mask=~TRUTH).valid_mask().all()


def test_a_mask_of_valid_pixels_is_not_truth(opened):
    cube = opened(data=CUBE, mask=~TRUTH)
    assert cube.truth is None
    np.testing.assert_array_equal(cube.valid_mask(), ~TRUTH)


def test_among_several_cubes_it_asks(opened):
    with pytest.raises(InputError, match=r"several cubes \(before, after\)"):
        opened(before=CUBE, after=2 * CUBE)
    np.testing.assert_array_equal(opened(variable="after", before=CUBE, after=2 * CUBE).samples, 2 * CUBE)


def test_a_file_without_a_cube_says_what_it_holds(opened):
    with pytest.raises(InputError, match=r"only 'gt' \(20 × 15\)"):
        opened(gt=TRUTH)


@every_version
@pytest.mark.parametrize("kept", [0, 100, 5000])
def test_a_truncated_file_is_refused(tmp_path, save, kept):
    save(path := tmp_path / "scene.mat", {"data": CUBE})
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(InputError, match=r"scene\.mat is cut short"):
        open_cube(path)
