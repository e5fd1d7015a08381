"""Light and dark looks."""

import pyqtgraph as pg
from PyQt6.QtCore import QDir, Qt
from PyQt6.QtGui import QColor, QPalette
from PyQt6.QtWidgets import QApplication

from hsiviewer.assets import resource

ACCENT = "#3b82d6"
ALERT = "#f0703c"
CHANNEL_COLOURS = ("#e5534b", "#3fae5a", "#4b8df0")
VERDICT_COLOURS = {"confirmed": "#2fb863", "rejected": "#e5534b"}
GREY = "#8a919c"
THEMES = ("System", "Light", "Dark")

_Role = QPalette.ColorRole
_COLOURS = {  # light, dark
    (_Role.Window,): ("#f3f4f6", "#23262b"),
    (_Role.Base, _Role.ToolTipBase): ("#ffffff", "#1a1c20"),
    (_Role.AlternateBase,): ("#e7e9ed", "#2c3037"),
    (_Role.Button,): ("#fafbfc", "#353a42"),
    (_Role.Mid, _Role.Dark): ("#c4c9d1", "#484e58"),
    (_Role.WindowText, _Role.Text, _Role.ButtonText, _Role.ToolTipText): ("#1d2127", "#e3e6ea"),
    (_Role.PlaceholderText,): ("#5d6570", "#9aa2ad"),
    (_Role.Highlight, _Role.Accent, _Role.Link): (ACCENT, ACCENT),
    (_Role.HighlightedText,): ("#ffffff", "#ffffff"),
}


def apply_theme(name: str) -> None:
    app = QApplication.instance()
    hints = QApplication.styleHints()
    assert isinstance(app, QApplication)
    assert hints
    dark = name == "Dark" or (name == "System" and hints.colorScheme() != Qt.ColorScheme.Light)
    palette = QPalette(QColor(_COLOURS[_Role.Button,][dark]), QColor(_COLOURS[_Role.Window,][dark]))
    for roles, colours in _COLOURS.items():
        for role in roles:
            palette.setColor(role, QColor(colours[dark]))
    for role in (_Role.WindowText, _Role.Text, _Role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, role, QColor("#6f7680" if dark else "#9ba1aa"))
    pg.setConfigOptions(imageAxisOrder="row-major", antialias=True)
    QDir.setSearchPaths("resources", [str(resource("tick.svg").parent)])
    app.setStyleSheet("")  # or the old sheet's colours would outlive the palette
    app.setStyle("Fusion")
    app.setPalette(palette)
    app.setStyleSheet(resource("style.qss").read_text("utf-8"))
