"""Many scenes in one window."""

import gc
import json
import os
import subprocess
import sys
import weakref
from pathlib import Path

import pytest
from PyQt6.QtCore import QMimeData, QPointF, Qt, QUrl
from PyQt6.QtGui import QDragEnterEvent, QDropEvent
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QApplication, QMenu, QMessageBox

from hsiviewer import Project, Recipe, Review, run_batch
from tests.analysis.project.flights import flight

Answer = QMessageBox.StandardButton
LEFT = Qt.MouseButton.LeftButton
NONE = Qt.KeyboardModifier.NoModifier
BOTH = (45, 10)  # of the ground, where the two lines overlap


@pytest.fixture
def lines(tmp_path):
    (folder := tmp_path / "lines").mkdir()
    flight(folder, "north", 0, [BOTH, (10, 30), (44, 50)])
    flight(folder, "south", 40, [BOTH, (80, 20)])
    return folder


@pytest.fixture
def campaign(lines, tmp_path):
    run_batch([lines], Recipe().changed(detector="rx"), tmp_path / "out", kinds=["csv"])
    return tmp_path / "out/campaign.hsiproj"


@pytest.fixture
def reviewing(launch, campaign):
    analyst = launch()
    analyst.open(campaign)
    return analyst


def drop(analyst, *paths):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
    place = QPointF(300, 300)
    QApplication.sendEvent(
        analyst.window, QDragEnterEvent(place.toPoint(), Qt.DropAction.CopyAction, data, LEFT, NONE)
    )
    QApplication.sendEvent(analyst.window, QDropEvent(place, Qt.DropAction.CopyAction, data, LEFT, NONE))
    analyst.settle()


def standings(analyst):
    analyst.qtbot.wait(80)
    rows = analyst.window.scenes.rows
    return {rows.index(row, 0).data(): rows.index(row, 1).data() for row in range(rows.rowCount())}


def click_scene(analyst, row):
    view = analyst.window.scenes.list
    QTest.mouseClick(view.viewport(), LEFT, NONE, view.visualRect(view.model().index(row, 0)).center())
    analyst.settle()


def judge_all(analyst, count):
    analyst.press("Down")
    for _ in range(count):
        analyst.press("G")
        analyst.settle()


def findings(project):
    return {
        scene.name: sorted((review.row, review.col) for review in scene.reviews) for scene in project.scenes
    }


def test_a_dropped_folder_is_run_and_its_overlap_is_judged_once(launch, lines, answers, tmp_path):
    analyst = launch()
    drop(analyst, lines)
    assert analyst.window.scenes.isVisible()
    assert standings(analyst)["south"] == "Not run"
    analyst.document.choose_detector("rx")
    analyst.qtbot.wait(80)
    analyst.click(analyst.window.scenes.run)
    analyst.settle()
    assert standings(analyst)["All 2 scenes"] == "0 / 4"
    judge_all(analyst, 4)
    assert standings(analyst) == {"All 2 scenes": "✓ 4", "north": "✓ 3", "south": "✓ 2"}
    answers.file = tmp_path / "work.hsiproj"
    analyst.press("Ctrl+S")
    analyst.settle()
    assert not analyst.workspace.autosave.unsaved
    analyst.window.close()
    saved = Project.load(answers.file)
    assert findings(saved) == {"north": [(10, 30), (44, 50), BOTH], "south": [(5, 10), (40, 20)]}
    assert [scene.stored().candidates.listed for scene in saved.scenes] == [3, 2]
    assert not list(tmp_path.glob("memory/*"))


def test_one_scene_has_no_panel_and_a_later_scene_takes_its_verdicts(launch, lines):
    analyst = launch()
    analyst.open(lines / "north.hdr")
    analyst.document.choose_detector("rx")
    analyst.run()
    judge_all(analyst, 3)
    assert not analyst.window.scenes.isVisible()
    drop(analyst, *sorted(lines.iterdir()))
    assert standings(analyst) == {"All 2 scenes": "✓ 3", "north": "✓ 3", "south": "Not run"}
    analyst.press("Ctrl+Shift+R")
    analyst.settle()
    assert standings(analyst)["south"] == "1 / 2"


