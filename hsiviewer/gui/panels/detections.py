"""The ranked list of what was found, and the verdicts on it."""

from functools import partial
from typing import Any

import numpy as np
from PyQt6.QtCore import QModelIndex, QSignalBlocker, QSize, Qt
from PyQt6.QtGui import QColor, QIcon
from PyQt6.QtWidgets import QSpinBox, QWidget

from hsiviewer.algorithms.arrays import Array
from hsiviewer.analysis.detection.result import readable
from hsiviewer.analysis.review.review import Verdict
from hsiviewer.gui.shell.theme import VERDICT_COLOURS
from hsiviewer.gui.state.workspace import Workspace
from hsiviewer.gui.widgets.controls import button, column, label, named, pixmap, plain_tip, row
from hsiviewer.gui.widgets.tables import Columns, Headings, Role, Table
from hsiviewer.imaging.pictures.thumbnails import thumbnail

THUMBNAIL = 30  # screen pixels
HEADINGS: Headings = {
    "rank": ("Rank", "{:,}".format),
    "peak": ("Peak", lambda peak: readable(float(peak))),
    "pixels": ("Pixels", "{:,}".format),
    "area_m2": ("m²", lambda area: f"{area:,.0f}" if area >= 100 else f"{area:.3g}"),
    "row": ("Row", str),
    "col": ("Col", str),
    "verdict": ("Verdict", str.capitalize),
    "note": ("Note", str),
}


class _Detections(Columns):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(HEADINGS)
        self._display, self._reviewer = workspace.display, workspace.reviewer
        self._thumbnails: dict[int, QIcon] = {}
        self._reviewer.listed.connect(self._list)
        self._reviewer.judged.connect(self._refresh)
        self._display.image_changed.connect(self._thumbnails.clear)
        self._display.image_changed.connect(self._refresh)

    def _list(self) -> None:
        detections = self._reviewer.detections
        self._thumbnails.clear()
        self.show({} if detections is None else detections.columns | self._said(len(detections)))

    def _refresh(self) -> None:
        """In place, so that a row stays where it is when its verdict changes."""
        if len(self.order):
            self.columns |= self._said(len(self.order))
            self.dataChanged.emit(self.index(0, 0), self.index(len(self.order) - 1, len(self.names) - 1))

    def _said(self, count: int) -> dict[str, Array]:
        verdicts, notes = np.full((2, count), "", object)
        for rank, review in self._reviewer.reviews.items():
            verdicts[rank - 1], notes[rank - 1] = review.verdict, review.note
        return {"verdict": verdicts, "note": notes}

    def data(self, index: QModelIndex, role: int = Role.DisplayRole) -> Any:
        name, place = self.names[index.column()], int(self.order[index.row()])
        if role == Role.DecorationRole and name == "rank":
            return self._thumbnail(place)
        if role == Role.DecorationRole and name == "verdict" and (verdict := self.columns[name][place]):
            return _dot(VERDICT_COLOURS[verdict])
        if role == Role.ToolTipRole and name == "note" and (note := self.columns[name][place]):
            return plain_tip(note)
        if role == Role.ToolTipRole and name in ("row", "col") and "latitude" in self.columns:
            return "Latitude {:.6f}, longitude {:.6f}".format(
                *(self.columns[key][place] for key in ("latitude", "longitude"))
            )
        return super().data(index, role)

    def flags(self, index: QModelIndex) -> Qt.ItemFlag:
        editable = index.isValid() and self.names[index.column()] == "note"
        return super().flags(index) | (Qt.ItemFlag.ItemIsEditable if editable else Qt.ItemFlag.NoItemFlags)

    def setData(self, index: QModelIndex, value: Any, role: int = Role.EditRole) -> bool:
        if value != self.data(index):
            self._reviewer.judge(int(self.order[index.row()]) + 1, note=value)
        return True

    def _thumbnail(self, place: int) -> QIcon | None:
        picture, detections = self._display.image, self._reviewer.detections
        if place not in self._thumbnails and picture is not None and detections:
            image = pixmap(thumbnail(picture, self._reviewer.ranks, detections[place], 2 * THUMBNAIL))
            icon = self._thumbnails[place] = QIcon(image)
            icon.addPixmap(image, QIcon.Mode.Selected)  # or the selection would tint it
        return self._thumbnails.get(place)


