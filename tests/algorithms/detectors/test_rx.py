import numpy as np
import pytest
import spectral

from hsiviewer import InputError, detect
from tests.oracles import mahalanobis
from tests.scenes import area, blend, plant

CUBE = blend(24, 28, 8)


def test_is_the_mahalanobis_distance_from_the_background():
    background = area(CUBE.shape, slice(9))
    np.testing.assert_allclose(
        detect(CUBE, "rx", background=background).scores, mahalanobis(CUBE, CUBE[background]), rtol=1e-3
    )


@pytest.mark.parametrize("outlier", [0, 1e6])
def test_a_large_float32_scene_with_an_offset_keeps_its_precision(outlier):
    cube = blend(260, 260, 48, dtype="float32") + np.float32(9000)
    cube[100, 7, 5] += outlier
    np.testing.assert_allclose(detect(cube, "rx").scores, spectral.rx(cube.astype(float)), rtol=1e-3)


def test_a_repeated_band_changes_nothing():
    result = detect(np.dstack([CUBE, CUBE[..., :1]]), "rx")
    np.testing.assert_allclose(result.scores, detect(CUBE, "rx").scores, rtol=1e-3)
    assert "8 of 9" in result.notes[0]


def test_a_scene_of_fewer_pixels_than_bands_still_ranks_its_anomaly_first():
    result = detect(plant(blend(6, 6, 60), (2, 3), strength=1500), "rx")
    assert result.scores.argmax() == 2 * 6 + 3
    assert "shrunk" in result.notes[0]


def test_multi_pixel_form_is_reed_and_yu():
    pixels = CUBE.reshape(-1, 8)
    scores = detect(CUBE, "rx", target_size=3).scores
    precision = np.linalg.inv(np.cov(pixels.T))
    for row, col in [(5, 9), (0, 0), (23, 14)]:
        patch = CUBE[max(0, row - 1) : row + 2, max(0, col - 1) : col + 2].reshape(-1, 8) - pixels.mean(
            axis=0
        )
        matched = patch.sum(axis=0) / np.sqrt(len(patch))
        assert scores[row, col] == pytest.approx(matched @ precision @ matched, rel=1e-3)


def test_multi_pixel_form_finds_a_faint_wide_target_that_single_pixels_hide():
    cube = np.random.default_rng(0).normal(size=(60, 60, 10))
    cube[20:25, 30:35] += 0.6
    wide, single = (detect(cube, "rx", target_size=size).candidates[0] for size in (5, 1))
    assert abs(wide.row - 22) <= 1
    assert abs(wide.col - 32) <= 1
    assert abs(single.row - 22) + abs(single.col - 32) > 2


def test_local_rx_is_exact_at_edges_and_around_no_data():
    cube = CUBE.copy()
    cube[10:13, 4:9] = np.nan
    excluded = area(cube.shape, 18, slice(10, 20))
    scores = detect(
        cube, "local-rx", inner=3, outer=11, components=8, eigen_floor=1e-12, exclude=excluded
    ).scores
    rows, cols = np.indices(scores.shape)
    for row, col in np.argwhere(~np.isnan(scores)):
        reach = np.maximum(abs(rows - row), abs(cols - col))
        ring = cube[(reach > 1) & (reach <= 5) & ~np.isnan(cube[..., 0]) & ~excluded]
        assert scores[row, col] == pytest.approx(mahalanobis(cube[row, col], ring), rel=1e-5)


def test_local_rx_on_many_bands_is_spectral_pythons():
    cube = blend(24, 22, 60)
    scores = detect(cube, "local-rx", inner=3, outer=15, components=60, eigen_floor=1e-12).scores
    np.testing.assert_allclose(scores[7:-7, 7:-7], spectral.rx(cube, window=(3, 15))[7:-7, 7:-7], rtol=1e-4)


def test_reduced_local_rx_works_on_whitened_components_with_a_ridge():
    pixels = CUBE.reshape(-1, 8)
    variances, axes = np.linalg.eigh(np.cov(pixels.T))
    reduced = CUBE @ (axes / np.sqrt(variances))[:, -3:]
    inside = ~area((7, 7), slice(2, 5), slice(2, 5))
    ring = reduced[9:16, 9:16][inside]
    deviation = reduced[12, 12] - ring.mean(axis=0)
    score = detect(CUBE, "local-rx", inner=3, outer=7, components=3, eigen_floor=0.1).scores[12, 12]
    assert score == pytest.approx(
        deviation @ np.linalg.solve(np.cov(ring.T) + 0.1 * np.eye(3), deviation), rel=1e-5
    )


def test_local_rx_copes_with_an_empty_ring_and_with_flat_ground():
    assert np.isfinite(detect(CUBE[:5, :5], "local-rx").scores).all()
    flat = CUBE.copy()
    flat[:16] = flat[0, 0]
    assert np.isfinite(detect(flat, "local-rx", inner=1, outer=7, eigen_floor=1e-14).scores).all()


@pytest.mark.parametrize(("inner", "outer", "cause"), [(4, 9, "odd"), (9, 9, "no ring")])
def test_windows_must_nest(inner, outer, cause):
    with pytest.raises(InputError, match=cause):
        detect(CUBE, "local-rx", inner=inner, outer=outer)
