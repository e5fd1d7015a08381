"""How scores are painted on the image."""

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QSlider, QWidget

from hsiviewer.gui.state.workspace import Workspace
from hsiviewer.gui.widgets.controls import MARGIN, Choice, check_box, form, named, row
from hsiviewer.imaging.pictures.overlay import COLOUR_MAPS

MODES = {"heat": "Heat map", "mask": "Mask", "outlines": "Outlines", "grey": "All scores in grey"}
SCALES = {"log": "Log", "rank": "Rank", "linear": "Linear"}


class OverlayPanel(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        display = self._display = workspace.display
        self.mode = Choice(
            MODES,
            "How the scores are shown. Hold H to see the image beneath.",
            lambda mode: display.set_style(mode=mode),
        )
        self.colours = Choice(
            {name: name.capitalize() for name in COLOUR_MAPS},
            "All of these colour maps can be read with colour blindness.",
            lambda name: display.set_style(colour_map=name),
        )
        self.scale = Choice(
            SCALES, "How scores are spread over the colours.", lambda scale: display.set_style(scale=scale)
        )
        self.opacity = QSlider(Qt.Orientation.Horizontal)
        self.opacity.setRange(0, 100)
        self.opacity.setToolTip("How much the overlay covers the image.")
        self.opacity.valueChanged.connect(lambda percent: display.set_style(opacity=percent / 100))
        self.circles = check_box(
            "Outlines and ranks",
            "Outline and number the objects in view. Those too small to see at this zoom get a ring.",
            lambda on: display.set_marks(circles=on),
        )
        layout = form({"Show": self.mode, "Opacity": self.opacity}, MARGIN)
        layout.addRow("Colours", row(named(self.colours, "Colour map"), named(self.scale, "Colour scale")))
        layout.addRow(self.circles)
        self.setLayout(layout)
        display.style_changed.connect(self._redraw)
        self._redraw()

    def _redraw(self) -> None:
        style = self._display.style
        self.mode.show_value(style.mode)
        self.colours.show_value(style.colour_map)
        self.scale.show_value(style.scale)
        self.scale.setEnabled(style.mode in ("heat", "grey"))
        self.opacity.setEnabled(style.mode != "grey")
        self.opacity.setValue(round(100 * style.opacity))
        self.circles.setChecked(self._display.marks.circles)