def test_stepping_scores_nothing_and_keeps_no_cube(reviewing, monkeypatch):
    monkeypatch.setattr("hsiviewer.gui.state.runs.runner.run", pytest.fail)
    first = weakref.ref(reviewing.document.cube)
    click_scene(reviewing, 2)
    assert reviewing.document.cube.name == "south.img"
    gc.collect()
    assert first() is None
    reviewing.press("Ctrl+PgDown")
    reviewing.settle()
    assert reviewing.document.cube.name == "north.img"
    assert not reviewing.workspace.autosave.unsaved


def test_each_scene_keeps_its_regions_and_all_share_the_method(reviewing):
    reviewing.press("R")
    reviewing.drag((2, 3), (30, 50))
    assert standings(reviewing)["north"].endswith("*")
    assert not standings(reviewing)["south"].endswith("*")
    reviewing.document.set(min_pixels=2)
    click_scene(reviewing, 2)
    assert reviewing.document.regions == ()
    assert reviewing.document.recipe.method.min_pixels == 2
    assert reviewing.window.scenes.run.text() == "Run 2 scenes"
    click_scene(reviewing, 1)
    assert len(reviewing.document.regions) == 1


def test_the_scenes_that_cover_an_object_are_named(reviewing):
    say = reviewing.workspace.reviewer.campaign.coverage
    north = reviewing.document.scene
    assert say(north, *BOTH) == "Also seen in south."
    assert say(north, 44, 50) == "Not seen in south, which covers this place."
    assert say(north, 10, 30) == ""


def test_a_missing_scene_is_still_judged_and_can_be_found(launch, campaign, lines, answers):
    for name in ("north.hdr", "north.img"):
        (lines / name).rename(lines.parent / name)
    analyst = launch()
    analyst.open(campaign)
    assert standings(analyst)["north"] == "Missing"
    judge_all(analyst, 4)
    analyst.press("Ctrl+S")
    assert len(findings(Project.load(campaign))["north"]) == 3
    answers.file = lines.parent / "north.hdr"
    answers.reply = Answer.Open
    analyst.workspace.scenes.ask_for(analyst.workspace.campaign.scenes[0].id)
    analyst.settle()
    assert analyst.document.cube.name == "north.img"
    assert standings(analyst)["north"] == "✓ 3"


def test_a_removed_scene_leaves_the_queue_after_a_question(reviewing, answers):
    click_scene(reviewing, 1)
    judge_all(reviewing, 1)
    panel = reviewing.window.scenes
    panel.list.customContextMenuRequested.emit(panel.list.rect().center())
    answers.reply = Answer.Yes
    menu = panel.findChild(QMenu)
    QTest.mouseClick(menu, LEFT, NONE, menu.actionGeometry(menu.actions()[-1]).center())
    reviewing.settle()
    assert "Remove 1 scene and 1 finding" in answers.questions[0]
    assert list(standings(reviewing)) == ["All 1 scene", "south"]
    assert reviewing.workspace.reviewer.progress().listed == 2


@pytest.mark.skipif(sys.platform != "linux", reason="Only there can a name be any bytes.")
def test_work_in_a_folder_that_is_not_utf_8_is_copied_and_saved(launch, lines, tmp_path):
    folder = lines.rename(tmp_path / os.fsdecode(b"caf\xe9"))
    analyst = launch()
    analyst.open(folder)
    analyst.document.revise("Add", {(analyst.document.scene, "van"): Review(row=1, col=1, id="van")})
    analyst.workspace.autosave.write_copy()
    assert Project.load(next(tmp_path.glob("memory/*.hsiproj"))).reviews[0].id == "van"
    assert analyst.workspace.save(folder / "work.hsiproj")
    assert Project.load(folder / "work.hsiproj").open_cube().name == "north.img"


