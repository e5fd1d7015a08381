import csv

import numpy as np
import pytest
from PyQt6.QtCore import QEvent, Qt
from PyQt6.QtGui import QKeyEvent
from PyQt6.QtWidgets import QApplication

import hsiviewer
from hsiviewer.analysis.review.outlines import size_of
from hsiviewer.imaging.region import ROLES
from tests.analysis.review.scenes import ROOFS, VANS, two_materials
from tests.gui.review.keys import press, verdicts, write
from tests.scenes import blend, write_envi

CTRL = Qt.KeyboardModifier.ControlModifier
RIGHT = Qt.MouseButton.RightButton


def sizes(analyst):
    return [size_of(review.footprint) for review in analyst.document.reviews]


def choose_in_menu(analyst, text):
    menu = QApplication.activePopupWidget()
    actions = [inner for action in menu.actions() for inner in (action.menu() or menu).actions()]
    next(action for action in actions if action.text() == text).trigger()
    menu.close()
    analyst.settle()


def test_neighbours_keep_their_verdicts_when_they_merge_and_one_gets_a_note(launch, tmp_path):
    cube = blend(40, 40, dtype="float32")
    for col, strength in zip(range(10, 15), (500, 150, 150, 150, 400), strict=True):
        cube[20, col] += strength * np.sin(2.0 * np.arange(20))
    analyst = launch()
    analyst.open(write_envi(tmp_path, cube))
    analyst.document.choose_detector("rx")
    scores = analyst.run().scores
    analyst.document.set(rule="manual", threshold=2 * float(scores[20, 12]))
    analyst.settle()
    analyst.press("Down", "G")
    analyst.visit(20, 14)
    analyst.press("B")
    analyst.document.set(threshold=0.9 * float(scores[20, 11:14].min()))
    analyst.settle()
    assert analyst.rank(20, 10) == analyst.rank(20, 14) == 1
    analyst.visit(20, 10)
    analyst.note("a van")
    analyst.document.set(threshold=1e9)
    analyst.settle()
    analyst.export(tmp_path / "out")
    with (tmp_path / "out/detections.csv").open(encoding="utf-8-sig") as file:
        said = [(line["col"], line["verdict"], line["note"]) for line in csv.DictReader(file)]
    assert said == [("10", "confirmed", "a van"), ("14", "rejected", "")]


def test_a_finding_has_a_time_and_an_author_and_a_note_is_one_step(reviewing):
    reviewing.window.review.editor.author = "Ana"
    press(reviewing, "Right", "N")
    write(reviewing, "gb a note")
    (review,) = reviewing.document.reviews
    assert (review.note, review.verdict, review.author) == ("gb a note", "", "Ana")
    assert review.time.tzinfo
    press(reviewing, "Ctrl+Z")
    assert not reviewing.document.reviews


def test_a_missed_object_is_added_split_redrawn_and_merged_and_all_is_undone(launch, tmp_path):
    cube = two_materials()
    cube[30:34, 50:56] = 9000
    analyst = launch()
    analyst.open(write_envi(tmp_path, cube))
    analyst.press("A")
    analyst.click((31, 51))
    assert sizes(analyst) == [24]
    assert verdicts(analyst) == {(31, 51): "confirmed"}
    analyst.press("/")
    analyst.drag((25, 52), (40, 53))
    assert sizes(analyst) == [12, 12]
    analyst.press("O")
    for corner in ((24, 44), (24, 52), (37, 52), (37, 44)):
        analyst.click(corner)
    analyst.press("Return")
    assert sizes(analyst)[0] > 50
    analyst.press("Ctrl+Z")
    analyst.click((31, 55), CTRL)
    analyst.press("J")
    assert sizes(analyst) == [24]
    analyst.run()
    assert sizes(analyst) == [24]
    analyst.press("Ctrl+Z")
    assert sizes(analyst) == [12, 12]
    analyst.press("Ctrl+Z", "Ctrl+Z")
    assert not analyst.document.reviews


def test_a_click_beside_the_image_adds_nothing_and_says_why(reviewing):
    reviewing.press("A")
    reviewing.click((-1, -1))
    assert not reviewing.document.reviews
    assert "no data" in reviewing.window.banner.text()


def test_right_clicks_on_a_detection_on_the_ground_and_on_a_region(reviewing):
    reviewing.click(VANS[1], button=RIGHT)
    choose_in_menu(reviewing, "vehicle")
    assert [(review.row, review.category) for review in reviewing.document.reviews] == [
        (VANS[1][0], "vehicle")
    ]
    reviewing.click(VANS[1], button=RIGHT)
    choose_in_menu(reviewing, "Remove Finding")
    reviewing.click((40, 60), button=RIGHT)
    choose_in_menu(reviewing, "Add an Object Here")
    assert verdicts(reviewing) == {(40, 60): "confirmed"}
    reviewing.document.add_region(hsiviewer.Rectangle(top=20, left=40, bottom=30, right=60), "background")
    reviewing.click((25, 50), button=RIGHT)
    choose_in_menu(reviewing, ROLES["exclude"].label)
    assert reviewing.document.regions[0].role == "exclude"


def test_undo_spares_findings_that_came_from_another_window(reviewing):
    document = reviewing.document
    press(reviewing, "Right", "G")
    theirs = hsiviewer.Review(row=VANS[0][0], col=VANS[0][1], verdict="rejected")
    document.set_findings({document.scene: (*document.reviews, theirs)})
    press(reviewing, "Ctrl+Z")
    assert document.reviews == (theirs,)


def test_verdicts_can_be_undone_after_a_step_to_another_scene_and_regions_cannot(reviewing):
    document = reviewing.document
    first = document.scene
    reviewing.visit(*ROOFS[0])
    reviewing.press("G")
    document.add_region(hsiviewer.Rectangle(top=0, left=0, bottom=30, right=60), "background")
    document.switch(document.cube, hsiviewer.Project.of(document.cube, hsiviewer.Recipe()), "second")
    assert document.history.count() == 1
    assert len(document.findings[first]) == 1
    document.history.undo()
    assert not document.findings[first]


@pytest.mark.parametrize("field", ["note", "category"])
def test_a_text_box_leaves_the_export_key_to_the_window(reviewing, field):
    press(reviewing, "Right")
    box = getattr(reviewing.window.review, field)
    box.setFocus()
    asking = QKeyEvent(QEvent.Type.ShortcutOverride, Qt.Key.Key_E, CTRL)
    asking.ignore()
    assert QApplication.sendEvent(box, asking)
    assert not asking.isAccepted()


def test_a_note_does_not_replace_the_different_notes_of_other_selected_objects(reviewing):
    press(reviewing, "Right", "N")
    write(reviewing, "first")
    press(reviewing, "Shift+Right", "N")
    write(reviewing, "second")
    assert [review.note for review in reviewing.document.reviews] == ["first", "second"]
