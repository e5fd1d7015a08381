import subprocess
import sys
import threading
import tracemalloc

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import hsiviewer
from hsiviewer import Cancelled, Cube, InputError, Recipe, Rectangle, Region, check_background, detect
from hsiviewer.analysis.detection.engine import Watcher
from hsiviewer.work import core_count
from tests.scenes import area, blend, drifting, plant, write_envi

CUBE = plant(blend(60, 80, 12), (40, 40))


def test_the_api_and_the_commands_import_no_qt():
    check = "import sys, hsiviewer.cli; sys.exit(any('Qt' in name for name in sys.modules))"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


def test_a_mapped_cube_is_never_held_whole(tmp_path):
    cube = blend(600, 500, 100, dtype="int16")
    header = write_envi(tmp_path, cube, "bsq")
    detect(CUBE, "rx")  # so that imports are not counted
    tracemalloc.start()
    detect(header, "rx")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40 * 600 * 500 + 8e6 * core_count()


def test_cancelling_stops_within_one_block_on_each_core(monkeypatch):
    cancel = threading.Event()
    late = []
    read = Cube.read
    monkeypatch.setattr(Cube, "read", lambda *given: (cancel.is_set() and late.append(1), read(*given))[1])
    with pytest.raises(Cancelled):
        detect(
            CUBE, "svdd", block_pixels=20, cancel=cancel, progress=lambda done: done > 0.5 and cancel.set()
        )
    assert len(late) <= core_count()


def test_the_view_is_sketched_first_and_the_final_scores_are_unchanged():
    cube = blend(700, 500, 4)
    view = (slice(250, 700), slice(0, 500))
    seen = []
    watcher = Watcher(view, lambda scores, _: len(seen) < 3 and seen.append(scores.copy()))
    result = detect(cube, "rx", watcher=watcher)
    assert np.isfinite(seen[0][view]).all()
    assert np.isnan(seen[2][:240]).all()
    np.testing.assert_array_equal(result.scores, detect(cube, "rx").scores)


def test_thinning_covers_every_region_however_small():
    cube = blend(150, 150, 6)
    background = (
        area(cube.shape, slice(100)) | area(cube.shape, 140, slice(7, 9)) | area(cube.shape, 146, 146)
    )
    for seed in range(3):
        pixels = detect(
            cube, "svdd", background=background, max_samples=50, seed=seed
        ).diagnostics.training_pixels
        assert len(set(pixels)) == 50
        assert {140 * 150 + 7, 146 * 150 + 146} <= set(pixels)


def test_a_small_background_is_used_whole_less_excluded_and_target_pixels():
    background, exclude, target = (area(CUBE.shape, rows) for rows in (slice(5), 1, 3))
    result = detect(CUBE, "svdd", background=background, exclude=exclude, target=target)
    assert (
        sorted(result.diagnostics.training_pixels) == np.flatnonzero(background & ~exclude & ~target).tolist()
    )
    assert np.isfinite(result.scores).all()


def test_without_regions_the_outliers_are_not_learnt():
    cube = plant(blend(25, 30, 12), *[(5, col) for col in range(12)])
    assert not np.isin(5 * 30 + np.arange(12), detect(cube).diagnostics.training_pixels).any()


def test_regions_and_masks_are_interchangeable():
    region = Region(shapes=(Rectangle(top=3, left=5, bottom=20, right=50),))
    by_mask = detect(CUBE, background=area(CUBE.shape, slice(3, 20), slice(5, 50)))
    np.testing.assert_array_equal(detect(CUBE, background=[region]).scores, by_mask.scores)


def test_flagged_bands_stay_out_unless_the_recipe_overrules_them():
    cube = Cube(CUBE, flagged_bands=(1,))
    assert detect(cube, "rx", bands=range(4)).bands.tolist() == [0, 2, 3]
    assert detect(
        cube, Recipe().changed(bands={"indexes": (0, 1, 2), "keep_flagged": True})
    ).bands.tolist() == [0, 1, 2]


def test_switching_off_a_band_brings_back_the_pixels_that_lack_it():
    cube = CUBE.copy()
    cube[:5, :, 0] = np.nan
    assert np.isnan(detect(cube, "rx").scores[:5]).all()
    assert np.isfinite(detect(cube, "rx", bands=range(1, 12)).scores).all()


def test_detections_are_8_connected_and_ranked():
    cube = plant(plant(blend(40, 40, 12), (5, 5), (6, 6), (7, 7)), (30, 20), strength=900)
    cube[6, 6] = plant(cube[6:7, 6:7].copy(), (0, 0), strength=100)
    found = detect(cube, "rx", background=area(cube.shape, slice(10, 28)), threshold=500).detections
    assert [(d.rank, d.row, d.col, d.pixels) for d in found] == [(1, 30, 20, 1), (2, 6, 6, 3)]


