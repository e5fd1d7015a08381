"""A sortable table over columns of numpy arrays, which stays smooth at any length."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from PyQt6.QtCore import QAbstractTableModel, QModelIndex, Qt, pyqtSignal
from PyQt6.QtGui import QFocusEvent
from PyQt6.QtWidgets import QHeaderView, QTableView

from hsiviewer.algorithms.arrays import Array

Role = Qt.ItemDataRole
Headings = Mapping[
    str, tuple[str, Callable[[Any], str]]
]  # column name: its heading, and how to write a value
LEFT, RIGHT = (
    side | Qt.AlignmentFlag.AlignVCenter for side in (Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight)
)
TEXT_WIDTH = 7  # ems


class Columns(QAbstractTableModel):
    def __init__(self, headings: Headings) -> None:
        super().__init__()
        self.headings = dict(headings)
        self.columns: dict[str, Array] = {}
        self.names: list[str] = []
        self.order: Array = np.empty(0, int)  # for each row on screen, its place in the columns
        self._sorting = -1, Qt.SortOrder.AscendingOrder

    def show(self, columns: dict[str, Array]) -> None:
        self.beginResetModel()
        self.columns = columns
        self.names = [name for name in self.headings if name in columns]
        column, direction = self._sorting
        self.order = np.arange(len(columns[self.names[0]]) if columns else 0)
        if 0 <= column < len(self.names):
            keys = np.unique(columns[self.names[column]], return_inverse=True)[1]
            self.order = np.argsort(
                keys if direction == Qt.SortOrder.AscendingOrder else -keys, kind="stable"
            )
        self.endResetModel()

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self._sorting = column, order
        self.show(self.columns)

    def rowCount(self, parent: QModelIndex | None = None) -> int:
        return len(self.order)

    def columnCount(self, parent: QModelIndex | None = None) -> int:
        return len(self.names)

    def data(self, index: QModelIndex, role: int = Role.DisplayRole) -> Any:
        name = self.names[index.column()]
        if role in (Role.DisplayRole, Role.EditRole):
            return self.headings[name][1](self.columns[name][self.order[index.row()]])
        return self._alignment(name) if role == Role.TextAlignmentRole else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Vertical or section >= len(self.names):
            return None
        if role == Role.DisplayRole:
            return self.headings[self.names[section]][0]
        return self._alignment(self.names[section]) if role == Role.TextAlignmentRole else None

    def _alignment(self, name: str) -> Qt.AlignmentFlag:
        return RIGHT if self.columns[name].dtype.kind in "iuf" else LEFT


def make_plain(table: QTableView, row_height: int) -> QHeaderView:
    """Gives a table the look that all of ours share, and returns its headings."""
    table.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
    table.setShowGrid(False)
    table.setWordWrap(False)
    table.setTabKeyNavigation(False)
    across = table.horizontalHeader()
    down = table.verticalHeader()
    assert across is not None
    assert down is not None
    across.setHighlightSections(False)
    across.setStretchLastSection(True)
    down.hide()
    down.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
    down.setDefaultSectionSize(row_height)
    return across


class Table(QTableView):
    chosen = pyqtSignal(int)  # a place in the columns

    def __init__(self, model: Columns, name: str, tip: str) -> None:
        super().__init__()
        self.rows = model
        model.setParent(self)
        self.setModel(model)
        self.setAccessibleName(name)
        self.setToolTip(tip)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setEditTriggers(QTableView.EditTrigger.DoubleClicked)
        headings = make_plain(self, self.fontMetrics().height() + 6)
        headings.setResizeContentsPrecision(0)  # measure the visible rows only
        selection = self.selectionModel()
        assert selection
        self.sortByColumn(-1, Qt.SortOrder.AscendingOrder)
        self.setSortingEnabled(True)
        selection.selectionChanged.connect(self._announce)
        model.modelReset.connect(self._fit_columns)

    def focusInEvent(self, event: QFocusEvent | None) -> None:
        """Qt makes the first row current without choosing it, and Down would then skip that row."""
        super().focusInEvent(event)
        if not self.selectedIndexes():
            self.setCurrentIndex(QModelIndex())

    def _announce(self) -> None:
        if selected := self.selectedIndexes():
            self.chosen.emit(int(self.rows.order[selected[0].row()]))

    def _fit_columns(self) -> None:
        """From each column's extremes, since measuring rows would make the widths jump while scrolling."""
        metrics = self.fontMetrics()
        icon = self.iconSize().width()
        for place, name in enumerate(self.rows.names):
            (heading, write) = self.rows.headings[name]
            values = self.rows.columns[name]
            numeric = values.dtype.kind in "iuf" and len(values)
            texts = [write(values.min()), write(values.max())] if numeric else ["m" * TEXT_WIDTH]
            widest = max(map(metrics.horizontalAdvance, texts)) + (icon + 8 if icon > 0 and not place else 0)
            self.setColumnWidth(place, max(widest, metrics.horizontalAdvance(heading)) + 18)
