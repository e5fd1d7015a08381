import json
import os
import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from hsiviewer import DETECTORS, detect
from hsiviewer.cli import main
from tests.scenes import area, blend, listed, plant, write_envi

CUBE = plant(blend(dtype="int16"), (20, 30), (25, 3))


@pytest.fixture(autouse=True)
def scene(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_envi(tmp_path, CUBE, extra=listed("bbl", [0, 0] + [1] * 18))


def run(line):
    return CliRunner().invoke(main, line.split(), catch_exceptions=False)


def scores(folder="out"):
    return np.asarray(Image.open(f"{folder}/scores.tif"))


@pytest.mark.parametrize("name", DETECTORS)
def test_every_detector_matches_the_api_and_its_recipe_repeats_it(name):
    done = run(f"detect scene.hdr --detector {name} --background 0:8,: --target 25:26,3:4 --out out --json")
    want = detect("scene.hdr", name, background=area(CUBE.shape, slice(8)), target=area(CUBE.shape, 25, 3))
    np.testing.assert_array_equal(scores(), want.scores)
    assert json.loads(done.stdout)["threshold"] == want.threshold
    assert "Flagged pixels" in run("detect scene.img --recipe out/recipe.json --out again").stdout
    np.testing.assert_array_equal(scores("again"), want.scores)


def test_flags_reach_the_detector_and_bands_count_from_one():
    background = area(CUBE.shape, slice(10))
    Image.fromarray(background).save("mask.bmp")
    run(
        "detect scene.hdr --detector osklad --C 0.1 --eigen-floor 1e-5 --sigma auto --max-samples 50 "
        "--bands 1-9,12 --background mask.bmp --seed 4 --out out"
    )
    options = {"C": 0.1, "eigen_floor": 1e-5, "max_samples": 50, "seed": 4}
    np.testing.assert_array_equal(
        scores(), detect(CUBE, "osklad", background=background, bands=[*range(2, 9), 11], **options).scores
    )


def test_info_and_detectors():
    assert json.loads(run("info scene.img --json").stdout)["bad_bands"] == [0, 1]
    assert "Bad bands     1-2" in run("info scene.img").stdout
    assert [entry["name"] for entry in json.loads(run("detectors --json").stdout)] == list(DETECTORS)
    assert "--eigen-floor" in run("detectors").stdout


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("info gone.hdr", "gone.hdr does not exist; check"),
        ("gone.hdr", "neither a file nor a command"),
        ("detect short.hdr --out out", "short.img is too short"),
        ("detect scene.hdr --background 90:99,0:5 --out out", "'90:99,0:5' holds no usable pixel; move it"),
        (
            "detect scene.hdr --detector svdd --C 0.0001 --out out",
            "infeasible with 1,000 training pixels; raise it to at least 0.001",
        ),
        ("detect scene.hdr --detector svdd --sigma wide --out out", "sigma should be a valid number"),
        ("detect scene.hdr --bands 0-5 --out out", "count from 1"),
        ("detect scene.hdr --background scene.hdr --out out", "mask"),
        ("detect scene.hdr --recipe gone.json --out out", "gone.json cannot be read"),
        ("detect scene.hdr --out scene.img", "Cannot write to scene.img"),
    ],
)
def test_bad_input_is_one_line_and_a_failing_exit(tmp_path, line, cause):
    write_envi(tmp_path, CUBE, name="short.img")
    os.truncate("short.img", 1000)
    done = run(line)
    assert done.exit_code == 1
    assert cause in done.stderr
    assert done.stderr.count("\n") == 1
    assert not (tmp_path / "out").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
@pytest.mark.parametrize("platform", [{}, {"QT_QPA_PLATFORM": "xcb"}])
def test_without_a_display_it_names_the_detect_command(platform):
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    environment = {name: value for name, value in os.environ.items() if name not in hidden} | platform
    done = subprocess.run(
        [sys.executable, "-m", "hsiviewer", "--demo"], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 1
    assert "display" in done.stderr
    assert "hsiviewer detect" in done.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_gets_a_progress_bar():
    ours, theirs = os.openpty()
    subprocess.run(
        [sys.executable, "-m", "hsiviewer", "detect", "scene.hdr", "--out", "out"], stderr=theirs, check=True
    )
    shown = os.read(ours, 65536).decode()
    os.close(ours), os.close(theirs)
    assert "Detecting" in shown
    assert "100%" in shown
