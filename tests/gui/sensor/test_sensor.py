import numpy as np
import pytest

from tests.scenes import blend, plant, write_envi

HOT = 20, 30


@pytest.fixture
def scene(tmp_path):
    cube = plant(blend(60, 80, 40), (45, 60))
    cube[(*HOT, 7)] = 9000
    cube[..., 25:28] = np.random.default_rng(0).normal(0, 3000, (60, 80, 3))
    return write_envi(tmp_path, cube.astype("int16"))


def peaks(analyst):
    return [(found.row, found.col) for found in analyst.runner.result.detections]


def test_corrections_are_told_marked_and_plotted(analyst):
    analyst.run()
    notice = analyst.window.detector.faults
    assert peaks(analyst) == [(45, 60)]
    assert notice.details.text() == "Left out as noise: bands 26-28. Replaced 1 hot or dead sample."
    before = analyst.canvas.viewport().grab().toImage().pixelColor(analyst.at(*HOT))
    analyst.click(notice.mark)
    assert analyst.canvas.viewport().grab().toImage().pixelColor(analyst.at(*HOT)) != before
    analyst.click(HOT)
    analyst.settle()
    legend = list(analyst.window.spectrum.plot.legend)
    assert legend == ["Left out as noise", "Row 20, col 30", "As corrected"]


def test_they_can_be_turned_off_and_are_then_offered(analyst):
    analyst.run()
    notice = analyst.window.detector.faults
    analyst.click(notice.switch)
    analyst.settle()
    assert HOT in peaks(analyst)
    assert not analyst.window.detector.corrects.isChecked()
    assert "Sensor faults lie under 1 of" in notice.text.toolTip()
    analyst.click(notice.switch)
    analyst.settle()
    assert HOT not in peaks(analyst)