def test_two_windows_keep_each_others_verdicts(launch, campaign):
    first = launch()
    second = launch()
    first.open(campaign)
    second.open(campaign)
    for analyst, row in ((second, 2), (first, 1)):
        analyst.workspace.reviewer.show_scene(analyst.workspace.campaign.scenes[row - 1].id)
        with analyst.qtbot.waitActive(analyst.window):
            analyst.window.activateWindow()
        judge_all(analyst, 3)
        analyst.press("Ctrl+S")
    assert findings(Project.load(campaign))["south"].count((40, 20)) == 1
    assert standings(first)["All 2 scenes"].startswith("✓")


KILLED = """
import os, sys
from pathlib import Path
from PyQt6.QtWidgets import QApplication
from tests.gui.conftest import Analyst
from tests.gui.plain_bot import PlainBot

app = QApplication([])
analyst = Analyst(PlainBot(), Path(sys.argv[1]))
analyst.open(Path(sys.argv[2]))
analyst.document.revise("Remove", {(analyst.document.scene, "mistake"): None})
analyst.press("Down", "G", "G", "G", "G")
memory = Path(sys.argv[1], "memory")
analyst.qtbot.waitUntil(lambda: any(f.read_text().count('confirmed') == 5 for f in memory.glob("*.hsiproj")))
os._exit(9)
"""


def test_a_killed_review_comes_back_and_merges_with_what_was_saved_since(launch, campaign, tmp_path):
    Project.load(campaign).changed(reviews=[Review(row=1, col=1, id="mistake")]).save(campaign)
    assert subprocess.run([sys.executable, "-c", KILLED, tmp_path, campaign], check=False).returncode == 9
    theirs = Project.load(campaign)
    theirs.changed(reviews=[*theirs.reviews, Review(row=2, col=2)]).save(campaign)
    analyst = launch()
    assert "a campaign of 2 scenes" in analyst.window.recovery.text()
    analyst.click(analyst.window.recovery.restore)
    analyst.settle()
    analyst.press("Ctrl+S")
    assert findings(Project.load(campaign))["north"] == [(2, 2), (10, 30), (44, 50), BOTH]


def test_the_batch_dialog_opens_its_campaign(launch, lines, answers, tmp_path):
    analyst = launch()
    answers.file = sorted(lines.glob("*.hdr"))
    analyst.press("Ctrl+B")
    analyst.click(analyst.dialog.add)
    analyst.dialog.folder.box.setText(str(tmp_path / "out"))
    analyst.finish(analyst.dialog.start)
    assert analyst.workspace.autosave.path == tmp_path / "out/campaign.hsiproj"
    assert len(analyst.workspace.feed.stored) == 2


def test_an_unknown_detector_opens_with_its_findings_and_survives_a_save(launch, campaign):
    Project.load(campaign).changed(reviews=[Review(row=1, col=1, note="kept")]).save(campaign)
    fields = json.loads(campaign.read_text())
    fields["method"]["detector"] = later = {"name": "from-the-future", "depth": 3}
    campaign.write_text(json.dumps(fields))
    analyst = launch()
    analyst.open(campaign)
    assert "from-the-future" in analyst.window.banner.text()
    assert analyst.document.reviews[0].note == "kept"
    analyst.press("Ctrl+S")
    assert json.loads(campaign.read_text())["method"]["detector"] == later
    analyst.document.choose_detector("rx")
    analyst.press("Ctrl+S")
    saved = json.loads(Path(campaign).read_text())
    assert saved["scenes"][0]["runs"][0]["recipe"]["method"]["detector"] == later


def test_a_changed_cube_is_used_only_on_request(launch, lines, answers, tmp_path):
    analyst = launch()
    analyst.open(lines / "north.hdr")
    analyst.workspace.save(tmp_path / "work.hsiproj")
    analyst.let_go()
    flight(lines, "north", 1, [])
    later = launch()
    later.open(tmp_path / "work.hsiproj")
    assert later.document.cube is None
    answers.reply = Answer.Ignore
    later.open(tmp_path / "work.hsiproj")
    assert later.workspace.autosave.unsaved
