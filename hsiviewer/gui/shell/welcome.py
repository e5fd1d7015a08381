"""What the window shows before a scene is open."""

from functools import partial

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QIcon
from PyQt6.QtWidgets import QWidget

from hsiviewer.assets import resource
from hsiviewer.gui.dialogs.choosers import Choosers
from hsiviewer.gui.state.workspace import Workspace
from hsiviewer.gui.widgets.controls import button, column, label, plain_tip, row


class Welcome(QWidget):
    def __init__(self, workspace: Workspace, choosers: Choosers) -> None:
        super().__init__()
        logo = label()
        title = label("HSI Viewer")
        logo.setPixmap(QIcon(str(resource("icon.svg"))).pixmap(88, 88))
        title.setObjectName("title")
        self.demo = button(
            "Try the demo", "Open a synthetic scene that has planted targets.", workspace.open_demo
        )
        self.demo.setMinimumHeight(28)
        choices = row(
            None,
            button("Open a cube…", "Choose a cube, or a saved project.", choosers.open, "primary"),
            self.demo,
            None,
        )
        heading = [logo, title, label("Find anomalies in hyperspectral images.")]
        below = [
            label(
                "Or drop one here: ENVI, GeoTIFF, MATLAB, NEON, EMIT, AVIRIS, PRISMA, EnMAP and more.",
                hint=True,
            )
        ]
        recent = [
            button(file.name.replace("&", "&&"), plain_tip(str(file)), partial(workspace.open, file), "link")
            for file in workspace.recent_files
        ]
        layout = column(None, *heading)
        layout.addSpacing(18)
        layout.addLayout(column(choices, *below))
        if recent:
            layout.addSpacing(18)
            below.append(label("Recent", hint=True))
            layout.addLayout(column(below[-1], *(row(None, link, None) for link in recent)))
        layout.addStretch()
        for text in heading + below:
            text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setLayout(layout)
