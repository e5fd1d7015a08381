"""The parts of the main window: the image in the middle, and the panels around it."""

from PyQt6.QtCore import QSize
from PyQt6.QtWidgets import (
    QLayout,
    QMainWindow,
    QSizePolicy,
    QStackedWidget,
    QTabWidget,
    QWidget,
)

from hsiviewer.algorithms.arrays import Array
from hsiviewer.analysis.detection.sweep import sweepable
from hsiviewer.gui.campaign.panel import ScenesPanel
from hsiviewer.gui.canvas.canvas import Canvas
from hsiviewer.gui.canvas.tools import Pen, Tool
from hsiviewer.gui.dialogs.choosers import Choosers
from hsiviewer.gui.dialogs.references import offer_button
from hsiviewer.gui.dialogs.sweep import SweepDialog
from hsiviewer.gui.masks.growing import Grower
from hsiviewer.gui.masks.panel import MaskPanel
from hsiviewer.gui.panels.bands import BandsPanel
from hsiviewer.gui.panels.detector import DetectorPanel
from hsiviewer.gui.panels.evaluation import EvaluationPanel
from hsiviewer.gui.panels.model import ModelPanel
from hsiviewer.gui.panels.overlay import OverlayPanel
from hsiviewer.gui.panels.regions import RegionsPanel
from hsiviewer.gui.panels.runs import RunsPanel
from hsiviewer.gui.panels.spectrum import SpectrumPanel
from hsiviewer.gui.panels.threshold import ThresholdPanel
from hsiviewer.gui.panels.why import WhyPanel
from hsiviewer.gui.review.menus import ReviewMenus
from hsiviewer.gui.review.panel import ReviewPanel
from hsiviewer.gui.search.actions import SearchActions
from hsiviewer.gui.search.library import LibraryPanel
from hsiviewer.gui.search.notice import SearchNotice
from hsiviewer.gui.shell.commands import Commands
from hsiviewer.gui.shell.docks import Area, Docks
from hsiviewer.gui.shell.preview import Preview
from hsiviewer.gui.shell.recovery import Recovery
from hsiviewer.gui.shell.status_bar import StatusBar
from hsiviewer.gui.shell.toolbar import Toolbar
from hsiviewer.gui.shell.welcome import Welcome
from hsiviewer.gui.state.workspace import Workspace
from hsiviewer.gui.widgets.controls import MARGIN, Notice, column, label, named, pixmap, row

LEAST_IMAGE = QSize(200, 140)


