import numpy as np
from PyQt6.QtCore import QPoint, Qt
from PyQt6.QtGui import QColor
from PyQt6.QtTest import QTest

import hsiviewer
from hsiviewer.analysis.review.queue import Campaign, QueuedScene
from hsiviewer.gui.review.chips import Cards
from hsiviewer.gui.shell.theme import VERDICT_COLOURS
from tests.analysis.review.scenes import ROOFS, VANS, stored
from tests.gui.review.keys import on_show, press, verdicts, write
from tests.scenes import blend, write_envi

CTRL = Qt.KeyboardModifier.ControlModifier


def in_hand(analyst):
    return analyst.reviewer.chosen.row, analyst.reviewer.chosen.col


def test_a_review_from_the_keyboard_follows_the_order_of_next_to_review(reviewing):
    assert not reviewing.window.detector.settings.isVisible()
    press(reviewing, "Right")
    for position, key in enumerate("BGGB"):
        wanted = hsiviewer.next_to_review(reviewing.runner.result, reviewing.document.reviews)
        assert in_hand(reviewing) == (wanted.row, wanted.col)
        before = on_show(reviewing)[: position + 1]
        press(reviewing, key)
        assert on_show(reviewing)[: position + 1] == before
    assert on_show(reviewing)[1] in VANS
    assert reviewing.window.review.tally.counts.text().startswith("4 of 7 judged, 2 confirmed")
    reviewing.settle()
    assert (reviewing.display.probes[-1].row, reviewing.display.probes[-1].col) == in_hand(reviewing)


def test_learning_can_be_switched_off(reviewing):
    ranked = on_show(reviewing)
    reviewing.click(reviewing.window.review.filters.learning)
    press(reviewing, "Right", "B")
    assert on_show(reviewing) == ranked


def test_undo_returns_to_the_chip_and_to_the_earlier_order(reviewing):
    ranked = on_show(reviewing)
    press(reviewing, "Right", "B", "Ctrl+Z")
    assert not reviewing.document.reviews
    assert in_hand(reviewing) == ranked[0]
    press(reviewing, "G")
    assert in_hand(reviewing) in ROOFS


def test_one_key_rejects_a_material_and_space_spares_a_member(reviewing):
    press(reviewing, "M", "Right", "B")
    assert verdicts(reviewing) == dict.fromkeys(ROOFS, "rejected")
    spared = in_hand(reviewing)
    press(reviewing, "Space", "G")
    assert {pixel for pixel, said in verdicts(reviewing).items() if said == "confirmed"} == set(VANS) - {
        spared
    }
    press(reviewing, "Ctrl+Z", "Ctrl+Z")
    assert not reviewing.document.reviews


def test_several_chips_are_judged_classed_and_filtered(reviewing):
    filters = reviewing.window.review.filters
    reviewing.visit(*VANS[0])
    reviewing.visit(*VANS[2], modifier=CTRL)
    press(reviewing, "K")
    write(reviewing, "van")
    press(reviewing, "G", "Home", "Shift+Right", "B")
    assert list(verdicts(reviewing).values()) == ["confirmed"] * 2 + ["rejected"] * 2
    reviewing.choose(filters.category, "van")
    assert set(on_show(reviewing)) == {VANS[0], VANS[2]}
    reviewing.choose(filters.showing, "Rejected")
    assert not on_show(reviewing)
    reviewing.choose(filters.category, "Any class")
    assert len(on_show(reviewing)) == 2
    reviewing.choose(filters.sizes, "2+ px")
    assert not on_show(reviewing)


def test_the_table_sorts_and_takes_the_same_keys(reviewing):
    table = reviewing.window.review.table
    reviewing.choose(reviewing.window.review.filters.showing, "Listed")
    reviewing.press("T")
    table.resize(900, table.height())
    heading = table.horizontalHeader()
    spot = QPoint(heading.sectionViewportPosition(table.rows.names.index("col")) + 12, 8)
    QTest.mouseClick(heading.viewport(), Qt.MouseButton.LeftButton, pos=spot)
    press(reviewing, "Down", "G", "B", "Up", "U")
    assert on_show(reviewing) == sorted(ROOFS + VANS, key=lambda pixel: pixel[1])
    assert verdicts(reviewing) == {ROOFS[0]: "confirmed"}
    assert reviewing.cell(ROOFS[0], "verdict") == "Confirmed"


def test_a_chip_shows_its_verdict(reviewing):
    gallery = reviewing.window.review.gallery
    press(reviewing, "Right", "G")
    picture = gallery.viewport().grab(gallery.card(0).toRect()).toImage()
    corner = [picture.pixelColor(picture.width() - x, y) for x in range(1, 30) for y in range(30)]
    assert corner.count(QColor(VERDICT_COLOURS["confirmed"])) > 100


def test_an_empty_list_says_so_and_the_review_shows_when_nothing_turns_up(launch, tmp_path):
    analyst = launch()
    analyst.open(write_envi(tmp_path, blend(90, 90, dtype="float32")))
    analyst.document.choose_detector("rx")
    assert not len(analyst.run().detections)
    panel = analyst.window.review
    assert panel.empty.text().startswith("Nothing stands out")
    analyst.press("Down", *"B" * 9)
    assert "stopped" not in panel.tally.outlook.text()
    analyst.press("B")
    assert "stopped turning up" in panel.tally.outlook.text()


def test_only_the_chips_in_view_of_a_hundred_thousand_are_drawn(analyst, monkeypatch):
    candidates = stored(np.arange(100_000) % 4)
    analyst.reviewer.show_campaign(Campaign({"far": QueuedScene("far", candidates)}))
    analyst.settle()
    gallery = analyst.window.review.gallery
    press(analyst, "Ctrl+0", "Right", "G", "End", "B", "End")
    drawn = []
    monkeypatch.setattr(Cards, "paint", lambda _, painter, box, item, *rest: drawn.append(item))
    gallery.viewport().grab()
    assert analyst.reviewer.lineup.hand in drawn
    assert len(drawn) < 30
    press(analyst, "Ctrl+A", "B")
    assert len(analyst.document.findings["far"]) == 2
    assert "At most 1,000" in analyst.window.banner.text()


def test_a_verdict_reaches_every_sighting_in_scenes_that_are_not_open(analyst):
    scenes = {key: QueuedScene(key, stored([0, 1])) for key in "ab"}
    seen = Campaign(scenes, lambda key, row, col: [("b", row, col)], repeats={"b": np.ones(2, bool)})
    wanted = []
    analyst.reviewer.scene_wanted.disconnect()
    analyst.reviewer.scene_wanted.connect(wanted.append)
    analyst.reviewer.show_campaign(seen)
    analyst.settle()
    press(analyst, "Ctrl+0", "Right", "G")
    first, second = (analyst.document.findings[key][0] for key in "ab")
    assert (first.id, first.verdict) == (second.id, second.verdict)
    assert set(wanted) == {"a"}
    press(analyst, "Ctrl+Z")
    assert not any(analyst.document.findings.values())
