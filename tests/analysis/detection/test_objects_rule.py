from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

import hsiviewer
from hsiviewer import InputError, detect
from hsiviewer.algorithms.kernels import Rbf
from hsiviewer.analysis.detection import segmentation
from hsiviewer.analysis.recipe.replay import as_python
from hsiviewer.cli import main
from tests.scenes import area, blend, plant

SHAPE = (60, 80, 20)
PLACES = np.s_[40:43, 10:14], np.s_[50:52, 60:62], np.s_[45, 35]
TRUTH = np.any([area(SHAPE, *place) for place in PLACES], axis=0)
GROUND = area(SHAPE, slice(30))
CUBE = plant(blend(*SHAPE), *PLACES)


def sizes(result):
    return sorted(found.pixels for found in result.detections)


@pytest.mark.parametrize("name", ["rx", "local-rx", "kernel-mean", "svdd"])
@pytest.mark.parametrize("background", [None, GROUND], ids=["whole scene", "regions"])
def test_the_list_holds_what_is_there_and_nothing_in_an_empty_scene(name, background):
    np.testing.assert_array_equal(detect(CUBE, name, background=background).mask, TRUTH)
    assert len(detect(blend(*SHAPE), name, background=background).detections) <= 1


@pytest.mark.parametrize("name", ["svdd", "osklad", "kernel-mean"])
def test_an_rbf_score_levels_off_at_the_reach_that_its_model_states(name, monkeypatch):
    monkeypatch.setattr(Rbf, "stretch", lambda *_: 1.0)
    result = detect(CUBE, name, background=GROUND, max_samples=60)
    assert result.scores[TRUTH] == pytest.approx(result.diagnostics.reach, rel=1e-4)


@pytest.mark.parametrize("sigma", [1, 3, 6, 12, 50])
def test_svdd_lists_the_objects_at_any_sigma_with_one_inside_its_background(sigma):
    result = detect(plant(CUBE.copy(), (5, 5)), "svdd", background=GROUND, sigma=sigma)
    assert result.mask[TRUTH].all()
    assert result.flagged <= TRUTH.sum() + 2


def test_the_svm_finds_more_than_its_one_example():
    mask = detect(CUBE, "svm", target=area(SHAPE, *PLACES[1])).mask
    assert all(mask[place].any() for place in PLACES)
    assert mask[~TRUTH].mean() < 0.005


def test_local_training_and_a_reused_model_list_whole_objects():
    local = detect(CUBE, "rx", background=GROUND, local_tile=30)
    assert local.mask[TRUTH].all()
    assert len(local.detections) <= 6
    model = hsiviewer.fit(
        hsiviewer.Cube.from_array(blend(*SHAPE)), hsiviewer.SceneSetup(), hsiviewer.Method(detector="rx")
    )
    reused = hsiviewer.apply(model, hsiviewer.Cube.from_array(CUBE))
    assert sizes(reused) == [1, 4, 12]
    assert reused.threshold == model.threshold


def test_sensitivity_only_cuts_one_list_elsewhere(monkeypatch):
    result = detect(CUBE, "kernel-rx")
    whole = list(result.candidates)
    monkeypatch.delattr(segmentation, "whole_objects")
    lists = [list(result.with_threshold(sensitivity=value).detections) for value in (0, 50, 100)]
    assert len(lists[0]) <= len(lists[1]) < len(lists[2])
    assert all(listed == whole[: len(listed)] for listed in lists)


@pytest.mark.parametrize("rule", [{}, {"rate": 0.01}, {"threshold": 40}, {"min_pixels": 2}], ids=str)
def test_candidates_go_on_under_the_threshold_without_overlap(rule):
    result = detect(CUBE, "rx", **rule)
    count = len(result.detections)
    candidates = result.candidates
    assert candidates[:count] == list(result.detections)
    assert candidates[count].peak <= result.threshold
    assert (np.diff(candidates.columns["peak"]) <= 0).all()
    assert np.count_nonzero(candidates.rank_image()) == candidates.columns["pixels"].sum()


def test_size_limits_apply_to_the_mask():
    result = detect(CUBE, "rx").with_sizes(2, 8)
    np.testing.assert_array_equal(result.mask, area(SHAPE, *PLACES[1]))
    assert result.flagged == 4


def test_each_detection_gives_its_window_and_outline():
    found = detect(CUBE, "rx").detections
    index = int(found.columns["pixels"].argmax())
    assert found.window(index) == PLACES[0]
    np.testing.assert_array_equal(found.outline(index).mask(np.s_[0:60, 0:80]), area(SHAPE, *PLACES[0]))


def test_a_material_that_fills_much_of_the_scene_is_outlined_whole():
    field = area(SHAPE, slice(25))
    scores = (
        np.where(field, 9, 0.1).astype(np.float32)
        + np.random.default_rng(0).random(SHAPE[:2], np.float32) / 9
    )
    result = replace(detect(CUBE), scores=scores, ranked=np.sort(scores, axis=None))
    np.testing.assert_array_equal(result.mask, field)


@pytest.mark.parametrize(
    ("options", "rule"),
    [
        ({}, "objects"),
        ({"background": GROUND}, "objects"),
        ({"rate": 0.01}, "top-share"),
        ({"rate": 0.01, "background": GROUND}, "false-alarm"),
        ({"delta": 0.2, "background": GROUND}, "false-alarm"),
        ({"threshold": 5}, "manual"),
    ],
)
def test_the_arguments_imply_the_rule(options, rule):
    result = detect(CUBE, "rx", **options)
    assert result.recipe.resolved_rule == rule
    assert result.with_threshold(sensitivity=60).recipe.resolved_rule == "objects"


def test_a_rate_leaves_a_chosen_rule_alone_and_a_sensitivity_has_limits():
    result = detect(CUBE, "rx", rule="boundary")
    assert result.with_threshold(rate=0.01).method.rule == "boundary"
    assert hsiviewer.Method(rate=0.01).rule == "auto"
    with pytest.raises(InputError, match="sensitivity"):
        result.with_threshold(sensitivity=101)


def test_a_rate_left_from_another_rule_is_not_copied_into_a_script(tmp_path):
    np.save(tmp_path / "scene.npy", CUBE)
    result = detect(tmp_path / "scene.npy", "rx", rate=0.01).with_threshold(sensitivity=60)
    script = as_python(result, tmp_path / "recipe.json")
    assert "sensitivity=60" in script
    assert "rate=" not in script


def test_the_command_says_that_a_list_is_empty_and_names_the_best_candidate(tmp_path):
    np.save(tmp_path / "empty.npy", blend(*SHAPE))
    words = ["detect", str(tmp_path / "empty.npy"), "--detector", "rx", "--out", str(tmp_path / "out")]
    printed = CliRunner().invoke(main, [*words, "--sensitivity", "40"]).output
    row, col = np.unravel_index(detect(blend(*SHAPE), "rx").scores.argmax(), SHAPE[:2])
    assert "Nothing stands out" in printed
    assert f"row {row}, column {col}" in printed
