"""What goes into and out of an open scene: exports, recipes, regions, spectra and masks."""

from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from PyQt6.QtCore import QObject, pyqtSignal

from hsiviewer.analysis.export.export import export
from hsiviewer.analysis.export.projects import Exported, export_project
from hsiviewer.analysis.project.project import Project
from hsiviewer.analysis.recipe.adaptation import adapt
from hsiviewer.analysis.recipe.recipe import Recipe
from hsiviewer.errors import InputError
from hsiviewer.formats.regions.files import read_area, read_regions, write_regions
from hsiviewer.formats.writing.files import protect
from hsiviewer.formats.writing.subsets import write_subset
from hsiviewer.formats.writing.tables import write_spectra
from hsiviewer.gui.state.display import Display
from hsiviewer.gui.state.document import Document
from hsiviewer.gui.state.jobs import JobQueue
from hsiviewer.gui.state.runs.evaluator import Evaluator
from hsiviewer.gui.state.runs.runner import Runner
from hsiviewer.gui.widgets.controls import counted
from hsiviewer.imaging.blocks import Window
from hsiviewer.imaging.cube import Cube
from hsiviewer.imaging.region import Region
from hsiviewer.imaging.shapes import Pixels
from hsiviewer.work import Work

Content = TypeVar("Content")


class ExportChoices(NamedTuple):
    """These are arguments of both `export` and `export_project`."""

    folder: Path
    kinds: Collection[str]
    include: str
    legend: bool
    force: bool


class Files(QObject):
    message = pyqtSignal(str, str)  # text, level
    failed = pyqtSignal(Exception)

    def __init__(
        self,
        document: Document,
        display: Display,
        runner: Runner,
        evaluator: Evaluator,
        adopt: Callable[[str, Recipe], object],
    ) -> None:
        super().__init__(document)
        self._document = document
        self._display = display
        self._runner = runner
        self._evaluator = evaluator
        self._adopt = adopt
        self.reading = JobQueue(self, "Reading")
        self.writing = JobQueue(self, "Exporting")
        self.batch = JobQueue(self)
        self._inputs: list[Path] = []  # what has been read for this scene, which no export may replace
        self._document.opened.connect(self.reading.cancel)
        self._document.opened.connect(self._inputs.clear)

    @property
    def _cube(self) -> Cube:
        assert self._document.cube
        return self._document.cube

    def attempt(self, path: Path, write: Callable[[], object]) -> bool:
        """Write a small file now, or say why not."""
        try:
            protect([path], self._cube.files)
            write()
        except InputError as error:
            self.failed.emit(error)
            return False
        return True

    def read(
        self, path: Path, read: Callable[[Path, Cube], Content], use: Callable[[Content], object]
    ) -> None:
        cube = self._cube
        self._inputs.append(path)
        self.reading.start(lambda *_: read(path, cube), use, self.failed.emit)

    def export(self, choices: ExportChoices) -> None:
        """Exports the run on show, as it is drawn."""
        display = self._display
        result = self._runner.result
        assert result
        write = partial(
            export,
            result,
            **choices._asdict(),
            composite=display.composite,
            style=display.style,
            reviews=self._document.reviews,
            truth=self._evaluator.truth if self._evaluator.evaluation else None,
            spectra=display.spectra(),
            inputs=list(self._inputs),
        )
        self._export(lambda work: Exported(write(work=work), []), choices.folder)

    def export_project(self, project: Project, scene: str | None, choices: ExportChoices) -> None:
        """Exports all scenes, or one that has no run on show."""
        self._export(
            lambda work: export_project(project, scene=scene, work=work, **choices._asdict()), choices.folder
        )

    def _export(self, write: Callable[[Work], Exported], folder: Path) -> None:
        def tell(done: Exported) -> None:
            self._tell(" ".join([f"Exported {counted(len(done.files), 'file')} to {folder}.", *done.notes]))

        self.writing.start(lambda work, _: write(work), tell, self.failed.emit)

    def recipe(self) -> Recipe:
        """The window's settings, naming the scene that their pixels and bands refer to."""
        document = self._document
        result = None if self._runner.stale else self._runner.result
        recipe = document.recipe.changed(target_spectra=result and result.setup.target_spectra)
        return recipe.on(document.cube) if document.cube else recipe

    def load_recipe(self, path: Path) -> None:
        def adopt(adapted: tuple[Recipe, list[str]]) -> None:
            recipe, notes = adapted
            self._tell(" ".join(notes))
            self._adopt("Load recipe", recipe.changed(scene=None))

        cube = self._cube
        self.reading.start(lambda *_: adapt(Recipe.load(path), cube), adopt, self.failed.emit)

    def save_recipe(self, path: Path) -> bool:
        return self.attempt(path, lambda: self.recipe().save(path))

    def import_regions(self, path: Path) -> None:
        def add(found: tuple[list[Region], list[str]]) -> None:
            regions, notes = found
            self._document.edit("Import regions", regions=(*self._document.regions, *regions))
            self._tell(" ".join([f"Imported {counted(len(regions), 'region')}.", *notes]))

        self.read(path, read_regions, add)

    def export_regions(self, path: Path) -> None:
        cube = self._cube
        regions = self._document.regions
        self._write(path, lambda: write_regions(path, regions, cube), counted(len(regions), "region"))

    def export_spectra(self, path: Path) -> None:
        cube = self._cube
        display = self._display
        spectra = display.spectra()
        for number, region in enumerate(self._document.regions, 1):
            if summary := display.summary(region):
                spectra[f"{region.name} ({number})" if region.name in spectra else region.name] = summary.mean
        self._write(path, lambda: write_spectra(path, cube, spectra), "the spectra")

    def save_subset(self, path: Path, window: Window, bands: list[int]) -> None:
        cube = self._cube
        self.writing.start(
            lambda work, _: write_subset(path, cube, *window, bands, overwrite=True, work=work),
            lambda written: self._tell(f"Saved the subset as {written[0]}."),
            self.failed.emit,
        )

    def load_truth(self, path: Path) -> None:
        self.read(path, lambda file, cube: Pixels.of(read_area(file, cube)), self._document.use_truth)

    def _write(self, path: Path, write: Callable[[], object], what: str) -> None:
        self.writing.start(
            lambda *_: write(), lambda _: self._tell(f"Exported {what} to {path}."), self.failed.emit
        )

    def _tell(self, text: str) -> None:
        self.message.emit(text, "info")
