import numpy as np
import pytest
from PyQt6.QtCore import Qt
from PyQt6.QtTest import QTest

import hsiviewer
from hsiviewer import DETECTORS


def draw_background(analyst):
    analyst.press("R")
    analyst.drag((2, 3), (20, 70))


def test_presets_sliders_and_spectrum_lines_change_the_composite(analyst):
    bands = analyst.window.bands
    spectrum = analyst.window.spectrum
    first = analyst.display.image
    analyst.choose(bands.preset, "SWIR")
    assert analyst.display.composite.bands == (18, 4, 2)
    QTest.keyClick(bands.channels[1].slider, Qt.Key.Key_Right)
    analyst.settle()
    assert bands.preset.currentText() == "Any three bands"
    assert bands.channels[1].value.text() == "6 · 900 nm"
    height = spectrum.plot.plotItem.vb.viewRect().center().y()
    analyst.drag_in_plot(spectrum.plot, (2200, height), (1610, height))
    analyst.settle()
    assert analyst.display.composite.bands == (12, 5, 2)
    assert spectrum.lines[0].value() == 1600
    assert not np.array_equal(analyst.display.image, first)


def test_bands_are_switched_by_dragging_and_by_the_water_button(analyst):
    spectrum = analyst.window.spectrum
    height = spectrum.plot.plotItem.vb.viewRect().center().y()
    analyst.drag_in_plot(spectrum.plot, (950, height), (1250, height))
    analyst.click(spectrum.drop_water)
    assert sorted(set(range(21)) - set(analyst.run().bands)) == [6, 7, 8, 10, 14, 15]
    analyst.press("Ctrl+1")
    analyst.drag_in_plot(spectrum.plot, (1050, height), (1250, height))
    assert spectrum.count.text() == "17 of 21 bands"
    analyst.click(spectrum.reset)
    assert analyst.document.recipe.method.bands is None


def test_renaming_keeps_the_result_fresh_and_a_new_role_does_not(analyst):
    panel = analyst.window.regions
    analyst.click(analyst.window.detector.live)
    draw_background(analyst)
    analyst.run()
    spot = panel.list.visualItemRect(panel.list.topLevelItem(0)).center()
    QTest.mouseClick(panel.list.viewport(), Qt.MouseButton.LeftButton, pos=spot)
    QTest.mouseDClick(panel.list.viewport(), Qt.MouseButton.LeftButton, pos=spot)
    QTest.keyClicks(editor := panel.list.focusWidget(), "<i>Field & 1")
    QTest.keyClick(editor, Qt.Key.Key_Return)
    analyst.settle()
    assert analyst.runner.result.setup.regions[0].name == "<i>Field & 1"
    assert not analyst.runner.stale
    analyst.choose(panel.role, "Search, but do not learn")
    analyst.settle()
    assert analyst.runner.stale


def test_auto_shows_its_value_and_live_follows_the_slider(analyst):
    analyst.choose(analyst.window.detector.choice, "Kernel RX")
    field = analyst.window.detector.parameters.fields["sigma"]
    chosen = analyst.run().settings["sigma"]
    assert field.auto.isChecked()
    assert float(field.box.text()) == pytest.approx(chosen, rel=0.01)
    for _ in range(3):
        QTest.keyClick(field.slider, Qt.Key.Key_PageDown)
    analyst.settle()
    assert not field.auto.isChecked()
    assert chosen / 2.5 < analyst.runner.result.settings["sigma"] < chosen / 1.5
    analyst.type(field, "wide")
    assert "valid number" in analyst.window.detector.notice.text()
    assert not analyst.runner.stale


@pytest.mark.parametrize("name", DETECTORS)
def test_every_detector_and_rule_runs_in_the_window(analyst, scene, name):
    draw_background(analyst)
    analyst.document.add_region(hsiviewer.Rectangle.between((52, 12), (53, 13)), "target")
    analyst.window.tabs.setCurrentWidget(analyst.window.model)
    analyst.choose(analyst.window.detector.choice, DETECTORS[name].title)
    result = analyst.run()
    panel = analyst.window.threshold
    np.testing.assert_array_equal(
        result.scores, hsiviewer.detect(scene, name, **{r.role: r for r in analyst.document.regions}).scores
    )
    analyst.click(panel.disclose)
    for rule in result.recipe.rules[1:]:
        panel.rules.rule.setFocus()
        QTest.keyClick(panel.rules.rule, Qt.Key.Key_Down)
        analyst.settle()
        assert analyst.runner.result.recipe.resolved_rule == rule
        assert analyst.runner.result.scores is result.scores


