"""Everything that the window shows, and its dealings with files."""

import hashlib
from collections.abc import Callable
from pathlib import Path

from PyQt6.QtCore import QObject, QSettings, QTimer, pyqtSignal

from hsiviewer.analysis.export import export
from hsiviewer.analysis.recipe import Recipe
from hsiviewer.errors import InputError
from hsiviewer.formats import open_cube
from hsiviewer.formats.files import protect
from hsiviewer.formats.matlab import SeveralCubes
from hsiviewer.gui.display import Display
from hsiviewer.gui.document import Document
from hsiviewer.gui.jobs import Lane, Post
from hsiviewer.gui.runner import Runner
from hsiviewer.imaging.cube import Cube
from hsiviewer.imaging.demo import DEMO_REGIONS, demo_cube
from hsiviewer.work import Work

RECENT_FILES = 8
AUTOSAVE_DELAY_MS = 500


class Workspace(QObject):
    """Each scene's recipe is saved in `memory` as it changes, and comes back when the scene is reopened."""

    message = pyqtSignal(str, str)  # text, level
    choice_needed = pyqtSignal(Path, list)  # a file, and the cubes in it

    def __init__(self, settings: QSettings, memory: Path) -> None:
        super().__init__()
        self.settings, self._memory = settings, memory
        self.document = Document(self)
        self.display = Display(self.document)
        self.runner = Runner(self.document, self.display)
        self.opening, self.exporting = Lane(self, "Opening"), Lane(self, "Exporting")
        self._remembered = self.document.recipe
        self._autosave = QTimer(self)
        self._autosave.setSingleShot(True)
        self._autosave.timeout.connect(self._remember)
        self.document.changed.connect(lambda: self._autosave.start(AUTOSAVE_DELAY_MS))
        self.display.failed.connect(self._complain)

    @property
    def lanes(self) -> list[Lane]:
        return self.findChildren(Lane)

    @property
    def recent_files(self) -> list[Path]:
        return [Path(name) for name in self.settings.value("recent", [], list)]

    def open(self, path: Path, variable: str | None = None) -> None:
        self._load(lambda: open_cube(path, variable), Recipe(), path.absolute())

    def open_demo(self) -> None:
        self._load(demo_cube, Recipe(regions=DEMO_REGIONS), None)

    def _load(self, read: Callable[[], Cube], recipe: Recipe, path: Path | None) -> None:
        """The scene on show stays until the new one has been read."""

        def load(work: Work, _: Post) -> tuple[Cube, list[str]]:
            cube = read()
            cube.survey(work)
            return cube, cube.notes

        def show(loaded: tuple[Cube, list[str]]) -> None:
            self._remember()
            if path:
                recent = [path, *(file for file in self.recent_files if file != path)]
                self.settings.setValue("recent", [str(file) for file in recent[:RECENT_FILES]])
            self.document.open(loaded[0], recipe)
            self.message.emit(" ".join([*loaded[1], *self._recall()]), "info")

        def refuse(error: Exception) -> None:
            if isinstance(error, SeveralCubes):
                self.choice_needed.emit(path, error.names)
            else:
                self._complain(error)

        self.opening.start(load, show, refuse)

    def export(self, folder: Path) -> None:
        result, composite, style = self.runner.result, self.display.composite, self.display.style
        assert result

        def tell(written: list[Path]) -> None:
            self.message.emit(f"Exported {', '.join(file.name for file in written)} to {folder}.", "info")

        self.exporting.start(
            lambda work, _: export(result, folder, composite=composite, style=style, work=work),
            tell,
            self._complain,
        )

    def load_recipe(self, path: Path) -> None:
        try:
            self.document.adopt("Load recipe", Recipe.load(path))
        except InputError as error:
            self._complain(error)

    def save_recipe(self, path: Path) -> None:
        assert self.document.cube
        try:
            protect([path], self.document.cube.files)
            self.document.recipe.save(path)
        except InputError as error:
            self._complain(error)

    def close(self) -> None:
        self._autosave.stop()
        self.document.history.blockSignals(True)  # or it would call on widgets as it is destroyed
        self._remember()
        for lane in self.lanes:
            lane.close(wait_for_job=lane is self.exporting)

    def _complain(self, error: Exception) -> None:
        self.message.emit(str(error), "error")

    def _memory_file(self, cube: Cube) -> Path:
        identity = repr(([file.resolve() for file in cube.files], cube.name, cube.shape))
        return self._memory / f"{hashlib.sha256(identity.encode()).hexdigest()[:24]}.json"

    def _remember(self) -> None:
        if self.document.cube and self.document.recipe != self._remembered:
            self._remembered = self.document.recipe
            try:
                self._remembered.save(self._memory_file(self.document.cube))
            except InputError:
                self.message.emit(
                    f"Your work cannot be kept in {self._memory}; use File > Save Recipe.", "warning"
                )

    def _recall(self) -> list[str]:
        assert self.document.cube
        file, fresh, notes = self._memory_file(self.document.cube), self.document.recipe, []
        try:
            if file.exists():
                self.document.adopt("Restore last work", Recipe.load(file))
        except InputError as error:
            notes.append(f"Your last work on this scene could not be restored. {error}")
        self._remembered = self.document.recipe
        if self._remembered != fresh:
            notes.append("Your last regions and settings are restored; Undo starts afresh.")
        return notes
