"""The options of `detect` that take files or choose what is written."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.io
from click.testing import CliRunner
from PIL import Image

from hsiviewer import EXPORTS, Recipe, Region, detect, open_cube, write_regions
from hsiviewer.cli import main
from tests.scenes import area, blend, plant, write_envi

CUBE = plant(blend(dtype="int16"), (20, 30), (20, 31), (25, 3))
FIELD = area(CUBE.shape, slice(8))
TRUTH = area(CUBE.shape, [20, 20, 25], [30, 31, 3])


@pytest.fixture(autouse=True)
def scene(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_envi(tmp_path, CUBE, extra="map info = {UTM, 1, 1, 500000, 4100000, 2, 2, 33, North, WGS-84}")


def run(line):
    return CliRunner().invoke(main, f"detect {line} --out out".split(), catch_exceptions=False)


def scores():
    return np.asarray(Image.open("out/scores.tif"))


@pytest.mark.parametrize("suffix", [".geojson", ".gpkg", ".shp", ".xml", ".tif"])
def test_region_files_give_the_same_scores_as_masks(suffix):
    cube = open_cube("scene.hdr")
    want = detect(CUBE, "svm", background=FIELD, target=TRUTH).scores
    regions = [Region.from_mask(FIELD), Region.from_mask(TRUTH, "target")]
    for name, held in {"field": regions[:1], "targets": regions[1:], "both": regions}.items():
        write_regions(name + suffix, held, cube)
    for flags in (f"--background field{suffix} --target targets{suffix}", f"--regions both{suffix}"):
        assert run(f"scene.hdr --detector svm {flags}").exit_code == 0
        np.testing.assert_array_equal(scores(), want)


def test_truth_comes_from_a_file_or_from_the_cube():
    np.save("truth.npy", TRUTH)
    scipy.io.savemat("scene.mat", {"data": CUBE, "map": TRUTH})
    assert json.loads(run("scene.hdr --detector rx --json").stdout)["evaluation"] is None
    for source in ("scene.hdr --truth truth.npy", "scene.hdr --truth scene.mat", "scene.mat"):
        found = json.loads(run(f"{source} --detector rx --json").stdout)["evaluation"]
        assert (found["auc"], found["true_objects"]) == (1, 2)
    assert "AUC" in run("scene.mat --detector rx").stdout


def test_mends_and_sizes_reach_the_recipe():
    Image.fromarray(~area(CUBE.shape, 29)).save("valid.png")
    Image.fromarray(area(CUBE.shape, 0)).save("cloud.png")
    np.savetxt("bands.txt", np.linspace(0.4, 0.59, 20))
    done = run(
        f"scene.hdr --detector rx --no-data {CUBE[9, 9, 9]} --valid-mask valid.png --cloud-mask cloud.png "
        "--bad-bands 1-2 --wavelengths bands.txt --threshold 100 --min-pixels 2 --max-pixels 5 --json"
    )
    summary = json.loads(done.stdout)
    recipe = Recipe.load("out/recipe.json")
    assert np.isnan(scores()[[0, 29]]).all()
    assert np.isnan(scores()[9, 9])
    assert (summary["bands_used"], summary["flagged_pixels"], summary["detections"]) == (18, 3, 1)
    assert recipe.setup.mends.wavelengths[0] == pytest.approx(400)
    assert recipe.method.max_pixels == 5


def test_exports_are_chosen_by_kind():
    run("scene.hdr --detector rx --export all --legend")
    everything = {name for kind in EXPORTS.values() for name in kind.files}
    assert {path.name for path in Path("out").glob("[a-z]*")} == {*everything, "recipe.json"}
    assert Image.open("out/overlay.png").height > 30
    write_envi(Path(), CUBE, name="plain.img")
    done = run("plain.hdr --detector rx --export csv --export geojson")
    assert {path.name for path in Path("out").glob("[a-z]*")} == {"detections.csv", "recipe.json"}
    assert "detections.geojson is not written, as it needs a coordinate system" in done.stdout


def test_an_earlier_mask_that_is_an_input_survives():
    run("scene.hdr --detector rx")
    assert "is an input" in run("scene.hdr --detector rx --exclude out/mask.tif").stderr
    assert run("scene.hdr --detector rx --exclude out/mask.tif --export csv").exit_code == 0
    assert Path("out/mask.tif").exists()
    assert not Path("out/scores.tif").exists()


def test_a_recipes_regions_are_never_used_silently_elsewhere():
    write_envi(Path(), blend(seed=1), name="other.img")
    detect("scene.hdr", "rx", background=FIELD).recipe.save("named.json")
    Recipe().changed(regions=[Region.from_mask(FIELD)]).save("unnamed.json")
    assert "left out" in run("other.hdr --recipe named.json").stdout
    assert "left out" not in run("other.hdr --recipe named.json --background 0:9,:").stdout
    assert "pixel for pixel" in run("other.hdr --recipe unnamed.json --detector rx").stdout


def test_ctrl_c_during_an_export_leaves_nothing(monkeypatch):
    monkeypatch.setattr(
        "hsiviewer.analysis.export.kinds.write_csv", lambda *_: signal.raise_signal(signal.SIGINT)
    )
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    try:
        done = run("scene.hdr --detector rx")
    finally:
        signal.signal(signal.SIGINT, handler)
    assert done.exit_code == 130
    assert "Stopped" in done.stderr
    assert not Path("out").exists()


def test_help_imports_nothing_slow():
    code = (
        "import sys; from hsiviewer.cli import main; main(['-h'], standalone_mode=False); print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"scipy", "PyQt6", "rasterio", "pyogrio", "jinja2", "distributed"} & set(loaded.split())


def test_a_read_only_folder_is_refused_before_the_run(read_only, monkeypatch):
    monkeypatch.setattr("hsiviewer.analysis.detection.run.detect", None)
    outcome = CliRunner().invoke(main, ["detect", "scene.hdr", "--out", str(read_only / "new" / "out")])
    assert outcome.exit_code == 1
    assert "Permission denied" in outcome.output
