import csv

import numpy as np
import pytest
from PyQt6.QtCore import Qt
from PyQt6.QtTest import QTest
from spectral.io.envi import SpectralLibrary

import hsiviewer
from hsiviewer.gui.state.runs.runner import Runner
from tests.scenes import blend, listed, plant, write_envi

WAVELENGTHS = np.arange(400, 2401, 25)
FIRST = (45, 60)
SECOND = (52, 12)


def opened(launch, folder, cube):
    analyst = launch()
    analyst.open(write_envi(folder, cube, extra=listed("wavelength", WAVELENGTHS)))
    return analyst


def test_why_shades_a_planted_absorption_feature_and_names_the_closest_material(launch, answers, tmp_path):
    cube = blend(60, 80, len(WAVELENGTHS), dtype="float32")
    cube[20, 30] *= 1 - 0.3 * np.exp(-(((WAVELENGTHS - 2200) / 60) ** 2))
    materials = np.array([cube[5, 5], cube[20, 30], cube[40, 9]]) / 10_000
    header = {"wavelength": WAVELENGTHS / 1000, "spectra names": ["soil", "kaolinite", "grass"]}
    SpectralLibrary(materials, header).save(str(tmp_path / "minerals"))
    analyst = opened(launch, tmp_path, cube)
    analyst.run()
    analyst.visit(20, 30)
    why = analyst.window.why
    (low, high), *others = (span.getRegion() for span in why.shaded)
    assert 2100 <= low <= 2175
    assert 2225 <= high <= 2300
    assert not others
    assert not why.tags.isVisible()
    answers.file = tmp_path / "minerals.sli"
    analyst.click(why.library)
    analyst.settle()
    assert why.materials.text().startswith("Matches kaolinite")


@pytest.mark.parametrize("detector", ["auto", "kernel-rx", "svdd", "rx", "local-rx"])
@pytest.mark.parametrize("drawn", [False, True])
def test_reject_and_refit_sinks_the_rejected_material_and_keeps_the_targets(
    launch, tmp_path, detector, drawn
):
    cube = blend(60, 80, len(WAVELENGTHS), dtype="float32")
    roofs = [(34, 8), (38, 44), (55, 70), (47, 30)]
    targets = [FIRST, SECOND, (33, 22), (33, 60), (42, 74), (56, 42)]
    for target, period in zip(targets, (9, 12, 15, 19, 24, 31), strict=True):
        cube[target] += 190 * np.sin(WAVELENGTHS / period)
    for (row, col), strength in zip(roofs, (260, 220, 200, 240), strict=True):
        cube[row : row + 3, col : col + 3] += strength * np.cos(WAVELENGTHS / 55)
    analyst = opened(launch, tmp_path, cube)
    analyst.document.choose_detector(detector)
    if drawn:
        analyst.press("R")
        analyst.drag((1, 1), (28, 78))
    analyst.document.set(rule="top-share", rate=0.04)
    analyst.run()
    before = [analyst.rank(*pixel) for pixel in roofs + targets]
    assert sorted(before) == list(range(1, 11))
    analyst.visit(*roofs[0])
    analyst.press("L")
    analyst.settle()
    assert sorted(analyst.rank(*target) for target in targets) == [1, 2, 3, 4, 5, 6]
    assert [analyst.rank(*roof) for roof in roofs] != before[:4]
    analyst.press("Ctrl+Z")
    analyst.settle()
    assert [analyst.rank(*pixel) for pixel in roofs + targets] == before
    assert not analyst.document.reviews


def test_verdicts_survive_a_new_threshold_a_new_detector_and_reopening(analyst, launch, answers, tmp_path):
    def said(analyst):
        return [analyst.cell(pixel, name) for pixel in (FIRST, SECOND) for name in ("verdict", "note")]

    analyst.run()
    analyst.visit(*FIRST)
    analyst.note("a van")
    analyst.press("G")
    analyst.visit(*SECOND)
    analyst.press("B")
    analyst.document.set(rule="top-share", rate=0.05)
    analyst.settle()
    assert said(analyst) == ["Confirmed", "a van", "Rejected", ""]
    assert len(analyst.runner.lister.detections) > 10
    analyst.choose(analyst.window.detector.choice, "SVDD")
    analyst.settle()
    assert said(analyst) == ["Confirmed", "a van", "Rejected", ""]
    answers.file = tmp_path / "work"
    analyst.press("Ctrl+S")
    later = launch()
    later.open(tmp_path / "work.hsiproj")
    assert said(later) == ["Confirmed", "a van", "Rejected", ""]
    assert later.runner.result.method.detector.name == "svdd"
    assert not later.workspace.autosave.unsaved


