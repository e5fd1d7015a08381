import numpy as np

import hsiviewer
from tests.scenes import blend, listed, write_envi


def test_the_window_reuses_a_recipes_model_until_it_is_told_to_fit(analyst, answers, scene, tmp_path):
    extra = listed("wavelength", range(400, 2401, 100))
    other = write_envi(tmp_path, blend(60, 80, 21, seed=4, dtype="int16"), name="other.img", extra=extra)
    recipe = hsiviewer.detect(other, "rx").recipe.reusing_model()
    answers.file = tmp_path / "reused.json"
    recipe.save(answers.file)
    analyst.menu("Load Recipe")
    expected = hsiviewer.detect(scene, recipe)
    np.testing.assert_array_equal(analyst.run().scores, expected.scores)
    assert analyst.runner.result.threshold == expected.threshold
    analyst.click(analyst.window.detector.refit)
    analyst.settle()
    np.testing.assert_array_equal(analyst.runner.result.scores, hsiviewer.detect(scene, "rx").scores)


def test_undoing_a_file_correction_keeps_the_detector_chosen_since(analyst):
    analyst.workspace.mend(hsiviewer.Mends(bad_bands=[3]))
    analyst.settle()
    analyst.document.choose_detector("svdd")
    analyst.document.set_parameter("C", 0.2)
    for key, bad_bands in (("Ctrl+Z", []), ("Ctrl+Shift+Z", [3])):
        analyst.press(key)
        assert analyst.document.cube.bad_bands == bad_bands
        assert analyst.document.recipe.method.detector.C == 0.2
