"""The main window: the workbench with its menus, its title, and what is dropped on it."""

from PyQt6.QtCore import QByteArray, QSize, Qt
from PyQt6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QIcon
from PyQt6.QtWidgets import (
    QDialog,
)

from hsiviewer.assets import resource
from hsiviewer.gui.campaign.drops import add_dropped_scenes, dropped_paths
from hsiviewer.gui.shell.menus import Menus
from hsiviewer.gui.shell.text_keys import TextKeys
from hsiviewer.gui.shell.workbench import Workbench
from hsiviewer.gui.state.workspace import Workspace

USUAL_SIZE = QSize(1600, 960)
REGION_SUFFIXES = (".geojson", ".gpkg", ".shp", ".kml", ".kmz")


class MainWindow(Workbench):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._interrupted = False
        Menus(self)
        TextKeys(self)
        self.toolbar.fill(self.commands)
        self.commands.draw_icons()
        self.addToolBar(self.toolbar)
        self.setStatusBar(self.status)
        self.setWindowTitle("HSI Viewer")
        self.setWindowIcon(QIcon(str(resource("icon.svg"))))
        self.setAcceptDrops(True)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        if not self.restoreGeometry(workspace.settings.value("geometry", QByteArray())):
            screen = self.screen()
            self.resize(USUAL_SIZE.boundedTo(screen.availableSize()) if screen else USUAL_SIZE)
            if self.size() != USUAL_SIZE:
                self.setWindowState(Qt.WindowState.WindowMaximized)  # or the frame would push it off screen
        workspace.autosave.changed.connect(self._show_title)

    def interrupt(self) -> None:
        """Close with no questions, as on Ctrl+C. Unsaved work is offered back next time."""
        self._interrupted = True
        for dialog in self.findChildren(QDialog):
            dialog.reject()
        self.close()

    def _show_title(self) -> None:
        autosave = self.workspace.autosave
        cube = self.workspace.document.cube
        if cube:
            name = f"{autosave.path.name} ({cube.name})" if autosave.path else cube.name
            self.setWindowTitle(f"{name}{'*' * autosave.unsaved} — HSI Viewer")

    def dragEnterEvent(self, event: QDragEnterEvent | None) -> None:
        if event and dropped_paths(event):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent | None) -> None:
        if event and (paths := dropped_paths(event)) and not add_dropped_scenes(self.workspace, paths):
            file = paths[0]
            suffix = file.suffix.lower() if self.workspace.document.cube else ""
            if suffix == ".json":
                self.workspace.files.load_recipe(file)
            elif suffix in REGION_SUFFIXES:
                self.workspace.files.import_regions(file)
            else:
                self.choosers.open(file)

    def closeEvent(self, event: QCloseEvent | None) -> None:
        if event and not (self._interrupted or self.choosers.may_leave()):
            event.ignore()
            return
        self._interrupted = True  # there is nothing more to ask
        self.workspace.settings.setValue("geometry", self.saveGeometry())
        if self.workspace.document.cube:
            self.docks.save()
        self.workspace.close()
