"""The spectral library: its names, their plots, and searches for them."""

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import QStringListModel, Qt
from PyQt6.QtWidgets import QAbstractItemView, QLineEdit, QListView, QSplitter, QWidget

from hsiviewer.analysis.recipe.spectra import MOST_SPECTRA
from hsiviewer.formats.spectra.library import Library
from hsiviewer.gui.search.actions import SearchActions
from hsiviewer.gui.state.workspace import Workspace
from hsiviewer.gui.widgets.controls import MARGIN, Line, button, column, label, named, plain_tip, row
from hsiviewer.gui.widgets.plots import Plot, spectrum_curve

COLOURS = ("#2f8fd8", "#e07b1a", "#1faa7d", "#d45fa6", "#8a7be8", "#b59a00", "#d6524a", "#7d8794")
NO_LIBRARY = (
    "Open a library to search for its materials and to name what you find.\n"
    "It can be an ENVI, CSV, ASD, USGS or ECOSTRESS file, or a folder of them."
)


class LibraryPanel(QWidget):
    def __init__(self, workspace: Workspace, actions: SearchActions) -> None:
        super().__init__()
        self._document = workspace.document
        self._reviewer = workspace.reviewer
        self._searcher = workspace.searcher
        self._library: Library | None = None  # the one on show
        self._places: list[int] = []  # in that library, of the names in the list
        self.filter = named(QLineEdit(), "Search the names")
        self.filter.setPlaceholderText("Search the names")
        self.filter.setToolTip("Lists only the materials whose names hold all of these words.")
        self.filter.setClearButtonEnabled(True)
        self._model = QStringListModel(self)
        self.names = self._name_list()
        self.plot = Plot("Library spectra", "The selected materials, over the cube's range of wavelengths.")
        self.empty = label(NO_LIBRARY, hint=True, wrap=True)
        self.empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.summary = Line(hint=True)
        self.open = button("Open…", "Open a spectral library from a file.", actions.open_file)
        self.open_folder = button(
            "Open folder…", "Open all the libraries in a folder as one.", actions.open_folder
        )
        self.save = button(
            "Save findings…",
            "Save the spectra of the confirmed findings as a new library.",
            actions.save_findings,
        )
        self.search = button("", "", self._find, "primary")
        self._lay_out()
        self.filter.textChanged.connect(self._list_names)
        self.names.activated.connect(self._find)
        self._reviewer.explained.connect(self._follow_library)
        self._document.reviews_changed.connect(self._redraw_buttons)
        self._document.cube_changed.connect(self._redraw)
        self._redraw()

    def _name_list(self) -> QListView:
        names = named(QListView(), "Materials")
        names.setToolTip("Select materials to plot them. Double-click one to search for it.")
        names.setModel(self._model)
        names.setUniformItemSizes(True)
        names.setMinimumSize(120, 40)
        names.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        names.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        names.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        names.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        if selection := names.selectionModel():
            selection.selectionChanged.connect(self._redraw)
        return names

    def _lay_out(self) -> None:
        side = QWidget()
        side.setLayout(column(self.filter, self.names))
        self._body = QSplitter()
        self._body.setHandleWidth(12)
        self._body.setChildrenCollapsible(False)
        self._body.addWidget(side)
        self._body.addWidget(self.plot)
        self._body.setSizes([3500, 6500])
        buttons = row(self.open, self.open_folder, self.save, self.summary, self.search)
        buttons.setStretchFactor(self.summary, 1)
        layout = column(self._body, self.empty, buttons, margin=MARGIN)
        layout.setStretchFactor(self._body, 1)
        layout.setStretchFactor(self.empty, 1)
        self.setLayout(layout)

    @property
    def _selected(self) -> list[int]:
        return sorted(self._places[index.row()] for index in self.names.selectedIndexes())

    def _find(self) -> None:
        self._searcher.like_materials(self._selected or self._places)

    def _follow_library(self) -> None:
        if self._reviewer.library is not self._library:
            self.names.clearSelection()
            self._library = self._reviewer.library
            self.filter.clear()
            self._list_names()

    def _list_names(self) -> None:
        library = self._library
        self.names.clearSelection()
        self._places = library.search(self.filter.text()) if library else []
        self._model.setStringList([library.names[place] for place in self._places] if library else [])
        self._redraw()

    def _redraw(self) -> None:
        library = self._library
        self._body.setVisible(library is not None)
        self.empty.setVisible(library is None)
        shown = (self._selected or self._places)[: len(COLOURS)]
        self.plot.start(bool(shown))
        if library and shown:
            self._plot(library, shown)
        if library:
            total = len(library.names)
            count = f"{total:,}" if len(self._places) == total else f"{len(self._places):,} of {total:,}"
            facts = [f"{library.name}: {count} {'spectrum' if total == 1 else 'spectra'}.", *library.notes]
            self.summary.setText(" ".join(facts))
            self.summary.setToolTip(plain_tip("\n".join(facts)))
        self._redraw_buttons()

    def _plot(self, library: Library, places: list[int]) -> None:
        """A library may run far beyond the cube, and only the part that they share can be searched for."""
        cube = self._document.cube
        x = (
            np.arange(1.0, library.spectra.shape[1] + 1)
            if library.wavelengths is None
            else library.wavelengths
        )
        inside = np.ones(len(x), bool)
        if cube and cube.wavelengths is not None and library.wavelengths is not None:
            shared = (x >= cube.wavelengths.min()) & (x <= cube.wavelengths.max())
            inside = shared if shared.sum() > 1 else inside
        for place, colour in zip(places, COLOURS, strict=False):
            curve = spectrum_curve(x[inside], library.cleaned[place, inside], pen=pg.mkPen(colour))
            self.plot.draw(curve, library.names[place])
        self.plot.setLabel("bottom", "Band" if library.wavelengths is None else "Wavelength (nm)")

    def _redraw_buttons(self) -> None:
        count = len(self._selected or self._places)
        several = f"Find these {count:,}" if self._selected else f"Find all {count:,}"
        self.search.setText(several if count > 1 else "Find this material")
        self.search.setToolTip(
            f"Search for the selected materials, or for all that are listed, up to {MOST_SPECTRA}."
        )
        self.search.setEnabled(0 < count <= MOST_SPECTRA)
        self.save.setEnabled(self._searcher.has_confirmed)
