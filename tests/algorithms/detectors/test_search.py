"""The detectors that search for known spectra."""

import numpy as np
import pytest

from hsiviewer import Cube, InputError, detect
from hsiviewer.algorithms.memory import Memory
from hsiviewer.algorithms.statistics import Mahalanobis
from hsiviewer.analysis.detection.engine import Engine
from tests.scenes import area, blend

BANDS = np.arange(24)
TARP = 1800 + 900 * np.cos(0.9 * BANDS)
PAINT = 1500 + 700 * np.sin(1.7 * BANDS)
ABSENT = 1700 + 800 * np.sin(2.6 * BANDS)
CUBE = blend(60, 60, 24)
CUBE[10:13, 10:13] = TARP + 0.02 * CUBE[10:13, 10:13]
CUBE[40, 20] += 0.3 * (TARP - CUBE[40, 20])
CUBE[45:47, 45:47] = PAINT + 0.02 * CUBE[45:47, 45:47]
SEARCHES = ["similar", "ace", "matched-filter", "spectral-angle"]


def textbook(cube, target, ridge):
    pixels = cube.reshape(-1, cube.shape[2])
    covariance = np.cov(pixels.T)
    inverse = np.linalg.inv(covariance + ridge * np.linalg.norm(covariance, 2) * np.eye(len(target)))
    x = pixels - pixels.mean(axis=0)
    t = target - pixels.mean(axis=0)
    along = x @ inverse @ t
    cosines = pixels @ target / np.linalg.norm(pixels, axis=1) / np.linalg.norm(target)
    return {
        "matched-filter": along / (t @ inverse @ t),
        "ace": along * abs(along) / (t @ inverse @ t) / np.einsum("ij,jk,ik->i", x, inverse, x),
        "spectral-angle": 1 / (1 + np.degrees(np.arccos(cosines))),
    }


@pytest.mark.parametrize("name", SEARCHES[1:])
@pytest.mark.parametrize("ridge", [1e-4, 1e-12])
def test_scores_follow_the_formulas(name, ridge):
    parameters = {} if name == "spectral-angle" else {"eigen_floor": ridge}
    scores = detect(CUBE, name, spectra=TARP, **parameters).scores
    np.testing.assert_allclose(scores.ravel(), textbook(CUBE, TARP, ridge)[name], atol=2e-4)


def test_each_spectrum_is_matched_on_the_bands_that_it_covers():
    short = np.where(BANDS < 14, TARP, np.nan)
    scores = detect(CUBE, "ace", spectra=[short, PAINT]).scores.ravel()
    each = [textbook(CUBE[..., :14], TARP[:14], 1e-4)["ace"], textbook(CUBE, PAINT, 1e-4)["ace"]]
    np.testing.assert_allclose(scores, np.max(each, axis=0), atol=2e-4)


def test_the_matched_filter_gives_the_share_of_the_pixel():
    assert detect(CUBE, "matched-filter", spectra=TARP).scores[40, 20] == pytest.approx(0.3, abs=0.03)


@pytest.mark.parametrize("name", SEARCHES)
def test_detections_are_labelled_with_their_best_spectrum(name):
    result = detect(CUBE, name, spectra=[ABSENT, TARP, PAINT])
    labels = {(found.material, found.pixels) for found in result.detections}
    assert labels >= {("Spectrum 2", 9), ("Spectrum 3", 4)}
    assert "Spectrum 1" not in result.detections.columns["material"]


@pytest.mark.parametrize("name", SEARCHES)
def test_an_absent_material_lists_nothing(name):
    result = detect(CUBE, name, spectra=ABSENT)
    assert not result.detections
    assert not len(result.detections.columns["material"])


def test_similar_is_the_default_and_finds_a_part_filled_pixel_but_no_other_anomaly():
    result = detect(CUBE, spectra=TARP)
    assert result.method.detector.name == "similar"
    assert sorted(found.pixels for found in result.detections) == [1, 9]
    assert result.mask[40, 20]


@pytest.mark.parametrize("name", SEARCHES)
def test_touching_materials_are_separate_objects_and_two_spectra_of_one_are_not(name):
    cube = CUBE.copy()
    cube[10:13, 13:15] = PAINT + 0.02 * cube[10:13, 13:15]
    twins = [cube[10, 10], cube[12, 12]]
    result = detect(cube, name, spectra=[*twins, PAINT])
    assert sorted(found.pixels for found in result.detections if found.row < 20) == [6, 9]


def test_each_target_region_is_a_spectrum():
    result = detect(CUBE, "similar", target=[area(CUBE.shape, 11, 11), area(CUBE.shape, 45, 45)])
    first, second = result.setup.target_spectra.names
    assert sorted(found.material for found in result.detections) == sorted([first, first, second])


def test_similar_finds_a_material_that_is_too_wide_to_be_an_object():
    cube = blend(120, 120, 24)
    cube[20:60, 20:60] = TARP + 0.02 * cube[20:60, 20:60]
    assert detect(cube, "similar", target=area(cube.shape, 40, 40)).mask[20:60, 20:60].all()


def test_a_second_search_reuses_the_statistics(monkeypatch):
    cube = Cube.from_array(CUBE)
    memory = Memory()
    alone = detect(cube, spectra=PAINT).scores
    detect(cube, spectra=TARP, memory=memory)
    monkeypatch.delattr(Engine, "moments")
    monkeypatch.delattr(Mahalanobis, "__init__")
    np.testing.assert_array_equal(detect(cube, spectra=PAINT, memory=memory).scores, alone)


def test_local_training_labels_its_detections_too():
    result = detect(CUBE, "ace", spectra=[ABSENT, TARP], local_tile=32)
    assert result.candidates[0].material == "Spectrum 2"


@pytest.mark.parametrize(
    ("name", "spectra", "cause"),
    [
        ("ace", None, "draw a target region on one, or give it spectra"),
        ("rx", TARP, "rx takes no spectra"),
        ("ace", TARP[:5], "5 values and no wavelengths"),
        ("ace", np.full(24, np.nan), "at most 0 of the 24 bands"),
        ("ace", np.ones((2, 2, 24)), r"give \(bands,\) or \(n, bands\)"),
        ("ace", "field.csv", "read_library"),
        ("ace", np.ones((201, 24)), "up to 200"),
        ("ace", np.zeros(24), "units differ"),
    ],
)
def test_refusals(name, spectra, cause):
    with pytest.raises(InputError, match=cause):
        detect(CUBE, name, spectra=spectra)
