"""The same lineup as the gallery, as a table that can be sorted."""

from collections.abc import Callable
from typing import Any

import numpy as np
from PyQt6.QtCore import QAbstractTableModel, QModelIndex, QPoint, QRectF, Qt, pyqtSignal
from PyQt6.QtGui import QContextMenuEvent, QKeyEvent, QMouseEvent, QPainter, QShowEvent
from PyQt6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from hsiviewer.analysis.detection.result import readable
from hsiviewer.analysis.review.queue import ReviewQueue
from hsiviewer.gui.review.chips import Cards
from hsiviewer.gui.review.selecting import click, press
from hsiviewer.gui.state.workspace import Workspace
from hsiviewer.gui.widgets.controls import plain_tip
from hsiviewer.gui.widgets.tables import LEFT, RIGHT, Role, make_plain

CHIP = 34  # screen pixels
HEADINGS = {
    "host": "Rank",
    "sign": "Verdict",
    "material": "Material",
    "peak": "Peak",
    "pixels": "Pixels",
    "category": "Class",
    "note": "Note",
    "area": "m²",
    "row": "Row",
    "col": "Col",
    "scene": "Scene",
    "author": "Author",
}
TEXT_WIDTHS = {
    "sign": "Confirmed",
    "material": "m" * 9,
    "category": "m" * 5,
    "note": "m" * 9,
    "scene": "m" * 10,
    "author": "m" * 6,
}


def cell(queue: ReviewQueue, item: int, name: str) -> str:
    """Returns the text of one column for an item."""
    record = queue.items[item]
    review = queue.findings.get(item)
    scene = queue.scenes[queue.key(item)]
    match name:
        case "host":
            return f"{record['host'] + 1:,}" if record["host"] >= 0 else "+"
        case "sign":
            return review.verdict.capitalize() if review else ""
        case "peak":
            return "" if np.isnan(record["peak"]) else readable(float(record["peak"]))
        case "material":
            return queue.material(item)
        case "scene":
            return scene.name
        case "area":
            columns = scene.candidates.columns
            if not len(columns.get("area_m2", ())):
                return ""
            area = record["pixels"] * columns["area_m2"][0] / columns["pixels"][0]
            return f"{area:,.0f}" if area >= 100 else f"{area:.3g}"
        case "pixels" | "row" | "col":
            return str(record[name])
    return str(getattr(review, name, ""))


class _Rows(QAbstractTableModel):
    def __init__(self, workspace: Workspace, describe: Callable[[int], str]) -> None:
        super().__init__()
        self._reviewer = workspace.reviewer
        self._describe = describe
        self.names = list(HEADINGS)
        self._count = 0

    def refresh(self) -> None:
        if (count := len(self._reviewer.lineup.shown)) != self._count:
            self.beginResetModel()
            self._count = count
            self.endResetModel()

    def item(self, row: int) -> int | None:
        shown = self._reviewer.lineup.shown
        return int(shown[row]) if 0 <= row < len(shown) else None

    def rowCount(self, parent: QModelIndex | None = None) -> int:
        return self._count

    def columnCount(self, parent: QModelIndex | None = None) -> int:
        return len(self.names)

    def data(self, index: QModelIndex, role: int = Role.DisplayRole) -> Any:
        name = self.names[index.column()]
        if role == Role.TextAlignmentRole:
            return LEFT if name in TEXT_WIDTHS else RIGHT
        if (item := self.item(index.row())) is None:
            return None
        if role == Role.DisplayRole:
            return cell(self._reviewer.queue, item, name)
        return plain_tip(self._describe(item)) if role == Role.ToolTipRole else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Vertical:
            return None
        if role == Role.TextAlignmentRole:
            return LEFT if self.names[section] in TEXT_WIDTHS else RIGHT
        return HEADINGS[self.names[section]] if role == Role.DisplayRole else None


