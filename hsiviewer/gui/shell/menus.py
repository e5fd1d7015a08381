"""The menus."""

from collections.abc import Callable
from functools import partial

from PyQt6.QtCore import QObject
from PyQt6.QtGui import QActionGroup
from PyQt6.QtWidgets import QMenu

from hsiviewer.analysis.recipe.replay import as_command, as_python
from hsiviewer.gui.campaign.actions import add_scene_actions
from hsiviewer.gui.canvas import tools
from hsiviewer.gui.dialogs.batch import BatchDialog
from hsiviewer.gui.dialogs.export import ExportDialog, can_export
from hsiviewer.gui.dialogs.file_information import FileInformation
from hsiviewer.gui.dialogs.help import Shortcuts, about
from hsiviewer.gui.dialogs.subset import SubsetDialog
from hsiviewer.gui.dialogs.typed import ask_for_bands, ask_for_pixel, ask_for_position, ask_for_rectangle
from hsiviewer.gui.shell.theme import THEMES, apply_theme
from hsiviewer.gui.shell.toolbar import TOOLS
from hsiviewer.gui.shell.workbench import Workbench
from hsiviewer.gui.widgets.controls import copy_picture

PANS = {"Up": (-0.25, 0), "Down": (0.25, 0), "Left": (0, -0.25), "Right": (0, 0.25)}


