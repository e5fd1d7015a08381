import numpy as np
import pytest
from PyQt6.QtCore import Qt
from PyQt6.QtTest import QTest

import hsiviewer
from hsiviewer.gui.masks import region_layer
from hsiviewer.gui.panels.regions import RegionsPanel
from hsiviewer.imaging.region import Region
from hsiviewer.imaging.shapes import Pixels, Polygon
from tests.scenes import area, blend, listed, plant, write_envi

SHAPE = 60, 80
LAKE = area(SHAPE, slice(5, 30), slice(10, 50))


@pytest.fixture
def scene(tmp_path):
    """A lake that is dark beyond 700 nm, with one object in it and one on land."""
    cube = blend(*SHAPE, 21)
    cube[LAKE] = 0.02 * cube[LAKE] + np.where(np.arange(21) < 3, 900, 60)
    cube = plant(cube, (45, 60), (15, 20), strength=[0] * 6 + [500] * 15).astype("int16")
    return write_envi(tmp_path, cube, extra=listed("wavelength", range(400, 2401, 100)))


def enter(analyst, text):
    analyst.press("Ctrl+M")
    box = analyst.window.masks.expression
    box.selectAll()
    QTest.keyClicks(box, text)
    QTest.keyClick(box, Qt.Key.Key_Return)
    analyst.settle()
    return analyst.window.masks


def colour(analyst, row, col):
    return analyst.canvas.viewport().grab().toImage().pixelColor(analyst.at(row, col))


def test_an_index_is_shown_and_its_threshold_moves_without_reading_the_cube(analyst, monkeypatch):
    panel = enter(analyst, "R500 / R900 > 5")
    assert colour(analyst, 50, 10).saturation() == 0
    assert colour(analyst, 10, 40).saturation() > 0
    monkeypatch.setattr(analyst.document.cube, "read", None)
    QTest.keyClick(panel.slider, Qt.Key.Key_Home)
    assert colour(analyst, 50, 10).saturation() > 0
    assert float(panel.expression.text().split(">")[1]) < 1


def test_a_mask_veils_the_image_limits_the_run_and_can_be_undone(analyst):
    before = colour(analyst, 10, 40)
    analyst.click(enter(analyst, "R500 / R900 > 5").leave_out)
    assert np.array_equal(np.isnan(analyst.run().scores), LAKE)
    assert colour(analyst, 10, 40) != before
    analyst.press("Ctrl+Z")
    analyst.settle()
    assert not np.isnan(analyst.runner.result.scores).any()


def test_only_the_chosen_pixels_can_be_searched(analyst):
    analyst.click(enter(analyst, "R500 / R900 > 5").keep)
    assert np.array_equal(np.isnan(analyst.run().scores), ~LAKE)


def test_a_preset_gives_a_region(analyst):
    analyst.press("Ctrl+M")
    panel = analyst.window.masks
    analyst.choose(panel.preset, "Shadow")
    analyst.settle()
    next(each for each in panel.region.menu().actions() if each.text() == "Ignore this area").trigger()
    assert analyst.document.regions[0].role == "ignore"
    assert np.array_equal(analyst.mask(), hsiviewer.band_math(analyst.document.cube, "shadow"))


def test_a_mistake_is_explained_beside_the_expression(analyst):
    panel = enter(analyst, "(R500 / R900 > 5")
    assert "never closed" in panel.notice.text()
    assert not panel.leave_out.isEnabled()


def test_a_click_grows_a_region_and_the_tolerance_regrows_it(analyst):
    analyst.choose(analyst.window.toolbar.role, "Search only here")
    analyst.press("W")
    analyst.click((10, 40))
    analyst.settle()
    assert np.array_equal(analyst.mask(), LAKE & ~area(SHAPE, 15, 20))
    analyst.window.toolbar.tolerance.selectAll()
    QTest.keyClicks(analyst.window.toolbar.tolerance, "1")
    analyst.settle()
    assert [region.role for region in analyst.document.regions] == ["search"]
    assert analyst.mask().sum() < LAKE.sum() / 2


def test_a_drawn_area_is_ignored(analyst):
    analyst.choose(analyst.window.toolbar.role, "Ignore this area")
    analyst.press("R")
    analyst.drag((40, 55), (50, 65))
    assert np.array_equal(np.isnan(analyst.run().scores), area(SHAPE, slice(40, 51), slice(55, 66)))


def counting(monkeypatch, owner, name):
    calls = []
    original = getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: calls.append(given) or original(*given))
    return calls


def test_a_thousand_regions_cost_work_only_for_those_that_change(analyst, monkeypatch):
    corners = [(row, col) for row in range(0, 50, 2) for col in range(0, 80, 2)]
    regions = [
        Region(name=f"{row} {col}", shapes=(Polygon(points=((row, col), (row, col + 2), (row + 2, col))),))
        for row, col in corners
    ]
    paths = counting(monkeypatch, region_layer, "path_of")
    rows = counting(monkeypatch, RegionsPanel, "_fill")
    masks = counting(monkeypatch, Region, "mask_in")
    curves = counting(monkeypatch, analyst.window.spectrum.plot, "wipe")
    analyst.document.edit("Import regions", regions=regions)
    analyst.run()
    analyst.document.select(500)
    analyst.document.replace_region("Move region", 500, regions[500].moved(1, 0))
    analyst.settle()
    analyst.canvas.viewport().repaint()
    assert len(paths) == 1001
    assert len(rows) == 1001
    assert len(curves) < 10
    assert len(analyst.window.spectrum.plot.plotItem.items) < 40
    assert {(down.stop - down.start, across.stop - across.start) for _, (down, across) in masks} == {(2, 2)}
    assert analyst.window.regions.list.topLevelItem(999).text(2) != "…"


def test_an_intricate_region_is_drawn_picked_and_erased_without_being_traced(launch, tmp_path, monkeypatch):
    analyst = launch()
    analyst.open(write_envi(tmp_path, blend(200, 200, 3, dtype="int16"), name="wide.img"))
    speckle = np.random.default_rng(0).random((200, 200)) < 0.5
    speckle[90:110, 90:110] = True
    traced = counting(monkeypatch, Pixels, "outline")
    before = colour(analyst, 100, 100)
    analyst.document.edit("Import regions", regions=[Region.from_mask(speckle)])
    assert colour(analyst, 100, 100) != before
    analyst.click((100, 100))
    assert analyst.document.selected == 0
    analyst.press("X")
    analyst.drag((100, 95), (100, 105))
    assert not analyst.mask()[100, 100]
    assert not traced
