"""Finding more like this, and the library, in the window."""

import numpy as np
import pytest
from PyQt6.QtCore import Qt
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QApplication

import hsiviewer
from hsiviewer.gui.state.runs.history import title
from tests.scenes import blend, listed, write_envi

WAVELENGTHS = np.arange(400, 2400, 100)
TARP = 1800 + 900 * np.cos(0.9 * np.arange(20))
PAINT = 1500 + 700 * np.sin(1.7 * np.arange(20))
TARPS = [(10, 10), (40, 60)]
CAR = (30, 30)


def line(folder, name, seed, tarps, units=""):
    cube = blend(60, 80, seed=seed, dtype="float32")
    for pixel in tarps:
        cube[pixel] += 0.9 * (TARP - cube[pixel])
    cube[CAR] = PAINT
    return write_envi(folder, cube, extra=listed("wavelength", WAVELENGTHS) + units, name=name)


@pytest.fixture
def analyst(launch, tmp_path):
    analyst = launch()
    analyst.open(line(tmp_path, "north.img", 0, TARPS))
    return analyst


@pytest.fixture
def library(tmp_path):
    table = np.column_stack([WAVELENGTHS, TARP / 1e4, TARP[::-1] / 1e4])
    np.savetxt(tmp_path / "field.csv", table, delimiter=",", header="nm,Blue <b>tarp,Red tarp", comments="")
    return tmp_path / "field.csv"


def listed_places(analyst):
    return sorted((found.row, found.col) for found in analyst.runner.result.detections)


def open_library(analyst, answers, file):
    panel = analyst.window.library
    analyst.window.tabs.setCurrentWidget(panel)
    answers.file = file
    analyst.click(panel.open)
    analyst.settle()
    return panel


def test_find_more_is_one_key_and_a_run_like_any_other(analyst):
    analyst.run()
    analyst.visit(*TARPS[0])
    analyst.press("Ctrl+F")
    analyst.settle()
    assert listed_places(analyst) == TARPS
    assert analyst.window.searching.text() == "Searching for Object (row 10, col 10)."
    assert title(analyst.workspace.history.runs[-1]) == "Similar: Object (row 10, col 10)"
    analyst.click(analyst.window.searching.end)
    analyst.settle()
    assert CAR in listed_places(analyst)
    assert not analyst.window.searching.isVisible()


def test_a_search_can_be_undone_and_is_saved_with_the_project(analyst, launch, tmp_path):
    analyst.run()
    analyst.visit(*CAR)
    analyst.click(analyst.window.review.more)
    analyst.settle()
    analyst.workspace.save(tmp_path / "work.hsiproj")
    analyst.press("Ctrl+Z")
    assert analyst.document.recipe.method.detector.name == "auto"
    again = launch()
    again.open(tmp_path / "work.hsiproj")
    assert listed_places(again) == [CAR]


def test_a_recipe_saved_from_target_regions_searches_other_scenes(analyst, tmp_path):
    analyst.document.add_region(hsiviewer.Rectangle(top=10, left=10, bottom=11, right=11), "target")
    analyst.choose(analyst.window.detector.choice, "Similar")
    analyst.run()
    analyst.workspace.files.save_recipe(tmp_path / "recipe.json")
    other = line(tmp_path, "south.img", 1, [(50, 5)])
    (found,) = hsiviewer.detect(other, hsiviewer.Recipe.load(tmp_path / "recipe.json")).detections
    assert (found.row, found.col) == (50, 5)


@pytest.mark.parametrize("region", [False, True])
def test_a_right_click_searches_from_a_pixel_or_a_region_before_any_run(analyst, region):
    if region:
        analyst.document.add_region(hsiviewer.Rectangle(top=10, left=10, bottom=11, right=11), "exclude")
    analyst.click(TARPS[0], button=Qt.MouseButton.RightButton)
    popup = QApplication.activePopupWidget()
    menu = next(action.menu() for action in popup.actions() if "Region" in action.text()) if region else popup
    next(action for action in menu.actions() if action.text() == "Find More Like This").trigger()
    popup.close()
    analyst.settle()
    assert listed_places(analyst) == TARPS


def test_the_library_is_searched_by_name_and_labels_what_it_finds(analyst, answers, library):
    panel = open_library(analyst, answers, library)
    assert panel.search.text() == "Find all 2"
    QTest.keyClicks(panel.filter, "tarp BLUE")
    assert len(panel.plot.legend) == 1
    analyst.click(panel.search)
    analyst.settle()
    assert listed_places(analyst) == TARPS
    assert analyst.cell(TARPS[1], "material") == "Blue <b>tarp"
    analyst.visit(*TARPS[0])
    assert analyst.window.why.materials.text() == "Matches Blue <b>tarp."
    analyst.click(analyst.window.searching.end)
    analyst.settle()
    analyst.visit(*CAR)
    assert analyst.window.why.materials.text() == "No match in the library."


def test_a_refused_scale_can_be_given(launch, answers, library, tmp_path):
    analyst = launch()
    analyst.open(line(tmp_path, "north.img", 0, TARPS, "data units = radiance"))
    analyst.click(open_library(analyst, answers, library).search)
    analyst.settle()
    assert "radiance" in analyst.window.detector.notice.text()
    analyst.click(analyst.window.searching.scale)
    QTest.keyClicks(analyst.dialog.box, "10000")
    QTest.keyClick(analyst.dialog.box, Qt.Key.Key_Return)
    analyst.settle()
    assert listed_places(analyst) == TARPS


def test_a_search_covers_a_campaign_whose_findings_become_a_library(analyst, answers, tmp_path):
    analyst.workspace.add_scenes([line(tmp_path, "south.img", 1, [(50, 5)])])
    analyst.settle()
    analyst.run()
    analyst.visit(*TARPS[0])
    analyst.press("Ctrl+F")
    analyst.settle()
    items = analyst.reviewer.queue.items
    assert sorted(items[items["listed"]][["row", "col"]].tolist()) == [*TARPS, (50, 5)]
    for item in np.flatnonzero(items["listed"]).tolist():
        analyst.reviewer.take(item)
        analyst.settle()
        analyst.press("G")
        analyst.settle()
    answers.file = tmp_path / "found.csv"
    analyst.window.tabs.setCurrentWidget(analyst.window.library)
    analyst.click(analyst.window.library.save)
    analyst.settle()
    saved = hsiviewer.read_library(answers.file)
    assert saved.names == analyst.reviewer.library.names
    assert len(saved.search("north")) == 2
    np.testing.assert_allclose(saved.select("south").spectra[0], TARP, atol=250)
