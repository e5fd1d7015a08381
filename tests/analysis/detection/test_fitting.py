import numpy as np
import pytest

import hsiviewer
from hsiviewer import Cube, InputError, Method, Rectangle, Region, SceneSetup, apply, detect, fit
from tests.scenes import blend, plant, write_envi

FIRST = plant(blend(), (20, 30))
SECOND = plant(blend(seed=1), (4, 5))
FIELD = Region(shapes=[Rectangle(top=0, left=0, bottom=15, right=40)])
STRIP = Region(role="exclude", shapes=[Rectangle(top=22, left=0, bottom=26, right=40)])


def test_detect_is_fit_and_then_apply():
    cube = Cube(FIRST)
    setup = SceneSetup(regions=[FIELD])
    model = fit(cube, setup, Method(detector="rx"))
    result = apply(model, cube, setup)
    expected = detect(FIRST, "rx", background=FIELD)
    np.testing.assert_array_equal(result.scores, expected.scores)
    assert result.threshold == expected.threshold == model.threshold


def test_another_scene_gets_the_model_and_its_threshold_but_not_its_regions():
    model = fit(Cube(FIRST), SceneSetup(regions=[FIELD]), Method(detector="rx"))
    result = apply(model, Cube(SECOND))
    background = FIRST[:15].reshape(-1, FIRST.shape[2])
    offset = SECOND[4, 5] - background.mean(axis=0)
    assert result.scores[4, 5] == pytest.approx(offset @ np.linalg.solve(np.cov(background.T), offset), 2e-3)
    assert result.threshold == model.threshold
    assert not result.setup.regions
    with pytest.raises(InputError, match="reuses the model"):
        hsiviewer.check_background(result)


@pytest.mark.parametrize("name", ["auto", "local-rx"])
def test_a_reused_model_scores_its_own_scene_as_before_despite_an_excluded_area(tmp_path, name):
    file = write_envi(tmp_path, FIRST)
    own = detect(file, name, exclude=STRIP)
    np.testing.assert_array_equal(detect(file, own.recipe.reusing_model()).scores, own.scores)


def test_a_method_finds_its_bands_by_wavelength():
    wavelengths = np.arange(400.0, 600, 10)
    method = detect(Cube(FIRST, wavelengths=wavelengths), "rx", bands=range(4, 8)).method
    model = fit(Cube(SECOND, wavelengths=wavelengths + 20), SceneSetup(), method)
    assert model.wavelengths.tolist() == [440, 450, 460, 470]


def test_compare_refuses_two_scenes_of_one_size():
    with pytest.raises(InputError, match="different scenes"):
        hsiviewer.compare(detect(FIRST, "rx"), detect(SECOND, "rx"))