def test_size_limits_never_rescore(analyst):
    analyst.document.set(rule="top-share", rate=0.05)
    result = analyst.run()
    analyst.click(analyst.window.detector.smallest)
    QTest.keyClick(analyst.window.detector.smallest, Qt.Key.Key_Up)
    analyst.settle()
    assert analyst.reviewer.progress().listed == np.count_nonzero(result.detections.columns["pixels"] >= 2)
    assert analyst.runner.result.scores is result.scores


def test_users_text_stays_text_in_the_window_the_report_and_the_csv(analyst, tmp_path):
    analyst.press("R")
    analyst.drag((2, 3), (35, 70))
    analyst.window.regions.list.topLevelItem(0).setText(0, "<b>x</b>")
    analyst.run()
    analyst.visit(*FIRST)
    analyst.note("=1+1")
    analyst.visit(*SECOND)
    analyst.note("<i>y</i>")
    rows = analyst.window.review.table.rows
    tip = rows.index(analyst.reviewer.lineup.position, 0).data(Qt.ItemDataRole.ToolTipRole)
    assert analyst.cell(FIRST, "note") == "=1+1"
    assert "&lt;i&gt;y" in tip
    assert analyst.window.regions.list.topLevelItem(0).text(0) == "<b>x</b>"
    analyst.export(tmp_path / "out", "report", "spectra")
    report = (tmp_path / "out/report.html").read_text("utf-8")
    assert "&lt;b&gt;x&lt;/b&gt;" in report
    assert "<b>x</b>" not in report
    assert "<i>y" not in report
    assert "=1+1" in report
    with (tmp_path / "out/detections.csv").open(encoding="utf-8-sig") as file:
        assert "'=1+1" in [line["note"] for line in csv.DictReader(file)]


def test_rapid_slider_moves_end_on_the_last_value(launch, tmp_path, monkeypatch):
    analyst = opened(launch, tmp_path, plant(blend(240, 240, len(WAVELENGTHS), dtype="int16"), FIRST))
    previews = []
    analyst.document.choose_detector("kernel-rx")
    analyst.run()
    show = Runner._show_preview
    monkeypatch.setattr(
        Runner, "_show_preview", lambda runner, preview: previews.append(preview) or show(runner, preview)
    )
    slider = analyst.window.detector.parameters.fields["sigma"].slider
    for key in [Qt.Key.Key_PageUp] * 4 + [Qt.Key.Key_Left] * 25:
        QTest.keyClick(slider, key)
        analyst.qtbot.wait(8)
    analyst.settle()
    runner = analyst.runner
    sigma = analyst.document.recipe.method.detector.sigma
    fresh = hsiviewer.detect(analyst.document.cube, "kernel-rx", sigma=sigma)
    np.testing.assert_array_equal(runner.overlay.image.scores, fresh.scores)
    assert previews
    assert not runner.stale
    assert not runner.previewing
    assert len(analyst.workspace.history.runs) == 2


def test_visiting_a_detection_never_zooms_out(launch, tmp_path):
    analyst = launch()
    analyst.open(write_envi(tmp_path, plant(blend(20, 20), (9, 9))))
    analyst.run()
    fitted = analyst.canvas.zoom
    analyst.press("Down")
    assert analyst.workspace.reviewer.chosen
    assert analyst.canvas.zoom == fitted


def test_turning_to_the_detections_gives_them_the_keyboard(analyst):
    analyst.run()
    analyst.choose(analyst.window.detector.choice, "RX")
    analyst.settle()
    for keys in ("Ctrl+0", "Down", "G"):
        QTest.keySequence(analyst.window.focusWidget(), keys)
    best = analyst.runner.lister.detections[0]
    assert analyst.cell((best.row, best.col), "verdict") == "Confirmed"
    assert analyst.document.reviews[0].verdict == "confirmed"
    assert analyst.document.recipe.method.detector.name == "rx"
