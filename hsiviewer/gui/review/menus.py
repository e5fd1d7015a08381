"""The Review menu, and the menus that a right click opens."""

import math
from collections.abc import Callable, Sequence
from functools import partial

from PyQt6.QtCore import QObject, QPoint, Qt
from PyQt6.QtWidgets import QApplication, QMainWindow, QMenu, QTreeWidget

from hsiviewer.gui.canvas.canvas import Canvas
from hsiviewer.gui.canvas.tools import Tool, region_at
from hsiviewer.gui.dialogs.typed import Typed
from hsiviewer.gui.review import tools
from hsiviewer.gui.review.editor import USUAL_CLASSES
from hsiviewer.gui.review.panel import ReviewPanel
from hsiviewer.gui.shell.commands import Commands
from hsiviewer.gui.state.workspace import Workspace
from hsiviewer.gui.widgets.controls import copy_picture
from hsiviewer.imaging.region import ROLES
from hsiviewer.imaging.shapes import Point

OBJECT_COMMANDS = (
    ("Confirm", "Reject", "Reject and Refit", "Clear Verdict"),
    ("Write a Note",),
    ("Find More Like This",),
    ("Merge Objects", "Split Object", "Redraw Outline", "Remove Finding"),
)


class ReviewMenus(QObject):
    def __init__(
        self,
        window: QMainWindow,
        workspace: Workspace,
        commands: Commands,
        panel: ReviewPanel,
        canvases: Sequence[Canvas],
    ) -> None:
        super().__init__(window)
        self._window = window
        self._workspace = workspace
        self._reviewer = workspace.reviewer
        self._commands = commands
        self._panel = panel
        self._editor = panel.editor
        self._canvases = canvases
        pen = canvases[0].pen
        pen.picked.connect(self._editor.pick)
        pen.object_added.connect(self._editor.add)
        pen.outline_drawn.connect(self._editor.redraw)
        pen.cut_drawn.connect(self._editor.split)
        for finished in (pen.outline_drawn, pen.cut_drawn):
            finished.connect(lambda _: commands.actions["Select and Pan"].trigger())
        for canvas in canvases:
            canvas.menu_requested.connect(partial(self._on_image, canvas))
        for view in (panel.gallery, panel.table):
            view.menu_requested.connect(self._on_objects)

    # The menu bar

    def fill(self, menu: QMenu, choose_tool: Callable[[type[Tool]], None]) -> None:
        """The drawing tools must be among the commands already, as these join their group."""
        reviewer = self._reviewer
        editor = self._editor
        panel = self._panel
        add = partial(self._commands.add, menu, when=lambda: len(reviewer.queue.items))
        add("Go to the Gallery", self._shown(panel.focus_view), "Ctrl+0")
        for text, keys, places in (
            ("Next Object", ("Right", "Down"), 1),
            ("Previous Object", ("Left", "Up"), -1),
        ):
            action = add(text, partial(reviewer.step, places), *keys)
            action.setShortcutContext(
                Qt.ShortcutContext.WidgetShortcut
            )  # lists and sliders need these keys too
            for canvas in self._canvases:
                canvas.addAction(action)
        menu.addSeparator()
        selected = partial(self._commands.add, menu, when=lambda: reviewer.lineup.selected)
        for text, key, verdict, learn in (
            ("Confirm", "G", "confirmed", False),
            ("Reject", "B", "rejected", False),
            ("Reject and Refit", "L", "rejected", True),
            ("Clear Verdict", "U", "", False),
        ):
            when = self._in_open_scene if learn else lambda: reviewer.lineup.selected
            action = selected(text, partial(editor.judge, verdict, learn), key, when=when)  # type: ignore[arg-type]
            action.setAutoRepeat(False)  # a key held too long must not judge chips that were never seen
        selected("Set Class", self._shown(panel.edit_class), "K")
        selected("Write a Note", self._shown(panel.edit_note), "N")
        menu.addSeparator()
        for text, kind, key, icon, when in (
            ("Add a Missed Object", tools.AddObject, "A", "map-marker-plus-outline", self._has_scene),
            ("Redraw Outline", tools.RedrawOutline, "O", "", self._one_chosen),
            ("Split Object", tools.SplitObject, "/", "", self._one_chosen),
        ):
            action = add(text, partial(choose_tool, kind), key, icon=icon, when=when)
            action.setCheckable(True)
            action.setActionGroup(self._commands.actions["Select and Pan"].actionGroup())
        add("Merge Objects", editor.merge, "J", when=lambda: len(reviewer.lineup.selected) > 1)
        add("Remove Finding", editor.remove, "Shift+Del", when=self._has_findings)
        menu.addSeparator()
        for text, switch, key in (
            ("Learn from Verdicts", panel.filters.learning, ""),
            ("Group by Material", panel.filters.grouped, "M"),
            ("Show as a Table", panel.filters.as_table, "T"),
        ):
            action = add(text, switch.click, *key.split())
            action.setCheckable(True)
            action.setChecked(switch.isChecked())
            switch.toggled.connect(action.setChecked)
        self._commands.add(menu, "Your Name…", self._ask_for_name)

    def _has_scene(self) -> object:
        return self._workspace.document.cube

    def _one_chosen(self) -> object:
        return self._reviewer.chosen

    def _has_findings(self) -> object:
        return self._reviewer.lineup.selected & self._reviewer.queue.findings.keys()

    def _in_open_scene(self) -> object:
        return self._reviewer.lineup.selected and self._reviewer.chosen

    def _shown(self, then: Callable[[], None]) -> Callable[[], None]:
        """Returns a function that does this after bringing the panel back, if it was closed."""

        def act() -> None:
            widget = self._panel.parentWidget()
            while widget and not widget.isVisible():
                widget.show()
                widget = widget.parentWidget()
            then()

        return act

    def _ask_for_name(self) -> None:
        prompt = "The name that is stored with your verdicts, and exported with them:"
        Typed(
            self._window, "Your Name", prompt, self._editor.author, partial(setattr, self._editor, "author")
        ).open()

    # Right clicks

    def _menu(self) -> QMenu:
        menu = QMenu(self._window)
        menu.aboutToHide.connect(menu.deleteLater)
        return menu

    def _on_objects(self, position: QPoint) -> None:
        menu = self._menu()
        self._add_object_commands(menu)
        if (item := self._reviewer.lineup.hand) is not None and (chosen := self._reviewer.chosen):
            menu.addSeparator()
            self._add_pixel_commands(menu, chosen.row, chosen.col)
            self._add_region_makers(menu, item)
        menu.popup(position)

    def _on_image(self, canvas: Canvas, point: Point, position: QPoint) -> None:
        document = self._workspace.document
        menu = self._menu()
        row, col = map(math.floor, point)
        if document.cube and 0 <= row < document.cube.shape[0] and 0 <= col < document.cube.shape[1]:
            if self._editor.pick(point):
                self._add_object_commands(menu)
            else:
                menu.addAction("Find More Like This", partial(self._workspace.searcher.like_pixel, row, col))
                menu.addAction("Add an Object Here", partial(self._editor.add, row, col))
            menu.addSeparator()
            self._add_pixel_commands(menu, row, col)
        if (index := region_at(document.regions, point)) is not None:
            name = document.regions[index].name.replace("&", "&&")
            menu.addMenu(region := QMenu(f"Region “{name}”", menu))
            self._add_region_commands(region, index)
        menu.addSeparator()
        menu.addAction(self._commands.actions["Fit to Window"])
        menu.addAction("Copy Picture", partial(copy_picture, canvas))
        menu.popup(position)

    def watch_regions(self, regions: QTreeWidget) -> None:
        """Gives the rows of the list of regions their menu."""

        def show(position: QPoint) -> None:
            if (index := regions.indexAt(position).row()) >= 0 and (viewport := regions.viewport()):
                menu = self._menu()
                self._add_region_commands(menu, index)
                menu.popup(viewport.mapToGlobal(position))

        regions.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        regions.customContextMenuRequested.connect(show)

    def _add_object_commands(self, menu: QMenu) -> None:
        for names in OBJECT_COMMANDS:
            menu.addSeparator()
            if "Write a Note" in names:
                self._add_classes(menu)
            menu.addActions(self._commands.actions[name] for name in names)

    def _add_classes(self, menu: QMenu) -> None:
        menu.addMenu(classes := QMenu("Class", menu))
        for name in dict.fromkeys([*self._editor.classes, *USUAL_CLASSES]):
            classes.addAction(name.replace("&", "&&"), partial(self._editor.classify, name))
        classes.addSeparator()
        classes.addAction("No Class", partial(self._editor.classify, ""))
        classes.addAction("New Class…", self._shown(self._panel.edit_class))

    def _add_pixel_commands(self, menu: QMenu, row: int, col: int) -> None:
        cube = self._workspace.document.cube
        menu.addAction("Pin Spectrum", partial(self._workspace.display.probe, row, col, pin=True))
        menu.addAction("Copy Row and Column", partial(_copy, f"{row}, {col}"))
        if cube and cube.georeference and (place := cube.georeference.longitude_latitude(row, col)):
            menu.addAction(
                "Copy Latitude and Longitude", partial(_copy, f"{place[1][0]:.6f}, {place[0][0]:.6f}")
            )

    def _add_region_makers(self, menu: QMenu, item: int) -> None:
        outline = self._reviewer.queue.outline(item)
        menu.addMenu(roles := QMenu("Make a Region", menu))
        for role, text in ROLES.items():
            roles.addAction(text.label, partial(self._workspace.document.add_region, outline, role))

    def _add_region_commands(self, menu: QMenu, index: int) -> None:
        document = self._workspace.document
        region = document.regions[index]
        document.select(index)

        def rename(name: str) -> None:
            document.replace_region("Rename region", index, region.changed(name=name or region.name))

        menu.addAction("Find More Like This", partial(self._workspace.searcher.like_region, region))
        menu.addAction(
            "Rename…", lambda: Typed(self._window, "Rename Region", "Name:", region.name, rename).open()
        )
        menu.addSeparator()
        for role, text in ROLES.items():
            change = partial(document.replace_region, "Change role", index, region.changed(role=role))
            if action := menu.addAction(text.label, change):
                action.setCheckable(True)
                action.setChecked(role == region.role)
        menu.addSeparator()
        menu.addAction(self._commands.actions["Delete Region"])


def _copy(text: str) -> None:
    if clipboard := QApplication.clipboard():
        clipboard.setText(text)
