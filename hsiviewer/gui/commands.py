"""The menus and the toolbar."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import qtawesome
from PyQt6.QtCore import QObject, QSize, Qt
from PyQt6.QtGui import QAction, QActionGroup, QKeySequence
from PyQt6.QtWidgets import QApplication, QMenu, QSpinBox, QToolBar, QToolButton

from hsiviewer.gui import tools
from hsiviewer.gui.panels.regions import ROLE_TIP, ROLES
from hsiviewer.gui.theme import THEMES, apply_theme
from hsiviewer.gui.widgets import Choice, label

if TYPE_CHECKING:
    from hsiviewer.gui.window import MainWindow

Key = QKeySequence.StandardKey
TOOLS = {
    "Select and Pan": (tools.Select, "cursor-default-outline", "V"),
    "Rectangle": (tools.DrawRectangle, "rectangle-outline", "R"),
    "Ellipse": (tools.DrawEllipse, "ellipse-outline", "E"),
    "Polygon": (tools.DrawPolygon, "vector-polygon", "P"),
    "Brush": (tools.Brush, "brush", "D"),
    "Eraser": (tools.Eraser, "eraser", "X"),
}


class Commands(QObject):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window, self._workspace = window, window.workspace
        self.actions: dict[str, QAction] = {}
        self._icons: dict[QAction, str] = {}
        self._conditions: list[tuple[QAction, Callable[[], object]]] = []
        self.toolbar = QToolBar("Tools")
        self._role = Choice(
            ROLES, f"The role of the next region. {ROLE_TIP}", partial(setattr, window.canvas.pen, "role")
        )
        self._width = QSpinBox()
        for build in (
            self._file_menu,
            self._edit_menu,
            self._view_menu,
            self._regions_menu,
            self._detect_menu,
            self._help_menu,
        ):
            build()
        self._fill_toolbar()
        self._draw_icons()
        document, runner = self._workspace.document, self._workspace.runner
        for signal in (
            document.changed,
            document.selection_changed,
            document.history.indexChanged,
            runner.state_changed,
            self._workspace.exporting.changed,
        ):
            signal.connect(self._redraw)
        self._redraw()

    def _menu(self, title: str) -> QMenu:
        bar = self._window.menuBar()
        assert bar
        bar.addMenu(menu := QMenu(title, bar))
        return menu

    def _add(
        self,
        menu: QMenu,
        text: str,
        run: Callable[[], object],
        *keys: str | Key,
        icon: str = "",
        when: Callable[[], object] | None = None,
    ) -> QAction:
        action = self.actions[text.rstrip("…")] = QAction(text, self)
        action.setShortcuts(
            [
                each
                for key in keys
                for each in ([QKeySequence(key)] if isinstance(key, str) else QKeySequence.keyBindings(key))
            ]
        )
        shortcut = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        action.setToolTip(f"{text.rstrip('…')} ({shortcut})" if shortcut else text)
        action.triggered.connect(lambda: run())
        menu.addAction(action)
        if icon:
            self._icons[action] = icon
        if when:
            self._conditions.append((action, when))
        return action

    def _has_scene(self) -> bool:
        return self._workspace.document.cube is not None

    def _file_menu(self) -> None:
        menu, workspace, dialogs = self._menu("&File"), self._workspace, self._window.dialogs
        self._add(menu, "Open…", dialogs.open, "Ctrl+O", icon="folder-open-outline")
        menu.addMenu(recent := QMenu("Open Recent", menu))
        menu.aboutToShow.connect(partial(self._list_recent, recent))
        self._add(menu, "Open Demo", workspace.open_demo)
        menu.addSeparator()
        self._add(menu, "Load Recipe…", dialogs.load_recipe, when=self._has_scene)
        self._add(menu, "Save Recipe…", dialogs.save_recipe, "Ctrl+S", when=self._has_scene)
        self._add(
            menu,
            "Export…",
            dialogs.export,
            "Ctrl+E",
            icon="tray-arrow-down",
            when=lambda: workspace.runner.result and not workspace.exporting.busy,
        )
        menu.addSeparator()
        self._add(menu, "Quit", self._window.close, "Ctrl+Q")

    def _list_recent(self, menu: QMenu) -> None:
        menu.clear()
        for file in self._workspace.recent_files:
            menu.addAction(str(file).replace("&", "&&"), partial(self._workspace.open, file))
        menu.setEnabled(not menu.isEmpty())

    def _edit_menu(self) -> None:
        menu, history = self._menu("&Edit"), self._workspace.document.history
        self._add(menu, "Undo", history.undo, "Ctrl+Z", icon="undo", when=history.canUndo)
        self._add(menu, "Redo", history.redo, "Ctrl+Shift+Z", "Ctrl+Y", icon="redo", when=history.canRedo)

    def _view_menu(self) -> None:
        menu, canvas = self._menu("&View"), self._window.canvas
        self._add(menu, "Zoom In", partial(canvas.zoom_by, 1.5), "+", "=", when=self._has_scene)
        self._add(menu, "Zoom Out", partial(canvas.zoom_by, 1 / 1.5), "-", when=self._has_scene)
        self._add(menu, "Fit to Window", canvas.fit, "F", icon="fit-to-screen-outline", when=self._has_scene)
        self._add(
            menu, "One to One", canvas.actual_size, "1", icon="numeric-1-box-outline", when=self._has_scene
        )
        menu.addSeparator()
        menu.addMenu(panels := QMenu("Panels", menu))
        panels.addActions(
            action for dock in self._window.docks.values() if (action := dock.toggleViewAction())
        )
        menu.aboutToShow.connect(lambda: panels.setEnabled(self._has_scene()))
        self._add(menu, "Reset Layout", self._window.reset_layout, when=self._has_scene)
        menu.addMenu(themes := QMenu("Theme", menu))
        group = QActionGroup(self)
        for name in THEMES:
            action = self._add(themes, name, partial(self._choose_theme, name))
            action.setCheckable(True)
            action.setChecked(name == self._workspace.settings.value("theme", THEMES[0]))
            group.addAction(action)

    def _choose_theme(self, name: str) -> None:
        self._workspace.settings.setValue("theme", name)
        apply_theme(name)
        self._draw_icons()

    def _regions_menu(self) -> None:
        menu, document, group = self._menu("&Regions"), self._workspace.document, QActionGroup(self)
        for text, (kind, icon, key) in TOOLS.items():
            action = self._add(
                menu, text, partial(self._window.choose_tool, kind), key, icon=icon, when=self._has_scene
            )
            action.setCheckable(True)
            action.setChecked(kind is tools.Select)
            group.addAction(action)
        menu.addSeparator()
        self._add(menu, "Wider Brush", partial(self._width.stepBy, 2), "]", when=self._has_scene)
        self._add(menu, "Narrower Brush", partial(self._width.stepBy, -2), "[", when=self._has_scene)
        self._add(
            menu,
            "Delete Region",
            document.delete_selected,
            Key.Delete,
            when=lambda: document.selected is not None,
        )

    def _detect_menu(self) -> None:
        menu, runner, opening = self._menu("&Detect"), self._workspace.runner, self._workspace.opening
        self._add(menu, "Run", runner.run, "Ctrl+R", when=self._has_scene)
        self._add(
            menu, "Cancel", opening.cancel, "Esc", when=lambda: runner.scoring.busy or opening.busy
        ).triggered.connect(runner.cancel)
        opening.changed.connect(self._redraw)
        menu.addSeparator()
        for text, key, rows in (("Next Detection", "Down", 1), ("Previous Detection", "Up", -1)):
            action = self._add(
                menu, text, partial(self._window.detections.step, rows), key, when=lambda: runner.result
            )
            action.setShortcutContext(
                Qt.ShortcutContext.WidgetShortcut
            )  # lists and sliders need these keys too
            self._window.canvas.addAction(action)

    def _help_menu(self) -> None:
        menu = self._menu("&Help")
        self._add(menu, "Gestures", self._window.dialogs.gestures, "F1")
        self._add(menu, "About", self._window.dialogs.about)

    def _fill_toolbar(self) -> None:
        bar, pen = self.toolbar, self._window.canvas.pen
        bar.setObjectName("tools")
        bar.setMovable(False)
        bar.setIconSize(QSize(20, 20))
        self._role.setMinimumContentsLength(10)
        self._width.setRange(1, 501)
        self._width.setValue(pen.width)
        self._width.setSuffix(" px")
        self._width.setToolTip("The width of the brush and the eraser, in image pixels.")
        self._width.valueChanged.connect(partial(setattr, pen, "width"))
        self._width.valueChanged.connect(self._window.canvas.repaint_marks)
        for group in (["Open"], list(TOOLS), ["Undo", "Redo"], ["Fit to Window", "One to One"], ["Export"]):
            if bar.actions():
                bar.addSeparator()
            bar.addActions(self.actions[name] for name in group)
            if "Brush" in group:
                for widget in (
                    label("  Draw ", hint=True),
                    self._role,
                    label("  Brush ", hint=True),
                    self._width,
                ):
                    bar.addWidget(widget)
        for name in ("Open", "Export"):
            if isinstance(tool := bar.widgetForAction(self.actions[name]), QToolButton):
                self.actions[name].setIconText(name)
                tool.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)

    def _draw_icons(self) -> None:
        palette = QApplication.palette()
        colours = {
            "color": palette.text().color(),
            "color_disabled": palette.color(palette.ColorGroup.Disabled, palette.ColorRole.Text),
        }
        for action, name in self._icons.items():
            action.setIcon(qtawesome.icon(f"mdi6.{name}", **colours))

    def _redraw(self) -> None:
        for action, condition in self._conditions:
            action.setEnabled(bool(condition()))
        history = self._workspace.document.history
        self.actions["Undo"].setText(f"Undo {history.undoText()}")
        self.actions["Redo"].setText(f"Redo {history.redoText()}")
        for widget in (self._role, self._width):
            widget.setEnabled(self._has_scene())
