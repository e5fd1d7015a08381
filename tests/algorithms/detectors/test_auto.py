import tracemalloc

import numpy as np
import pytest
from scipy.ndimage import binary_dilation, gaussian_filter
from sklearn.metrics import roc_auc_score

import hsiviewer
from hsiviewer.imaging.blocks import whole
from hsiviewer.imaging.demo.scene import demo_cube
from hsiviewer.imaging.demo.spectra import TARGETS
from tests.scenes import area, blend, plant

RIPPLES = [150 * np.sin(pitch * np.arange(20)) for pitch in (1.3, 2.1)]


def landscape(rows=110, cols=120, bands=20):
    """Ground that changes smoothly, as real ground does."""
    smooth = gaussian_filter(blend(rows, cols, bands), (3, 3, 0))
    return smooth + np.random.default_rng(1).normal(0, 2, smooth.shape)


def listed(result, truth):
    """Whether each listed object has its peak on the truth."""
    return [bool(truth[found.row, found.col]) for found in result.detections]


def test_nothing_is_listed_on_plain_ground():
    assert len(hsiviewer.detect(landscape()).detections) == 0


@pytest.mark.parametrize("width", [1, 3, 10, 20, 30])
def test_an_object_of_any_width_is_listed_once_and_whole(width):
    cube = landscape(160, 170)
    thing = area(cube.shape, slice(60, 60 + width), slice(70, 70 + width))
    cube[thing] += RIPPLES[0]
    result = hsiviewer.detect(cube)
    assert listed(result, thing) == [True]
    np.testing.assert_array_equal(result.mask, thing)


def test_a_large_object_of_many_materials_is_listed():
    cube = landscape(160, 170)
    thing = area(cube.shape, slice(60, 80), slice(78, 82)) | area(cube.shape, slice(66, 70), slice(70, 90))
    angles = np.random.default_rng(0).uniform(0, 2 * np.pi, thing.sum())
    cube[thing] += np.column_stack([np.cos(angles), np.sin(angles)]) @ RIPPLES
    result = hsiviewer.detect(cube)
    assert listed(result, thing) == [True]
    assert result.mask[thing].mean() > 0.9


def test_a_patch_too_faint_for_the_leading_components_is_listed():
    cube = landscape()
    patch = area(cube.shape, slice(50, 55), slice(60, 65))
    cube[patch] += RIPPLES[0] / 20
    assert listed(hsiviewer.detect(cube), patch) == [True]


def test_a_target_inside_the_drawn_background_hides_no_other():
    cube = landscape()
    inside = area(cube.shape, slice(20, 23), slice(50, 53))
    outside = area(cube.shape, slice(80, 83), slice(50, 53))
    cube[inside | outside] += RIPPLES[0]
    assert hsiviewer.detect(cube, background=area(cube.shape, slice(40))).mask[outside].all()


def test_a_material_that_fills_much_of_the_drawn_background_is_not_listed():
    cube = landscape()
    roof = area(cube.shape, slice(80, 83), slice(50, 53))
    other = area(cube.shape, slice(60, 63), slice(90, 93))
    cube[roof | area(cube.shape, slice(20), slice(30))] += RIPPLES[0]
    cube[other] += RIPPLES[1]
    assert hsiviewer.detect(cube).mask[roof].all()
    assert listed(hsiviewer.detect(cube, background=area(cube.shape, slice(20))), other) == [True]


def test_it_is_the_default():
    assert hsiviewer.detect(blend()).recipe.method.detector.name == hsiviewer.Method().detector.name == "auto"


def test_an_object_outranks_a_road_and_a_field_of_its_own_material():
    cube = landscape()
    thing = area(cube.shape, slice(20, 24), slice(90, 95))
    ground = area(cube.shape, slice(60, 62)) | area(cube.shape, slice(75, None), slice(40))
    cube[thing | ground] += RIPPLES[0]
    auto, rx = (hsiviewer.detect(cube, name).scores for name in ("auto", "rx"))
    assert auto[thing].min() > auto[ground].max()
    assert rx[thing].min() < rx[ground].max()


def test_objects_on_plain_ground_outrank_rough_ground_even_in_a_crowd():
    cube = landscape()
    cube[:, :40] += 0.3 * np.random.default_rng(0).normal(size=(110, 40, 2)) @ RIPPLES
    crowd = np.zeros(cube.shape[:2], bool)
    crowd[60:100, 70:110] = np.tile(area((5, 5), slice(2), slice(2)), (8, 8))
    cube[crowd] += RIPPLES[0]
    scores = hsiviewer.detect(cube).scores
    assert np.median(scores[crowd]) > scores[:, :40].max()


def test_the_size_hint_raises_a_wide_object_and_keeps_a_small_one():
    cube = landscape(180, 180)
    wide, small = (area(cube.shape, span, span) for span in (slice(100, 145), slice(30, 35)))
    cube[wide | small] += RIPPLES[0]
    usual, hinted = (hsiviewer.detect(cube, object_size=size).scores for size in (12, 30))
    assert np.median(hinted[wide]) > 2 * np.median(usual[wide])
    assert hinted[wide | small].min() > hinted[~binary_dilation(wide | small, np.ones((3, 3)))].max()


def test_ground_of_any_width_is_flagged_if_it_is_unlike_the_drawn_background():
    cube = landscape()
    cube[60:] += 2 * RIPPLES[0]
    mask = hsiviewer.detect(cube, background=area(cube.shape, slice(40)), rule="false-alarm").mask
    assert mask[60:].all()
    assert mask[:40].mean() < 0.005


