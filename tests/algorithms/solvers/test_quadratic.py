import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hsiviewer import detect
from hsiviewer.algorithms.detectors.svm import separate
from hsiviewer.algorithms.kernels import Linear, Rbf
from hsiviewer.algorithms.solvers.gram import KernelGram
from hsiviewer.algorithms.solvers.sphere import enclose
from hsiviewer.work import Work
from tests import oracles
from tests.scenes import area, blend


@pytest.mark.parametrize(
    ("points", "labels", "bound", "alpha", "slope", "bias"),
    [
        ([[2.9], [3]], [-1, 1], 1e6, [200, 200], [20], -59),
        ([[2.9], [3], [2.6]], [-1, 1, -1], 500, [200, 200, 0], [20], -59),
        ([[2.9], [3], [2.6]], [-1, 1, -1], 100, [100, 100, 0], [10], -29.5),
        ([[2, 3], [-2, 3]], [1, -1], 1e6, [1 / 8, 1 / 8], [0.5, 0], 0),
    ],
)
def test_the_books_svm_examples(points, labels, bound, alpha, slope, bias):
    points = np.array(points, float)
    labels = np.array(labels, float)
    optimum = separate(KernelGram(Linear(), points, Work()), labels, np.full(len(labels), bound), Work())
    assert optimum.x * labels == pytest.approx(alpha, abs=1e-3)
    assert optimum.x @ points == pytest.approx(slope, abs=1e-4)
    assert -optimum.multiplier == pytest.approx(bias, abs=1e-3)
    roles = {"background": labels[None] < 0, "target": labels[None] > 0}
    scores = detect(points[None], "svm", kernel="linear", scaling="none", C=bound, **roles).scores
    assert scores[0] == pytest.approx(points @ slope + bias, abs=1e-3)


@given(st.integers(0, 99), st.integers(2, 260), st.sampled_from([0.2, 1, 5, 100]), st.floats(0.002, 1))
def test_reaches_the_optimum_with_repeated_spectra(seed, count, sigma, outside):
    random = np.random.default_rng(seed)
    points = random.normal(size=(count, 3))[random.integers(count, size=count)]
    bound = 1 / (outside * count)
    sphere = enclose(KernelGram(Rbf(sigma), points, Work()), bound, Work())
    assert sphere.alpha.sum() == pytest.approx(1)
    assert sphere.alpha.min() >= 0
    assert sphere.alpha.max() <= bound
    assert sphere.objective == pytest.approx(
        oracles.sphere(oracles.kernel("rbf", points, points, sigma), bound)[1], rel=1e-4, abs=1e-7
    )


@pytest.mark.parametrize(
    ("name", "options"),
    [("svdd", {}), ("svm", {}), ("skad", {"subsets": 4}), ("osklad", {"kernel": "linear"})],
)
def test_fits_20000_pixels_without_the_gram_matrix(name, options):
    cube = blend(100, 210, 12)
    roles = {
        "background": area(cube.shape, slice(None), slice(200)),
        "target": area(cube.shape, 0, slice(205, 210)),
    }
    tracemalloc.start()
    result = detect(cube, name, max_samples=20_000, **roles, **options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result.settings["max_samples"] == 20_000
    assert result.diagnostics.kkt_residual < 1e-4
    assert peak < 20_000**2 * 8 / 10


@pytest.mark.parametrize("seed", range(4))
def test_a_singular_problem_with_every_pixel_on_the_surface(seed):
    random = np.random.default_rng(seed)
    points = np.diag(random.uniform(1, 1.05, 250))[random.integers(250, size=300)]
    points -= points.mean(axis=0)
    sphere = enclose(KernelGram(Linear(), points, Work()), 0.07, Work(), start=np.full(300, 1 / 300))
    assert sphere.alpha.sum() == pytest.approx(1, abs=1e-12)
    assert sphere.objective == pytest.approx(oracles.sphere(points @ points.T, 0.07)[1], rel=1e-6)
