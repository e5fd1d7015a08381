"""The dialogs that open and save spectral libraries."""

from pathlib import Path

from PyQt6.QtWidgets import QFileDialog, QWidget

from hsiviewer.gui.dialogs.choosers import ANY, Choosers
from hsiviewer.gui.state.workspace import Workspace

LIBRARIES = f"{ANY};;Spectral libraries (*.sli *.hdr *.csv *.tsv *.txt *.asc *.sed)"


class LibraryFiles:
    def __init__(self, window: QWidget, workspace: Workspace, choosers: Choosers) -> None:
        self._window = window
        self._workspace = workspace
        self._choosers = choosers

    def open_file(self) -> None:
        self._choosers.existing("Open a Spectral Library", self._workspace.reviewer.load_library, LIBRARIES)

    def open_folder(self) -> None:
        title = "Open a Folder of Spectra"
        if name := QFileDialog.getExistingDirectory(self._window, title, str(self._choosers.folder)):
            self._workspace.reviewer.load_library(Path(name))

    def save_findings(self) -> None:
        path = self._choosers.new("Save the Confirmed Findings as a Library", {"CSV": (".csv",)}, "-library")
        if path and (project := self._workspace.project()):
            self._workspace.searcher.save_findings(path, project)
