import csv

import numpy as np
from PIL import Image
from PyQt6.QtCore import Qt
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QLabel, QMessageBox

import hsiviewer
from hsiviewer.gui.state.campaign import scenes
from tests.scenes import area, blend, plant, write_envi

MAP = "map info = {UTM, 1, 1, 500000, 4000000, 2, 2, 33, North, WGS-84}\n"


def enter(box, text):
    box.setFocus()
    box.selectAll()
    QTest.keyClicks(box, text)
    QTest.keyClick(box, Qt.Key.Key_Return)


def test_mends_change_the_cube_go_into_the_recipe_and_can_be_undone(launch, answers, tmp_path):
    cube = plant(blend(dtype="int16"), (9, 9))
    cube[0, :5, 3] = -1
    Image.fromarray(area(cube.shape, slice(20, 30))).save(tmp_path / "cloud.png")
    (tmp_path / "list.txt").write_text("\n".join(str(0.4 + 0.1 * band) for band in range(20)))
    analyst = launch()
    analyst.open(scene := write_envi(tmp_path, cube))
    analyst.run()
    analyst.press("Ctrl+I")
    dialog = analyst.dialog
    for box, text in ((dialog.no_data, "-1"), (dialog.bad_bands, "1-2, 20")):
        enter(box, text)
        analyst.settle()
    for control, answers.file in (
        (dialog.cloud, tmp_path / "cloud.png"),
        (dialog.wavelengths, tmp_path / "list.txt"),
    ):
        analyst.click(control)
        analyst.settle()
    assert {"400 to 2300 nm", "795 of 1,200", "1-2, 20"} <= {
        label.text() for label in dialog.findChildren(QLabel)
    }
    for box, text, cause in ((dialog.bad_bands, "21", "has 20 bands"), (dialog.no_data, "none", "number")):
        enter(box, text)
        analyst.settle()
        assert cause in dialog.notice.text()
    result = analyst.runner.result
    assert np.isnan(result.scores).sum() == 405
    assert len(result.bands) == 17
    np.testing.assert_array_equal(hsiviewer.detect(scene, result.recipe).scores, result.scores)
    for _ in range(4):
        analyst.document.history.undo()
    analyst.settle()
    assert analyst.document.cube.wavelengths is None
    assert not np.isnan(analyst.runner.result.scores).any()


def test_the_export_dialog_remembers_its_choices_and_asks_before_overwriting(analyst, answers, tmp_path):
    analyst.run()
    analyst.export(tmp_path / "out", "scores-envi", "overlay")
    assert (tmp_path / "out/scores-envi.hdr").exists()
    assert not (tmp_path / "out/overlay.png").exists()
    before = (tmp_path / "out/scores.tif").stat().st_mtime_ns
    analyst.press("Ctrl+E")
    dialog = analyst.dialog
    assert dialog.folder.folder == tmp_path / "out"
    assert dialog.kinds["scores-envi"].isChecked()
    assert not dialog.kinds["overlay"].isChecked()
    assert not dialog.kinds["geojson"].isEnabled()
    answers.reply = QMessageBox.StandardButton.No
    analyst.click(dialog.start)
    analyst.settle()
    assert "scores.tif" in answers.questions[0]
    assert (tmp_path / "out/scores.tif").stat().st_mtime_ns == before
    answers.reply = QMessageBox.StandardButton.Yes
    analyst.finish(dialog.start)
    assert (tmp_path / "out/scores.tif").stat().st_mtime_ns != before


def test_regions_and_spectra_go_out_and_the_status_bar_gives_degrees(launch, answers, tmp_path):
    analyst = launch()
    analyst.open(write_envi(tmp_path, blend(), extra=MAP))
    analyst.press("E")
    analyst.drag((2, 3), (20, 30))
    answers.file = tmp_path / "regions.geojson"
    analyst.menu("Export Regions")
    analyst.menu("Import Regions")
    assert len(analyst.document.regions) == 2
    assert (analyst.mask(0) == analyst.mask(1)).all()
    answers.file = tmp_path / "spectra"
    analyst.menu("Export Spectra")
    assert len((tmp_path / "spectra.csv").read_text().splitlines()) == 21
    QTest.mouseMove(analyst.canvas.viewport(), analyst.at(0, 0))
    assert "x 500001.0, y 3999999.0  ·  36.144709° N, 15.000011° E" in analyst.window.status.position.text()


def test_what_the_mouse_does_can_be_typed(analyst):
    for name, wrong, right in (
        ("Go to Pixel", "60, 3", "7 9"),
        ("Type a Rectangle", "70:90,0:5", "0:10,5:25"),
        ("Bands in Use", "1-22", "1-5, 9"),
    ):
        analyst.menu(name)
        dialog = analyst.dialog
        enter(dialog.box, wrong)
        assert dialog.notice.text()
        assert dialog.isVisible()
        enter(dialog.box, right)
        analyst.settle()
    assert (analyst.display.probes[-1].row, analyst.display.probes[-1].col) == (7, 9)
    assert analyst.mask().sum() == 200
    assert analyst.document.bands.tolist() == [0, 1, 2, 3, 4, 8]


def test_a_batch_goes_on_past_a_bad_file_and_resumes(analyst, answers, scene, tmp_path):
    (tmp_path / "bad.hdr").write_text("not a header")
    answers.file = [scene, tmp_path / "bad.hdr", write_envi(tmp_path, blend(), name="other.img")]
    analyst.press("Ctrl+B")
    dialog = analyst.dialog
    analyst.click(dialog.add)
    dialog.folder.box.setText(str(tmp_path / "campaign"))
    for statuses in (["Done", "Failed", "Done"], ["Resumed", "Failed", "Resumed"]):
        analyst.click(dialog.start)
        analyst.settle()
        assert [dialog.list.topLevelItem(index).text(1) for index in range(3)] == statuses
    with (tmp_path / "campaign/summary.csv").open(encoding="utf-8-sig") as file:
        assert len(list(csv.DictReader(file))) == 3
        assert "2 files done, 1 failed" in dialog.notice.text()


def test_a_large_cube_is_previewed_before_it_is_scanned(launch, scene, monkeypatch):
    analyst = launch()
    order = []
    monkeypatch.setattr(scenes, "SLOW_TO_READ", 1000)
    analyst.workspace.previewed.connect(lambda _: order.append(analyst.window.preview.isVisible()))
    analyst.open(scene)
    assert order == [True]
    assert analyst.canvas.isVisible()
