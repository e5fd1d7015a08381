import json

import numpy as np
import pytest
from click.testing import CliRunner

import hsiviewer
from hsiviewer import Cube, Method, Recipe, SceneSetup
from hsiviewer.cli import main
from tests.scenes import blend, plant

ROWS = 70
COLS = 80
BANDS = 40
OBJECT = 50, 60


def clean(seed=0):
    return plant(blend(ROWS, COLS, BANDS, seed, "float32"), OBJECT)


def peaks(result):
    return {(found.row, found.col) for found in result.detections}


def seen(result):
    return result.engine.read((slice(0, ROWS), slice(0, COLS)))


def damaged(index, value, seed=0):
    cube = clean(seed)
    cube[index] = value
    return cube


SAMPLES = {
    "hot": (np.s_[10, 10, 5], 9000),
    "dead": (np.s_[10, 10, 39], 0),
    "absurd": (np.s_[10, 10, 0], 1e20),
    "two bands": (np.s_[10, 10, 5:7], 9000),
    "four bands": (np.s_[10, 10, 20:24], 9000),
    "bands apart": (np.s_[10, 10, 3::14], 0),
    "two pixels": (np.s_[10, 10:12, 5], 9000),
    "on the object": (np.s_[50, 60, 5], 1e5),
    "flicker": (np.s_[[3, 4, 5, 20, 31, 44, 45, 60], 7, 12], 5000),
    "wide flicker": (np.s_[[3, 4, 20, 31, 44, 60], 7:9, 12], 5000),
    "dead element": (np.s_[:, 30, 17], 0),
    "stuck elements": (np.s_[:, 30:32, 17:19], 4095),
    "line dropped in one band": (np.s_[22, 10:16, 9], 0),
    "line dropped in some bands": (np.s_[22:24, 10:50, 25:], 0),
}
LINES = {
    "whole": (np.s_[22], 0),
    "part": (np.s_[22, 5:12], 0),
    "filled": (np.s_[22, 5:30], -50),
    "saturated": (np.s_[22, 5:30], 4095),
    "garbled": (np.s_[22], np.random.default_rng(0).uniform(0, 5000, (COLS, BANDS))),
    "column": (np.s_[:, 22], 0),
}


@pytest.mark.parametrize("fault", SAMPLES)
def test_wrong_samples_are_restored_and_nothing_else_changes(fault):
    cube = damaged(*SAMPLES[fault])
    wrong = cube != clean()
    result = hsiviewer.detect(cube)
    assert peaks(result) == {OBJECT}
    assert np.array_equal(seen(result) != cube, wrong)
    assert np.median(np.abs(seen(result) - clean())[wrong]) < (1500 if "object" in fault else 40)


@pytest.mark.parametrize("fault", LINES)
def test_a_line_dropped_in_every_band_is_bridged(fault):
    result = hsiviewer.detect(damaged(*LINES[fault]))
    around = clean()[10, [21, 23]] if fault == "column" else clean()[[21, 23], 8]
    assert peaks(result) == {OBJECT}
    assert np.allclose(
        seen(result)[(10, 22) if fault == "column" else (22, 8)], around.mean(axis=0), rtol=0.3
    )


@pytest.mark.parametrize("line", [np.s_[:, 30], np.s_[30]])
def test_a_stripe_is_evened_out(line):
    cube = clean()
    cube[line] *= np.random.default_rng(1).normal(1, 0.05, BANDS)
    result = hsiviewer.detect(cube, "rx", sensor_corrections=True)
    assert result.sensor_corrections["striped_cols"] + result.sensor_corrections["striped_rows"] == [30]
    assert np.median(result.scores[line]) < 1.5 * np.median(result.scores)


def test_a_stripe_that_is_only_brighter_is_evened_out():
    cube = np.linspace(0.5, 1.5, ROWS)[:, None, None] * (0.2 * clean() + 1000)
    striped = cube.copy()
    striped[:, 30] *= 1.3
    assert np.allclose(seen(hsiviewer.detect(striped)), cube, rtol=0.05)


def test_an_undeclared_border_is_set_aside():
    cube = damaged(np.s_[:20, :15], 0)
    result = hsiviewer.detect(cube)
    assert np.array_equal(np.isnan(result.scores), ~cube.any(axis=2))
    assert result.sensor_corrections["empty_pixels"] == 300


def noisy(seed=0):
    cube = clean(seed)
    cube[..., [0, 20, 21, 22]] += 1500 * np.random.default_rng(seed).standard_t(2, (ROWS, COLS, 4))
    return cube


def test_bands_of_noise_are_left_out_of_the_run_but_not_of_the_cube():
    cube = Cube(noisy(), wavelengths=400.0 + 50 * np.arange(BANDS))
    result = hsiviewer.detect(cube)
    assert peaks(result) == {OBJECT}
    assert "Left out as noise: bands 1, 21-23 (400, 1400–1500 nm)." in result.notes[-1]
    assert cube.bad_bands == []


