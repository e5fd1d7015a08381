"""The list of shortcuts, and the About box."""

from collections.abc import Iterable

from PyQt6.QtGui import QAction, QKeySequence
from PyQt6.QtWidgets import QMessageBox, QWidget

from hsiviewer import __version__
from hsiviewer.gui.dialogs.base import DIALOG_MARGIN, Dialog
from hsiviewer.gui.widgets import button, column, form, label, row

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
COLUMNS = 3


class Shortcuts(Dialog):
    def __init__(self, parent: QWidget, actions: Iterable[tuple[str, QAction]]) -> None:
        super().__init__(parent, "Shortcuts", 30)
        native = QKeySequence.SequenceFormat.NativeText
        keys = {name: action.shortcut().toString(native) for name, action in actions if action.shortcuts()}
        lists = [form({}) for _ in range(COLUMNS)]
        self.entries = keys | GESTURES
        for index, (name, key) in enumerate(self.entries.items()):
            lists[index * COLUMNS // len(self.entries)].addRow(label(name, hint=True), label(key))
        across = row(*lists)
        across.setSpacing(28)
        for each in lists:
            each.setHorizontalSpacing(12)
        self.setLayout(
            column(across, row(None, button("Close", "Close this list.", self.accept)), margin=DIALOG_MARGIN)
        )


def about(parent: QWidget) -> None:
    QMessageBox.about(
        parent,
        "About HSI Viewer",
        f"<b>HSI Viewer {__version__}</b><p>Finds anomalies in hyperspectral images.</p>"
        "<p>It is built on PyQt6, which is under GPL-3.0 or a commercial licence.</p>",
    )
