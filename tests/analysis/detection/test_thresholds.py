import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom, chi2

from hsiviewer import InputError, detect
from hsiviewer.algorithms.thresholds import false_alarm_threshold, supported_rate, top_share_threshold
from hsiviewer.analysis.detection.held_out import folds, independent
from hsiviewer.analysis.detection.training import PixelSet
from tests.scenes import area, blend, plant

CUBE = plant(blend(40, 50, 12), (30, 30))
BACKGROUND = area(CUBE.shape, slice(10))


@given(st.integers(5, 5000), st.floats(1e-3, 0.5), st.floats(1e-3, 0.5))
def test_false_alarm_cut_is_the_lowest_order_statistic_that_keeps_the_promise(count, rate, delta):
    cut = false_alarm_threshold(np.arange(count, dtype=np.float32), rate, delta)
    above = count - 1 - int(cut.score)
    if count < np.log(delta) / np.log1p(-rate):
        assert above == 0
        assert f"{1 - delta ** (1 / count):.2g}" in cut.note
    else:
        assert binom.cdf(above, count, rate) <= delta
        assert delta < binom.cdf(above + 1, count, rate) + 1e-12  # an exact tie may round either way
        assert not cut.note


@given(st.integers(1, 990))
def test_supported_rate_inverts_the_cut(score):
    held_out = np.arange(1000, dtype=np.float32)
    assert false_alarm_threshold(held_out, supported_rate(held_out, score + 0.5, 0.05), 0.05).score == score


@pytest.mark.parametrize("name", ["rx", "kernel-rx", "svdd"])
@pytest.mark.parametrize("rows", [6, 60], ids=["cross-fitted", "held-out"])
def test_the_rate_holds_on_fresh_background(name, rows):
    rates = [
        detect(blend(160, 120, 30, seed), name, background=area((160, 120), slice(rows)), rate=0.02)
        .mask[60:]
        .mean()
        for seed in range(4)
    ]
    assert 0.005 < np.mean(rates) <= 0.02


def test_rx_with_barely_more_pixels_than_bands_does_not_flag_everything():
    cube = blend(60, 70, 60)
    assert detect(cube, "rx", background=area(cube.shape, 0), rate=1e-3).mask.mean() < 0.06


def test_folds_are_equal_and_made_of_patches():
    numbers = folds(PixelSet(np.arange(96 * 96)), 4, 96).reshape(16, 6, 16, 6)
    assert np.bincount(numbers.ravel()).tolist() == [2304] * 4
    assert (numbers == numbers[:, :1, :, :1]).all()


def test_resampled_copies_count_once_but_uniform_ground_counts_in_full():
    assert independent(np.array([3, 3, 3, 1, 2, 2, 2, 2, 2])).tolist() == [1, 2, 2, 2, 2, 2, 3]


def test_a_rate_selects_top_share_without_regions_and_survives_ties():
    result = detect(CUBE, "rx", rate=0.01)
    assert result.recipe.resolved_rule == "top-share"
    assert result.mask.sum() == result.flagged == 20
    assert top_share_threshold(np.array([1, 2, 5, 5, 5]), 1e-3).score == 2


def test_a_new_threshold_never_rescores():
    result = detect(CUBE, "rx", background=BACKGROUND)
    assert result.with_threshold(rule="boundary", rate=0.01).threshold == pytest.approx(chi2.isf(0.01, 12))
    assert result.with_threshold(rule="farthest").threshold == result.scores[BACKGROUND].max()
    manual = result.with_threshold(20.0)
    assert manual.scores is result.scores
    assert manual.mask.sum() == (result.scores > 20).sum()


def test_confidence_bound_is_the_books():
    result = detect(
        CUBE,
        "kernel-mean",
        kernel="linear",
        scaling="none",
        background=BACKGROUND,
        rule="confidence",
        delta=0.01,
    )
    radius = np.linalg.norm(CUBE[BACKGROUND] - CUBE[BACKGROUND].mean(axis=0), axis=1).max()
    assert result.threshold == pytest.approx(
        radius + 2 * radius / np.sqrt(500) * (2 + np.sqrt(2 * np.log(100)))
    )


def test_an_unreachable_confidence_bound_flags_nothing_and_says_why():
    result = detect(CUBE, "kernel-mean", background=BACKGROUND, rule="confidence")
    assert not result.mask.any()
    assert result.summary()["threshold"] is None
    assert "500 training pixels" in result.notes[0]
    assert "use the false-alarm rule" in result.notes[0]
    assert result.with_threshold(rule="false-alarm").mask[30, 30]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"rule": "false-alarm"}, "needs background regions"),
        ({"rule": "boundary"}, "does not apply to auto"),
        ({"rule": "manual"}, "needs a score"),
        ({"rate": 2}, "rate should be less than 1"),
    ],
)
def test_a_rule_that_cannot_apply_is_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        detect(CUBE, **options)
