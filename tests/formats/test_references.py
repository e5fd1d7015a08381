import shutil

import numpy as np
import pytest
from click.testing import CliRunner

from hsiviewer import InputError, Recipe, detect, open_cube, run_batch
from hsiviewer.cli.info import info
from hsiviewer.imaging.pictures.composite import first_picture
from tests.products import spectra, write_capture
from tests.scenes import write_envi


@pytest.mark.parametrize("interleave", ["bil", "bsq", "bip"])
def test_every_way_of_reading_gives_reflectance(tmp_path, interleave):
    raw, references, expected = write_capture(tmp_path, interleave=interleave)
    cube = open_cube(raw, **references)
    bands = np.array([1, 2, 5])
    np.testing.assert_allclose(spectra(cube), expected, rtol=1e-5)
    np.testing.assert_allclose(cube.read(np.s_[2:9, 3:8], bands), expected[2:9, 3:8, bands], rtol=1e-5)
    scattered = np.array([200, 3, 77])
    np.testing.assert_allclose(
        cube.gather(scattered, bands), expected.reshape(-1, 8)[scattered][:, bands], rtol=1e-5
    )
    np.testing.assert_allclose(detect(cube, "rx").scores, detect(expected, "rx").scores, rtol=1e-3)
    assert first_picture(cube)[0].shape == (20, 12, 4)


def test_either_reference_may_be_given_alone(tmp_path):
    raw, references, _ = write_capture(tmp_path)
    counts = spectra(open_cube(raw))
    white, dark = (spectra(open_cube(path)).mean(axis=0) for path in references.values())
    np.testing.assert_allclose(spectra(open_cube(raw, white=references["white"])), counts / white, rtol=1e-5)
    np.testing.assert_allclose(spectra(open_cube(raw, dark=references["dark"])), counts - dark, rtol=1e-5)


def test_dead_elements_are_no_data_and_unlit_bands_are_left_out(tmp_path):
    raw, _, _ = write_capture(tmp_path)
    white = np.full((3, 12, 8), 4000, "u2")
    white[:, 4, 2] = 0
    white[:, :6, 7] = 0
    dark = write_envi(tmp_path, np.zeros((2, 12, 8), "u2"), name="black.raw")
    cube = open_cube(raw, white=write_envi(tmp_path, white, name="tile.raw"), dark=dark)
    assert cube.bad_bands == [7]
    assert np.flatnonzero(np.isnan(detect(cube, "rx").scores).any(axis=0)).tolist() == [4]


def test_unsuitable_references_are_refused(tmp_path):
    raw, references, _ = write_capture(tmp_path)
    wide = write_envi(tmp_path, np.ones((3, 24, 8), "u2"), name="wide.raw")
    for given, cause in (
        ({"white": wide}, "24 columns"),
        ({"white": raw}, "its own reference"),
        ({"white": tmp_path / "elsewhere" / references["white"].name}, "does not exist"),
        ({"white": references["dark"], "dark": references["white"]}, "swapped"),
    ):
        with pytest.raises(InputError, match=cause):
            open_cube(raw, **given)


def test_references_beside_the_cube_are_offered_until_they_are_applied(tmp_path):
    raw, references, _ = write_capture(tmp_path)
    write_capture(tmp_path, "leaf2")
    assert open_cube(raw).offered_references == references
    assert "WHITEREF_leaf.hdr and DARKREF_leaf.hdr" in open_cube(raw).notes[0]
    assert open_cube(raw, **references).notes == []
    assert open_cube(references["white"]).notes == []
    flags = [f"--{kind}={path}" for kind, path in references.items()]
    assert "(raw − dark) / (white − dark)" in CliRunner().invoke(info, [str(raw), *flags]).output


@pytest.mark.parametrize(("cols", "offered"), [(12, ["dark"]), (13, [])])
def test_a_reference_for_the_whole_folder_is_offered_only_if_it_fits(tmp_path, cols, offered):
    write_envi(tmp_path, np.ones((2, cols, 8), "u2"), name="darkReference")
    cube = open_cube(write_envi(tmp_path, np.ones((5, 12, 8), "u2")))
    assert list(cube.offered_references) == offered


def test_a_saved_recipe_keeps_its_references_when_the_folder_moves(tmp_path):
    raw, references, _ = write_capture(tmp_path / "before" / "capture")
    result = detect(open_cube(raw, **references), "rx")
    result.recipe.save(tmp_path / "before" / "recipe.json")
    shutil.copytree(tmp_path / "before", tmp_path / "after")
    recipe = Recipe.load(tmp_path / "after" / "recipe.json")
    assert recipe.setup.mends.white == tmp_path / "after" / "capture" / "WHITEREF_leaf.hdr"
    np.testing.assert_array_equal(detect(tmp_path / "after/capture/leaf.hdr", recipe).scores, result.scores)


def test_a_batch_gives_each_capture_its_own_references_and_does_not_score_them(tmp_path):
    raw, references, _ = write_capture(tmp_path)
    _, _, reflectance = write_capture(tmp_path, "stem", seed=1)
    recipe = detect(open_cube(raw, **references), "rx").recipe
    outcomes = run_batch(sorted(tmp_path.glob("*.hdr")), recipe, tmp_path / "out")
    assert [outcome.file.stem for outcome in outcomes] == ["leaf", "stem"]
    scores = open_cube(outcomes[1].folder / "scores.tif").samples
    np.testing.assert_allclose(np.asarray(scores)[..., 0], detect(reflectance, "rx").scores, rtol=1e-3)


def test_a_batch_runs_again_when_the_samples_of_a_reference_change(tmp_path):
    raw, references, _ = write_capture(tmp_path)
    recipe = detect(open_cube(raw, **references), "rx").recipe
    run_batch([raw], recipe, tmp_path / "out")
    assert run_batch([raw], recipe, tmp_path / "out")[0].status == "resumed"
    np.full((5, 8, 12), 4000, "u2").tofile(references["white"].with_suffix(".raw"))
    assert run_batch([raw], recipe, tmp_path / "out")[0].status == "done"


@pytest.mark.parametrize("has_its_own", [True, False])
def test_another_capture_takes_its_own_references_or_else_the_recipes(tmp_path, has_its_own):
    raw, references, _ = write_capture(tmp_path)
    other, own, _ = write_capture(tmp_path, "stem", seed=1)
    for path in () if has_its_own else own.values():
        path.unlink()
    result = detect(other, detect(open_cube(raw, **references), "rx").recipe)
    expected = open_cube(other, **(own if has_its_own else references))
    np.testing.assert_array_equal(result.scores, detect(expected, "rx").scores)
    assert any("white reference" in note for note in result.notes)
