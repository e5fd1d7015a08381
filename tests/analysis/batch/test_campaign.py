"""What a batch leaves for review, and what running it again must not destroy."""

import os
import shutil
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from hsiviewer import Cancelled, InputError, Project, Recipe, Review, detect, export, run_batch
from hsiviewer.analysis.batch.files import cube_files
from hsiviewer.cli import main
from hsiviewer.formats.writing.files import locked
from hsiviewer.imaging.cube import Cube
from hsiviewer.work import Work
from tests.analysis.batch.test_batch import FIELD, RX, in_scratch, line, merged, statuses  # noqa: F401
from tests.outputs import table
from tests.scenes import blend

CAMPAIGN = "out/campaign.hsiproj"
VAN = Review(row=20, col=5, verdict="confirmed", note="a van")


def notes(file):
    return [row["note"] for row in table(Path(file)) if row["note"]]


def test_the_command_needs_no_recipe_and_stores_what_a_review_needs():
    line("lines/a"), line("lines/b", 1)
    done = CliRunner().invoke(main, ["batch", "lines", "--out", "out"], catch_exceptions=False)
    assert done.exit_code == 0
    result = detect(f"{shutil.copytree('lines', 'copies')}/b.hdr")
    shutil.move("out", "moved")
    shutil.rmtree("lines")
    project = Project.load("moved/campaign.hsiproj")
    assert list(project.names.values()) == ["a", "b"]
    stored = project.scenes[1].stored()
    assert stored.candidates.listed == len(result.detections) > 0
    np.testing.assert_array_equal(stored.candidates.columns["peak"], result.candidates.columns["peak"])
    assert stored.candidates.outline(0) == result.candidates.outline(0)
    assert stored.chip(0)[..., :3].std() > 0


def test_folders_and_wildcards_stand_for_their_cubes():
    line("flight [1]/a"), line("flight [1]/b", 1), line("flight [1]/more/c", 2)
    export(detect("flight [1]/a.hdr", "rx"), "flight [1]/results", kinds=["scores", "scores-envi"])
    np.save("flight [1]/cloud.npy", np.ones((30, 40, 1)))
    Path("flight [1]/notes.txt").touch()
    for name, expected in [("flight [1]", "abc"), ("flight [1]/?.*", "ab"), ("fl*/**/c.hdr", "c")]:
        assert [file.name for file in cube_files([name], Work())] == [f"{stem}.hdr" for stem in expected]
    with pytest.raises(InputError, match=r"No file matches .*\*\.tif"):
        run_batch(["flight [1]/*.tif"], RX, "out")


def test_running_again_keeps_the_verdicts_and_regions_of_the_campaign():
    files = [line("a"), line("b", 1)]
    run_batch(files, RX, "out")
    project = Project.load(CAMPAIGN)
    project.changed(reviews=[VAN], setup=project.scene.setup.changed(regions=[FIELD])).save(CAMPAIGN)
    assert statuses([*files, line("c", 2)], RX.changed(min_pixels=2), "out") == ["done"] * 3
    project = Project.load(CAMPAIGN)
    assert [scene.reviews for scene in project.scenes] == [(VAN,), (), ()]
    assert project.recipe.setup.regions == (FIELD,)
    assert project.method.min_pixels == 2
    assert set(Path("out/campaign.candidates").resolve().iterdir()) == {
        s.candidates.path for s in project.scenes
    }


def test_a_missing_or_changed_file_loses_none_of_its_findings():
    files = [line("a"), line("b", 1)]
    run_batch(files, RX, "out")
    project = Project.load(CAMPAIGN)
    project.with_scenes(scene.changed(reviews=[VAN]) for scene in project.scenes).save(CAMPAIGN)
    line("a", 3)
    Path("b.img").unlink()
    assert statuses(files, RX, "out") == ["done", "failed"]
    old, missing, new = Project.load(CAMPAIGN).scenes
    assert (old.reviews, missing.reviews, new.reviews) == ((VAN,), (VAN,), ())
    assert "has changed" in old.problem
    assert old.stored().candidates.columns["col"][0] == 5
    assert new.stored().candidates.columns["col"][0] == 8


def test_verdicts_exported_into_a_folder_go_into_its_next_export():
    run_batch([file := line("a")], RX, "out")
    export(detect(file, "rx"), "out/a", reviews=[VAN])
    for recipe in (RX, RX.changed(min_pixels=50)):
        assert statuses([file], recipe, "out") == ["done"]
        assert notes("out/a/detections.csv") == ["a van"]
    line("a", 3)
    assert statuses([file], RX, "out") == ["done"]
    assert notes("out/a/detections.csv") == []
    assert notes(next(Path("out/a").glob("replaced-*/detections.csv"))) == ["a van"]


