"""The list of regions: their names, colours, roles and sizes."""

from PyQt6.QtCore import QSignalBlocker, Qt
from PyQt6.QtGui import QColor
from PyQt6.QtWidgets import QColorDialog, QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from hsiviewer.gui.state.workspace import Workspace
from hsiviewer.gui.widgets.controls import MARGIN, Choice, button, column, label, named, row
from hsiviewer.imaging.region import ROLES as ROLE_TEXTS

ROLES = {role: text.label for role, text in ROLE_TEXTS.items()}
ROLE_TIP = (
    "Background is what normal looks like. Targets are examples for the SVM. "
    "Excluded ground is never learnt from. "
    "Learnt objects are false alarms that weigh heavily in the background."
)


class RegionsPanel(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._document, self._display = workspace.document, workspace.display
        self.list = named(QTreeWidget(), "Regions")
        self.list.setHeaderLabels(["Name", "Role", "Pixels"])
        self.list.setRootIsDecorated(False)
        self.list.setMinimumHeight(44)
        self.list.setToolTip(
            "Double-click a region, or press Enter, to rename it. Pixels counts those with data."
        )
        self.list.setEditTriggers(QTreeWidget.EditTrigger.NoEditTriggers)
        header = self.list.header()
        assert header
        header.setStretchLastSection(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.role = named(
            Choice(ROLES, ROLE_TIP, lambda role: self._change("Change role", role=role)), "Role"
        )
        self._colour = button("Colour…", "Change the selected region's colour.", self._pick_colour)
        self.delete = button("Delete", "Delete the selected region.", self._document.delete_selected)
        for small in (self._colour, self.delete):
            small.setFixedWidth(self.fontMetrics().horizontalAdvance(small.text()) + 16)
        self._hint = label(
            "Draw over ordinary ground to say what normal looks like, or just press Run.",
            hint=True,
            wrap=True,
        )
        self.setLayout(
            column(self.list, self._hint, row(self.role, self._colour, self.delete), margin=MARGIN)
        )
        self.list.itemSelectionChanged.connect(self._select)
        self.list.itemActivated.connect(lambda item: self.list.editItem(item, 0))
        self.list.itemChanged.connect(self._rename)
        for signal in (
            self._document.changed,
            self._document.selection_changed,
            self._display.summaries_changed,
        ):
            signal.connect(self._redraw)

    def _select(self) -> None:
        chosen = self.list.selectedItems()
        self._document.select(self.list.indexOfTopLevelItem(chosen[0]) if chosen else None)

    def _rename(self, item: QTreeWidgetItem) -> None:
        index = self.list.indexOfTopLevelItem(item)
        if name := item.text(0).strip():
            self._document.replace_region(
                "Rename region", index, self._document.regions[index].changed(name=name)
            )
        self._redraw()

    def _change(self, text: str, **fields: str) -> None:
        if (index := self._document.selected) is not None:
            self._document.replace_region(text, index, self._document.regions[index].changed(**fields))

    def _pick_colour(self) -> None:
        assert self._document.selected is not None
        colour = QColorDialog.getColor(QColor(self._document.regions[self._document.selected].colour), self)
        if colour.isValid():
            self._change("Change colour", colour=colour.name())

    def _redraw(self) -> None:
        regions, selected = self._document.regions, self._document.selected
        with QSignalBlocker(self.list):
            while self.list.topLevelItemCount() > len(regions):
                self.list.takeTopLevelItem(len(regions))
            for index, region in enumerate(regions):
                item, summary = (
                    self.list.topLevelItem(index) or QTreeWidgetItem(self.list),
                    self._display.summary(region),
                )
                item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
                for place, text in enumerate(
                    (region.name, ROLES[region.role], f"{summary.pixels:,}" if summary else "…")
                ):
                    item.setText(place, text)
                item.setData(0, Qt.ItemDataRole.DecorationRole, QColor(region.colour))
                item.setTextAlignment(2, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
                item.setSelected(index == selected)
        self._hint.setVisible(not regions)
        for control in (self.role, self._colour, self.delete):
            control.setEnabled(selected is not None)
        if selected is not None:
            self.role.show_value(regions[selected].role)
