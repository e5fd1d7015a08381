"""Choosing files to open and save, and the questions that go with them."""

from collections.abc import Callable
from pathlib import Path

from PyQt6.QtWidgets import QApplication, QFileDialog, QInputDialog, QWidget

from hsiviewer.analysis.detection.result import Result
from hsiviewer.analysis.project.project import SUFFIX
from hsiviewer.analysis.project.scene import ChangedCube
from hsiviewer.analysis.recipe.replay import needs_recipe_file
from hsiviewer.formats import FILE_PATTERNS
from hsiviewer.formats.regions.files import IMPORTED_FORMATS, REGION_FORMATS
from hsiviewer.gui.dialogs.base import Answer, ask
from hsiviewer.gui.state.autosave import Leftover
from hsiviewer.gui.state.campaign.scenes import Retry
from hsiviewer.gui.state.workspace import Workspace

Kinds = dict[str, tuple[str, ...]]  # a label, and its suffixes
PROJECTS: Kinds = {"HSI Viewer projects": (SUFFIX,)}
RECIPES: Kinds = {"Recipes": (".json",)}
ANY = "All files (*)"  # first, since ENVI data often has no suffix
CUBES = f"{ANY};;Cubes ({' '.join(FILE_PATTERNS)});;HSI Viewer projects (*{SUFFIX})"


def _filters(kinds: Kinds) -> dict[str, tuple[str, ...]]:
    return {
        f"{label} ({' '.join('*' + suffix for suffix in suffixes)})": suffixes
        for label, suffixes in kinds.items()
    }


class Choosers:
    def __init__(self, window: QWidget, workspace: Workspace) -> None:
        self._window = window
        self._workspace = workspace
        self._files = workspace.files

    @property
    def folder(self) -> Path:
        recent = self._workspace.recent_files
        return recent[0].parent if recent else Path.home()

    def existing(self, title: str, use: Callable[[Path], object], filters: str = ANY) -> None:
        if name := QFileDialog.getOpenFileName(self._window, title, str(self.folder), filters)[0]:
            use(Path(name))

    def new(self, title: str, kinds: Kinds, ending: str = "") -> Path | None:
        """A file to write, named after the scene, with a suffix of the kind chosen."""
        cube = self._workspace.document.cube
        filters = _filters(kinds)
        stem = cube.files[0].stem if cube and cube.files else "demo"
        if kinds is PROJECTS and self._workspace.campaign.is_campaign:
            stem = "campaign"
        suggested = self.folder / f"{stem}{ending}{next(iter(kinds.values()))[0]}"
        name, chosen = QFileDialog.getSaveFileName(self._window, title, str(suggested), ";;".join(filters))
        if not name:
            return None
        path = Path(name)
        suffixes = filters.get(chosen) or next(iter(kinds.values()))
        if path.suffix.lower() in suffixes or (
            path != suggested and any(path.suffix.lower() in s for s in kinds.values())
        ):
            return path
        path = path.with_suffix(suffixes[0]) if path == suggested else path.with_name(path.name + suffixes[0])
        question = f"{path.name} already exists. Replace it?"  # the file dialog asked about another name
        replace = (
            not path.exists()
            or ask(self._window, title, question, Answer.Yes | Answer.No, Answer.No) == Answer.Yes
        )
        return path if replace else None

    # Scenes and projects

    def open(self, path: Path | None = None) -> None:
        if path is None:
            self.existing("Open a Cube or Project", self.open, CUBES)
        elif self.may_leave():
            self._workspace.open(path)

    def open_demo(self) -> None:
        if self.may_leave():
            self._workspace.open_demo()

    def recover(self, leftover: Leftover) -> None:
        if self.may_leave():
            self._workspace.recover(leftover)

    def choose_variable(self, path: Path, names: list[str]) -> None:
        name, chosen = QInputDialog.getItem(
            self._window, "Open a Cube", "This file holds several cubes. Open:", names, editable=False
        )
        if chosen:
            self._workspace.open(path, name)

    def add_scenes(self) -> None:
        if names := QFileDialog.getOpenFileNames(self._window, "Add Scenes", str(self.folder), CUBES)[0]:
            self._workspace.add_scenes([Path(name) for name in names])

    def add_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(self._window, "Add a Folder of Scenes", str(self.folder)):
            self._workspace.add_scenes([Path(name)])

    def find_cube(self, error: Exception, retry: Retry) -> None:
        question = str(error)
        answers = Answer.Open | Answer.Cancel
        if isinstance(error, ChangedCube):
            question += " If it shows the same ground, as after a new calibration, choose Ignore to use it."
            answers |= Answer.Ignore
        answer = ask(self._window, "Find the Cube", question, answers, Answer.Open)
        if answer == Answer.Open:
            self.existing("Find the Project's Cube", retry, CUBES)
        elif answer == Answer.Ignore:
            retry(None)

    def may_leave(self) -> bool:
        """Says whether the project may be closed. It asks first if there is unsaved work."""
        autosave = self._workspace.autosave
        cube = self._workspace.document.cube
        if cube is None or not autosave.unsaved:
            return True
        question = f"Save your work on {cube.name} as a project?"
        if self._workspace.campaign.is_campaign:
            question = "Save your work on this campaign?"
        answer = ask(
            self._window, "Unsaved Work", question, Answer.Save | Answer.Discard | Answer.Cancel, Answer.Save
        )
        if answer == Answer.Discard:
            autosave.waive()
        return answer == Answer.Discard or (answer == Answer.Save and self.save())

    def save(self) -> bool:
        path = self._workspace.autosave.path
        return self._workspace.save(path) if path else self.save_as()

    def save_as(self) -> bool:
        path = self.new("Save the Project", PROJECTS)
        return path is not None and self._workspace.save(path)

    # Parts of the work

    def load_recipe(self) -> None:
        self.existing("Load a Recipe", self._files.load_recipe, ";;".join(_filters(RECIPES)))

    def save_recipe(self) -> None:
        if path := self.new("Save the Recipe", RECIPES, "-recipe"):
            self._files.save_recipe(path)

    def import_regions(self) -> None:
        self.existing(
            "Import Regions", self._files.import_regions, ";;".join([ANY, *_filters(IMPORTED_FORMATS)])
        )

    def export_regions(self) -> None:
        if path := self.new("Export Regions", REGION_FORMATS, "-regions"):
            self._files.export_regions(path)

    def export_spectra(self) -> None:
        if path := self.new("Export Spectra", {"CSV": (".csv",)}, "-spectra"):
            self._files.export_spectra(path)

    def load_truth(self) -> None:
        self.existing("Load the Truth: a Mask or Regions", self._files.load_truth)

    def copy_run(self, write: Callable[[Result, Path], str]) -> None:
        """As text that gives the result again. Regions take a recipe file, which the text then names."""
        result = self._workspace.runner.result
        clipboard = QApplication.clipboard()
        path = Path()
        assert result
        assert clipboard
        if needs_recipe_file(result):
            chosen = self.new("Save the Recipe That the Copy Will Use", RECIPES, "-recipe")
            if chosen is None or not self._files.attempt(chosen, lambda: result.recipe.save(chosen)):
                return
            path = chosen.absolute()
        clipboard.setText(write(result, path))
        self._workspace.message.emit("The run is on the clipboard.", "info")
