import numpy as np
import pytest
from sklearn.metrics import precision_score, recall_score, roc_auc_score, roc_curve

import hsiviewer
from hsiviewer.algorithms.memory import Memory
from hsiviewer.analysis.assessment.model_summary import model_summary
from hsiviewer.analysis.assessment.sweep_steps import SweepStep, sweep_summary
from hsiviewer.analysis.detection.engine import Watcher
from hsiviewer.imaging.blocks import whole
from tests.scenes import area, blend, plant

SHAPE = (60, 80, 40)
GROUND = area(SHAPE, slice(0, 30))


def scored(scores, threshold):
    """A result with exactly these scores."""
    result = hsiviewer.detect(blend(*scores.shape, 3), "rx").with_threshold(threshold)
    scores = scores.astype(np.float32)
    return hsiviewer.Result(**vars(result) | {"scores": scores, "ranked": np.sort(scores[~np.isnan(scores)])})


def test_evaluation_agrees_with_scikit_learn_through_ties_and_no_data():
    random = np.random.default_rng(0)
    truth = random.random((80, 90)) < 0.02
    scores = (random.normal(size=truth.shape) + 2.5 * truth).round(1)
    scores[:5] = np.nan
    found = hsiviewer.evaluate(scored(scores, 2), truth)
    seen = ~np.isnan(scores)
    truth = truth[seen]
    scores = scores[seen]
    rates, hits, _ = roc_curve(truth, scores, drop_intermediate=False)
    assert found.auc == pytest.approx(roc_auc_score(truth, scores))
    assert np.trapezoid(found.detection_rates, found.false_alarm_rates) == pytest.approx(found.auc)
    assert found.detection_rate == pytest.approx(hits[rates <= 1e-3].max())
    assert (found.precision, found.recall) == pytest.approx(
        (precision_score(truth, scores > 2), recall_score(truth, scores > 2))
    )


def test_objects_are_counted_once_each_and_useless_truth_is_refused():
    scores = np.zeros((20, 20))
    truth = area((20, 20), slice(2, 5), slice(2, 9)) | area((20, 20), 15, 15)
    scores[3, [2, 7]] = scores[10, 10] = 1
    found = hsiviewer.evaluate(result := scored(scores, 0.5), truth)
    assert list(found.figures().items())[:3] == [
        ("objects_found", 1),
        ("objects_missed", 1),
        ("false_objects", 1),
    ]
    for useless, cause in (
        (None, "no truth"),
        (truth[1:], "shape"),
        (truth & False, "no pixel"),
        (truth | True, "every"),
    ):
        with pytest.raises(hsiviewer.InputError, match=cause):
            hsiviewer.evaluate(result, useless)


def test_objects_that_touch_within_one_run_stay_apart_in_a_comparison():
    first, second = np.zeros((2, 20, 20))
    first[5, 3:9] = 90, 100, 5, 4, 10, 80
    second[15, 15] = 50
    runs = [scored(scores, 0).with_threshold(sensitivity=50) for scores in (first, second)]
    assert hsiviewer.compare(*runs).counts() == (0, 2, 1)
    assert hsiviewer.compare(*runs, rate=0.01).first.method.rule == "top-share"


def test_a_sweep_step_says_what_is_new_and_lost_and_the_summary_names_the_best():
    before, after = np.zeros((2, 20, 20))
    before[2, 2] = before[8, 8] = after[2, 2] = after[15, 4] = 1
    start, run = (scored(scores, 0.5) for scores in (before, after))
    same, other = (SweepStep.of(value, each, start, after > 0) for value, each in ((1, start), (2, run)))
    assert [part.tolist() for part in (other.kept, other.new, other.lost)] == [[[2, 2]], [[15, 4]], [[8, 8]]]
    assert "hardly matters" in sweep_summary("C", [same])
    assert sweep_summary("C", [same, other]).endswith("2 does best: 2 of 2 found, 0 false.")


def test_the_model_summary_gives_this_runs_figures():
    cube = blend(*SHAPE)
    result = hsiviewer.detect(cube, "svdd", background=GROUND, max_samples=400)
    assert "400 pixels of the background regions" in model_summary(result)
    assert f"rests on {result.figures()['support_vectors']} of them" in model_summary(result)
    assert "a larger σ" in model_summary(hsiviewer.detect(cube, "svdd", max_samples=200, sigma=0.05))


def test_a_comparison_sorts_objects_by_who_found_them():
    first, second = np.zeros((2, 40, 50))
    first[5, 5] = 3
    first[20, 20] = 2
    first[30, 30] = 1
    second[6, 6] = 1
    second[9, 40] = 3
    second[30, 30] = 2
    compared = hsiviewer.compare(scored(first, 0.5), scored(second, 99))
    assert compared.counts() == (2, 1, 1)
    assert compared.second.flagged == 3
    assert np.column_stack(list(compared.columns.values())).tolist() == [
        [5, 5, 1, 3],
        [9, 40, 0, 1],
        [20, 20, 2, 0],
        [30, 30, 3, 2],
    ]