@pytest.mark.parametrize(
    ("cube", "options", "cause"),
    [
        (CUBE[0], {}, "needs rows, columns and bands"),
        (CUBE * 1j, {}, "real numbers"),
        (np.ones((5, 5, 3)), {}, "varying data"),
        (CUBE * np.nan, {}, "varying data"),
        (CUBE, {"detector": "nope"}, "no detector named 'nope'"),
        (CUBE, {"detector": "rx", "sigma": 1}, "rx has no parameter 'sigma'"),
        (CUBE, {"detector": "kernel-rx", "sigma": -1}, "sigma should be greater than 0"),
        (CUBE, {"detector": "kernel-rx", "sigma": np.nan}, "sigma should be a finite number"),
        (CUBE, {"detector": "kernel-rx", "sigma": 1e12}, "σ is so large"),
        (CUBE, {"detector": "svdd", "sigma": 1e12}, "σ is so large"),
        (CUBE, {"detector": "osklad", "sigma": 1e-30}, "σ is so small"),
        (CUBE, {"bands": [40]}, "Band 41 is past the last"),
        (CUBE, {"background": np.ones((3, 3))}, "cube's shape"),
        (CUBE, {"detector": "local-rx", "local_tile": 32}, "local already"),
    ],
)
def test_bad_input_gets_one_plain_sentence(cube, options, cause):
    with pytest.raises(InputError, match=cause) as raised:
        detect(cube, **options)
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize("name", ["rx", "kernel-rx", "kernel-mean", "svdd"])
@pytest.mark.parametrize("drawn", [False, True])
def test_local_training_beats_global_where_the_background_drifts(name, drawn):
    cube, truth = drifting()
    scores = [
        detect(cube, name, background=~truth if drawn else None, local_tile=tile).scores
        for tile in (None, 32)
    ]
    whole, local = (roc_auc_score(truth.ravel(), each.ravel()) for each in scores)
    assert local > 0.97
    assert local > whole + 0.1


def test_local_scores_are_tail_probabilities():
    scores = detect(np.random.default_rng(0).normal(size=(150, 150, 3)), "rx", local_tile=32).scores
    assert [(scores > level).mean() for level in (0.5, 1, 1.5)] == pytest.approx(
        [0.316, 0.1, 0.0316], rel=0.1
    )


def test_local_scores_have_no_seams():
    spread = np.geomspace(1, 4, 192)[:, None, None]
    cube = np.random.default_rng(0).normal(size=(192, 400, 3)) * spread
    cube[:, :1] = 2  # one spectrum, which is rare at the top of the scene and common at the bottom
    line = detect(cube, "rx", local_tile=32).scores[:, 0]
    assert np.abs(np.diff(line)).max() < np.ptp(line) / 40


def test_local_training_keeps_the_false_alarm_rate():
    cube, truth = drifting(cols=120)
    background = area(cube.shape, slice(None), slice(60)) & ~truth
    mask = detect(cube, "svdd", background=background, local_tile=48, rate=0.01).mask
    assert 0.003 < mask[~background & ~truth].mean() < 0.0125


def test_background_check_finds_outliers_and_unrepresented_ground():
    cube = plant(blend(60, 80, 12), (10, 10))
    plant(cube[45:, 50:], np.s_[:, :], strength=200)
    check = check_background(detect(cube, "kernel-rx", background=area(cube.shape, slice(30))))
    assert np.argwhere(check.outliers).tolist() == [[10, 10]]
    assert check.unrepresented[45:, 50:].all()
    assert check.unrepresented.sum() == 15 * 30


def test_the_demo_is_seeded_and_its_targets_are_found():
    cube = hsiviewer.demo_cube()
    assert "synthetic" in cube.name
    assert cube.bad_bands
    assert cube.crs
    assert not any((region.mask(cube.shape) & cube.truth).any() for region in hsiviewer.DEMO_REGIONS)
    np.testing.assert_array_equal(cube.samples, hsiviewer.demo_cube().samples)
    found = detect(cube, background=hsiviewer.DEMO_REGIONS).detections
    assert all(cube.truth[each.row, each.col] for each in found[:10])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{", "Invalid JSON"),
        ('{"format": 9}', "update HSI Viewer"),
        ('{"detector": {"name": "svdd", "C": 0}}', "C should be"),
        ('{"detectr": 1}', "detectr"),
        ('{"regions": [{"shapes": [{"kind": "pixels", "rows": 9, "cols": 9, "bits": "AAAA"}]}]}', "damaged"),
    ],
)
def test_a_bad_recipe_is_named(tmp_path, text, cause):
    (tmp_path / "mine.json").write_text(text)
    with pytest.raises(InputError, match=f"mine.json .*{cause}"):
        Recipe.load(tmp_path / "mine.json")
