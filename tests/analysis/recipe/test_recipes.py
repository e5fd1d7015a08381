import json
import shlex
from pathlib import Path

import numpy as np
import pytest
import scipy.io
from click.testing import CliRunner

from hsiviewer import (
    DEMO_REGIONS,
    Cube,
    Ellipse,
    InputError,
    Mends,
    Recipe,
    Rectangle,
    Region,
    demo_cube,
    detect,
    export,
    open_cube,
)
from hsiviewer.analysis.recipe.adaptation import adapt
from hsiviewer.analysis.recipe.replay import as_command, as_python, needs_recipe_file
from hsiviewer.cli import main
from hsiviewer.imaging.maps.georeference import Georeference
from hsiviewer.imaging.shapes import Pixels
from tests.scenes import area, blend, listed, plant, write_envi

CUBE = plant(blend(), (12, 7), (13, 8), (20, 20), (20, 21), (21, 20), (25, 30))
FIELD = Region(name="Field", shapes=[Rectangle(top=0, left=10, bottom=10, right=30)])
POND = Region(name="Pond", shapes=[Ellipse(top=22, left=0, bottom=30, right=9)])
CLOUD = Pixels.of(area(CUBE.shape, slice(27, 30), slice(35, 40)))


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def on_map(samples, east=0, **facts):
    return Cube(samples, georeference=Georeference((5e5 + east, 2, 0, 41e5, 0, -2), "EPSG:32633"), **facts)


def test_size_limits_choose_among_the_objects_and_leave_the_mask():
    result = detect(CUBE, "rx", background=FIELD, threshold=1000)
    assert sorted(found.pixels for found in result.detections) == [1, 2, 3]
    limited = result.with_sizes(2, 2)
    assert [(found.rank, found.pixels) for found in limited.detections] == [(1, 2)]
    assert np.argwhere(limited.detections.rank_image() == 1).tolist() == [[12, 7], [13, 8]]
    assert limited.detections.rank_image().sum() == 2
    assert limited.mask.sum() == 6
    assert limited.recipe.scores_like(result.recipe)
    with pytest.raises(InputError, match="below the smallest"):
        result.with_sizes(3, 2)


def test_mends_are_recorded_applied_and_combined():
    mends = Mends(masked=CLOUD, bad_bands=(3,))
    first = detect(Cube(CUBE).mended(mends), "rx")
    assert first.recipe.setup.mends == mends
    assert not first.recipe.scores_like(detect(CUBE, "rx").recipe)
    np.testing.assert_array_equal(detect(CUBE, first.recipe).scores, first.scores)
    both = detect(
        Cube(CUBE).mended(Mends(masked=CLOUD)), Recipe().changed(detector="rx", mends=Mends(bad_bands=(3,)))
    )
    assert both.recipe.setup.mends == both.cube.mends == mends


def test_a_later_format_asks_for_an_update_whatever_its_fields():
    Path("new.json").write_text('{"detector": {"name": "unheard-of"}, "novelty": 1, "format": 3}')
    with pytest.raises(InputError, match="update HSI Viewer"):
        Recipe.load("new.json")


def test_a_recipe_moves_with_its_scene(tmp_path):
    Path("survey").mkdir()
    export(detect(write_envi(Path("survey"), CUBE), "rx", background=FIELD), "survey/out")
    assert json.loads(Path("survey/out/recipe.json").read_text())["setup"]["scene"]["path"] == "../scene.img"
    Path("survey").rename("archive")
    recipe = Recipe.load("archive/out/recipe.json")
    assert recipe.setup.scene.path == tmp_path.resolve() / "archive/scene.img"
    assert adapt(recipe, open_cube("archive/scene.hdr")) == (recipe, [])


def test_regions_go_by_map_position_and_clouds_stay_behind():
    recipe = detect(on_map(CUBE).mended(Mends(masked=CLOUD)), "rx", background=[FIELD, POND]).recipe
    result = detect(on_map(blend(seed=1), east=20), recipe)
    [field] = result.setup.regions
    np.testing.assert_array_equal(field.mask(CUBE.shape), area(CUBE.shape, slice(10), slice(20)))
    assert not np.isnan(result.scores).any()
    for said in ("by map position: 'Field'", "on this scene: 'Pond'", "mask of invalid pixels"):
        assert said in " ".join(result.notes)
    assert not adapt(recipe, on_map(blend(seed=1), east=56))[
        0
    ].setup.regions  # only a sliver of the field is on it