@pytest.mark.parametrize("damaged", ["a/detections.gpkg", "merged.gpkg"])
def test_a_damaged_geopackage_is_made_again(damaged):
    files = [line("a"), line("b", 1)]
    run_batch(files, RX, "out")
    rows = len(merged()[1])
    os.truncate(f"out/{damaged}", 2000)
    assert "failed" not in statuses(files, RX, "out")
    assert len(merged()[1]) == rows
    assert statuses(files, RX, "out") == ["resumed"] * 2


def test_an_edited_summary_is_refused_before_the_run_and_moved_only_on_request():
    run_batch([line("a")], RX, "out")
    Path("out/summary.csv").write_text("mine")
    with pytest.raises(InputError, match=r"summary\.csv"):
        run_batch(["a.hdr", line("b", 1)], RX, "out")
    assert Path("out/summary.csv").read_text() == "mine"
    assert not Path("out/b").exists()
    assert statuses(["a.hdr", "b.hdr"], RX, "out", force=True) == ["resumed", "done"]
    assert next(Path("out").glob("replaced-*/summary.csv")).read_text() == "mine"


def test_an_edited_table_survives_a_resume_and_a_new_recipe():
    run_batch([file := line("a")], RX, "out")
    Path("out/a/detections.csv").write_text("mine")
    assert statuses([file], RX, "out") == ["resumed"]
    [outcome] = run_batch([file], RX.changed(min_pixels=2), "out")
    assert outcome.status == "failed"
    assert "detections.csv" in outcome.message
    assert Path("out/a/detections.csv").read_text() == "mine"


def test_a_second_batch_waits_and_then_sums_up_both():
    run_batch([line("monday/line")], RX, "out")
    waiting = threading.Event()
    with ThreadPoolExecutor(1) as pool, locked(Path("out")):
        second = pool.submit(run_batch, [line("tuesday/line", 1)], RX, "out", on_wait=waiting.set)
        assert waiting.wait(30)
        assert not Path("out/tuesday-line").exists()
    assert second.result()[0].status == "done"
    assert [row["folder"] for row in table(Path("out/summary.csv"))] == ["line", "tuesday-line"]
    assert set(merged()[2]["folder"]) == {"line", "tuesday-line"}
    assert list(Project.load(CAMPAIGN).names.values()) == ["monday/line", "tuesday/line"]


@pytest.mark.parametrize("moment", [0.01, 0.2, 0.35])
def test_cancelling_stops_within_a_block_and_keeps_what_is_finished(monkeypatch, moment):
    np.save("long.npy", np.tile(blend(100, 100, 8, dtype="float32"), (30, 1, 1)))
    cancel = threading.Event()
    late_rows = []
    stored = Cube.stored

    def counting(cube, index):
        values = stored(cube, index)
        if cancel.is_set():
            late_rows.append(values.size / 800)
        return values

    def progress(done):
        if done > 0.5 + moment:
            cancel.set()

    monkeypatch.setattr(Cube, "stored", counting)
    monkeypatch.setattr("hsiviewer.work.core_count", lambda: 2)
    with pytest.raises(Cancelled):
        run_batch([line("a"), "long.npy"], RX, "out", work=Work(progress, cancel))
    assert len(late_rows) <= 2
    assert not Path("out/long").exists()
    assert list(Project.load(CAMPAIGN).names.values()) == ["a"]


def test_cancelling_stops_the_workers_of_a_cluster(tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    cancel = threading.Event()
    stopped = threading.Event()

    def endless(cube, recipe, work, **_):
        cancel.set()
        deadline = time.monotonic() + 30
        try:
            while time.monotonic() < deadline:
                time.sleep(0.01)
                work.check()
        except Cancelled:
            stopped.set()
            raise

    monkeypatch.setattr("hsiviewer.analysis.batch.job.run", endless)
    options = {
        "processes": False,
        "protocol": "tcp://",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard": False},
    }
    with distributed.LocalCluster(
        n_workers=1, host="127.0.0.1", local_directory=tmp_path, **options
    ) as cluster:
        with pytest.raises(Cancelled):
            run_batch([line("a")], RX, "out", scheduler=cluster.scheduler_address, work=Work(cancel=cancel))
        assert stopped.wait(20)


@pytest.mark.skipif(sys.platform != "linux", reason="Only there can a name be any bytes.")
def test_names_that_are_not_utf_8_run_and_resume():
    file = line(os.fsdecode(b"caf\xe9/\xe9t\xe9"))
    out = os.fsdecode(b"r\xe9sultats")
    assert [(outcome.status, outcome.message) for outcome in run_batch([file], Recipe(), out)] == [
        ("done", "")
    ]
    assert statuses([file], Recipe(), out) == ["resumed"]
    assert Project.load(f"{out}/campaign.hsiproj").open_cube().shape == (30, 40, 20)
