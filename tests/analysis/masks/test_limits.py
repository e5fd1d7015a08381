import numpy as np
import pytest
import rasterio
from click.testing import CliRunner

import hsiviewer
from hsiviewer import Cube, InputError, Method, Rectangle, Region, SceneSetup
from hsiviewer.cli import main
from hsiviewer.imaging.region import ROLES
from tests.scenes import area, blend, plant, write_envi

SHAPE = 60, 80
WEST = area(SHAPE, slice(None), slice(0, 40))


def scene(seed=0):
    return plant(blend(*SHAPE, 20, seed, "float32"), (10, 10), (45, 60))


def peaks(result):
    return {(found.row, found.col) for found in result.detections}


@pytest.mark.parametrize("detector", ["auto", "rx", "local-rx", "svdd"])
def test_only_the_area_to_search_is_listed(detector):
    result = hsiviewer.detect(scene(), detector, search=WEST)
    assert np.array_equal(np.isnan(result.scores), ~WEST)
    assert (10, 10) in peaks(result)
    assert "Searched 2,400 pixels, which is 50% of those with data." in result.notes


def test_an_ignored_area_is_not_learned_from_and_an_excluded_one_is_still_searched():
    ignored = hsiviewer.detect(scene(), "rx", ignore=WEST)
    excluded = hsiviewer.detect(scene(), "rx", exclude=WEST)
    assert np.allclose(ignored.scores[:, 40:], hsiviewer.detect(scene()[:, 40:], "rx").scores, rtol=1e-3)
    assert peaks(ignored) == {(45, 60)}
    assert peaks(excluded) == {(10, 10), (45, 60)}


@pytest.mark.parametrize("detector", ["auto", "rx"])
def test_a_small_area_of_a_long_line_costs_only_its_surroundings(detector, monkeypatch):
    cube = Cube(plant(np.tile(blend(100, 60, 20, dtype="float32"), (30, 1, 1)), (1505, 30)))
    cube.scan()
    rows = set()
    stored = cube.stored
    monkeypatch.setattr(cube, "stored", lambda index: rows.update(np.arange(3000)[index[0]]) or stored(index))
    result = hsiviewer.detect(cube, detector, search=area(cube.shape, slice(1500, 1510)), mask="B1 < 0")
    assert peaks(result) == {(1505, 30)}
    assert len(rows) < 400


def test_background_outside_the_area_to_search_still_sets_the_threshold():
    limited = hsiviewer.detect(scene(), "rx", background=~WEST, search=WEST, rate=0.01)
    assert limited.threshold == hsiviewer.detect(scene(), "rx", background=~WEST, rate=0.01).threshold


def test_a_boat_on_masked_water_is_still_found():
    cube = blend(*SHAPE, 20)
    boat = cube[30:33, 60:63].copy()
    cube[WEST] = 100 + np.random.default_rng(0).normal(0, 4, (2400, 20))
    cube[30:33, 15:18] = boat.mean(axis=(0, 1))
    assert hsiviewer.detect(cube, mask="B10 < 200").mask[31, 16]


@pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
def test_a_mask_is_worked_out_on_each_scene_of_a_batch_and_for_a_reused_model(tmp_path):
    files = [str(write_envi(tmp_path, scene(seed), name=f"line{seed}.img")) for seed in (0, 1)]
    CliRunner().invoke(main, ["batch", *files, "--mask", "B3 > B9", "--out", str(tmp_path / "out")])
    model = hsiviewer.fit(Cube(scene()), SceneSetup(), Method(mask="B3 > B9"))
    for seed in (0, 1):
        expected = scene(seed)[..., 2] > scene(seed)[..., 8]
        with rasterio.open(tmp_path / "out" / f"line{seed}" / "scores.tif") as file:
            assert np.array_equal(np.isnan(file.read(1)), expected)
        assert np.array_equal(np.isnan(hsiviewer.apply(model, Cube(scene(seed))).scores), expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"mask": "B1 > 0"}, "leaves nothing"),
        ({"mask": "B1 / B2"}, "true or false"),
        ({"mask": WEST}, "area to ignore"),
        ({"search": WEST, "ignore": WEST}, "left to search"),
    ],
)
def test_limits_that_cannot_work_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        hsiviewer.detect(scene(), **options)


@pytest.mark.parametrize("suffix", ["gpkg", "xml", "tif"])
def test_every_role_survives_a_region_file(suffix, tmp_path):
    cube = Cube(scene())
    box = Rectangle(top=0, left=0, bottom=5, right=5)
    regions = [
        Region(name=role, role=role, shapes=[box.moved(0, 6 * place)]) for place, role in enumerate(ROLES)
    ]
    hsiviewer.write_regions(tmp_path / f"regions.{suffix}", regions, cube)
    assert [each.role for each in hsiviewer.read_regions(tmp_path / f"regions.{suffix}", cube)[0]] == list(
        ROLES
    )
