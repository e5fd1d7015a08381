from functools import partial

import numpy as np
import pytest
from scipy.linalg import fractional_matrix_power
from sklearn.svm import SVC, OneClassSVM

from hsiviewer import InputError, detect
from hsiviewer.algorithms.diagnostics import mean_error_bound
from tests import oracles
from tests.scenes import area, blend

CUBE = blend(12, 20, 10) / 1000
BACKGROUND = area(CUBE.shape, slice(4))
PIXELS = CUBE.reshape(-1, 10)
TRAINING = CUBE[BACKGROUND]
SIGMA = 1.5
plain = partial(detect, CUBE, background=BACKGROUND, scaling="none", sigma=SIGMA)
every_kernel = pytest.mark.parametrize("name", ["rbf", "linear", "polynomial"])


def grams(name):
    """Training against training, pixels against training, and each pixel against itself."""
    kernel = partial(oracles.kernel, name, sigma=SIGMA)
    return kernel(TRAINING, TRAINING), kernel(PIXELS, TRAINING), np.diag(kernel(PIXELS, PIXELS))


@every_kernel
def test_kernel_mean_is_its_formula(name):
    within, across, own = grams(name)
    want = np.sqrt(own - 2 * across.mean(axis=1) + within.mean())
    np.testing.assert_allclose(plain("kernel-mean", kernel=name).scores.ravel(), want, rtol=1e-4)


def kernel_rx(within, across, own, floor):
    """The scores, and the number of eigenvalues kept."""
    n = len(within)
    centring = np.eye(n) - 1 / n
    values, vectors = np.linalg.eigh(centring @ within @ centring)
    kept = values > floor * values[-1]
    parts = ((across - within.mean(axis=0)) @ centring @ vectors[:, kept]) ** 2 / values[kept]
    residual = own - 2 * across.mean(axis=1) + within.mean() - parts.sum(axis=1)
    return n * ((parts / values[kept]).sum(axis=1) + residual / (floor * values[-1])), kept.sum()


@every_kernel
def test_kernel_rx_is_its_formula(name):
    want, kept = kernel_rx(*grams(name), floor=1e-3)
    result = plain("kernel-rx", kernel=name, eigen_floor=1e-3)
    np.testing.assert_allclose(result.scores.ravel(), want, rtol=2e-3)
    assert result.diagnostics.eigenvalues_kept == kept


@pytest.mark.parametrize(("floor", "found"), [(1e-2, 75), (1e-3, 75), (1e-7, 600)])
def test_kernel_rx_finds_only_the_leading_axes_where_they_give_the_same_scores(floor, found):
    cube = blend(30, 30, 10) / 1000
    kernel = partial(oracles.kernel, "rbf", sigma=2)
    background = area(cube.shape, slice(20))
    ground = cube[background]
    want, kept = kernel_rx(kernel(ground, ground), kernel(cube.reshape(-1, 10), ground), 1, floor)
    result = detect(cube, "kernel-rx", background=background, scaling="none", sigma=2, eigen_floor=floor)
    np.testing.assert_allclose(result.scores.ravel(), want, rtol=2e-3)
    assert (result.diagnostics.eigenvalues_kept, len(result.diagnostics.eigenvalues)) == (kept, found)


def test_linear_kernel_rx_is_rx():
    scores = plain("kernel-rx", kernel="linear", eigen_floor=1e-10).scores
    np.testing.assert_allclose(
        scores * (len(TRAINING) - 1) / len(TRAINING), oracles.mahalanobis(CUBE, TRAINING), rtol=1e-3
    )


@every_kernel
@pytest.mark.parametrize("bound", [1 / 80, 0.07, 1, 5])
def test_svdd_is_the_distance_from_the_optimal_centre(name, bound):
    within, across, own = grams(name)
    alpha, _ = oracles.sphere(within, bound)
    result = plain("svdd", kernel=name, C=bound)
    np.testing.assert_allclose(
        result.scores.ravel(), own - 2 * across @ alpha + alpha @ within @ alpha, rtol=2e-3, atol=1e-4
    )
    outside = result.with_threshold(rule="boundary").mask[BACKGROUND].sum()
    assert outside == 0 if bound >= 1 else outside <= 1 / bound
    assert result.diagnostics.kkt_residual < 1e-5


