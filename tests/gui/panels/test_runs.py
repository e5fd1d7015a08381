import subprocess
import sys

import numpy as np
from PIL import Image
from PyQt6.QtCore import QPoint, Qt
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QApplication
from sklearn.metrics import roc_auc_score

from tests.scenes import area


def two_runs(analyst):
    analyst.document.choose_detector("rx")
    first = analyst.run()
    analyst.document.choose_detector("svdd")
    analyst.settle()
    analyst.press("Ctrl+3")
    return first, analyst.runner.result


def test_an_earlier_run_is_restored_without_rescoring(analyst):
    first, _ = two_runs(analyst)
    runs = analyst.window.runs.list
    assert [runs.topLevelItem(index).text(1) for index in range(2)] == ["SVDD", "RX"]
    QTest.mouseClick(
        runs.viewport(), Qt.MouseButton.LeftButton, pos=runs.visualItemRect(runs.topLevelItem(1)).center()
    )
    analyst.click(analyst.window.runs.restore)
    analyst.settle()
    assert analyst.runner.result.scores is first.scores
    assert analyst.document.recipe.method.detector.name == "rx"
    assert len(analyst.workspace.history.runs) == 2


def test_side_by_side_views_are_linked_and_the_swipe_divider_drags(analyst):
    first, second = two_runs(analyst)
    canvas = analyst.canvas
    twin = analyst.window.twin
    analyst.press("C")
    analyst.settle()
    analyst.press("+", "+", "Ctrl+Right")
    assert twin.isVisible()
    assert twin.zoom == canvas.zoom
    assert np.allclose(twin.point_at(twin.rect().toRectF().center()), analyst.display.centre)
    assert twin._panes()[0].overlay.image.scores is first.scores
    assert canvas._panes()[0].overlay.image.scores is second.scores
    assert analyst.window.runs.summary.text().startswith("At the same sensitivity: 2 found by both")
    analyst.press("S")
    analyst.settle()
    analyst.drag_on(canvas, QPoint(canvas.width() // 2, 50), QPoint(canvas.width() // 4, 50))
    assert not twin.isVisible()
    assert abs(canvas.divider - 0.25) < 0.01
    assert canvas.other_overlay.image is not None
    analyst.press("S")
    assert canvas.other_overlay.image is None
    assert not analyst.window.runs.objects.isVisible()


def test_a_sweep_offers_each_value_and_one_click_uses_it(analyst):
    two_runs(analyst)
    analyst.click(analyst.window.runs.sweep)
    dialog = analyst.dialog
    analyst.choose(dialog.parameter, "C")
    analyst.settle()
    assert "same as now" in dialog.tiles[3].text()
    assert all("object" in tile.text() for tile in dialog.tiles)
    assert "list" in dialog.summary.text()
    analyst.finish(dialog.tiles[3])
    assert analyst.runner.result.settings["C"] == 0.032


def test_evaluation_against_a_mask_and_by_implants(analyst, answers, tmp_path):
    truth = area((60, 80), slice(44, 47), slice(60, 62))
    panel = analyst.window.evaluation
    Image.fromarray(truth).save(tmp_path / "truth.png")
    analyst.document.choose_detector("rx")
    result = analyst.run()
    answers.file = tmp_path / "truth.png"
    analyst.press("Ctrl+5")
    analyst.menu("Load Truth")
    assert panel.figures.text().split()[0] == f"{roc_auc_score(truth.ravel(), result.scores.ravel()):.4f}"
    assert panel.headline.text() == "1 of 1 object found, 0 missed, 1 false"
    analyst.click(panel.outline)
    analyst.settle()
    assert analyst.canvas.truth.image.any()
    analyst.click((45, 60))
    analyst.settle()
    analyst.click(panel.implant)
    analyst.settle()
    assert panel.outcome.text().startswith("Simulation: 9 in 10 are found down to")


def test_earlier_runs_are_judged_when_the_truth_arrives(analyst, answers, tmp_path):
    answers.file = tmp_path / "truth.png"
    Image.fromarray(area((60, 80), 45, 60) | area((60, 80), 5, 5)).save(answers.file)
    two_runs(analyst)
    panel = analyst.window.runs
    assert panel.list.isColumnHidden(3)
    analyst.menu("Load Truth")
    earlier = panel.list.topLevelItem(1)
    assert [earlier.text(place) for place in (1, 3, 4, 5)] == ["RX", "1", "1", "1"]
    assert "Against the truth: 1 of 2 found" in panel.summary.text()


def test_a_run_copied_as_python_gives_the_same_scores(analyst, answers, tmp_path):
    analyst.press("E")
    analyst.drag((2, 3), (35, 70))
    result = analyst.run()
    answers.file = tmp_path / "copied.json"
    analyst.menu("Copy Run as Command")
    assert "copied.json" in QApplication.clipboard().text()
    analyst.menu("Copy Run as Python")
    script = QApplication.clipboard().text() + "\nresult.scores.tofile('scores.bin')"
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    np.testing.assert_array_equal(np.fromfile(tmp_path / "scores.bin", np.float32), result.scores.ravel())
