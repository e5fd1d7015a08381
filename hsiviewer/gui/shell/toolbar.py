"""The row of tools above the image."""

from functools import partial

from PyQt6.QtCore import QSize, Qt
from PyQt6.QtGui import QAction
from PyQt6.QtWidgets import QSpinBox, QToolBar, QToolButton

from hsiviewer.analysis.masks.growing import TOLERANCE
from hsiviewer.gui.canvas import tools
from hsiviewer.gui.masks.growing import GrowRegion
from hsiviewer.gui.panels.regions import ROLE_TIP, role_choice
from hsiviewer.gui.shell.commands import Commands
from hsiviewer.gui.widgets.controls import label, named

TOOLS = {
    "Select and Pan": (tools.Select, "cursor-default-outline", "V"),
    "Rectangle": (tools.DrawRectangle, "rectangle-outline", "R"),
    "Ellipse": (tools.DrawEllipse, "ellipse-outline", "E"),
    "Polygon": (tools.DrawPolygon, "vector-polygon", "P"),
    "Brush": (tools.Brush, "brush", "D"),
    "Grow from a Click": (GrowRegion, "auto-fix", "W"),
    "Eraser": (tools.Eraser, "eraser", "X"),
}
GROUPS = (
    ["Open", "Save Project", "File Information"],
    list(TOOLS),
    ["Add a Missed Object"],
    ["Undo", "Redo"],
    ["Fit to Window", "One to One"],
    ["Compare Side by Side"],
    ["Export"],
)
CAPTIONS = {
    "Open": "Open",
    "Compare Side by Side": "Compare",
    "Export": "Export",
    "Add a Missed Object": "Add object",
}


class Toolbar(QToolBar):
    def __init__(self, pen: tools.Pen) -> None:
        super().__init__("Tools")
        self.setObjectName("tools")
        self.setMovable(False)
        self.setIconSize(QSize(20, 20))
        tip = f"The role of the next region.\n{ROLE_TIP}"
        self.role = named(role_choice(tip, partial(setattr, pen, "role")), "Role of the next region")
        self.role.setSizeAdjustPolicy(self.role.SizeAdjustPolicy.AdjustToContents)
        self.brush = named(QSpinBox(), "Brush width")
        self.brush.setRange(1, 501)
        self.brush.setValue(pen.width)
        self.brush.setSuffix(" px")
        self.brush.setToolTip("The width of the brush and the eraser, in image pixels.")
        self.brush.valueChanged.connect(partial(setattr, pen, "width"))
        self.tolerance = named(QSpinBox(), "Tolerance of a grown region")
        self.tolerance.setRange(1, 100)
        self.tolerance.setValue(round(100 * TOLERANCE))
        self.tolerance.setSuffix(" %")
        self.tolerance.setToolTip(
            "How far a spectrum may differ from the clicked one. A change regrows the region."
        )
        self._settings: dict[QSpinBox, list[QAction | None]] = {}

    def follow_tool(self, kind: type[tools.Tool]) -> None:
        """The brush's width gives its place to the tolerance while regions are being grown."""
        for box, actions in self._settings.items():
            for action in filter(None, actions):
                action.setVisible((box is self.tolerance) == (kind is GrowRegion))

    def fill(self, commands: Commands) -> None:
        for group in GROUPS:
            if self.actions():
                self.addSeparator()
            self.addActions(commands.actions[name] for name in group)
            if "Brush" in group:
                self.addWidget(label("  Draw ", hint=True))
                self.addWidget(self.role)
                for caption, box in (("  Brush ", self.brush), ("  Within ", self.tolerance)):
                    self._settings[box] = [self.addWidget(label(caption, hint=True)), self.addWidget(box)]
                self.follow_tool(tools.Select)
        for name, caption in CAPTIONS.items():
            if isinstance(tool := self.widgetForAction(commands.actions[name]), QToolButton):
                commands.actions[name].setIconText(caption)
                tool.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