def test_svdd_boundary_is_libsvms():
    peer = OneClassSVM(gamma=1 / (2 * SIGMA**2), nu=0.25, tol=1e-9).fit(TRAINING).decision_function(PIXELS)
    clear = np.abs(peer) > 1e-3
    mask = plain("svdd", C=1 / (0.25 * len(TRAINING)), rule="boundary").mask.ravel()
    np.testing.assert_array_equal(mask[clear], peer[clear] < 0)


def test_whitening_is_symmetric_with_a_ridge():
    covariance = np.cov(TRAINING.T)
    ridged = covariance + 1e-4 * np.linalg.eigvalsh(covariance)[-1] * np.eye(10)
    white = (CUBE - TRAINING.mean(axis=0)) @ fractional_matrix_power(ridged, -0.5)
    run = partial(detect, detector="osklad", kernel="linear", background=BACKGROUND)
    np.testing.assert_allclose(run(CUBE).scores, run(white, scaling="none").scores, rtol=1e-3)


@pytest.mark.parametrize("name", ["kernel-rx", "kernel-mean", "svdd", "skad", "osklad"])
def test_far_pixels_keep_rising(name):
    cube = CUBE.copy()
    cube[9, :4] += np.array([[5], [50], [500], [5000]]) * np.cos(2 * np.arange(10))
    scores = detect(cube, name, background=BACKGROUND).scores
    assert (np.diff(scores[9, :4]) > 0).all()
    assert scores[9, 0] > scores[:9].max()


@pytest.mark.parametrize("name", ["svdd", "skad", "osklad"])
def test_infeasible_c_names_a_value_that_works(name):
    background = area(CUBE.shape, slice(3))
    with pytest.raises(
        InputError, match=r"infeasible with 60 training pixels; raise it to at least 0\.0167,"
    ):
        detect(CUBE, name, background=background, C=0.01)
    assert np.isfinite(detect(CUBE, name, background=background, C=0.0167).threshold)


@pytest.mark.parametrize(("name", "limit"), [("kernel-rx", "4,000"), ("osklad", "1,500")])
def test_detectors_that_need_the_whole_matrix_state_their_limit(name, limit):
    with pytest.raises(InputError, match=f"limits it to {limit} training pixels"):
        detect(blend(80, 80, 4), name, max_samples=6000)


@every_kernel
def test_svm_is_libsvms(name):
    target = (CUBE[..., 2] > np.quantile(CUBE[..., 2], 0.85)) & ~BACKGROUND
    used = target | BACKGROUND
    kernel = partial(oracles.kernel, name, sigma=SIGMA)
    peer = SVC(kernel="precomputed", C=3, tol=1e-9).fit(kernel(CUBE[used], CUBE[used]), target[used])
    scores = plain("svm", kernel=name, target=target, C=3).scores
    np.testing.assert_allclose(scores.ravel(), peer.decision_function(kernel(PIXELS, CUBE[used])), atol=5e-3)


def test_svm_balances_the_classes_by_default():
    target = area(CUBE.shape, 8, slice(5))
    used = target | BACKGROUND
    peer = SVC(gamma=1 / (2 * SIGMA**2), C=10, class_weight="balanced", tol=1e-9).fit(
        CUBE[used], target[used]
    )
    np.testing.assert_allclose(
        plain("svm", target=target).scores.ravel(), peer.decision_function(PIXELS), atol=5e-3
    )


def test_svm_needs_a_target():
    with pytest.raises(InputError, match="draw a target region"):
        plain("svm")


def test_rademacher_complexity_matches_a_simulation():
    within = grams("rbf")[0]
    signs = np.random.default_rng(5).choice([-1, 1], (20_000, 80))
    want = np.sqrt(((signs @ within) * signs).sum(axis=1)).mean() / 80
    assert plain("svdd").diagnostics.rademacher_complexity == pytest.approx(want, rel=0.1)


def test_bound_on_the_mean_corrects_the_books_example():
    assert [round(mean_error_bound(1, n, 0.01), 4) for n in (100, 500)] == [0.5035, 0.2252]
