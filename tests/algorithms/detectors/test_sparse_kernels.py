from functools import partial
from itertools import combinations

import numpy as np
import pytest
from scipy.linalg import sqrtm

from hsiviewer import InputError, detect
from hsiviewer.algorithms.solvers.cutting_planes import select_features
from hsiviewer.work import Work
from tests import oracles
from tests.scenes import area, blend

CUBE = blend(8, 15, 8) / 1000
BACKGROUND = area(CUBE.shape, slice(3))
PIXELS = CUBE.reshape(-1, 8)
TRAINING = CUBE[BACKGROUND]
plain = partial(detect, CUBE, background=BACKGROUND, scaling="none", C=0.1)


@pytest.mark.parametrize("seed", range(4))
def test_relaxed_optimum_is_at_or_below_the_best_mask(seed):
    x = np.random.default_rng(seed).normal(size=(25, 7))
    learnt = select_features(x, 3, 0.2, 1e-5, Work())
    best = min(
        oracles.sphere(x[:, mask] @ x[:, mask].T, 0.2)[1] for mask in map(list, combinations(range(7), 3))
    )
    assert learnt.sphere.objective <= best * (1 + 1e-5)
    assert learnt.sphere.objective == pytest.approx(oracles.relaxed_optimum(x, 3, 0.2), rel=1e-4)
    assert learnt.weights.sum() == pytest.approx(3)
    assert 0 <= learnt.weights.min() <= learnt.weights.max() <= 1


@pytest.mark.parametrize("bound", [0.02, 1])
def test_bounds_hold_the_optimum_between_them_at_every_round(bound):
    x = np.random.default_rng(1).normal(size=(150, 40))
    history = select_features(x, 12, bound, 1e-3, Work()).convergence
    optimum = oracles.relaxed_optimum(x, 12, bound)
    assert all(lower - 1e-6 <= optimum <= upper + 1e-6 for upper, lower in history)
    assert history[0].gap > 0.05
    assert history[-1].gap <= 1e-3


def test_selects_the_only_tight_bands_and_hands_them_on():
    tight = [2, 9, 10, 17]
    cube = np.random.default_rng(0).normal(size=(25, 25, 20))
    cube[..., tight] *= 0.2
    cube[..., 0] = 7  # constant, and so the tightest of all if it were let in
    result = detect(cube, "osklad", kernel="linear", scaling="none", budget=4)
    assert result.chosen_bands == tight
    np.testing.assert_allclose(result.band_weights, np.isin(np.arange(20), tight), atol=1e-6)
    np.testing.assert_allclose(
        detect(cube, "rx", bands=result.chosen_bands).scores, detect(cube[..., tight], "rx").scores
    )


def test_linear_score_is_the_weighted_distance_from_the_centre():
    result = plain("osklad", kernel="linear", budget=3)
    alpha, _ = oracles.sphere((TRAINING * result.band_weights) @ TRAINING.T, 0.1)
    np.testing.assert_allclose(
        result.scores, (CUBE - alpha @ TRAINING) ** 2 @ result.band_weights, rtol=2e-3, atol=1e-5
    )


@pytest.mark.parametrize("kernel", ["rbf", "polynomial"])
def test_with_every_kernel_feature_osklad_is_svdd(kernel):
    """True only if the residual outside the features' span is added."""
    run = partial(plain, kernel=kernel, sigma=0.8)
    np.testing.assert_allclose(
        run("osklad", budget=45, eigen_floor=1e-12).scores, run("svdd").scores, rtol=1e-3
    )


def test_kernel_feature_space_reaches_the_relaxed_optimum():
    features = sqrtm(oracles.kernel("rbf", TRAINING, TRAINING, 0.5)).real
    upper, lower = plain("osklad", sigma=0.5, budget=20).diagnostics.convergence[-1]
    assert lower - 1e-6 <= oracles.relaxed_optimum(features, 20, 0.1) <= upper + 1e-6 < 1.003 * lower


def test_isolated_training_pixels_do_not_stall_the_search():
    cube = blend(12, 20, 10)
    cube[0, :8] += 3000 * np.random.default_rng(0).normal(size=(8, 10))
    result = detect(cube, "osklad", background=area(cube.shape, slice(None)), scaling="standardize")
    assert result.diagnostics.duality_gap <= 2e-3


def test_skad_scores_with_its_combined_kernel_and_no_single_kernel_beats_it():
    result = plain("skad", budget=3, subsets=12, sigma=0.6, gap=1e-4, seed=2)
    random = np.random.default_rng(2)
    shares = result.diagnostics.kernel_weights
    subsets = [random.permutation(8)[:3] for _ in range(12)]
    across = np.array([oracles.kernel("rbf", PIXELS[:, s], TRAINING[:, s], 0.6) for s in subsets])
    combined = np.tensordot(shares, across, 1)
    n = len(TRAINING)
    alpha, objective = oracles.sphere(combined[:n], 0.1)
    np.testing.assert_allclose(
        result.scores.ravel(), 1 - 2 * combined @ alpha + alpha @ combined[:n] @ alpha, rtol=2e-3
    )
    assert objective <= min(oracles.sphere(gram[:n], 0.1)[1] for gram in across) * (1 + 2e-4)
    assert objective <= min(1 - alpha @ gram[:n] @ alpha for gram in across) * (1 + 2e-3)
    assert shares.sum() == pytest.approx(1)
    assert np.count_nonzero(shares) <= 6


@pytest.mark.parametrize(
    ("name", "kernel", "noun"),
    [("skad", "rbf", "8 bands"), ("osklad", "linear", "8 bands"), ("osklad", "rbf", "45 kernel features")],
)
def test_a_budget_beyond_the_features_is_refused(name, kernel, noun):
    with pytest.raises(InputError, match=noun):
        plain(name, kernel=kernel, budget=50)


def test_pruning_leaves_skad_fewer_kernels_and_a_smaller_sphere():
    cube = blend(30, 30, 120)
    pruned = detect(cube, "skad", gap=0.02).diagnostics
    whole = detect(cube, "skad", gap=0.02, prune_to=50).diagnostics
    assert 4 <= np.count_nonzero(pruned.kernel_weights) < np.count_nonzero(whole.kernel_weights)
    assert pruned.kernel_weights.sum() == pytest.approx(1)
    assert 0 <= pruned.duality_gap < whole.duality_gap
