import json
import os
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hsiviewer
from hsiviewer import InputError, Project, Recipe, Review
from hsiviewer.analysis.project.relocation import relocated
from tests.scenes import blend, plant, write_envi

SAMPLE = Path(__file__).with_name("project-format-1.hsiproj")
SAMPLE_2 = Path(__file__).with_name("project-format-2.hsiproj")
LATER = {"name": "from-the-future", "depth": 3, "weights": [1, 2]}


@pytest.fixture
def sample(tmp_path):
    (tmp_path / "data").mkdir()
    write_envi(tmp_path / "data", blend(dtype="float32"))  # in float64, its checksum differs by system
    return Path(shutil.copy(SAMPLE, tmp_path))


def test_a_format_1_project_opens_whole(sample, tmp_path):
    project = Project.load(sample)
    result = hsiviewer.detect(project.open_cube(), project.recipe)
    assert project.scene.cube == tmp_path / "data/scene.img"
    assert result.settings["C"] == 0.05
    assert 2 not in result.bands
    assert [run.name for run in project.runs] == ["", "baseline"]
    assert project.reviews[0].note == "a van"
    assert (project.view.zoom, project.view.style.mode, project.truth) == (3, "outlines", "targets")


def test_a_format_1_project_is_saved_as_format_2_without_loss(sample, tmp_path):
    project = Project.load(sample)
    project.save(tmp_path / "again.hsiproj")
    saved = json.loads((tmp_path / "again.hsiproj").read_text())
    assert Project.load(tmp_path / "again.hsiproj") == project
    assert (saved["format"], saved["scenes"][0]["cube"]) == (2, "data/scene.img")


def test_a_format_2_campaign_opens_whole_without_its_stored_candidates(sample, tmp_path):
    project = Project.load(shutil.copy(SAMPLE_2, tmp_path))
    result = hsiviewer.detect(project.open_cube(), project.recipe)
    first, second = project.scenes
    assert (result.settings["C"], project.scene) == (0.05, first)
    assert first.runs == Project.load(sample).runs
    assert first.stored() is None
    [van] = second.reviews
    assert (van.id, van.category, van.author, van.time.year) == ("van", "vehicle", "ana", 2026)
    assert second.problem == "It could not be read."


def test_a_newer_format_asks_for_an_update(tmp_path):
    (tmp_path / "new.hsiproj").write_text('{"format": 3, "layers": []}')
    with pytest.raises(InputError, match=r"new\.hsiproj.*format 3.*update HSI Viewer"):
        Project.load(tmp_path / "new.hsiproj")


def test_an_unknown_detector_costs_neither_the_work_nor_its_own_settings(sample):
    fields = json.loads(sample.read_text())
    fields["recipe"]["detector"] = fields["runs"][1]["recipe"]["detector"] = LATER
    known = Project.load(sample)
    sample.write_text(json.dumps(fields))
    project = Project.load(sample)
    assert project.recipe.setup.regions == known.recipe.setup.regions
    assert project.reviews == known.reviews
    with pytest.raises(InputError, match="no detector named 'from-the-future'"):
        hsiviewer.detect(project.open_cube(), project.recipe)
    project.save(sample)
    saved = json.loads(sample.read_text())
    assert saved["method"]["detector"] == LATER
    assert saved["scenes"][0]["runs"][1]["recipe"]["method"]["detector"] == LATER
    assert Project.load(sample).runs == project.runs


def test_a_project_notices_a_cube_that_differs_in_one_pixel(sample, tmp_path):
    project = Project.load(sample)
    project.open_cube()
    project.save(sample)
    write_envi(tmp_path / "data", plant(blend(), (3, 4)))
    with pytest.raises(InputError, match="other values"):
        Project.load(sample).open_cube()
    assert Project.load(sample).reviews == project.reviews


def test_a_project_accepts_its_cube_in_another_layout(sample, tmp_path):
    project = Project.load(sample)
    project.open_cube()
    project.save(sample)
    write_envi(tmp_path / "data", blend(dtype="float32").astype(">f8"), "bsq")
    assert Project.load(sample).open_cube().shape == (30, 40, 20)


def test_finding_one_moved_cube_finds_those_that_moved_with_it(tmp_path):
    names = ["monday/a.npy", "tuesday/b.npy", "tuesday/lost.npy"]
    scenes = [hsiviewer.ProjectScene(cube=tmp_path / "old" / name) for name in names]
    for name in names[:2]:
        (tmp_path / "new" / name).parent.mkdir(parents=True)
        (tmp_path / "new" / name).touch()
    found = relocated(scenes, scenes[0], tmp_path / "new" / names[0])
    assert [scene.cube for scene in found] == [tmp_path / "new" / name for name in names[:2]]


@pytest.mark.skipif(sys.platform != "linux", reason="Only there can a name be any bytes.")
def test_names_that_are_not_utf_8_are_saved_and_read_back(tmp_path):
    folder = tmp_path / os.fsdecode(b"caf\xe9")
    folder.mkdir()
    np.save(file := folder / os.fsdecode(b"\xe9t\xe9.npy"), blend())
    project = Project.of(hsiviewer.open_cube(file), Recipe()).changed(
        reviews=[Review(row=1, col=2, note="été")]
    )
    for path in (tmp_path / "work.hsiproj", folder / "work.hsiproj"):
        project.save(path)
        assert Project.load(path) == project


def test_a_failed_save_leaves_the_earlier_file(tmp_path, monkeypatch):
    def disk_full(path, text, *_):
        path.write_bytes(text[:20].encode())
        raise OSError(28, "No space left on device")

    project = Project.load(saved := shutil.copy(SAMPLE, tmp_path))
    monkeypatch.setattr(Path, "write_text", disk_full)
    with pytest.raises(InputError, match="space"):
        project.save(saved)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [SAMPLE.read_bytes()]


@given(
    st.sampled_from([SAMPLE, SAMPLE_2]),
    st.integers(0, 10_000),
    st.integers(0, 30),
    st.sampled_from(["", "null", "-1", "1e999", '"x"', "[]", "{}", "\0"]),
)
def test_a_mangled_project_loads_or_is_refused(tmp_path_factory, original, start, length, insert):
    text = original.read_text()
    file = tmp_path_factory.mktemp("mangled") / "work.hsiproj"
    start %= len(text)
    file.write_text(text[:start] + insert + text[start + length :])
    try:
        assert isinstance(Project.load(file), Project)
    except InputError as error:
        assert "work.hsiproj" in str(error)
