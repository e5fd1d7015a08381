import math
import threading

import numpy as np
import pytest
from PyQt6.QtCore import Qt
from PyQt6.QtTest import QTest

import hsiviewer
from hsiviewer.analysis.detection.engine import Engine
from hsiviewer.gui.state.runs import previews
from tests.scenes import blend, plant, write_envi


def test_the_slider_lists_more_without_rescoring_and_the_count_follows(analyst):
    panel = analyst.window.threshold
    analyst.document.choose_detector("rx")
    first = analyst.run()
    assert panel.count.text() == "2 objects"
    assert not panel.rules.isVisible()
    QTest.keyClick(panel.slider, Qt.Key.Key_End)
    analyst.settle()
    more = analyst.runner.result
    assert more.scores is first.scores
    assert len(more.detections) > 2
    assert panel.count.text() == f"{len(more.detections)} objects"


def test_the_other_rules_are_one_click_away(analyst):
    panel = analyst.window.threshold
    analyst.document.choose_detector("rx")
    first = analyst.run()
    analyst.click(panel.disclose)
    analyst.settle()
    lower = first.with_threshold(sensitivity=90).threshold
    analyst.drag_in_plot(panel.rules.plot, (panel.rules.line.value(), 1), (math.log10(lower), 1))
    analyst.settle()
    assert panel.slider.value() == pytest.approx(90, abs=5)
    analyst.choose(panel.rules.rule, "Top percent")
    analyst.type(panel.rules.fields["rate"], "0.01")
    analyst.settle()
    assert analyst.runner.result.flagged == 48
    assert panel.other_rule.text() == "Top 1% of the scores"
    assert not panel.slider.isVisible()


@pytest.fixture
def half_scored(launch, tmp_path, monkeypatch):
    """A run of `auto` that waits after its first block, which ends at row 300 and cuts an object in two."""
    cube = plant(blend(600, 90, 8, dtype="float32"), (40, 30), np.s_[298:302, 50:54], (500, 20))
    release = threading.Event()
    stream = Engine._stream

    def one_block_then_wait(engine, model, windows, wanted, work):
        for answer in stream(engine, model, [np.s_[0:300, 0:90], np.s_[300:600, 0:90]], wanted, work):
            yield answer
            while not release.wait(0.005):
                work.check()

    analyst = launch()
    analyst.open(write_envi(tmp_path, cube))
    monkeypatch.setattr(Engine, "_stream", one_block_then_wait)
    monkeypatch.setattr(previews, "LONG_SCENE", 0)
    monkeypatch.setattr(previews, "FIRST_PREVIEW", 0)
    analyst.press("Ctrl+R")
    analyst.qtbot.waitUntil(lambda: analyst.runner.lister.result is not None, timeout=30_000)
    return analyst, release


def test_the_top_of_a_flight_line_is_listed_before_the_rest_is_read(launch, tmp_path, monkeypatch):
    release = threading.Event()

    def whole_run(*arguments):
        assert release.wait(30)
        return previews.run(*arguments)

    analyst = launch()
    analyst.open(write_envi(tmp_path, plant(blend(600, 90, 8, dtype="float32"), (40, 30), (500, 20))))
    monkeypatch.setattr("hsiviewer.gui.state.runs.runner.run", whole_run)
    monkeypatch.setattr(previews, "LONG_LINE", 0)
    monkeypatch.setattr(previews, "FIRST_LOOK_PIXELS", 300 * 90)
    monkeypatch.setattr(previews, "FIRST_LOOK_BANDS", 5)
    analyst.press("Ctrl+R")
    analyst.qtbot.waitUntil(lambda: analyst.runner.lister.result is not None, timeout=30_000)
    assert [(found.row, found.col) for found in analyst.runner.lister.detections] == [(40, 30)]
    assert list(analyst.runner.lister.result.bands) == [0, 2, 4, 6]
    release.set()
    analyst.settle()
    assert len(analyst.runner.result.bands) == 8
    assert {(found.row, found.col) for found in analyst.runner.lister.detections} == {(40, 30), (500, 20)}
    assert not np.isnan(analyst.runner.result.scores).any()


def test_a_long_run_lists_its_complete_objects_as_they_come(half_scored):
    analyst, release = half_scored
    early = analyst.runner.lister.detections
    assert [(found.row, found.col) for found in early] == [(40, 30)]
    assert analyst.window.threshold.count.text() == "1 so far"
    release.set()
    analyst.settle()
    finished = analyst.runner.lister.detections
    assert analyst.window.threshold.count.text() == "3 objects"
    assert (40, 30, early[0].pixels) in [(found.row, found.col, found.pixels) for found in finished]
    np.testing.assert_array_equal(analyst.runner.result.mask, hsiviewer.detect(analyst.document.cube).mask)


def test_a_verdict_on_an_early_object_outlasts_the_run(half_scored):
    analyst, release = half_scored
    reviewer = analyst.workspace.reviewer
    analyst.qtbot.waitUntil(lambda: reviewer.result is not None, timeout=30_000)
    reviewer.take(reviewer.item_at(40, 30))
    analyst.press("G")
    release.set()
    analyst.settle()
    assert [(each.row, each.col, each.verdict) for each in analyst.document.reviews] == [
        (40, 30, "confirmed")
    ]


def test_cancelling_takes_the_early_list_away(half_scored):
    analyst, _ = half_scored
    analyst.press("Escape")
    analyst.settle()
    assert analyst.runner.lister.detections is None
    assert analyst.runner.overlay is None
    assert not analyst.workspace.history.runs