def test_an_unreachable_bound_offers_the_objects_rule(analyst):
    panel = analyst.window.threshold
    draw_background(analyst)
    analyst.choose(analyst.window.detector.choice, "Kernel mean")
    analyst.click(panel.disclose)
    analyst.choose(panel.rules.rule, "Confidence bound")
    assert analyst.run().flagged == 0
    assert "no distance can pass" in panel.notice.text()
    analyst.click(panel.offer)
    assert analyst.runner.result.mask[45, 60]
    assert panel.rules.rule.currentText() == "Objects"


def test_local_training_from_the_panel(analyst):
    analyst.choose(analyst.window.detector.choice, "RX")
    analyst.click(analyst.window.detector.local)
    analyst.type(analyst.window.detector.tile, "20")
    np.testing.assert_array_equal(
        analyst.run().scores, hsiviewer.detect(analyst.document.cube, "rx", local_tile=20).scores
    )


def test_dragging_the_floor_refits(analyst):
    analyst.choose(analyst.window.detector.choice, "Kernel RX")
    panel = analyst.window.model
    analyst.window.tabs.setCurrentWidget(panel)
    kept = analyst.run().diagnostics.eigenvalues_kept
    analyst.drag_in_plot(panel.eigenvalues, (60, -4), (60, -1.5))
    analyst.settle()
    assert 0.01 < analyst.runner.result.settings["eigen_floor"] < 0.1
    assert analyst.runner.result.diagnostics.eigenvalues_kept < kept


def test_osklads_bands_go_to_another_detector_in_one_action(analyst):
    detector = analyst.window.detector
    panel = analyst.window.model
    analyst.window.tabs.setCurrentWidget(panel)
    analyst.choose(detector.choice, "OSKLAD")
    analyst.choose(detector.parameters.fields["kernel"], "Linear")
    analyst.type(detector.parameters.fields["budget"], "6")
    chosen = analyst.run().chosen_bands
    plain = analyst.canvas.grab().toImage()
    assert panel.weights.isVisible()
    assert panel.convergence.isVisible()
    analyst.click(panel.support)
    assert analyst.canvas.grab().toImage() != plain
    analyst.click(panel.keep)
    analyst.choose(detector.choice, "RX")
    analyst.settle()
    assert analyst.runner.result.bands.tolist() == chosen
    assert len(chosen) == 6


def test_outliers_in_the_background_can_be_excluded(analyst):
    analyst.window.tabs.setCurrentWidget(analyst.window.model)
    analyst.press("R")
    analyst.drag((10, 30), (55, 75))
    analyst.document.set(detector="rx", rule="false-alarm")
    analyst.run()
    assert analyst.window.model.verdict.text().startswith("The background holds 1 outlier,")
    assert not analyst.runner.result.flagged
    assert analyst.window.threshold.exclude.isVisible()
    analyst.click(analyst.window.model.exclude)
    analyst.settle()
    assert np.argwhere(analyst.mask()).tolist() == [[45, 60]]
    assert analyst.runner.result.mask[45, 60]


def test_arrow_keys_step_through_the_detections(analyst):
    second = analyst.run().detections[1]
    analyst.press("Down", "Down")
    assert analyst.canvas.rect().contains(analyst.at(second.row, second.col))
    assert (analyst.display.probes[-1].row, analyst.display.probes[-1].col) == (second.row, second.col)


def test_a_loaded_manual_rule_without_a_score_leaves_the_result_usable(analyst, tmp_path):
    threshold = analyst.run().threshold
    (tmp_path / "recipe.json").write_text('{"rule": "manual"}')
    analyst.workspace.files.load_recipe(tmp_path / "recipe.json")
    analyst.settle()
    assert analyst.runner.result.threshold == threshold
    analyst.run()
    assert "needs a score" in analyst.window.detector.notice.text()