@pytest.mark.parametrize(
    "patch", [np.ones((3, 3)), np.ones((1, 3)), np.eye(3), np.outer([1, 3, 1], [1, 3, 1])]
)
def test_a_lamp_one_band_wide_is_still_listed(patch):
    cube = clean()
    cube[10 : 10 + len(patch), 10:13, 15] += 3000 * patch
    result = hsiviewer.detect(cube)
    assert np.array_equal(seen(result), cube)
    assert result.mask[10:13, 10:13].any()


def test_a_patch_that_is_black_in_many_bands_is_an_object():
    assert hsiviewer.detect(damaged(np.s_[10:14, 10:14, 25:], 0)).mask[11, 11]


@pytest.mark.parametrize("width", [0.9, 1.5, 3])
def test_a_narrow_feature_in_one_pixel_is_kept(width):
    cube = clean()
    cube[10, 10] *= 1 - 0.4 * np.exp(-0.5 * ((np.arange(BANDS) - 17.3) / width) ** 2)
    assert np.array_equal(seen(hsiviewer.detect(cube)), cube)


@pytest.mark.parametrize("bands", [1, 3, 10])
def test_with_few_bands_any_one_may_be_the_target(bands):
    cube = damaged(np.s_[10, 10, 0], 9000)[..., ::4][..., :bands]
    assert np.array_equal(
        hsiviewer.detect(cube).scores, hsiviewer.detect(cube, sensor_corrections=False).scores
    )


def test_a_clean_scene_scores_the_same_and_gets_no_note():
    result = hsiviewer.detect(clean())
    assert np.array_equal(result.scores, hsiviewer.detect(clean(), sensor_corrections=False).scores)
    assert result.sensor_note == ""


def many_faults(seed=0):
    cube = clean(seed)
    for index, value in (SAMPLES["hot"], SAMPLES["dead element"], LINES["saturated"]):
        cube[index] = value
    return cube


def test_blocks_leave_no_seams_and_the_source_is_unchanged():
    cube = Cube(many_faults())
    whole = hsiviewer.detect(cube, "rx", sensor_corrections=True)
    cut = hsiviewer.detect(many_faults(), "rx", sensor_corrections=True, block_pixels=37)
    assert np.allclose(whole.scores, cut.scores, rtol=1e-3)
    assert np.array_equal(cube.spectrum(10, 10), many_faults()[10, 10])


def test_other_detectors_keep_their_scores_and_offer_the_corrections():
    cube = many_faults()
    deviations = cube.reshape(-1, BANDS) - cube.mean(axis=(0, 1), dtype=float)
    expected = np.einsum("ij,ji->i", deviations, np.linalg.solve(np.cov(deviations.T), deviations.T))
    result = hsiviewer.detect(cube, "rx")
    assert np.allclose(result.scores.ravel(), expected, rtol=1e-3)
    assert "Turn on sensor corrections" in result.sensor_note
    assert hsiviewer.detect(clean(), "rx").sensor_note == ""


@pytest.mark.parametrize("other", [many_faults, noisy])
def test_a_reused_model_corrects_the_faults_of_each_scene(other):
    model = hsiviewer.fit(Cube(clean()), SceneSetup(), Method())
    result = hsiviewer.apply(model, Cube(other()))
    assert peaks(result) == {OBJECT}
    assert result.sensor_note.startswith("Sensor faults were corrected")


def test_implants_and_explanations_see_what_the_run_saw():
    result = hsiviewer.detect(many_faults())
    why = hsiviewer.explain(result, 10, 10)
    spike = np.where(np.arange(BANDS) == 5, 9000, np.nan)
    assert abs(why.spectrum[5] - clean()[10, 10, 5]) < 20
    assert "Corrected" in why.tags
    assert hsiviewer.implant(result, spike, [1.0]).found(result.threshold) == [0]


def test_a_recipe_of_format_1_replays_without_them():
    assert (10, 10) in peaks(hsiviewer.detect(many_faults(), Recipe.from_json('{"format": 1}')))


def test_the_command_reports_them_and_turns_them_off(tmp_path):
    np.save(tmp_path / "cube.npy", many_faults())

    def detected(out, *flags):
        words = ["detect", str(tmp_path / "cube.npy"), "--out", str(tmp_path / out), "--json", *flags]
        return json.loads(CliRunner().invoke(main, words).stdout)

    assert detected("on", "--export", "report")["sensor_corrections"] == {
        "noise_bands": [],
        "hot_or_dead_samples": 1,
        "dropped_pixels": 25,
        "dead_elements": [{"col": 30, "bands": [18]}],
        "striped_cols": [],
        "striped_rows": [],
        "empty_pixels": 0,
    }
    assert "Replaced 1 hot or dead sample." in (tmp_path / "on" / "report.html").read_text("utf-8")
    assert detected("off", "--no-sensor-corrections")["sensor_corrections"] is None
