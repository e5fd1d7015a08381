"""The list of regions: their names, colours, roles and sizes."""

from collections.abc import Callable

from PyQt6.QtCore import QSignalBlocker, Qt
from PyQt6.QtGui import QColor
from PyQt6.QtWidgets import QColorDialog, QHeaderView, QSizePolicy, QTreeWidget, QTreeWidgetItem, QWidget

from hsiviewer.gui.state.workspace import Workspace
from hsiviewer.gui.widgets.controls import MARGIN, Choice, button, column, label, named, plain_tip, row
from hsiviewer.imaging import region
from hsiviewer.imaging.region import Region, Role

ROLES = {role: text.label for role, text in region.ROLES.items()}
ROLE_TIP = "\n".join(f"{text.label}: {text.explanation}" for text in region.ROLES.values())
NO_REGIONS = (
    "Regions are optional. Draw one to search only there, to ignore an area, or to say what is normal."
)


class RegionsPanel(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._document = workspace.document
        self._display = workspace.display
        self._shown: list[Region | None] = []  # the region that each row shows
        self.list = self._region_list()
        self.role = named(role_choice(ROLE_TIP, lambda role: self._change("Change role", role=role)), "Role")
        self._colour = button("Colour…", "Change the selected region's colour.", self._pick_colour)
        self.delete = button("Delete", "Delete the selected region.", self._document.delete_selected)
        self._hint = label(NO_REGIONS, hint=True, wrap=True)
        self.setLayout(
            column(self.list, self._hint, self.role, row(self._colour, self.delete), margin=MARGIN)
        )
        self.list.itemSelectionChanged.connect(self._select)
        self.list.itemActivated.connect(lambda item: self.list.editItem(item, 0))
        self.list.itemChanged.connect(self._rename)
        self._document.changed.connect(self._redraw)
        self._document.selection_changed.connect(self._redraw)
        self._display.summaries_changed.connect(self._redraw_sizes)

    def _region_list(self) -> QTreeWidget:
        tree = named(QTreeWidget(), "Regions")
        tree.setHeaderLabels(["Name", "Role", "Pixels"])
        tree.setRootIsDecorated(False)
        tree.setUniformRowHeights(True)
        tree.setMinimumHeight(44)
        tree.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        tree.setToolTip(
            "Double-click a region, or press Enter, to rename it. Only pixels with data are counted."
        )
        tree.setEditTriggers(QTreeWidget.EditTrigger.NoEditTriggers)
        header = tree.header()
        assert header
        # Fitting columns to their contents would measure every row again at each change of any.
        header.setStretchLastSection(False)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        header.resizeSection(1, self.fontMetrics().horizontalAdvance(ROLES["background"]) + 10)
        header.resizeSection(2, self.fontMetrics().horizontalAdvance("000,000") + 10)
        return tree

    def _select(self) -> None:
        chosen = self.list.selectedItems()
        self._document.select(self.list.indexOfTopLevelItem(chosen[0]) if chosen else None)

    def _rename(self, item: QTreeWidgetItem) -> None:
        index = self.list.indexOfTopLevelItem(item)
        self._shown[index] = None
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

    def _redraw_sizes(self) -> None:
        with QSignalBlocker(self.list):
            for index, each in enumerate(self._document.regions[: len(self._shown)]):
                item = self.list.topLevelItem(index)
                if item and item.text(2) != (size := self._size(each)):
                    item.setText(2, size)

    def _redraw(self) -> None:
        regions = self._document.regions
        selected = self._document.selected
        with QSignalBlocker(self.list):
            while len(self._shown) > len(regions):
                self._shown.pop()
                self.list.takeTopLevelItem(len(self._shown))
            for index, each in enumerate(regions[: len(self._shown)]):
                if each is not self._shown[index] and (item := self.list.topLevelItem(index)):
                    self._fill(item, each)
            self.list.addTopLevelItems(
                [self._fill(QTreeWidgetItem(), each) for each in regions[len(self._shown) :]]
            )
            self._shown = list(regions)
            chosen = None if selected is None else self.list.topLevelItem(selected)
            if self.list.selectedItems() != ([chosen] if chosen else []):
                self.list.clearSelection()
                self.list.setCurrentItem(chosen)
        self._hint.setVisible(not regions)
        for control in (self.role, self._colour, self.delete):
            control.setEnabled(selected is not None)
        if selected is not None:
            self.role.show_value(regions[selected].role)

    def _fill(self, item: QTreeWidgetItem, shown: Region) -> QTreeWidgetItem:
        item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
        for place, text in enumerate((shown.name, ROLES[shown.role], self._size(shown))):
            item.setText(place, text)
        item.setToolTip(0, plain_tip(shown.name))
        item.setToolTip(1, f"{ROLES[shown.role]}: {region.ROLES[shown.role].explanation}")
        item.setData(0, Qt.ItemDataRole.DecorationRole, QColor(shown.colour))
        item.setTextAlignment(2, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        return item

    def _size(self, shown: Region) -> str:
        summary = self._display.summary(shown)
        if summary is None:
            return "…"
        return f"{summary.pixels:,}" if summary.pixels < 1e6 else f"{summary.pixels / 1e6:.3g} M"


def role_choice(tip: str, action: Callable[[Role], object]) -> Choice:
    """Returns a list of the roles, each with its explanation as a tooltip."""
    choice = Choice({str(role): text for role, text in ROLES.items()}, tip, action)
    for index, text in enumerate(region.ROLES.values()):
        choice.setItemData(index, text.explanation, Qt.ItemDataRole.ToolTipRole)
    return choice
