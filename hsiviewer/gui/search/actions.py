"""The commands of a search, and the dialogs that open and save spectral libraries."""

from functools import partial
from pathlib import Path

from PyQt6.QtWidgets import QFileDialog, QMenu, QWidget

from hsiviewer.gui.dialogs.choosers import ANY, Choosers
from hsiviewer.gui.shell.commands import Commands
from hsiviewer.gui.state.workspace import Workspace

LIBRARIES = f"{ANY};;Spectral libraries (*.sli *.hdr *.csv *.tsv *.txt *.asc *.sed)"


class SearchActions:
    def __init__(self, window: QWidget, workspace: Workspace, choosers: Choosers) -> None:
        self._window = window
        self._workspace = workspace
        self._choosers = choosers

    def fill(self, menu: QMenu, commands: Commands) -> None:
        document = self._workspace.document
        searcher = self._workspace.searcher
        add = partial(commands.add, menu, when=lambda: document.cube)
        add(
            "Find More Like This",
            searcher.like_chosen,
            "Ctrl+F",
            when=lambda: self._workspace.reviewer.chosen,
        )
        add("End Search", searcher.end, when=lambda: document.recipe.method.detector.takes_spectra)
        menu.addSeparator()
        add("Open Spectral Library…", self.open_file)
        add("Open Folder of Spectra…", self.open_folder)
        add("Save Findings as Library…", self.save_findings, when=lambda: searcher.has_confirmed)

    def open_file(self) -> None:
        self._choosers.existing("Open a Spectral Library", self._workspace.reviewer.load_library, LIBRARIES)

    def open_folder(self) -> None:
        title = "Open a Folder of Spectra"
        if name := QFileDialog.getExistingDirectory(self._window, title, str(self._choosers.folder)):
            self._workspace.reviewer.load_library(Path(name))

    def save_findings(self) -> None:
        title = "Save the Confirmed Findings as a Library"
        if path := self._choosers.new(title, {"CSV": (".csv",)}, "-library"):
            self._workspace.searcher.save_findings(path)
