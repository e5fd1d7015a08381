import json
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import hsiviewer
from tests.scenes import blend, write_envi

SAMPLE = Path(__file__).with_name("project-format-1.hsiproj")


def test_a_format_1_project_opens_whole(tmp_path):
    (tmp_path / "data").mkdir()
    write_envi(tmp_path / "data", blend())
    project = hsiviewer.Project.load(shutil.copy(SAMPLE, tmp_path))
    result = hsiviewer.detect(project.open_cube(), project.recipe)
    assert (
        project.cube == tmp_path / "data/scene.img" and result.settings["C"] == 0.05 and 2 not in result.bands
    )
    assert [run.name for run in project.runs] == ["", "baseline"] and project.reviews[0].note == "a van"
    assert (project.view.zoom, project.view.style.mode, project.truth) == (3, "outlines", "targets")
    project.save(tmp_path / "again.hsiproj")
    assert hsiviewer.Project.load(tmp_path / "again.hsiproj") == project
    assert json.loads((tmp_path / "again.hsiproj").read_text())["cube"] == "data/scene.img"


def test_a_newer_format_asks_for_an_update(tmp_path):
    (tmp_path / "new.hsiproj").write_text('{"format": 3, "layers": []}')
    with pytest.raises(hsiviewer.InputError, match=r"new\.hsiproj.*format 3.*update HSI Viewer"):
        hsiviewer.Project.load(tmp_path / "new.hsiproj")


def test_a_failed_save_leaves_the_earlier_file(tmp_path, monkeypatch):
    def disk_full(path, text, *_):
        path.write_bytes(text[:20].encode())
        raise OSError(28, "No space left on device")

    project = hsiviewer.Project.load(saved := shutil.copy(SAMPLE, tmp_path))
    monkeypatch.setattr(Path, "write_text", disk_full)
    with pytest.raises(hsiviewer.InputError, match="space"):
        project.save(saved)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [SAMPLE.read_bytes()]


@given(
    st.integers(0, 10_000),
    st.integers(0, 30),
    st.sampled_from(["", "null", "-1", "1e999", '"x"', "[]", "{}", "\0"]),
)
def test_a_mangled_project_loads_or_is_refused(tmp_path_factory, start, length, insert):
    text, file = SAMPLE.read_text(), tmp_path_factory.mktemp("mangled") / "work.hsiproj"
    start %= len(text)
    file.write_text(text[:start] + insert + text[start + length :])
    try:
        assert isinstance(hsiviewer.Project.load(file), hsiviewer.Project)
    except hsiviewer.InputError as error:
        assert "work.hsiproj" in str(error)
