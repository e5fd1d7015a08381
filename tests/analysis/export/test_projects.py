"""Exporting a project, from Python and from the command line."""

import json
from pathlib import Path

import numpy as np
import pyogrio
import pytest
from click.testing import CliRunner
from PIL import Image

from hsiviewer import InputError, Project, ProjectScene, Recipe, Review, detect, export_project, run_batch
from hsiviewer.cli import main
from tests.outputs import table
from tests.scenes import blend, listed, plant, write_envi

GROUND = plant(blend(90, 60, 21), (10, 10), (45, 30), (80, 50))
PROJECT = "campaign/campaign.hsiproj"
KINDS = ["mask", "figure", "csv", "gpkg", "geojson", "kml", "report"]


def line(name, top, mapped=True):
    """Fifty rows of the ground. The lines at 0 and 40 both show the object at row 45."""
    place = f"map info = {{UTM, 1, 1, 500000, {41e5 - 2 * top}, 2, 2, 33, North, WGS-84}}" * mapped
    extra = listed("wavelength", range(400, 2401, 100)) + place
    return write_envi(Path(), GROUND[top : top + 50], name=f"{name}.img", extra=extra)


@pytest.fixture(autouse=True)
def campaign(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = [line("north", 0), line("south", 40), line("Bench top", 0, mapped=False)]
    run_batch(files, detect(files[0], "rx", threshold=200).recipe.changed(scene=None), "campaign", kinds=[])
    project = Project.load(PROJECT)
    van = Review(row=45, col=30, verdict="confirmed", category="van", id="shared")
    reviews = [
        [van, Review(row=10, col=10, verdict="rejected")],
        [van.changed(row=5)],
        [Review(row=3, col=4, verdict="confirmed", note="added")],
    ]
    scenes = [scene.changed(reviews=each) for scene, each in zip(project.scenes, reviews, strict=True)]
    project.with_scenes(scenes).save(PROJECT)


def masked(name):
    return np.argwhere(np.asarray(Image.open(f"out/mask-{name}.tif"))).tolist()


@pytest.mark.parametrize(("include", "count"), [("all", 6), ("not-rejected", 5), ("confirmed", 2)])
def test_a_campaign_is_exported_without_scoring_and_a_shared_object_once(monkeypatch, include, count):
    monkeypatch.setattr("hsiviewer.analysis.export.projects.run", None)
    files, notes = export_project(PROJECT, "out", include=include, kinds=KINDS)
    assert set(files) == set(Path("out").glob("[a-z]*"))
    rows = table(Path("out/detections.csv"))
    assert len(rows) == count
    [van] = [row for row in rows if row["class"] == "van"]
    assert {van["scene"], van["also_in"]} == {"north", "south"}
    assert masked("north") == [[10, 10], [45, 30]][include != "all" :]
    assert [5, 30] in masked("south")
    assert [3, 4] in masked("bench-top")
    mapped = pyogrio.read_dataframe("out/detections.gpkg")
    unmapped = pyogrio.read_dataframe("out/detections-unmapped.gpkg")
    assert [*mapped.scene, *unmapped.scene] == [row["scene"] for row in rows]
    assert mapped[mapped["class"] == "van"].total_bounds.tolist() == [500060, 4099908, 500062, 4099910]
    assert len(pyogrio.read_dataframe("out/detections.kml")) == len(mapped)
    assert Path("out/report.html").read_text("utf-8").count("<article") == count
    assert all("Bench top" in note for note in notes)


def test_findings_outlive_their_files_and_their_stored_runs():
    for file in [*Path().glob("*.img"), *Path("campaign/campaign.candidates").iterdir()]:
        file.unlink()
    _, notes = export_project(PROJECT, "out", kinds=KINDS)
    assert [row["verdict"] for row in table(Path("out/detections.csv"))].count("confirmed") == 3
    assert "no stored run" in notes[0]
    _, notes = export_project(PROJECT, "one", scene="north")
    assert len(table(Path("one/detections.csv"))) == 2
    assert "could not be scored again" in notes[0]


def test_a_scene_that_was_never_opened_is_exported_too():
    fresh = [ProjectScene(cube=Path(name).absolute()) for name in ("north.hdr", "south.hdr")]
    fresh[0] = fresh[0].changed(reviews=[Review(row=1, col=2, verdict="confirmed")])
    export_project(Project(method=Recipe().method, scenes=fresh), "out", kinds=KINDS)
    [row] = table(Path("out/detections.csv"))
    assert (row["x"], row["y"]) == ("500005.0", "4099997.0")


def test_an_export_keeps_the_verdicts_of_an_earlier_one():
    export_project(PROJECT, "out")
    with pytest.raises(InputError, match="1 reviewed object that the new one lacks"):
        export_project(PROJECT, "out", include="confirmed")


def test_the_command_exports_one_scene_in_full():
    def said(options):
        return CliRunner().invoke(main, f"export {PROJECT} {options}".split(), catch_exceptions=False).output

    written = json.loads(said("--scene south --include confirmed --out one --json"))["files"]
    assert {"scores.tif", "recipe.json"} < {Path(file).name for file in written}
    assert [row["class"] for row in table(Path("one/detections.csv"))] == ["van"]
    assert "not written: scores-envi, mask-envi, overlay-tif, spectra" in said("--export all --out all")
    assert "choose among 'north', 'south'" in said("--scene west --out other")
    assert "need one scene's scores" in said("--export scores --out other")


def test_an_unreviewed_sighting_that_the_gallery_hides_is_not_exported():
    export_project(PROJECT, "out", kinds=["csv"])
    [best] = [row["scene"] for row in table(Path("out/detections.csv")) if row["class"] == "van"]
    project = Project.load(PROJECT)
    rejected = Review(row=45 if best == "north" else 5, col=30, verdict="rejected")
    scenes = [
        scene.changed(reviews=[rejected] * (project.names[scene.id] == best)) for scene in project.scenes
    ]
    project.with_scenes(scenes).save(PROJECT)
    export_project(PROJECT, "kept", include="not-rejected", kinds=["csv"])
    places = {(row["scene"], row["row"], row["col"]) for row in table(Path("kept/detections.csv"))}
    assert ("north", "10", "10") in places
    assert not places & {("north", "45", "30"), ("south", "5", "30")}
