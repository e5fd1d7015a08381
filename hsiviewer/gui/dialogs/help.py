"""The list of shortcuts, and the About box."""

from PyQt6.QtGui import QKeySequence
from PyQt6.QtWidgets import QMainWindow, QMenu, QMessageBox, QWidget

from hsiviewer.gui.dialogs.base import DIALOG_MARGIN, Dialog
from hsiviewer.gui.widgets.controls import button, column, form, label, row
from hsiviewer.version import __version__

GESTURES = {
    "Pan, in any tool": "Middle-drag, or Space+drag",
    "Zoom about the cursor": "Wheel",
    "See a spectrum": "Click",
    "Pin a spectrum": "Shift+click",
    "Add to the selected region": "Shift while drawing",
    "Close a polygon": "Enter, or double-click",
    "See beneath the overlay": "Hold H",
    "Switch bands off or on": "Drag across the spectrum",
}
COLUMNS = (
    ("File", "Edit", "Detect", "Scenes", "Help"),
    ("View", "Search"),
    ("Review",),
    ("Regions", "On the image"),
)


class Shortcuts(Dialog):
    def __init__(self, window: QMainWindow) -> None:
        super().__init__(window, "Shortcuts", 30)
        self.groups = {menu.title().replace("&", ""): _keys(menu) for menu in window.findChildren(QMenu)}
        self.groups["On the image"] = GESTURES
        lists = [form({}) for _ in COLUMNS]
        for each, titles in zip(lists, COLUMNS, strict=True):
            for title in titles:
                each.addRow(heading := label(title))
                heading.setObjectName("heading")
                heading.setContentsMargins(0, 10 * (title != titles[0]), 0, 0)
                for name, key in self.groups[title].items():
                    each.addRow(label(name, hint=True), label(key))
        across = row(*lists)
        across.setSpacing(28)
        for each in lists:
            each.setHorizontalSpacing(12)
        self.setLayout(
            column(across, row(None, button("Close", "Close this list.", self.accept)), margin=DIALOG_MARGIN)
        )


def _keys(menu: QMenu) -> dict[str, str]:
    """Of its actions, and of those in its submenus."""
    keys: dict[str, str] = {}
    for action in menu.actions():
        if submenu := action.menu():
            keys |= _keys(submenu)
        elif action.shortcuts():
            keys[action.objectName()] = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
    return keys


def about(parent: QWidget) -> None:
    QMessageBox.about(
        parent,
        "About HSI Viewer",
        f"<b>HSI Viewer {__version__}</b><p>Finds anomalies in hyperspectral images.</p>"
        "<p>It is built on PyQt6, which is under GPL-3.0 or a commercial licence.</p>",
    )