def _dot(colour: str) -> Any:
    dot = np.zeros((9, 9, 4), np.uint8)
    dot[np.hypot(*np.ogrid[-4:5, -4:5]) < 4.5] = QColor(colour).getRgb()
    return pixmap(dot)


class DetectionsPanel(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._document, self._reviewer = workspace.document, workspace.reviewer
        self.table = Table(
            _Detections(workspace),
            "Detections",
            "Click a detection, or step with Up and Down, to centre it and see why it was found.",
            THUMBNAIL + 2,
        )
        self.table.setIconSize(QSize(THUMBNAIL, THUMBNAIL))
        self.confirm = button("Confirm", "A real find (G).", partial(self.judge, "confirmed"))
        self.reject = button("Reject", "A false alarm (B).", partial(self.judge, "rejected"))
        self.learn = button(
            "Reject and learn",
            "A false alarm: add it to the background and refit, so that others like it fall in rank (L).",
            partial(self.judge, "rejected", learn=True),
        )
        self.smallest = self._size_box(
            "min_pixels", 1, "Smallest object", "Leave out objects of fewer pixels."
        )
        self.largest = self._size_box("max_pixels", 0, "Largest object", "Leave out objects of more pixels.")
        self.largest.setSpecialValueText("any")
        sizes = label("Pixels", hint=True), self.smallest, label("to", hint=True), self.largest
        self.setLayout(column(self.table, row(self.confirm, self.reject, self.learn, None, *sizes)))
        self.table.chosen.connect(self._choose)
        self.table.rows.modelReset.connect(self._show_choice)
        self._reviewer.chosen_changed.connect(self._show_choice)
        self._document.changed.connect(self._show_sizes)

    def judge(self, verdict: Verdict, learn: bool = False) -> None:
        """Of the chosen detection, and move on."""
        if chosen := self._reviewer.chosen:
            self._reviewer.judge(chosen.rank, learn, verdict=verdict)
            self.table.step(1 if verdict else 0)

    def edit_note(self) -> None:
        rows = self.table.rows
        self.table.setCurrentIndex(rows.index(self.table.currentIndex().row(), rows.names.index("note")))
        self.table.edit(self.table.currentIndex())

    def _size_box(self, field: str, least: int, name: str, tip: str) -> QSpinBox:
        box = named(QSpinBox(), name)
        box.setRange(least, 999_999)
        box.setToolTip(tip)
        box.setKeyboardTracking(False)
        box.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
        box.setFixedWidth(self.fontMetrics().horizontalAdvance("00000") + 10)
        box.valueChanged.connect(partial(self._limit, field))
        return box

    def _limit(self, field: str, pixels: int) -> None:
        """The other limit gives way."""
        recipe = self._document.recipe
        if field == "min_pixels":
            self._document.set(
                min_pixels=pixels,
                max_pixels=recipe.method.max_pixels and max(pixels, recipe.method.max_pixels),
            )
        else:
            self._document.set(
                max_pixels=pixels or None, min_pixels=min(recipe.method.min_pixels, pixels or 999_999)
            )

    def _show_sizes(self) -> None:
        recipe = self._document.recipe
        for box, pixels in (
            (self.smallest, recipe.method.min_pixels),
            (self.largest, recipe.method.max_pixels or 0),
        ):
            with QSignalBlocker(box):
                box.setValue(min(pixels, box.maximum()))

    def _choose(self, place: int) -> None:
        self._reviewer.choose(place + 1)

    def _show_choice(self) -> None:
        chosen = self._reviewer.chosen
        for control in (self.confirm, self.reject, self.learn):
            control.setEnabled(chosen is not None)
        if chosen and len(rows := np.flatnonzero(self.table.rows.order == chosen.rank - 1)):
            with QSignalBlocker(self.table):
                self.table.selectRow(int(rows[0]))