def test_without_maps_regions_are_left_out_of_another_scene_of_the_same_size():
    recipe = detect(write_envi(Path(), CUBE), "rx", background=FIELD, rule="false-alarm").recipe
    other = write_envi(Path(), blend(seed=1), name="other.img")
    result = detect(other, recipe)
    np.testing.assert_array_equal(result.mask, detect(other, "rx", rule="top-share").mask)
    assert "left out" in result.notes[0]
    assert "top percent" in result.notes[2]


@pytest.mark.parametrize(
    ("wavelengths", "bands"),
    [
        (np.arange(400, 600, 10) + 1.0, (4, 5, 6, 7)),
        (np.arange(420, 570, 5) + 1.0, tuple(range(3, 11))),
        (np.arange(1000, 1200, 10), None),
        (None, None),
    ],
)
def test_chosen_bands_go_by_wavelength(wavelengths, bands):
    recipe = detect(Cube(CUBE, wavelengths=np.arange(400.0, 600, 10)), "rx", bands=range(4, 8)).recipe
    other = Cube(
        blend(bands=12 if wavelengths is None else len(wavelengths), seed=1), wavelengths=wavelengths
    )
    adapted, notes = adapt(recipe, other)
    assert (adapted.method.bands and adapted.method.bands.indexes) == bands
    assert bool(notes) == (bands != recipe.method.bands.indexes)


def test_a_band_budget_shrinks_to_fit_another_file():
    recipe = detect(CUBE, "osklad", kernel="linear", budget=15, max_samples=50).recipe
    result = detect(blend(bands=12, seed=1), recipe)
    assert result.settings["budget"] == 12
    assert "from 15 to 12" in result.notes[0]


def envi_scene():
    return open_cube(write_envi(Path(), CUBE, name="it's here.img", extra=listed("bbl", [0] + [1] * 19)))


def matlab_scene():
    scipy.io.savemat("two.mat", {"first": blend(seed=1), "second": CUBE})
    return open_cube("two.mat", "second")


PLAIN = Recipe().changed(
    detector={"name": "svdd", "C": 0.05, "max_samples": 90},
    regions=[FIELD],
    bands=range(2, 15),
    seed=3,
    rule="top-share",
    rate=0.01,
    threshold=5,
    min_pixels=2,
    mends=Mends(no_data=-1e-7, bad_bands=(4, 5)),
)
RX = Recipe().changed(detector="rx")


@pytest.mark.parametrize(
    ("scene", "recipe", "needs_file"),
    [
        (envi_scene, PLAIN, False),
        (envi_scene, RX.changed(regions=[POND]), True),
        (envi_scene, RX.changed(bands={"indexes": range(9), "keep_flagged": True}), True),
        (matlab_scene, RX.changed(rule="manual", threshold=40.5), False),
        (matlab_scene, RX.changed(mends=Mends(masked=CLOUD, wavelengths=range(400, 420))), True),
        (demo_cube, RX.changed(regions=DEMO_REGIONS, bands=range(9)), False),
        (demo_cube, RX.changed(bands=range(9)), True),
    ],
)
def test_the_command_the_script_and_the_export_each_repeat_a_run(scene, recipe, needs_file):
    result = detect(scene(), recipe)
    export(result, "first")
    assert needs_recipe_file(result) == needs_file
    saved = Path("first/recipe.json" if needs_file else "never-saved.json")
    replay = ["detect", *map(str, result.cube.files[:1] or ["--demo"]), "--recipe", "first/recipe.json"]
    for repeat in (
        lambda: exec(as_python(result, saved), {}),
        lambda: CliRunner().invoke(main, shlex.split(as_command(result, saved))[1:], catch_exceptions=False),
        lambda: CliRunner().invoke(main, [*replay, "--out", "results"], catch_exceptions=False),
    ):
        repeat()
        for name in ("scores.tif", "mask.tif", "detections.csv"):
            assert Path("results", name).read_bytes() == Path("first", name).read_bytes()
            Path("results", name).unlink()


def test_a_command_for_windows_quotes_what_its_shells_would_act_on(monkeypatch):
    result = detect(envi_scene(), "rx", mask="B1>1e9", bands=[0, 1, 5])
    monkeypatch.setattr("hsiviewer.formats.windows.IS_WINDOWS", True)
    assert '--detector rx --mask "B1>1e9" --bands "1-2,6"' in as_command(result, Path("recipe.json"))


def test_an_array_has_no_command():
    with pytest.raises(InputError, match="not in a file"):
        as_command(detect(CUBE, "rx"), Path("recipe.json"))
