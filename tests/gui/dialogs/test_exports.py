"""The dialogs that export results and save subsets."""

import numpy as np
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QApplication, QMessageBox

from hsiviewer import Recipe, open_cube, run_batch
from tests.outputs import table
from tests.scenes import blend, plant, write_envi

YES = QMessageBox.StandardButton.Yes


def export_dialog(analyst):
    analyst.press("Ctrl+E")
    analyst.qtbot.waitUntil(lambda: QApplication.activeWindow() is analyst.dialog)
    return analyst.dialog


def test_confirmed_objects_of_a_campaign_are_exported_without_a_run(launch, tmp_path):
    files = [write_envi(tmp_path, plant(blend(seed=n), (12, 7), (25, 30)), name=f"{n}.img") for n in (1, 2)]
    run_batch(
        files, Recipe().changed(detector={"name": "rx"}, rule="manual", threshold=100), tmp_path / "all"
    )
    analyst = launch()
    analyst.open(tmp_path / "all/campaign.hsiproj")
    analyst.press("Down", "G")
    analyst.settle()
    dialog = export_dialog(analyst)
    assert dialog.scenes.currentText() == "All 2 scenes"
    assert not dialog.kinds["scores"].isEnabled()
    analyst.choose(dialog.include, "Confirmed only")
    dialog.folder.box.setText(str(tmp_path / "out"))
    analyst.finish(dialog.start)
    assert [row["verdict"] for row in table(tmp_path / "out/detections.csv")] == ["confirmed"]

    dialog = export_dialog(analyst)
    analyst.choose(dialog.scenes, dialog.scenes.itemText(1))
    assert dialog.kinds["scores"].isChecked()
    assert dialog.folder.folder != tmp_path / "out"
    folder = dialog.folder.folder
    analyst.finish(dialog.start)
    assert (folder / "scores.tif").exists()


def test_an_edited_file_is_moved_aside_only_if_the_analyst_agrees(analyst, answers, tmp_path):
    analyst.run()
    analyst.export(tmp_path / "out")
    (tmp_path / "out/detections.csv").write_text("my edits")
    analyst.press("Ctrl+E")
    analyst.click(analyst.dialog.start)
    analyst.settle()
    assert "detections.csv, which you" in answers.questions[0]
    assert (tmp_path / "out/detections.csv").read_text() == "my edits"
    answers.reply = YES
    analyst.finish(analyst.dialog.start)
    assert [file.read_text() for file in tmp_path.glob("out/replaced-*/*")] == ["my edits"]


def test_a_subset_is_saved(analyst, answers, tmp_path):
    analyst.menu("Save Subset")
    dialog = analyst.dialog
    for box, text in ((dialog.area, "10:30,5:45"), (dialog.bands, "2-99")):
        box.selectAll()
        QTest.keyClicks(box, text)
    analyst.click(dialog.start)
    assert "has 21 bands" in dialog.notice.text()
    QTest.keyClick(dialog.bands, "\b")
    assert dialog.summary.text() == "20 rows × 40 columns × 8 bands"
    answers.file = tmp_path / "part.tif"
    analyst.finish(dialog.start)
    np.testing.assert_array_equal(open_cube(answers.file)[...], analyst.document.cube[10:30, 5:45, 1:9])
