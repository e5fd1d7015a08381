"""What differs most on Windows. These tests also run elsewhere, unless they say why they cannot."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import hsiviewer
from hsiviewer.cli import main
from hsiviewer.cli.terminal import expanded
from tests.products import write_hdf5, write_tiff
from tests.scenes import blend, plant, write_envi

CUBE = plant(blend(dtype="float32"), (20, 30))
FOREIGN = "Łódź 场景 σ"
only_on_windows = pytest.mark.skipif(os.name != "nt", reason="Other systems replace a file that is open.")


@pytest.fixture(autouse=True)
def scene(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_envi(tmp_path, CUBE, name="line1.img")


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def contents(folder):
    return {file.name: file.read_bytes() for file in Path(folder).iterdir()}


def test_wildcards_are_expanded_but_brackets_are_part_of_a_name():
    Path("line[1].hdr").touch()
    assert expanded("line?.hdr") == ["line1.hdr"]
    assert expanded("line[1].hdr") == ["line[1].hdr"]
    assert expanded("line[1].*") == ["line[1].hdr"]
    assert expanded("b1*b2") == ["b1*b2"]
    assert Path(*expanded("~/out")) == Path.home() / "out"


@pytest.mark.parametrize("folder", [FOREIGN, "/".join(["a long folder name"] * 15)], ids=["foreign", "long"])
def test_cubes_exports_and_campaigns_work_under_any_path(tmp_path, folder):
    try:
        (folder := tmp_path / folder).mkdir(parents=True)
    except FileNotFoundError:
        pytest.skip("Long paths are turned off on this computer.")
    files = [
        write_envi(folder, CUBE, name=f"{FOREIGN} 1.img"),
        write_tiff(folder / f"{FOREIGN} 2.tif", CUBE, compress="deflate"),
        write_hdf5(folder / f"{FOREIGN} 3.h5", CUBE, compression="gzip"),
    ]
    assert run("detect", files[0], "--export", "all", "--out", folder / "one").exit_code == 0
    assert run("subset", files[0], "--out", folder / f"{FOREIGN}.tif").exit_code == 0
    assert run("batch", *files, "--out", folder / "all").exit_code == 0
    project = hsiviewer.Project.load(folder / "all" / "campaign.hsiproj")
    assert list(project.names.values()) == [f"{FOREIGN} {number}" for number in (1, 2, 3)]


def test_redirected_output_survives_an_encoding_that_lacks_its_letters(tmp_path):
    def printed(*arguments):
        command = [sys.executable, "-m", "hsiviewer", *arguments]
        environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
        return subprocess.run(command, env=environment, capture_output=True, check=True).stdout

    header = write_envi(tmp_path, CUBE, name=f"{FOREIGN}.img")
    assert "ód" in printed("info", header).decode("cp1252")
    assert FOREIGN in str(json.loads(printed("info", header, "--json")))


def test_a_campaign_can_be_run_again_while_its_project_is_open():
    run("batch", "line1.hdr", "--out", "out")
    project = hsiviewer.Project.load("out/campaign.hsiproj")
    stored = project.scenes[0].stored()
    hsiviewer.detect("line1.hdr", "rx").recipe.save("rx.json")
    assert run("batch", "line1.hdr", "--recipe", "rx.json", "--out", "out").exit_code == 0
    assert hsiviewer.Project.load("out/campaign.hsiproj").recipe.method.detector.name == "rx"
    assert stored.candidates.outline(0)


@only_on_windows
def test_an_export_that_is_open_elsewhere_is_named_and_the_folder_is_unchanged():
    run("detect", "line1.hdr", "--out", "out")
    before = contents("out")
    with Path("out/detections.csv").open():
        done = run("detect", "line1.hdr", "--detector", "rx", "--out", "out")
    assert "detections.csv is open in another program" in done.stderr
    assert contents("out") == before


@only_on_windows
def test_a_subset_that_is_mapped_is_replaced_only_once_it_is_closed():
    run("subset", "line1.hdr", "--out", "out/part.img")
    before = contents("out")
    cube = hsiviewer.open_cube("out/part.hdr")
    again = ["subset", "line1.hdr", "--bands", "1-5", "--out", "out/part.img", "--overwrite"]
    assert "part.img is open in another program" in run(*again).stderr
    assert contents("out") == before
    del cube
    assert run(*again).exit_code == 0


@only_on_windows
def test_a_project_that_is_open_elsewhere_is_named_and_kept():
    run("batch", "line1.hdr", "--out", "out")
    file = Path("out/campaign.hsiproj")
    project = hsiviewer.Project.load(file)
    with file.open(), pytest.raises(hsiviewer.InputError, match="open in another program"):
        project.save(file)
    assert hsiviewer.Project.load(file).names == project.names
