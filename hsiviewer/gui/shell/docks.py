"""Where the panels sit. On a small screen they share their places as tabs, and scroll."""

from itertools import chain, pairwise

from PyQt6.QtCore import QByteArray, QSettings, QSize, Qt
from PyQt6.QtWidgets import QDockWidget, QMainWindow, QTabWidget, QWidget

from hsiviewer.gui.widgets.controls import scrolling

Area = Qt.DockWidgetArea
Feature = QDockWidget.DockWidgetFeature
LAYOUT_VERSION = 2  # a saved arrangement of other panels is ignored
ROOM_NEEDED = QSize(80, 49)  # in lines of text, for all panels at once


class Docks:
    def __init__(
        self, window: QMainWindow, settings: QSettings, areas: dict[Area, dict[str, QWidget]]
    ) -> None:
        self._window, self._settings = window, settings
        self.by_title: dict[str, QDockWidget] = {}
        self._narrow = self._low = False
        window.setCorner(Qt.Corner.BottomRightCorner, Area.RightDockWidgetArea)
        window.setTabPosition(Area.AllDockWidgetAreas, QTabWidget.TabPosition.North)
        for area, panels in areas.items():
            for title, widget in panels.items():
                dock = self.by_title[title] = QDockWidget(title)
                dock.setObjectName(title)
                dock.setWidget(widget)
                dock.setFeatures(Feature.DockWidgetMovable | Feature.DockWidgetClosable)
                window.addDockWidget(area, dock)
        self._left, self._right, self._bottom = (
            [self.by_title[t] for t in panels] for panels in areas.values()
        )
        self._usual = window.saveState()
        for dock in self.by_title.values():
            dock.hide()

    @property
    def _setting(self) -> str:
        return "layout" + "-low" * self._low + "-narrow" * self._narrow

    @property
    def _tabbed(self) -> list[list[QDockWidget]]:
        return [self._left] * self._low + [self._right] * self._narrow

    def show(self) -> None:
        """For the first scene, as they were last left in a window of about this size."""
        window = self._window
        needed = ROOM_NEEDED * window.fontMetrics().height()
        self._narrow = window.width() < needed.width()
        self._low = self._narrow or window.height() < needed.height()
        for dock in self.by_title.values() if self._low else ():
            dock.setWidget(scrolling(dock.widget()))
        for dock in chain(self._bottom, *self._tabbed):
            dock.setTitleBarWidget(QWidget())  # tabs are its title
        if not window.restoreState(self._settings.value(self._setting, QByteArray()), LAYOUT_VERSION):
            self.reset()

    def save(self) -> None:
        self._settings.setValue(self._setting, self._window.saveState(LAYOUT_VERSION))

    def reset(self) -> None:
        window, unit, height = self._window, self._window.fontMetrics().height(), self._window.height()
        window.restoreState(self._usual)
        for dock in self.by_title.values():
            dock.show()
        for side in self._tabbed:
            for first, second in pairwise(side):
                window.tabifyDockWidget(first, second)
            side[0].raise_()
        if self._narrow:
            window.setCorner(Qt.Corner.BottomRightCorner, Area.BottomDockWidgetArea)
        across, down = Qt.Orientation.Horizontal, Qt.Orientation.Vertical
        window.resizeDocks(
            [self._left[0], self._right[0]],
            [min(22 * unit, window.width() // 3)] * 2 if self._low else [18 * unit, 23 * unit],
            across,
        )
        window.resizeDocks(self._bottom, [min(max(15 * unit, 27 * height // 100), height // 3)], down)
        if not self._narrow:
            window.resizeDocks(self._right, [62 * height // 100, 38 * height // 100], down)
