import numpy as np
import pytest

from hsiviewer.algorithms.faults.noise import noise_bands
from hsiviewer.algorithms.faults.predictor import BandPredictor
from tests.scenes import blend


def spectra(count=2000, bands=40):
    return blend(1, count, bands)[0]


@pytest.mark.parametrize("lost", [[3], [0, 1, 39], list(range(10, 25))])
def test_lost_bands_are_filled_by_their_regression_on_the_rest(lost):
    sample = spectra()
    bad = np.isin(np.arange(40), lost)
    known = np.column_stack([sample[:, ~bad], np.ones(len(sample))])
    expected = known[:5] @ np.linalg.lstsq(known, sample[:, bad])[0]
    filled = np.where(bad, 1e12, sample[:5])
    BandPredictor.of(sample).fill(filled, np.tile(bad, (5, 1)))
    assert np.allclose(filled[:, bad], expected, atol=0.5)


@pytest.mark.parametrize("count", [200, 2000])
@pytest.mark.parametrize("share", [0, 0.001, 0.01])
def test_the_noise_is_learned_in_spite_of_faults_and_from_few_pixels(count, share):
    sample = spectra(count)
    sample[np.random.default_rng(0).random(sample.shape) < share] = 20_000
    assert 3.5 < np.median(BandPredictor.of(sample).noise) < 6


def test_few_sound_pixels_are_suspected_and_every_hot_one_is():
    sample = spectra()
    predictor = BandPredictor.of(sample)
    assert predictor.suspects(sample).mean() < 0.03
    assert predictor.suspects(sample[:40] + 100 * np.eye(40)).all()


def test_faint_noise_is_kept_and_so_is_a_cube_of_nothing_else():
    sample = spectra()
    sample[:, 30:] = np.random.default_rng(0).normal(0, 4, (2000, 10))
    assert not noise_bands(sample[::2], sample[1::2]).any()
    assert not noise_bands(*np.random.default_rng(0).standard_t(2, (2, 1000, 40))).any()
