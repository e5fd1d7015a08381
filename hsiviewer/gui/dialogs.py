"""The questions that the window asks."""

from pathlib import Path

from PyQt6.QtWidgets import QFileDialog, QInputDialog, QMessageBox, QWidget

from hsiviewer import __version__
from hsiviewer.analysis.export import EXPORTS
from hsiviewer.gui.workspace import Workspace

CUBES = "All files (*);;ENVI headers and MATLAB files (*.hdr *.mat)"  # ENVI data often has no suffix
RECIPES = "Recipes (*.json)"
GESTURES = {
    "Pan, in any tool": "Middle-drag, or Space+drag",
    "Zoom": "Wheel, + and −; F fits, 1 is one to one",
    "Spectrum": "Click; Shift+click pins it",
    "Add to the selected region": "Hold Shift while drawing",
    "Close a polygon": "Enter, double-click or right-click",
    "See beneath the overlay": "Hold H",
    "Run, cancel": "Ctrl+R, Esc",
    "Step through detections": "Up and Down",
    "Switch bands off or on": "Drag across the spectrum",
}


class Dialogs:
    def __init__(self, window: QWidget, workspace: Workspace) -> None:
        self._window, self._workspace = window, workspace

    def _folder(self) -> Path:
        recent = self._workspace.recent_files
        return recent[0].parent if recent else Path.home()

    def open(self) -> None:
        if name := QFileDialog.getOpenFileName(self._window, "Open a Cube", str(self._folder()), CUBES)[0]:
            self._workspace.open(Path(name))

    def choose_variable(self, path: Path, names: list[str]) -> None:
        name, chosen = QInputDialog.getItem(
            self._window, "Open a Cube", "This file holds several cubes. Open:", names, editable=False
        )
        if chosen:
            self._workspace.open(path, name)

    def export(self) -> None:
        if not (
            name := QFileDialog.getExistingDirectory(self._window, "Export to a Folder", str(self._folder()))
        ):
            return
        if present := [file for file in EXPORTS if Path(name, file).exists()]:
            question = f"This folder already holds {', '.join(present)}. Replace them?"
            if QMessageBox.question(self._window, "Export", question) != QMessageBox.StandardButton.Yes:
                return
        self._workspace.export(Path(name))

    def load_recipe(self) -> None:
        if name := QFileDialog.getOpenFileName(self._window, "Load a Recipe", str(self._folder()), RECIPES)[
            0
        ]:
            self._workspace.load_recipe(Path(name))

    def save_recipe(self) -> None:
        if name := QFileDialog.getSaveFileName(
            self._window, "Save the Recipe", str(self._folder() / "recipe.json"), RECIPES
        )[0]:
            self._workspace.save_recipe(Path(name))

    def gestures(self) -> None:
        rows = "".join(
            f"<tr><td><b>{action}</b></td><td>{gesture}</td></tr>" for action, gesture in GESTURES.items()
        )
        QMessageBox.about(
            self._window, "Gestures", f"<table cellspacing='6' style='white-space: nowrap'>{rows}</table>"
        )

    def about(self) -> None:
        QMessageBox.about(
            self._window,
            "About",
            f"<b>HSI Viewer {__version__}</b><p>Finds anomalies in hyperspectral images.</p>",
        )
