import numpy as np
import pytest
import spectral
from scipy.spatial import ConvexHull

from hsiviewer import Cube
from hsiviewer.algorithms.components import minimum_noise_fraction
from hsiviewer.imaging.pictures.composite import Composite, CompositePainter
from hsiviewer.imaging.spectra.curves import brightness, continuum, joined
from hsiviewer.imaging.spectra.noise import mean_and_noise, scene_statistics
from hsiviewer.work import Work

RANDOM = np.random.default_rng(0)
NOISE = np.linspace(1, 4, 40)
WAVES = np.sin(np.indices((70, 60)).T @ RANDOM.uniform(0.02, 0.2, (2, 4))).swapaxes(0, 1)
CUBE = 1000 + WAVES @ RANDOM.normal(0, 60, (4, 40)) + NOISE * RANDOM.standard_normal((70, 60, 40))
WAVELENGTHS = np.arange(400.0, 800, 10)


def test_mnf_agrees_with_spectral_python():
    scene = scene_statistics(Cube(CUBE), np.arange(40), np.ones((70, 60), bool))
    ours = (CUBE - scene.mean) @ minimum_noise_fraction(scene.signal, scene.noise)[:, :6]
    theirs = spectral.mnf(spectral.calc_stats(CUBE), spectral.noise_from_diffs(CUBE)).reduce(CUBE, num=6).real
    np.testing.assert_allclose(ours * np.sign((ours * theirs).sum(axis=(0, 1))), theirs, atol=1e-5)


def test_the_first_mnf_component_shows_the_ground_where_pca_shows_a_noisy_band():
    values = CUBE.copy()
    values[..., 7] += RANDOM.normal(0, 2000, (70, 60))
    painter = CompositePainter(Cube(values))
    smoothness = {}
    for transform in ("pca", "mnf"):
        grey = painter.paint(Composite((), transform=transform, components=(0,)), Work())[..., 0]
        smoothness[transform] = np.corrcoef(grey[1:].ravel(), grey[:-1].ravel())[0, 1]
    assert smoothness["pca"] < 0.1
    assert smoothness["mnf"] > 0.95


@pytest.mark.parametrize("values", [CUBE[:1], CUBE[:, :1], CUBE[:2, :2], CUBE[..., :1], CUBE[..., [0, 0, 1]]])
def test_a_degenerate_cube_still_has_an_mnf_picture(values):
    picture = CompositePainter(Cube(values)).paint(Composite((), transform="mnf"), Work())
    assert np.ptp(picture[..., 0]) > 200


def test_the_noise_of_each_band_is_told_from_the_texture_of_the_ground():
    mean, noise = mean_and_noise(Cube(CUBE, flagged_bands=(3,)))
    assert np.isnan(noise[3])
    np.testing.assert_allclose(np.delete(mean, 3), np.delete(CUBE.mean(axis=(0, 1)), 3))
    assert np.nanmedian(np.abs(noise / NOISE - 1)) < 0.06
    differences = np.delete(CUBE[1:, 1:] - CUBE[:-1, :-1], 3, axis=2).reshape(-1, 39)
    differences -= differences.mean(axis=0)
    [residual] = np.linalg.lstsq(differences[:, 1:], differences[:, 0])[1]
    assert noise[0] == pytest.approx(np.sqrt(residual / (2 * (len(differences) - 1))))


def test_continuum_removal_agrees_with_spectral_python_and_with_a_convex_hull():
    spectrum = CUBE[5, 5]
    hull = continuum(WAVELENGTHS, spectrum)
    np.testing.assert_allclose(spectrum / hull, spectral.remove_continuum(spectrum, WAVELENGTHS))
    closed = np.column_stack([np.r_[WAVELENGTHS, 400, 790], np.r_[spectrum, 0, 0]])
    upper = np.setdiff1d(ConvexHull(closed).vertices, [40, 41])
    np.testing.assert_allclose(hull, np.interp(WAVELENGTHS, WAVELENGTHS[upper], spectrum[upper]))


def test_the_continuum_spans_missing_and_repeated_bands():
    hull = continuum(np.array([1.0, 2, 2, 3, 4]), np.array([2, 1, 1.5, np.nan, 5]))
    np.testing.assert_allclose(hull, [2, 3, 3, 4, 5])


def test_brightness_passes_over_missing_bands():
    assert brightness(np.array([1, np.nan, 7])) == 5
    assert np.isnan(brightness(np.zeros(3)))


def test_a_line_breaks_at_a_gap_but_not_where_the_spacing_changes():
    x = np.r_[np.arange(400, 1000, 5), np.arange(1000, 1400, 20), np.arange(1500, 1900, 20)].astype(float)
    assert x[~joined(x)].tolist() == [1380, 1880]