class _Cells(QStyledItemDelegate):
    """Shows the reviewer's selection, so that the table keeps none of its own."""

    def __init__(self, table: QTableView, rows: _Rows, workspace: Workspace, cards: Cards) -> None:
        super().__init__(table)
        self._rows = rows
        self._reviewer = workspace.reviewer
        self._cards = cards

    def paint(self, painter: QPainter | None, option: QStyleOptionViewItem, index: QModelIndex) -> None:
        if painter is None or (item := self._rows.item(index.row())) is None:
            return
        record = self._reviewer.queue.items[item]
        option = QStyleOptionViewItem(option)
        option.state &= ~QStyle.StateFlag.State_HasFocus
        if item in self._reviewer.lineup.selected:
            option.state |= QStyle.StateFlag.State_Selected
        elif not (record["listed"] or record["found"]):
            option.palette.setBrush(option.palette.ColorRole.Text, option.palette.placeholderText())
        super().paint(painter, option, index)
        if index.column() == 0:
            painter.save()
            square = QRectF(option.rect.left() + 2, option.rect.top() + 1, CHIP, CHIP)
            painter.setClipRect(square, Qt.ClipOperation.IntersectClip)
            self._cards.paint_chip(painter, square, item)
            painter.restore()


class CandidateTable(QTableView):
    menu_requested = pyqtSignal(QPoint)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._reviewer = workspace.reviewer
        cards = Cards(workspace)
        self.rows = _Rows(workspace, cards.description)
        self.rows.setParent(self)
        self.setModel(self.rows)
        self.setItemDelegate(_Cells(self, self.rows, workspace, cards))
        self.setAccessibleName("Candidates")
        self.setToolTip(
            "Click a heading to sort by it, again to reverse, and once more for the order of review."
        )
        self.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self._headings = make_plain(self, CHIP + 2)
        self._headings.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self._headings.setSortIndicatorShown(True)
        self._headings.setSortIndicatorClearable(True)
        self._headings.sortIndicatorChanged.connect(self._sort)
        self._reviewer.listed.connect(self._fit_columns)
        self._reviewer.chosen_changed.connect(self._redraw)
        workspace.display.image_changed.connect(self._redraw)

    def _sort(self, column: int, order: Qt.SortOrder) -> None:
        name = self.rows.names[column].replace("area", "pixels")
        sorting = (name, order == Qt.SortOrder.DescendingOrder) if column >= 0 else None
        if sorting != self._reviewer.lineup.arrangement.sorting:
            self._reviewer.arrange(sorting=sorting)

    def _redraw(self) -> None:
        self.rows.refresh()
        if self.isVisible() and (position := self._reviewer.lineup.position) is not None:
            self.scrollTo(self.rows.index(position, max(0, self.columnAt(0))))
        if viewport := self.viewport():
            viewport.update()

    def _fit_columns(self) -> None:
        """From each column's largest value, since measuring rows would make the widths jump."""
        queue = self._reviewer.queue
        metrics = self.fontMetrics()
        for column, name in enumerate(self.rows.names):
            if name in TEXT_WIDTHS or not len(queue.items):
                texts = [TEXT_WIDTHS.get(name, "")]
            else:
                values = np.nan_to_num(queue.items[name.replace("area", "pixels")])
                texts = [cell(queue, int(item), name) for item in (values.argmin(), values.argmax())]
                texts += ["0.0000"] * (name == "peak")
            width = max(map(metrics.horizontalAdvance, texts)) + (CHIP + 4) * (column == 0)
            self.setColumnWidth(column, max(width + 18, metrics.horizontalAdvance(HEADINGS[name]) + 24))
        mapped = any("area_m2" in scene.candidates.columns for scene in queue.scenes.values())
        self.setColumnHidden(self.rows.names.index("area"), not mapped)
        labelled = any("material" in scene.candidates.columns for scene in queue.scenes.values())
        self.setColumnHidden(self.rows.names.index("material"), not labelled)
        self.setColumnHidden(self.rows.names.index("scene"), len(queue.scenes) < 2)
        if self._reviewer.lineup.arrangement.sorting is None:
            self._headings.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)

    def showEvent(self, event: QShowEvent | None) -> None:
        self._redraw()

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event and (item := self.rows.item(self.rowAt(event.pos().y()))) is not None:
            click(self._reviewer, item, event)

    def contextMenuEvent(self, event: QContextMenuEvent | None) -> None:
        if event and self._reviewer.lineup.selected:
            self.menu_requested.emit(event.globalPos())

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        if event:
            press(self._reviewer, event, 1, max(1, self.height() // (CHIP + 2) - 1))
