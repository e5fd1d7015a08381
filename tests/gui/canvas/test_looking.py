import numpy as np
import pytest
from PyQt6.QtCore import QPoint, QRectF, Qt
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QApplication, QMenu

from hsiviewer.gui.canvas.markers import UNJUDGED
from hsiviewer.gui.shell.theme import VERDICT_COLOURS
from hsiviewer.imaging.pictures.composite import Composite, CompositePainter
from hsiviewer.work import Work


def curves(analyst):
    return analyst.window.spectrum.plot.legend


def test_each_mnf_component_can_be_shown_in_grey(analyst):
    panel = analyst.window.bands
    analyst.choose(panel.preset, "One MNF component")
    QTest.keyClick(panel.channels[0].slider, Qt.Key.Key_Right)
    analyst.settle()
    second = Composite((), transform="mnf", components=(1,))
    assert panel.channels[0].value.text() == "MNF 2"
    assert analyst.display.saved_view().composite == second
    np.testing.assert_array_equal(
        analyst.display.image, CompositePainter(analyst.document.cube).paint(second, Work())
    )


def test_the_overview_appears_when_zoomed_in_and_a_click_on_it_goes_there(analyst):
    canvas = analyst.canvas
    assert canvas.orientation.overview(QRectF(canvas.rect())) is None
    analyst.press("+", "+", "+", "+")
    box = canvas.orientation.overview(QRectF(canvas.rect()))
    corner = box.topLeft() + (box.bottomRight() - box.topLeft()) * 0.25
    QTest.mouseClick(canvas.viewport(), Qt.MouseButton.LeftButton, pos=corner.toPoint())
    assert analyst.display.centre == pytest.approx((15, 20), abs=1)
    assert not analyst.display.probes


def test_visiting_a_corner_keeps_the_view_full_of_the_scene(analyst):
    analyst.press("+", "+", "+")
    analyst.display.visit(0, 79)
    corner = analyst.at(0, 79)
    assert 0 < corner.y() < 60
    assert 0 < analyst.canvas.width() - corner.x() < 60


def test_the_plot_names_its_curves_and_removes_the_continuum(analyst):
    analyst.click((45, 60))
    analyst.settle()
    analyst.choose(analyst.window.spectrum.mode, "Continuum removed")
    values = curves(analyst)["Row 45, col 60"].yData
    assert values.max() == pytest.approx(1)
    assert values[0] == values[-1] == pytest.approx(1)
    analyst.choose(analyst.window.spectrum.mode, "Noise of each band")
    analyst.settle()
    assert (curves(analyst)["Standard deviation of noise"].yData > 0).all()


def test_the_view_and_a_plot_go_to_the_clipboard(analyst):
    analyst.press("Ctrl+Shift+C")
    assert QApplication.clipboard().image().size() == analyst.canvas.size()
    plot = analyst.window.spectrum.plot
    QTest.mouseClick(
        analyst.window.windowHandle(),
        Qt.MouseButton.RightButton,
        pos=plot.mapTo(analyst.window, QPoint(60, 30)),
    )
    menu = plot.findChild(QMenu)
    QTest.mouseClick(menu, Qt.MouseButton.LeftButton, pos=menu.actionGeometry(menu.actions()[0]).center())
    assert QApplication.clipboard().image().size() == plot.size()


def colours_near(analyst, row, col, reach):
    """Of the canvas as it is drawn, as "#rrggbb"."""
    image = analyst.canvas.grab().toImage()
    centre = analyst.at(row, col)
    offsets = range(-reach, reach + 1)
    return {image.pixelColor(centre + QPoint(x, y)).name() for x in offsets for y in offsets}


@pytest.mark.parametrize("keys", [(), ("1",)])
def test_an_object_is_outlined_in_the_colour_of_its_verdict_at_any_zoom(analyst, keys):
    analyst.run()
    analyst.press(*keys)
    assert UNJUDGED in colours_near(analyst, 45, 60, 24)
    analyst.visit(45, 60)
    analyst.press("G", *keys)
    analyst.settle()
    assert VERDICT_COLOURS["confirmed"] in colours_near(analyst, 45, 60, 24)


def test_all_scores_can_be_shown_in_grey(analyst):
    scores = analyst.run().scores
    analyst.choose(analyst.window.overlay.mode, "All scores in grey")
    grey = analyst.runner.overlay.render()
    assert (grey[..., 3] == 255).all()
    assert (np.diff(grey[..., 0].ravel()[np.argsort(scores, axis=None)].astype(int)) >= 0).all()
    assert len(np.unique(grey[..., 0])) > 30
