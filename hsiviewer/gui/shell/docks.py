"""Where the panels sit. Those on the left share their place as tabs, and scroll."""

from itertools import pairwise

from PyQt6.QtCore import QByteArray, QSettings, Qt
from PyQt6.QtWidgets import QDockWidget, QMainWindow, QScrollBar, QTabWidget, QWidget

from hsiviewer.gui.widgets.controls import scrolling

Area = Qt.DockWidgetArea
Feature = QDockWidget.DockWidgetFeature
LAYOUT_VERSION = 3  # a saved arrangement of other panels is ignored
# Lengths are in lines of text.
TALL = 60  # a window with room for Display above the other panels on the left
LOW = 42  # a window in which the review and the lower tabs must scroll too
LEFT_WIDTH = 18
LOWER_HEIGHT = 14
BARS_HEIGHT = 8  # the menus, the toolbar, the status bar and a row of tabs
LEAST_TABS_HEIGHT = 16
LEAST_REVIEW_WIDTH = 30
REVIEW_SHARE = 0.33  # of the window's width
SCENES = "Scenes"
DISPLAY = "Display"


class Docks:
    """The review has the whole right side. Scenes, which only a campaign needs, sits above the left tabs."""

    def __init__(
        self, window: QMainWindow, settings: QSettings, areas: dict[Area, dict[str, QWidget]]
    ) -> None:
        self._window = window
        self._settings = settings
        self.by_title: dict[str, QDockWidget] = {}
        self._withheld: set[str] = set()
        self._tall = False
        self._shown = False
        window.setCorner(Qt.Corner.BottomRightCorner, Area.RightDockWidgetArea)
        window.setTabPosition(Area.AllDockWidgetAreas, QTabWidget.TabPosition.North)
        for area, panels in areas.items():
            for title, widget in panels.items():
                dock = self.by_title[title] = QDockWidget(title)
                dock.setObjectName(title)
                dock.setWidget(scrolling(widget) if area == Area.LeftDockWidgetArea else widget)
                dock.setFeatures(Feature.DockWidgetMovable | Feature.DockWidgetClosable)
                window.addDockWidget(area, dock)
        self._left, self._right, self._bottom = (
            [self.by_title[title] for title in panels] for panels in areas.values()
        )
        self._left_panels = list(areas[Area.LeftDockWidgetArea].values())
        for dock in self.by_title.values():
            dock.hide()
        self._usual = window.saveState()

    @property
    def _setting(self) -> str:
        return "layout" + "-tall" * self._tall

    @property
    def _tabbed(self) -> list[QDockWidget]:
        apart = (SCENES, DISPLAY) if self._tall else (SCENES,)
        tabbed = [dock for dock in self._left if dock.objectName() not in apart]
        return tabbed if len(tabbed) > 1 else []

    def offer(self, title: str, wanted: bool) -> None:
        """Shows a panel when it becomes useful, and hides it when it no longer is."""
        if wanted == (title in self._withheld):
            self._withheld ^= {title}
            self.by_title[title].setVisible(wanted and self._shown)
            self._share_left_side()

    def reveal(self, title: str) -> None:
        """Shows a panel, in front of those that share its place."""
        self.by_title[title].show()
        self.by_title[title].raise_()

    def show(self) -> None:
        """For the first scene, as they were last left in a window of about this size."""
        window = self._window
        lines = window.height() / window.fontMetrics().height()
        self._tall = lines >= TALL
        self._shown = True
        for dock in (*self._right, *self._bottom) if lines < LOW else ():
            dock.setWidget(scrolling(dock.widget()))
        for dock in (*self._right, *self._bottom, *self._tabbed):
            dock.setTitleBarWidget(QWidget())  # its tabs or its first row are its title
        if not window.restoreState(self._settings.value(self._setting, QByteArray()), LAYOUT_VERSION):
            self.reset()
        if SCENES in self.by_title:
            self.by_title[SCENES].setVisible(SCENES not in self._withheld)

    def save(self) -> None:
        self._settings.setValue(self._setting, self._window.saveState(LAYOUT_VERSION))

    def reset(self) -> None:
        window = self._window
        line = window.fontMetrics().height()
        window.restoreState(self._usual)
        for first, second in pairwise(self._tabbed):
            window.tabifyDockWidget(first, second)
        for title, dock in self.by_title.items():  # only now, or they would stretch a low window
            dock.setVisible(title not in self._withheld)
        for dock in self._tabbed[:1]:
            dock.raise_()
        left = min(max(LEFT_WIDTH * line, self._left_needs()), 3 * window.width() // 10)
        right = min(
            max(LEAST_REVIEW_WIDTH * line, int(REVIEW_SHARE * window.width())), 2 * window.width() // 5
        )
        front = (self._tabbed or self._left)[0]
        window.resizeDocks([front, self._right[0]], [left, right], Qt.Orientation.Horizontal)
        window.resizeDocks(self._bottom, [self._lower_height()], Qt.Orientation.Vertical)
        self._share_left_side()

    def _lower_height(self) -> int:
        height = self._window.height()
        return min(max(LOWER_HEIGHT * self._window.fontMetrics().height(), height // 4), height // 3)

    def _left_needs(self) -> int:
        """Returns the width in which none of the panels on the left scrolls sideways."""
        widths = [panel.minimumSizeHint().width() for panel in self._left_panels]
        return max(widths) + QScrollBar().sizeHint().width()

    def _share_left_side(self) -> None:
        line = self._window.fontMetrics().height()
        heights = {SCENES: 12 * line, DISPLAY: 21 * line}
        apart = [dock for dock in self._left if dock not in self._tabbed and not dock.isHidden()]
        wanted = [heights.get(dock.objectName(), 0) for dock in apart]
        room = self._window.height() - self._lower_height() - BARS_HEIGHT * line
        for dock in self._tabbed[:1]:
            apart.append(dock)
            wanted.append(max(LEAST_TABS_HEIGHT * line, room - sum(wanted)))
        self._window.resizeDocks(apart, wanted, Qt.Orientation.Vertical)