class Workbench(QMainWindow):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace
        self.choosers = Choosers(self, workspace)
        self.commands = Commands(self)
        self.search = SearchActions(self, workspace, self.choosers)
        self._led = False
        self._add_centre()
        self._add_panels()
        self._add_docks()
        self.toolbar = Toolbar(self.canvas.pen)
        self.toolbar.tolerance.valueChanged.connect(Grower(workspace, self.canvas.pen).set_tolerance)
        self.status = StatusBar(workspace)
        self.review_menus = ReviewMenus(self, workspace, self.commands, self.review, (self.canvas, self.twin))
        self.review_menus.watch_regions(self.regions.list)
        for canvas in (self.canvas, self.twin):
            canvas.hovered.connect(self.status.show_position)
            self.toolbar.brush.valueChanged.connect(canvas.repaint_marks)
        workspace.message.connect(self.banner.say)
        workspace.previewed.connect(self._show_preview)
        workspace.choice_needed.connect(self.choosers.choose_variable)
        workspace.cube_missing.connect(self.choosers.find_cube)
        workspace.opening.changed.connect(self._end_preview)
        workspace.document.opened.connect(self._show_scene)
        workspace.comparer.changed.connect(self._arrange_runs)
        workspace.reviewer.listed.connect(self._offer_keys)
        workspace.reviewer.explained.connect(self._lead_to_why)

    def _add_centre(self) -> None:
        workspace = self.workspace
        pen = Pen()
        self.canvas = Canvas(workspace, pen)
        self.twin = Canvas(workspace, pen, twin=True)
        self.welcome = Welcome(workspace, self.choosers)
        self.preview = Preview()
        self.banner = Notice(offer_button(workspace), closable=True)
        self.recovery = Recovery(workspace, self.choosers.recover)
        self._scene = QWidget()
        self._scene.setLayout(pair := row(self.canvas, self.twin))
        pair.setSpacing(2)
        for canvas in (self.canvas, self.twin):
            canvas.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.twin.hide()
        self._pages = QStackedWidget()
        self._pages.setMinimumSize(LEAST_IMAGE)  # or the welcome page would set it
        for page in (self.welcome, self.preview, self._scene):
            self._pages.addWidget(page)
        self.searching = SearchNotice(workspace)
        layout = column(self.recovery, self.banner, self.searching, self._pages)
        layout.setSpacing(0)
        layout.setStretchFactor(self._pages, 1)
        self.setCentralWidget(_widget(layout))

    def _add_panels(self) -> None:
        workspace = self.workspace
        self.scenes = ScenesPanel(workspace, self.choosers)
        self.bands = BandsPanel(workspace)
        self.overlay = OverlayPanel(workspace)
        self.regions = RegionsPanel(workspace)
        self.masks = MaskPanel(workspace)
        self.detector = DetectorPanel(workspace)
        self.threshold = ThresholdPanel(workspace)
        self.review = ReviewPanel(workspace)
        self.spectrum = SpectrumPanel(workspace)
        self.why = WhyPanel(workspace, self.search.open_file)
        self.why.setContentsMargins(MARGIN, 4, MARGIN, 4)
        self.library = LibraryPanel(workspace, self.search)
        self.runs = RunsPanel(workspace, self.sweep)
        self.model = ModelPanel(workspace)
        self.evaluation = EvaluationPanel(workspace, self.choosers.load_truth)
        self.tabs = QTabWidget()
        self.tabs.setDocumentMode(True)
        self.tabs.tabBarClicked.connect(self.show_tab)
        for title, page in {
            "Spectrum": self.spectrum,
            "Why": self.why,
            "Runs": self.runs,
            "Model": self.model,
            "Evaluation": self.evaluation,
            "Library": self.library,
        }.items():
            self.tabs.addTab(page, title)
        if bar := self.tabs.tabBar():
            named(bar, "Lower panels")

    def _add_docks(self) -> None:
        overlay = label("Overlay")
        overlay.setObjectName("heading")
        overlay.setIndent(MARGIN)
        display = column(self.bands, overlay, self.overlay, None)
        review = column(self.detector, self.threshold, self.review)
        review.setStretchFactor(self.review, 1)
        for layout in (display, review):
            layout.setSpacing(0)
        areas: dict[Area, dict[str, QWidget]] = {
            Area.LeftDockWidgetArea: {
                "Scenes": self.scenes,
                "Display": _widget(display),
                "Regions": self.regions,
                "Masks": self.masks,
            },
            Area.RightDockWidgetArea: {"Review": _widget(review)},
            Area.BottomDockWidgetArea: {"Lower Tabs": self.tabs},
        }
        self.docks = Docks(self, self.workspace.settings, areas)
        campaign = self.workspace.campaign
        self.docks.offer("Scenes", False)
        campaign.changed.connect(lambda: self.docks.offer("Scenes", campaign.is_campaign))

    def choose_tool(self, kind: type[Tool]) -> None:
        for canvas in (self.canvas, self.twin):
            canvas.choose_tool(kind)
        self.toolbar.follow_tool(kind)
        self.status.hint.setText(kind.hint)

    def show_masks(self) -> None:
        self.docks.reveal("Masks")
        self.masks.expression.setFocus()

    def show_tab(self, index: int) -> None:
        self.docks.by_title["Lower Tabs"].show()
        self.tabs.setCurrentIndex(index)

    def sweep(self) -> None:
        result = self.workspace.runner.result
        if result and sweepable(result):
            SweepDialog(self, self.workspace).open()
        else:
            self.banner.say("This detector has no parameter to sweep.")

    def _show_preview(self, picture: Array) -> None:
        self.preview.picture = pixmap(picture)
        self._pages.setCurrentWidget(self.preview)
        self.preview.update()

    def _end_preview(self) -> None:
        if not self.workspace.opening.busy:
            self._pages.setCurrentWidget(self._scene if self.workspace.document.cube else self.welcome)

    def _show_scene(self) -> None:
        self._pages.setCurrentWidget(self._scene)
        if self.workspace.document.switching:
            return
        self._led = False
        if not self.status.hint.text():  # the first scene
            self.docks.show()
            self.status.hint.setText(self.canvas.tool.hint)
        self.canvas.setFocus()

    def _arrange_runs(self) -> None:
        comparer = self.workspace.comparer
        self.twin.setVisible(comparer.comparison is not None and comparer.arrangement == "side")

    def _offer_keys(self) -> None:
        """After a click on Run, the arrow keys should go to the gallery."""
        if self.focusWidget() is self.detector.run and len(self.workspace.reviewer.lineup.shown):
            self.review.focus_view()

    def _lead_to_why(self) -> None:
        """The first object to be chosen opens its explanation, unless the analyst is in another tab."""
        if self.workspace.reviewer.explanation and not self._led:
            self._led = True
            if self.tabs.currentWidget() is self.spectrum:
                self.tabs.setCurrentWidget(self.why)


def _widget(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget
