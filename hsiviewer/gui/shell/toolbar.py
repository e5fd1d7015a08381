"""The row of tools above the image."""

from functools import partial

from PyQt6.QtCore import QSize, Qt
from PyQt6.QtWidgets import QSpinBox, QToolBar, QToolButton

from hsiviewer.gui.canvas import tools
from hsiviewer.gui.panels.regions import ROLE_TIP, ROLES
from hsiviewer.gui.shell.commands import Commands
from hsiviewer.gui.widgets.controls import Choice, label, named

TOOLS = {
    "Select and Pan": (tools.Select, "cursor-default-outline", "V"),
    "Rectangle": (tools.DrawRectangle, "rectangle-outline", "R"),
    "Ellipse": (tools.DrawEllipse, "ellipse-outline", "E"),
    "Polygon": (tools.DrawPolygon, "vector-polygon", "P"),
    "Brush": (tools.Brush, "brush", "D"),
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
        tip = f"The role of the next region. {ROLE_TIP}"
        self.role = named(Choice(ROLES, tip, partial(setattr, pen, "role")), "Role of the next region")
        self.role.setSizeAdjustPolicy(self.role.SizeAdjustPolicy.AdjustToContents)
        self.brush = named(QSpinBox(), "Brush width")
        self.brush.setRange(1, 501)
        self.brush.setValue(pen.width)
        self.brush.setSuffix(" px")
        self.brush.setToolTip("The width of the brush and the eraser, in image pixels.")
        self.brush.valueChanged.connect(partial(setattr, pen, "width"))

    def fill(self, commands: Commands) -> None:
        for group in GROUPS:
            if self.actions():
                self.addSeparator()
            self.addActions(commands.actions[name] for name in group)
            if "Brush" in group:
                for widget in (
                    label("  Draw ", hint=True),
                    self.role,
                    label("  Brush ", hint=True),
                    self.brush,
                ):
                    self.addWidget(widget)
        for name, caption in CAPTIONS.items():
            if isinstance(tool := self.widgetForAction(commands.actions[name]), QToolButton):
                commands.actions[name].setIconText(caption)
                tool.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
