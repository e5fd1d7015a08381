"""The scenes of a campaign, and how far the review of each is."""

from functools import partial

from PyQt6.QtCore import QItemSelectionModel, QModelIndex, QPoint, Qt, QTimer
from PyQt6.QtWidgets import QHeaderView, QMenu, QSizePolicy, QTreeView, QWidget

from hsiviewer.gui.campaign.progress import SceneRows
from hsiviewer.gui.dialogs.base import Answer, ask
from hsiviewer.gui.dialogs.choosers import Choosers
from hsiviewer.gui.state.workspace import Workspace
from hsiviewer.gui.widgets.controls import MARGIN, button, column, counted, named, row

Selection = QItemSelectionModel.SelectionFlag
REDRAW_DELAY_MS = 60  # so that a verdict shows its next chip first


class ScenesPanel(QWidget):
    def __init__(self, workspace: Workspace, choosers: Choosers) -> None:
        super().__init__()
        self._workspace = workspace
        self._runs = workspace.scene_runs
        self.rows = SceneRows(workspace)
        self.list = self._make_list()
        self.add = button(
            "Add…", "Add cubes to this campaign. You can also drop them here.", choosers.add_scenes
        )
        self.run = button(
            "Run", "Run every scene that has not been run with these settings.", self.run_or_stop
        )
        buttons = row(self.add, self.run)
        buttons.setStretchFactor(self.run, 1)
        self.setLayout(column(self.list, buttons, margin=MARGIN))
        self._soon = QTimer(self)
        self._soon.setSingleShot(True)
        self._soon.timeout.connect(self._redraw)
        for signal in (workspace.document.changed, workspace.reviewer.judged, workspace.reviewer.listed):
            signal.connect(self._redraw_soon)
        for signal in (
            workspace.campaign.changed,
            workspace.scenes.changed,
            workspace.feed.changed,
            self._runs.changed,
        ):
            signal.connect(self._redraw)

    def _make_list(self) -> QTreeView:
        view = named(QTreeView(), "Scenes")
        view.setModel(self.rows)
        view.setRootIsDecorated(False)
        view.setUniformRowHeights(True)
        view.setHeaderHidden(True)
        view.setMinimumHeight(3 * view.fontMetrics().height())
        view.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        view.setAllColumnsShowFocus(True)
        view.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        view.setSelectionMode(QTreeView.SelectionMode.ExtendedSelection)
        view.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # a click leaves the arrow keys with the gallery
        view.setToolTip("Click a scene to review it alone, or the first row to review all as one queue.")
        view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        view.customContextMenuRequested.connect(self._show_menu)
        view.clicked.connect(self._choose)
        view.activated.connect(self._choose)
        header = view.header()
        assert header
        header.setStretchLastSection(False)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        header.resizeSection(1, view.fontMetrics().horizontalAdvance("0,000 / 0,000"))
        return view

    def run_or_stop(self) -> None:
        if self._runs.running.busy:
            self._runs.running.cancel()
        else:
            self._runs.start(self.rows.outdated or [scene.id for scene in self._workspace.campaign.scenes])

    def step(self, rows: int) -> None:
        """Reviews the next scene alone, or the one before."""
        count = self.rows.rowCount() - 1
        row = (self.rows.row_of(self._workspace.document.scene) - 1 + rows) % count + 1
        self._choose(self._select(row))

    def show_all(self) -> None:
        self._choose(self._select(0))

    def _select(self, row: int) -> QModelIndex:
        index = self.rows.index(row, 0)
        if selection := self.list.selectionModel():
            selection.setCurrentIndex(index, Selection.ClearAndSelect | Selection.Rows)
        return index

    def _choose(self, index: QModelIndex) -> None:
        if len(self._selected()) > 1 and index.row():
            return
        key = self.rows.key(index.row())
        self._workspace.reviewer.show_scene(key)
        if key:
            self._workspace.scenes.step_to(key)

    def _selected(self) -> list[str]:
        rows = {index.row() for index in self.list.selectedIndexes()}
        return [key for row in sorted(rows) if (key := self.rows.key(row))]

    def _show_menu(self, point: QPoint) -> None:
        keys = self._selected()
        port = self.list.viewport()
        if not keys or port is None:
            return
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("Run", partial(self._runs.start, keys))
        if len(keys) == 1 and keys[0] in self._workspace.scenes.unreadable:
            menu.addAction("Find Its Cube…", partial(self._workspace.scenes.ask_for, keys[0]))
        menu.addAction("Remove from Campaign", partial(self._remove, set(keys)))
        menu.popup(port.mapToGlobal(point))

    def _remove(self, keys: set[str]) -> None:
        findings = sum(len(self._workspace.document.findings.get(key, ())) for key in keys)
        question = (
            f"Remove {counted(len(keys), 'scene')} and {counted(findings, 'finding')} from the campaign? "
            "This cannot be undone. No cube is deleted."
        )
        if (
            not findings
            or ask(self, "Remove Scenes", question, Answer.Yes | Answer.No, Answer.No) == Answer.Yes
        ):
            self._workspace.reviewer.show_scene(None)
            self._workspace.scenes.remove(keys)

    def _redraw_soon(self) -> None:
        if not self._soon.isActive():
            self._soon.start(REDRAW_DELAY_MS)

    def _redraw(self) -> None:
        if not self._workspace.campaign.is_campaign:
            return
        self.rows.refresh()
        if not self.list.currentIndex().isValid():
            self._select(self.rows.row_of(self._workspace.reviewer.lineup.arrangement.scene))
        if self._runs.running.busy:
            self.run.setText(f"Stop ({len(self._runs.waiting):,} left)")
        elif self.rows.outdated:
            self.run.setText(f"Run {counted(len(self.rows.outdated), 'scene')}")
        else:
            self.run.setText("Run all again")
