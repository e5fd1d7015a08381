"""The manual's commands and examples are run as written, and its links are followed."""

import re
import runpy
import shlex
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image
from scipy.spatial.distance import cdist
from spectral.io.envi import SpectralLibrary

import hsiviewer
from hsiviewer.cli import main
from tests.scenes import area, blend, listed, plant, write_envi

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
NEW_DETECTOR = "architecture.md"  # its example is a file of the package, with a test of its own


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


def commands(page):
    """Less those that open a window or need a cluster, which other tests cover."""
    lines = (shlex.split(line, comments=True) for block in blocks(page, "sh") for line in block.splitlines())
    return [
        line[1:]
        for line in lines
        if line[:1] == ["hsiviewer"] and line[1] in main.commands and "--scheduler" not in line
    ]


@pytest.fixture
def desk(tmp_path, monkeypatch):
    """A folder with every file that the examples name."""
    monkeypatch.chdir(tmp_path)
    wavelengths = np.arange(400, 2400, 100)
    extra = (
        listed("wavelength", wavelengths) + "map info = {UTM, 1, 1, 500000, 4000000, 2, 2, 33, North, WGS-84}"
    )
    cube = plant(blend(100, 200, dtype="int16"), (41, 18), (90, 150))
    scene = hsiviewer.open_cube(write_envi(tmp_path, cube, extra=extra))
    (tmp_path / "lines").mkdir()
    for seed, name in enumerate(("first.img", "second.img")):
        write_envi(tmp_path / "lines", blend(seed=seed), extra=extra, name=name)
    hsiviewer.write_regions("field.gpkg", [hsiviewer.Region.from_mask(area(cube.shape, slice(30)))], scene)
    np.savetxt("bands.csv", wavelengths, "%d")
    Image.fromarray(area(cube.shape, slice(95, 100)).astype("u1")).save("clouds.tif")
    Image.fromarray(area(cube.shape, 41, 18).astype("u1")).save("truth.tif")
    SpectralLibrary(
        cube[0, :2] / 1e4, {"wavelength": wavelengths, "spectra names": ["kaolinite", "alunite"]}
    ).save("minerals")
    return tmp_path


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
def test_the_commands_succeed(page, desk):
    for words in commands(page):
        expanded = [
            str(each) for word in words for each in (sorted(Path().glob(word)) if "*" in word else [word])
        ]
        outcome = CliRunner().invoke(main, expanded)
        assert outcome.exit_code == 0, (words, outcome.output)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if blocks(page, "python") and page.name != NEW_DETECTOR],
    ids=lambda page: page.name,
)
def test_the_examples_run(page, desk):
    (desk / "example.py").write_text("\n".join(blocks(page, "python")), "utf-8")
    assert len(runpy.run_path("example.py")["result"].detections)


PUBLIC = [name for name in hsiviewer.__all__ if callable(getattr(hsiviewer, name))]


@pytest.mark.parametrize("name", PUBLIC)
def test_each_public_name_has_an_example_that_runs(name, desk, monkeypatch):
    _, _, example = getattr(hsiviewer, name).__doc__.partition("Example:\n")
    assert example
    monkeypatch.setattr(hsiviewer, "view", lambda _: ())  # it would wait for the user
    cube = hsiviewer.open_cube("scene.hdr")
    exec(
        textwrap.dedent(example),
        {"hsiviewer": hsiviewer, "cube": cube, "result": hsiviewer.detect(cube, "rx")},
    )


def test_a_new_detector_takes_one_file(desk):
    for folder in ("hsiviewer", "resources"):
        shutil.copytree(ROOT / folder, desk / folder)
    (desk / "hsiviewer/algorithms/detectors/angle.py").write_text(
        blocks(ROOT / "docs" / NEW_DETECTOR, "python")[0], "utf-8"
    )
    command = "detect scene.hdr --detector angle --centre median --out found"
    subprocess.run([sys.executable, "-m", "hsiviewer", *command.split()], check=True, capture_output=True)
    spectra = hsiviewer.open_cube("scene.hdr").samples.reshape(-1, 20).astype(float)
    angles = np.arccos(1 - cdist(spectra, [np.median(spectra, axis=0)], "cosine")[:, 0])
    assert np.corrcoef(np.ravel(Image.open("found/scores.tif")), angles)[0, 1] > 0.95


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]
