"""The main window: the image in the middle, and the panels around it."""

from pathlib import Path

from PyQt6.QtCore import QByteArray, QSize, Qt
from PyQt6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QIcon
from PyQt6.QtWidgets import QDockWidget, QMainWindow, QSizePolicy, QStackedWidget, QTabWidget, QWidget

from hsiviewer.assets import resource
from hsiviewer.gui.canvas import Canvas
from hsiviewer.gui.commands import Commands
from hsiviewer.gui.dialogs import Dialogs
from hsiviewer.gui.panels.bands import BandsPanel
from hsiviewer.gui.panels.detections import DetectionsPanel
from hsiviewer.gui.panels.detector import DetectorPanel
from hsiviewer.gui.panels.model import ModelPanel
from hsiviewer.gui.panels.overlay import OverlayPanel
from hsiviewer.gui.panels.regions import RegionsPanel
from hsiviewer.gui.panels.spectrum import SpectrumPanel
from hsiviewer.gui.panels.threshold import ThresholdPanel
from hsiviewer.gui.status_bar import StatusBar
from hsiviewer.gui.tools import Tool
from hsiviewer.gui.welcome import Welcome
from hsiviewer.gui.widgets import Notice, column
from hsiviewer.gui.workspace import Workspace

Area = Qt.DockWidgetArea
USUAL_SIZE = QSize(1600, 960)


class MainWindow(QMainWindow):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace, self.dialogs = workspace, Dialogs(self, workspace)
        self.canvas, self.welcome = Canvas(workspace), Welcome(workspace, self.dialogs.open)
        self.banner, self.status, self._pages = Notice(closable=True), StatusBar(workspace), QStackedWidget()
        self.bands, self.regions, self.overlay = (
            BandsPanel(workspace),
            RegionsPanel(workspace),
            OverlayPanel(workspace),
        )
        self.detector, self.threshold = DetectorPanel(workspace), ThresholdPanel(workspace)
        self.spectrum, self.detections, self.model = (
            SpectrumPanel(workspace),
            DetectionsPanel(workspace),
            ModelPanel(workspace),
        )
        self.docks: dict[str, QDockWidget] = {}
        self._add_docks()
        self.commands = Commands(self)
        self.addToolBar(self.commands.toolbar)
        self.setStatusBar(self.status)
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(self.canvas)
        centre, layout = QWidget(), column(self.banner, self._pages)
        layout.setSpacing(0)
        layout.setStretchFactor(self._pages, 1)
        centre.setLayout(layout)
        self.setCentralWidget(centre)
        self.setWindowTitle("HSI Viewer")
        self.setWindowIcon(QIcon(str(resource("icon.svg"))))
        self.setAcceptDrops(True)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        if not self.restoreGeometry(workspace.settings.value("geometry", QByteArray())):
            screen = self.screen()
            self.resize(USUAL_SIZE.boundedTo(screen.availableSize()) if screen else USUAL_SIZE)
            if self.size() != USUAL_SIZE:
                self.setWindowState(Qt.WindowState.WindowMaximized)  # or the frame would push it off screen
        self.canvas.hovered.connect(self.status.show_position)
        workspace.message.connect(self.banner.say)
        workspace.choice_needed.connect(self.dialogs.choose_variable)
        workspace.document.opened.connect(self._show_scene)

    def _add_docks(self) -> None:
        self.tabs = QTabWidget()
        self.tabs.setDocumentMode(True)
        for title, panel in {
            "Spectrum": self.spectrum,
            "Detections": self.detections,
            "Model": self.model,
        }.items():
            self.tabs.addTab(panel, title)
        areas: dict[Area, dict[str, QWidget]] = {
            Area.LeftDockWidgetArea: {"Bands": self.bands, "Regions": self.regions, "Overlay": self.overlay},
            Area.RightDockWidgetArea: {"Detector": self.detector, "Threshold": self.threshold},
            Area.BottomDockWidgetArea: {"Spectrum, Detections and Model": self.tabs},
        }
        self.setCorner(Qt.Corner.BottomLeftCorner, Area.LeftDockWidgetArea)
        self.setCorner(Qt.Corner.BottomRightCorner, Area.RightDockWidgetArea)
        for area, panels in areas.items():
            for title, widget in panels.items():
                dock = self.docks[title] = QDockWidget(title)
                dock.setObjectName(title)
                dock.setWidget(widget)
                dock.setFeatures(
                    QDockWidget.DockWidgetFeature.DockWidgetMovable
                    | QDockWidget.DockWidgetFeature.DockWidgetClosable
                )
                if widget is self.tabs:
                    dock.setTitleBarWidget(QWidget())  # the tabs are its title
                self.addDockWidget(area, dock)
        for widget in (self.bands, self.overlay):
            widget.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self._usual_layout = self.saveState()
        for dock in self.docks.values():
            dock.hide()

    def reset_layout(self) -> None:
        self.restoreState(self._usual_layout)
        for dock in self.docks.values():
            dock.show()
        *_, detector, threshold, bottom = docks = list(self.docks.values())
        unit, height = self.fontMetrics().height(), self.height()
        self.resizeDocks([docks[0], detector], [18 * unit, 23 * unit], Qt.Orientation.Horizontal)
        self.resizeDocks([bottom], [max(13 * unit, height // 4)], Qt.Orientation.Vertical)
        self.resizeDocks(
            [detector, threshold], [62 * height // 100, 38 * height // 100], Qt.Orientation.Vertical
        )

    def choose_tool(self, kind: type[Tool]) -> None:
        self.canvas.choose_tool(kind)
        self.status.hint.setText(kind.hint)

    def _show_scene(self) -> None:
        assert self.workspace.document.cube
        self.setWindowTitle(f"{self.workspace.document.cube.name} — HSI Viewer")
        if self._pages.currentWidget() is self.welcome:
            self._pages.setCurrentWidget(self.canvas)
            if not self.restoreState(self.workspace.settings.value("layout", QByteArray())):
                self.reset_layout()
            self.status.hint.setText(self.canvas.tool.hint)
        self.canvas.setFocus()

    def dragEnterEvent(self, event: QDragEnterEvent | None) -> None:
        if event and _dropped_file(event):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent | None) -> None:
        if event and (file := _dropped_file(event)):
            is_recipe = file.suffix.lower() == ".json" and self.workspace.document.cube
            (self.workspace.load_recipe if is_recipe else self.workspace.open)(file)

    def closeEvent(self, event: QCloseEvent | None) -> None:
        self.workspace.settings.setValue("geometry", self.saveGeometry())
        if self.workspace.document.cube:
            self.workspace.settings.setValue("layout", self.saveState())
        self.workspace.close()


def _dropped_file(event: QDropEvent) -> Path | None:
    data = event.mimeData()
    return next((Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()), None) if data else None
