"""The ranked list of what was found."""

from typing import Any

import numpy as np
from PyQt6.QtCore import QAbstractTableModel, QModelIndex, Qt
from PyQt6.QtWidgets import QHeaderView, QTableView

from hsiviewer.algorithms.arrays import Array
from hsiviewer.gui.workspace import Workspace

COLUMNS = {  # heading, format
    "rank": ("Rank", ","),
    "peak": ("Peak score", ".5g"),
    "pixels": ("Pixels", ","),
    "area_m2": ("Area (m²)", ",.6g"),
    "row": ("Row", ""),
    "col": ("Column", ""),
    "latitude": ("Latitude", ".6f"),
    "longitude": ("Longitude", ".6f"),
}
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class _Table(QAbstractTableModel):
    def __init__(self, parent: QTableView) -> None:
        super().__init__(parent)
        self.columns: dict[str, Array] = {}
        self.order: Array = np.empty(0, int)
        self._names: list[str] = []
        self._sorting = 0, Qt.SortOrder.AscendingOrder

    def show(self, columns: dict[str, Array]) -> None:
        self.beginResetModel()
        self.columns = columns
        self._names = [name for name in COLUMNS if name in columns]
        column, direction = self._sorting
        values = columns[self._names[column if column < len(self._names) else 0]] if columns else np.empty(0)
        self.order = np.argsort(
            values if direction == Qt.SortOrder.AscendingOrder else -values, kind="stable"
        )
        self.endResetModel()

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self._sorting = column, order
        self.show(self.columns)

    def rowCount(self, parent: QModelIndex | None = None) -> int:
        return len(self.order)

    def columnCount(self, parent: QModelIndex | None = None) -> int:
        return len(self._names)

    def data(self, index: QModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == Qt.ItemDataRole.DisplayRole:
            name = self._names[index.column()]
            return format(self.columns[name][self.order[index.row()]].item(), COLUMNS[name][1])
        return RIGHT if role == Qt.ItemDataRole.TextAlignmentRole else None

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> Any:
        if role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal:
            return COLUMNS[self._names[section]][0]
        return None


class DetectionsPanel(QTableView):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._display, self._runner = workspace.display, workspace.runner
        self._table = _Table(self)
        self.setModel(self._table)
        self.setToolTip("Click a detection, or step with Up and Down, to centre it and see its spectrum.")
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        across, down, selection = self.horizontalHeader(), self.verticalHeader(), self.selectionModel()
        assert across is not None and down is not None and selection
        across.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        across.setResizeContentsPrecision(0)  # measure the visible rows only
        across.setMinimumSectionSize(self.fontMetrics().horizontalAdvance("000,000"))
        across.setDefaultAlignment(RIGHT)
        across.setHighlightSections(False)
        down.hide()
        down.setDefaultSectionSize(self.fontMetrics().height() + 6)
        self.sortByColumn(0, Qt.SortOrder.AscendingOrder)
        self.setSortingEnabled(True)
        selection.selectionChanged.connect(self._visit)
        self._runner.findings_changed.connect(self._redraw)

    def step(self, rows: int) -> None:
        self.selectRow(max(0, self.currentIndex().row() + rows))

    def _visit(self) -> None:
        if chosen := self.selectedIndexes():
            row, col = (
                int(self._table.columns[name][self._table.order[chosen[0].row()]]) for name in ("row", "col")
            )
            self._display.probe(row, col)
            self._display.centre_requested.emit(row, col)

    def _redraw(self) -> None:
        columns = {} if self._runner.detections is None else self._runner.detections.columns
        if columns is not self._table.columns:
            self._table.show(columns)