@pytest.mark.parametrize("role", ["background", "learnt"])
def test_a_material_called_ordinary_falls_behind(role):
    cube = landscape()
    shown, twin, other = (area(cube.shape, slice(top, top + 3), slice(50, 53)) for top in (10, 55, 90))
    cube[shown | twin] += 2 * RIPPLES[0]
    cube[other] += RIPPLES[1]
    regions = {role: shown if role == "learnt" else [shown, area(cube.shape, slice(40))]}
    before = hsiviewer.detect(cube).scores
    after = hsiviewer.detect(cube, **regions).scores
    assert after[twin].max() < before[twin].max() / 5
    assert after[other].min() > after[twin].max()


@pytest.mark.parametrize("size", [2, 5, 12])
def test_blocks_leave_no_seams(size):
    cube = plant(landscape(150, 160), (49, 53), (100, 106))
    cube[70:85, 40:60] = cube[::17, ::13] = np.nan
    excluded = area(cube.shape, slice(95, 105), slice(30, 70))
    one, many = (
        hsiviewer.detect(cube, object_size=size, exclude=excluded, block_pixels=side**2).scores
        for side in (200, 40)
    )
    np.testing.assert_allclose(many, one, atol=1e-4, rtol=1e-4)


def test_the_number_of_cores_does_not_change_the_list(monkeypatch):
    cube = plant(landscape(300, 320), (149, 159), (40, 160))
    results = []
    for cores in (1, 8):
        monkeypatch.setattr("hsiviewer.analysis.detection.engine.core_count", lambda cores=cores: cores)
        results.append(hsiviewer.detect(cube))
    alone, shared = results
    assert alone.mask[149, 159]
    np.testing.assert_array_equal(shared.mask, alone.mask)
    np.testing.assert_allclose(shared.scores, alone.scores, atol=1e-4, rtol=1e-4)


def test_a_border_of_no_data_changes_nothing_away_from_it():
    cube = landscape(120, 130)
    framed = np.pad(cube, [(9, 30), (30, 2), (0, 0)], constant_values=np.nan)
    got = hsiviewer.detect(framed).scores[9:-30, 30:-2]
    want = hsiviewer.detect(cube).scores
    np.testing.assert_allclose(got[40:-40, 40:-40], want[40:-40, 40:-40], atol=1e-4, rtol=1e-4)


def test_scattered_gaps_do_not_break_a_road_into_objects():
    cube = landscape()
    cube[50:52] += RIPPLES[0]
    cube[80:83, 30:33] += RIPPLES[0]
    cloud = np.random.default_rng(0).random((110, 120)) < 0.25
    cloud[78:85, 28:35] = False
    cube[cloud] = np.nan
    assert listed(hsiviewer.detect(cube), area(cube.shape, slice(80, 83), slice(30, 33))) == [True]


def test_an_implant_scores_as_the_pixel_would_in_the_scene():
    cube = landscape(40, 50)
    result = hsiviewer.detect(cube)
    tried = hsiviewer.implant(result, cube[0, 0] + 5 * RIPPLES[0], fractions=[0, 1])
    np.testing.assert_allclose(tried.scores[0], result.scores.flat[tried.pixels], atol=1e-4, rtol=1e-3)
    assert (tried.scores[1] > tried.scores[0]).all()


@pytest.mark.parametrize(
    "shape", [(1, 200, 20), (200, 1, 20), (30, 40, 1), (30, 40, 2), (5, 6, 300)], ids=str
)
def test_degenerate_cubes(shape):
    spot = shape[0] // 2, shape[1] // 2
    scores = hsiviewer.detect(plant(blend(*shape), spot, strength=5000)).scores
    assert np.isfinite(scores).all()
    assert scores[spot] == scores.max()


def test_a_wild_value_tops_the_map_and_spoils_nothing_far_from_it():
    cube = plant(landscape().astype(np.float32), (90, 100))
    cube[10, 10] = 1e12
    scores = hsiviewer.detect(cube).scores
    assert np.isfinite(scores).all()
    assert scores[10, 10] == scores.max()
    assert scores[90, 100] == scores[12:].max()


def test_a_tile_is_never_held_with_all_its_bands():
    cube = np.tile(blend(20, 380, 150, dtype="float32"), (19, 1, 1))
    tracemalloc.start()
    hsiviewer.detect(cube)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.75 * cube.nbytes


@pytest.fixture(scope="module")
def demo():
    cube = demo_cube()
    return cube.read(whole(cube.shape), cube.good_bands), cube.truth, cube.good_bands


def with_implants(demo, fraction):
    """The demo's spectra with its targets mixed into 40 single pixels, and a mask of those pixels."""
    spectra, planted, bands = demo
    spectra = spectra.copy()
    free = np.flatnonzero(~binary_dilation(planted, iterations=3))
    sites = np.unravel_index(np.random.default_rng(0).choice(free, 40, replace=False), planted.shape)
    spectra[sites] += fraction * (np.tile(list(TARGETS.values()), (10, 1))[:, bands] - spectra[sites])
    return spectra, area(planted.shape, *sites)


def test_targets_that_fill_a_third_of_a_pixel_are_listed(demo):
    spectra, implanted = with_implants(demo, 0.3)
    assert hsiviewer.detect(spectra).mask[implanted].mean() >= 0.95


@pytest.mark.parametrize("fraction", [0.05, 0.1])
def test_it_does_not_lose_to_rx_on_targets_far_smaller_than_a_pixel(demo, fraction):
    spectra, implanted = with_implants(demo, fraction)
    planted = demo[1]

    def merits(name):
        scores = hsiviewer.detect(spectra, name).scores
        found = scores[implanted] > np.quantile(scores[~planted & ~implanted], 1 - 1e-3)
        return round(roc_auc_score(implanted[~planted], scores[~planted]), 3), found.mean()

    assert np.greater_equal(merits("auto"), merits("rx")).all()
