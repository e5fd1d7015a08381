import numpy as np
import pytest
from PyQt6.QtCore import QPoint, QPointF, Qt
from PyQt6.QtGui import QWheelEvent
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QApplication

from hsiviewer.imaging.pictures.overlay import palette
from tests.scenes import area, write_envi

SHIFT = Qt.KeyboardModifier.ShiftModifier
SHAPE = (60, 80)


def test_rectangle_and_ellipse_with_one_undo_step_each(analyst):
    analyst.press("R")
    analyst.drag((20, 30), (5, 10))
    np.testing.assert_array_equal(analyst.mask(), area(SHAPE, slice(5, 21), slice(10, 31)))
    analyst.press("E")
    analyst.drag((30, 30), (49, 69), modifier=SHIFT)
    assert len(analyst.document.regions) == 1
    assert analyst.mask()[30:].sum() == pytest.approx(np.pi * 200, rel=0.02)
    analyst.press("Ctrl+Z")
    assert analyst.mask().sum() == 16 * 21
    analyst.press("Ctrl+Z")
    assert not analyst.document.regions
    analyst.press("Ctrl+Shift+Z")
    analyst.settle()
    assert analyst.window.regions.list.topLevelItem(0).text(2) == "336"


@pytest.mark.parametrize("close", ["Return", "double-click", "right-click"])
def test_polygon_by_clicks(analyst, close):
    analyst.press("P")
    for corner in [(10, 10), (10, 50), (55, 75)]:
        analyst.click(corner)
    analyst.press("Backspace")
    analyst.click((50, 10))
    if close == "Return":
        analyst.press(close)
    elif close == "right-click":
        analyst.click((1, 1), button=Qt.MouseButton.RightButton)
    else:
        QTest.mouseDClick(analyst.canvas.viewport(), Qt.MouseButton.LeftButton, pos=analyst.at(50, 10))
    assert analyst.mask().sum() == pytest.approx(800, rel=0.08)
    assert not analyst.canvas.tool.busy


def test_freehand_polygon_and_escape(analyst):
    analyst.press("P")
    analyst.drag((10, 10), (10, 40), (40, 40))
    analyst.press("Esc", "Return")
    assert not analyst.document.regions
    analyst.drag((10, 10), (10, 40), (40, 40), (40, 10))
    analyst.press("Return")
    assert analyst.mask().sum() == pytest.approx(900, rel=0.08)


def test_brush_strokes_join_and_the_eraser_cuts(analyst):
    analyst.press("D", "[", "[")
    analyst.drag((10, 10), (10, 40))
    analyst.drag((30, 10), (30, 40))
    assert len(analyst.document.regions) == 1
    assert analyst.mask()[:, 25].sum() == 6
    analyst.press("X")
    analyst.drag((2, 25), (20, 25))
    assert analyst.mask()[:, 25].sum() == 3
    assert analyst.mask()[10, 20]


def test_moving_reshaping_and_deleting(analyst):
    analyst.press("R")
    analyst.drag((10, 10), (19, 29))
    analyst.press("V")
    analyst.drag((15, 20), (25, 25))
    np.testing.assert_array_equal(analyst.mask(), area(SHAPE, slice(20, 30), slice(15, 35)))
    analyst.drag((29.5, 34.5), (39.5, 49.5))
    np.testing.assert_array_equal(analyst.mask(), area(SHAPE, slice(20, 40), slice(15, 50)))
    analyst.press("Del")
    assert not analyst.document.regions
    analyst.press("Ctrl+Z")
    assert analyst.mask().sum() == 700


def test_wheel_zooms_about_the_cursor_and_any_tool_can_pan(analyst):
    canvas = analyst.canvas
    cursor = QPointF(analyst.at(12, 60))
    before = canvas.point_at(cursor)
    zoom = canvas.zoom
    wheel = QWheelEvent(
        cursor,
        cursor,
        QPoint(),
        QPoint(0, 360),
        Qt.MouseButton.NoButton,
        Qt.KeyboardModifier.NoModifier,
        Qt.ScrollPhase.NoScrollPhase,
        False,
    )
    QApplication.sendEvent(canvas.viewport(), wheel)
    assert canvas.zoom > 1.9 * zoom
    assert canvas.point_at(cursor) == pytest.approx(before)
    analyst.press("R")
    start = analyst.at(20, 50)
    end = analyst.at(20, 50) + QPoint(40, 25)
    analyst.drag_on(canvas, start, end, button=Qt.MouseButton.MiddleButton)
    assert analyst.at(20, 50) == end
    QTest.keyPress(canvas, Qt.Key.Key_Space)
    analyst.drag_on(canvas, end, start)
    QTest.keyRelease(canvas, Qt.Key.Key_Space)
    assert analyst.at(20, 50) == start
    assert not analyst.document.regions
    analyst.press("1")
    assert canvas.zoom == pytest.approx(1)
    analyst.press("F")
    assert canvas.zoom == zoom


def test_click_gives_a_spectrum_and_shift_pins_it(analyst):
    analyst.click((3, 4), SHIFT)
    analyst.click((20, 20))
    analyst.click((45, 60))
    analyst.settle()
    pinned, current = analyst.display.probes
    assert (pinned.row, pinned.col, current.colour) == (3, 4, None)
    assert pinned.colour
    np.testing.assert_array_equal(current.spectrum, analyst.document.cube.samples[45, 60])
    QTest.mouseMove(analyst.canvas.viewport(), analyst.at(7, 9))
    assert analyst.window.status.position.text() == "Row 7, col 9"


def test_single_pixels_show_at_every_zoom_and_a_held_key_hides_them(analyst, tmp_path):
    cube = np.random.default_rng(0).normal(size=(3001, 1201, 2)).astype("f4")
    lone = [(0, 0), (3000, 1200), (1500, 601), (777, 333)]
    cube[tuple(np.transpose(lone))] = 50
    analyst.open(write_envi(tmp_path, cube, name="long.img"))
    analyst.choose(analyst.window.detector.choice, "RX")
    analyst.choose(analyst.window.overlay.mode, "Mask")
    analyst.click(analyst.window.overlay.circles)
    analyst.display.set_style(opacity=1)
    analyst.document.set(rule="manual", threshold=1000)
    analyst.run()

    def shown(pixel):
        image = analyst.canvas.grab().toImage()
        place = analyst.at(*pixel)
        near = (
            image.pixelColor(place + QPoint(x, y)).getRgb()[:3] for x in range(-3, 4) for y in range(-3, 4)
        )
        return tuple(palette("plasma")[-1]) in near

    assert all(map(shown, lone))
    analyst.display.look(4, (1500.5, 601.5))
    analyst.press(*"-" * 12)
    assert analyst.canvas.zoom < 0.1
    for _ in range(14):
        assert shown((1500, 601)), analyst.canvas.zoom
        analyst.press("+")
    QTest.keyPress(analyst.canvas, Qt.Key.Key_H)
    assert not shown((1500, 601))
    QTest.keyRelease(analyst.canvas, Qt.Key.Key_H)
    assert shown((1500, 601))
