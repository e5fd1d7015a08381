"""Every action of the window: its keys, its icon, and when it can be used."""

from collections.abc import Callable

import qtawesome
from PyQt6.QtCore import QObject
from PyQt6.QtGui import QAction, QKeySequence
from PyQt6.QtWidgets import QApplication, QMenu

Condition = Callable[[], object]


class Commands(QObject):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.actions: dict[str, QAction] = {}
        self._icons: dict[QAction, str] = {}
        self._conditions: dict[QAction, Condition] = {}

    def add(
        self,
        menu: QMenu,
        text: str,
        run: Callable[[], object],
        *keys: str,
        icon: str = "",
        when: Condition | None = None,
    ) -> QAction:
        name = text.rstrip("…")
        action = self.actions[name] = QAction(text, self)
        action.setObjectName(name)  # the text of Undo and Redo changes
        action.setShortcuts([QKeySequence(key) for key in keys])
        shortcut = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        action.setToolTip(f"{name} ({shortcut})" if shortcut else name)
        action.triggered.connect(lambda: run())
        menu.addAction(action)
        if icon:
            self._icons[action] = icon
        if when:
            self._conditions[action] = when
        return action

    def enable(self) -> None:
        for action, condition in self._conditions.items():
            action.setEnabled(bool(condition()))

    def draw_icons(self) -> None:
        palette = QApplication.palette()
        colours = {
            "color": palette.text().color(),
            "color_disabled": palette.color(palette.ColorGroup.Disabled, palette.ColorRole.Text),
        }
        for action, name in self._icons.items():
            action.setIcon(qtawesome.icon(f"mdi6.{name}", **colours))