class Menus(QObject):
    def __init__(self, window: Workbench) -> None:
        super().__init__(window)
        workspace = self._workspace = window.workspace
        self._window = window
        self._choosers = window.choosers
        self._commands = window.commands
        self._add = window.commands.add
        builders: dict[str, Callable[[QMenu], None]] = {
            "&File": self._file,
            "&Edit": self._edit,
            "&View": self._view,
            "&Regions": self._regions,
            "&Scenes": self._scenes,
            "&Detect": self._detect,
            "Revie&w": self._review,
            "&Search": self._search,
            "&Help": self._help,
        }
        bar = window.menuBar()
        document = workspace.document
        assert bar
        for title, build in builders.items():
            bar.addMenu(menu := QMenu(title, bar))
            build(menu)
        for signal in (
            document.changed,
            document.selection_changed,
            document.history.indexChanged,
            workspace.display.probes_changed,
            workspace.runner.state_changed,
            workspace.history.changed,
            workspace.comparer.changed,
            workspace.reviewer.chosen_changed,
            workspace.opening.changed,
            workspace.scene_runs.changed,
            workspace.files.writing.changed,
            workspace.evaluator.implanting.changed,
        ):
            signal.connect(self._redraw)
        self._redraw()

    def _has_scene(self) -> bool:
        return self._workspace.document.cube is not None

    def _has_map(self) -> bool:
        cube = self._workspace.document.cube
        return cube is not None and cube.georeference is not None

    def _has_result(self) -> bool:
        return self._workspace.runner.result is not None

    def _can_write(self, content: object) -> bool:
        return bool(content) and not self._workspace.files.writing.busy

    def _file(self, menu: QMenu) -> None:
        window = self._window
        workspace = self._workspace
        choosers = self._choosers
        add = self._add
        add(menu, "Open…", choosers.open, "Ctrl+O", icon="folder-open-outline")
        menu.addMenu(recent := QMenu("Open Recent", menu))
        menu.aboutToShow.connect(partial(self._list_recent, recent))
        add(menu, "Open Demo", choosers.open_demo)
        add(
            menu,
            "File Information…",
            lambda: FileInformation(window, workspace, choosers).open(),
            "Ctrl+I",
            icon="information-outline",
            when=self._has_scene,
        )
        menu.addSeparator()
        add(menu, "Save Project", choosers.save, "Ctrl+S", icon="content-save-outline", when=self._has_scene)
        add(menu, "Save Project As…", choosers.save_as, "Ctrl+Shift+S", when=self._has_scene)
        menu.addSeparator()
        add(menu, "Load Recipe…", choosers.load_recipe, when=self._has_scene)
        add(menu, "Save Recipe…", choosers.save_recipe, when=self._has_scene)
        menu.addSeparator()
        add(
            menu,
            "Export…",
            lambda: ExportDialog(window, workspace, choosers.folder).open(),
            "Ctrl+E",
            icon="tray-arrow-down",
            when=lambda: self._can_write(can_export(workspace)),
        )
        add(
            menu,
            "Export Spectra…",
            choosers.export_spectra,
            when=lambda: self._can_write(workspace.display.probes or workspace.document.regions),
        )
        add(
            menu,
            "Save Subset…",
            lambda: SubsetDialog(window, workspace, choosers).open(),
            when=lambda: self._can_write(self._has_scene()),
        )
        add(menu, "Batch…", lambda: BatchDialog(window, workspace, choosers).open(), "Ctrl+B")
        menu.addSeparator()
        add(menu, "Quit", window.close, "Ctrl+Q")

    def _list_recent(self, menu: QMenu) -> None:
        menu.clear()
        for file in self._workspace.recent_files:
            menu.addAction(str(file).replace("&", "&&"), partial(self._choosers.open, file))
        menu.setEnabled(not menu.isEmpty())

    def _edit(self, menu: QMenu) -> None:
        history = self._workspace.document.history
        add = self._add
        add(menu, "Undo", history.undo, "Ctrl+Z", icon="undo", when=history.canUndo)
        add(menu, "Redo", history.redo, "Ctrl+Shift+Z", "Ctrl+Y", icon="redo", when=history.canRedo)
        menu.addSeparator()
        add(
            menu, "Bands in Use…", partial(ask_for_bands, self._window, self._workspace), when=self._has_scene
        )
        menu.addSeparator()
        add(
            menu,
            "Copy View",
            partial(copy_picture, self._window.canvas),
            "Ctrl+Shift+C",
            when=self._has_scene,
        )
        add(
            menu,
            "Copy Spectrum Plot",
            partial(copy_picture, self._window.spectrum.plot),
            when=self._has_scene,
        )
        for text, write in (("Copy Run as Command", as_command), ("Copy Run as Python", as_python)):
            add(menu, text, partial(self._choosers.copy_run, write), when=self._has_result)

    def _view(self, menu: QMenu) -> None:
        window = self._window
        canvas = self._window.canvas
        add = partial(self._add, when=self._has_scene)
        add(menu, "Zoom In", partial(canvas.zoom_by, 1.5), "+", "=")
        add(menu, "Zoom Out", partial(canvas.zoom_by, 1 / 1.5), "-")
        add(menu, "Fit to Window", canvas.fit, "F", icon="fit-to-screen-outline")
        add(menu, "One to One", canvas.actual_size, "1", icon="numeric-1-box-outline")
        add(menu, "Go to Pixel…", partial(ask_for_pixel, window, self._workspace), "Ctrl+G")
        go_to_position = partial(ask_for_position, window, self._workspace)
        add(menu, "Go to Map Position…", go_to_position, "Ctrl+Shift+G", when=self._has_map)
        menu.addMenu(pans := QMenu("Pan", menu))
        for side, shift in PANS.items():
            add(pans, f"Pan {side}", partial(canvas.pan_by, *shift), f"Ctrl+{side}")
        menu.addSeparator()
        for index in range(window.tabs.count()):
            add(menu, window.tabs.tabText(index), partial(window.show_tab, index), f"Ctrl+{index + 1}")
        menu.addMenu(panels := QMenu("Panels", menu))
        panels.addActions(
            action for dock in window.docks.by_title.values() if (action := dock.toggleViewAction())
        )
        menu.aboutToShow.connect(lambda: panels.setEnabled(self._has_scene()))
        add(menu, "Reset Layout", window.docks.reset)
        menu.addSeparator()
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
        self._commands.draw_icons()

    def _regions(self, menu: QMenu) -> None:
        window = self._window
        document = self._workspace.document
        group = QActionGroup(self)
        add = partial(self._add, menu, when=self._has_scene)
        for text, (kind, icon, key) in TOOLS.items():
            action = add(text, partial(window.choose_tool, kind), key, icon=icon)
            action.setCheckable(True)
            action.setChecked(kind is tools.Select)
            group.addAction(action)
        menu.addSeparator()
        add("Wider Brush", partial(window.toolbar.brush.stepBy, 2), "]")
        add("Narrower Brush", partial(window.toolbar.brush.stepBy, -2), "[")
        add("Type a Rectangle…", partial(ask_for_rectangle, window, self._workspace, window.canvas.pen))
        add("Band Math and Masks…", window.show_masks, "Ctrl+M")
        add("Delete Region", document.delete_selected, "Del", when=lambda: document.selected is not None)
        menu.addSeparator()
        add("Import Regions…", self._choosers.import_regions)
        add("Export Regions…", self._choosers.export_regions, when=lambda: self._can_write(document.regions))

    def _scenes(self, menu: QMenu) -> None:
        add_scene_actions(menu, self._commands, self._workspace, self._choosers, self._window.scenes)

    def _detect(self, menu: QMenu) -> None:
        workspace = self._workspace
        runner = self._workspace.runner
        add = self._add
        queues = [runner.scoring, workspace.opening, workspace.files.writing, workspace.evaluator.implanting]
        queues.append(workspace.scene_runs.running)

        def cancel() -> None:
            """A run goes first, so that stopping one does not cost an export."""
            queue = next((queue for queue in queues if queue.busy), runner.scoring)
            (runner.cancel if queue is runner.scoring else queue.cancel)()

        add(menu, "Run", runner.run, "Ctrl+R", when=self._has_scene)
        add(menu, "Cancel", cancel, "Esc", when=lambda: any(queue.busy for queue in queues))
        menu.addSeparator()
        for text, arrangement, key, icon in (
            ("Compare Side by Side", "side", "C", "compare"),
            ("Compare by Swipe", "swipe", "S", ""),
        ):
            compare = partial(self._window.runs.compare, arrangement)  # type: ignore[arg-type]
            action = add(
                menu,
                text,
                compare,
                key,
                icon=icon,
                when=lambda: self._has_result() and len(workspace.history.runs) > 1,
            )
            action.setCheckable(True)
        add(menu, "Sweep a Parameter…", self._window.sweep, when=self._has_result)
        menu.addSeparator()
        add(menu, "Load Truth…", self._choosers.load_truth, when=self._has_scene)

    def _review(self, menu: QMenu) -> None:
        self._window.review_menus.fill(menu, self._window.choose_tool)

    def _search(self, menu: QMenu) -> None:
        self._window.search.fill(menu, self._commands)

    def _help(self, menu: QMenu) -> None:
        self._add(menu, "Shortcuts", lambda: Shortcuts(self._window).open(), "F1")
        self._add(menu, "About", partial(about, self._window))

    def _redraw(self) -> None:
        self._commands.enable()
        actions = self._commands.actions
        history = self._workspace.document.history
        comparer = self._workspace.comparer
        actions["Undo"].setText(f"Undo {history.undoText()}")
        actions["Redo"].setText(f"Redo {history.redoText()}")
        for name, arrangement in (("Compare Side by Side", "side"), ("Compare by Swipe", "swipe")):
            actions[name].setChecked(comparer.other is not None and comparer.arrangement == arrangement)
        for widget in (self._window.toolbar.role, self._window.toolbar.brush):
            widget.setEnabled(self._has_scene())
