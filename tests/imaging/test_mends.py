import numpy as np
import pytest

from hsiviewer import Cube, InputError, detect, open_cube
from hsiviewer.imaging.facts import facts
from hsiviewer.imaging.mends import Mends
from hsiviewer.imaging.shapes import Pixels
from tests.scenes import area, blend, write_envi

CUBE = blend(12, 10, 6, dtype="float32")
CUBE[0, 0] = -0.01
CUBE[1, 1] = -9999
CLOUD = area(CUBE.shape, 5)
ALL = Mends(no_data=-0.01, masked=Pixels.of(CLOUD), bad_bands=(2,), wavelengths=range(400, 1000, 100))


def test_mends_add_to_what_the_file_says(tmp_path):
    extra = "data ignore value = -9999\nbbl = {0, 1, 1, 1, 1, 1}\nreflectance scale factor = 10"
    cube = open_cube(
        write_envi(tmp_path, CUBE, extra=extra), mends=Mends.model_validate_json(ALL.model_dump_json())
    )
    invalid = CLOUD | (CUBE[..., 0] < 0)
    assert cube.mends == ALL
    assert cube.bad_bands == [0, 2]
    assert np.isnan(cube.spectrum(5, 5)).all()
    np.testing.assert_array_equal(np.isnan(detect(cube, "rx").scores), invalid)
    said = facts(cube)
    kept = CUBE[~invalid][:, [1, 3, 4, 5]].astype(float) / 10
    assert said["Value range"] == f"{kept.min():.6g} to {kept.max():.6g}"
    assert said["Corrections"] == "no-data value -0.01; a mask; bad bands 3; wavelengths"
    assert (said["Wavelengths"], said["Scale"], said["Valid pixels"]) == (
        "400 to 900 nm",
        "stored × 0.1",
        "108 of 120",
    )


def test_mends_replace_earlier_ones_and_keep_the_scan_if_they_can():
    cube = Cube(CUBE)
    found = cube.scan()
    mended = cube.mended(ALL)
    assert mended.mended(ALL) is mended
    assert mended.mended(Mends()) is cube
    assert mended.mended(Mends(bad_bands=(4,))).bad_bands == [4]
    assert cube.mended(Mends(bad_bands=(4,))).scan() is found
    assert mended.scan() is not found


@pytest.mark.parametrize(
    ("mends", "cause"),
    [
        (Mends(masked=Pixels.of(CLOUD.T)), "mask is 10 × 12"),
        (Mends(wavelengths=(400, 500)), "2 wavelengths for the 6 bands"),
        (Mends(bad_bands=(6,)), "Band 7"),
    ],
)
def test_mends_that_do_not_fit_are_refused(mends, cause):
    with pytest.raises(InputError, match=cause):
        Cube(CUBE).mended(mends)


@pytest.mark.parametrize("share", [0.01, 0.5])
def test_the_scan_passes_over_blank_pixels_in_runs_or_speckled(share):
    values = blend(60, 50, 4)
    blank = np.random.default_rng(0).random((60, 50)) < share
    blank[0, 0] = False
    values[0, 0, 2] = 7
    values[blank] = 7
    found = Cube(values).mended(Mends(no_data=7)).scan()
    np.testing.assert_array_equal(found.blank, blank)
    np.testing.assert_array_equal(found.low, np.where(values == 7, np.inf, values).min(axis=(0, 1)))
    assert found.gappy.tolist() == [False, False, True, False]