@pytest.mark.parametrize("tag", [None, "One-band spike", "Stripe", "Saturation", "Swath edge"])
def test_each_artefact_gets_its_own_tag_and_a_real_target_none(tag):
    cube = blend(*SHAPE, dtype="float32")
    pixel = (30, 40)
    if tag == "One-band spike":
        cube[30, 40, 17] += 600
    elif tag == "Stripe":
        plant(cube, (slice(None), 40), strength=60)
    elif tag == "Saturation":
        cube[pixel] = (3 * cube[pixel]).clip(max=4095)
    else:
        plant(cube, pixel)
    if tag == "Swath edge":
        cube[:, 41:] = np.nan
    result = hsiviewer.detect(cube, "rx", background=area(SHAPE, slice(None), slice(0, 35)))
    assert hsiviewer.explain(result, *pixel).tags == ([tag] if tag else [])


def test_two_features_are_told_apart_and_ordinary_ground_has_none():
    cube = blend(*SHAPE)
    cube[9, 9, 5:9] -= 200
    cube[9, 9, 28:31] += 150
    result = hsiviewer.detect(cube, "rx")
    assert [bands.tolist() for bands in hsiviewer.explain(result, 9, 9).responsible] == [
        [5, 6, 7, 8],
        [28, 29, 30],
    ]
    assert sum(bool(hsiviewer.explain(result, 40, col).responsible) for col in range(20, 40)) <= 2


@pytest.mark.parametrize("detector", ["rx", "local-rx", "svdd", "auto"])
def test_an_implant_scores_as_that_pixel_would_in_the_scene(detector):
    cube = blend(*SHAPE, dtype="float32")
    material = plant(cube[:1, :1].copy(), (0, 0))[0, 0]
    result = hsiviewer.detect(cube, detector, background=GROUND)
    implants = hsiviewer.implant(result, material, [0, 0.5])
    np.testing.assert_allclose(implants.scores[0], result.scores.flat[implants.pixels], rtol=2e-3, atol=1e-5)
    if detector == "rx":
        mixed = (cube.reshape(-1, 40)[implants.pixels] + material) / 2 - cube[GROUND].mean(
            axis=0, dtype=float
        )
        distances = (mixed * np.linalg.solve(np.cov(cube[GROUND].T), mixed.T).T).sum(axis=1)
        np.testing.assert_allclose(implants.scores[1], distances, rtol=1e-3)
        assert implants.smallest(result.threshold) == 0.5


@pytest.mark.parametrize("background", [None, GROUND])
@pytest.mark.parametrize(
    ("detector", "changes"),
    [
        ("kernel-rx", [{"eigen_floor": 1e-3}, {"sigma": 9}, {"max_samples": 600}, {"scaling": "whiten"}]),
        ("svdd", [{"C": 0.1}, {"kernel": "linear"}]),
        ("skad", [{"subsets": 5}, {"subsets": 5, "C": 0.004, "budget": 9}]),
        ("osklad", [{"max_samples": 80}, {"max_samples": 80, "budget": 9, "sigma": 3}]),
    ],
)
def test_reused_steps_and_drafts_change_no_score(detector, changes, background):
    cube = hsiviewer.Cube(plant(blend(*SHAPE), (45, 60)))
    memory = Memory()
    drafts = []
    watcher = Watcher(whole(SHAPE), lambda scores, _: drafts.append(scores.copy()))
    for parameters in changes:
        tuned = hsiviewer.detect(
            cube, detector, background=background, memory=memory, watcher=watcher, **parameters
        )
        fresh = hsiviewer.detect(cube, detector, background=background, **parameters)
        np.testing.assert_array_equal(tuned.scores, fresh.scores)
        assert tuned.threshold == fresh.threshold
    assert bool(drafts) == (detector != "svdd")
    assert all(draft.argmax() == 45 * 80 + 60 for draft in drafts)


def test_a_new_floor_reuses_the_eigenvectors(monkeypatch):
    cube = hsiviewer.Cube(blend(*SHAPE))
    memory = Memory()
    before = hsiviewer.detect(cube, "kernel-rx", memory=memory)
    monkeypatch.setattr(np.linalg, "eigh", None)
    after = hsiviewer.detect(cube, "kernel-rx", memory=memory, eigen_floor=1e-2)
    assert after.figures()["eigenvalues_kept"] < before.figures()["eigenvalues_kept"]
