"""Starting a search from something in the window, and saving findings as a library."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from PyQt6.QtCore import QObject, pyqtSignal

from hsiviewer.algorithms.detectors import DEFAULT_DETECTOR
from hsiviewer.algorithms.thresholds import USUAL_SENSITIVITY
from hsiviewer.analysis.recipe.spectra import Spectra
from hsiviewer.analysis.review.review import ONE_PIXEL
from hsiviewer.analysis.search.findings import (
    examples_in,
    finding_name,
    place_name,
    plain_engine,
    write_findings_library,
)
from hsiviewer.formats.writing.tables import unused_name
from hsiviewer.gui.state.campaign.project import OpenProject
from hsiviewer.gui.state.campaign.runs import SceneRuns
from hsiviewer.gui.state.document import Document
from hsiviewer.gui.state.jobs import JobQueue
from hsiviewer.gui.state.reviewer import Reviewer
from hsiviewer.gui.state.runs.runner import Runner
from hsiviewer.gui.widgets.controls import counted
from hsiviewer.imaging.region import Region


class Searcher(QObject):
    """A search is an ordinary run whose method holds spectra."""

    message = pyqtSignal(str, str)  # text, level
    failed = pyqtSignal(Exception)

    def __init__(
        self,
        document: Document,
        runner: Runner,
        reviewer: Reviewer,
        project: OpenProject,
        scene_runs: SceneRuns,
    ) -> None:
        super().__init__(document)
        self._document = document
        self._runner = runner
        self._reviewer = reviewer
        self._project = project
        self._scene_runs = scene_runs
        self._reading = JobQueue(self)
        self._saving = JobQueue(self, "Saving the library")
        document.opened.connect(self._reading.cancel)

    @property
    def has_confirmed(self) -> bool:
        findings = self._document.findings.values()
        return any(review.verdict == "confirmed" for reviews in findings for review in reviews)

    def like_pixel(self, row: int, col: int) -> None:
        self.like_areas({place_name("Pixel", row, col): Region(shapes=(ONE_PIXEL.moved(row, col),))})

    def like_region(self, region: Region) -> None:
        self.like_areas({region.name: region})

    def like_chosen(self) -> None:
        """Searches for the object in hand, and for any others of the open scene that were picked with it."""
        lineup = self._reviewer.lineup
        queue = self._reviewer.queue
        items = dict.fromkeys([lineup.hand, *sorted(lineup.selected)])
        areas: dict[str, Region] = {}
        for item in items:
            if item is not None and queue.key(item) == self._document.scene:
                review = queue.findings.get(item)
                row, col = (int(queue.items[axis][item]) for axis in ("row", "col"))
                name = finding_name(review) if review else place_name("Object", row, col)
                areas[unused_name(name, areas)] = Region(shapes=(queue.outline(item),))
        if areas:
            self.like_areas(areas)

    def like_areas(self, areas: Mapping[str, Region]) -> None:
        cube = self._document.cube
        assert cube
        result = self._runner.result
        corrected = result.engine if result and not self._runner.stale else None
        self._start(lambda: examples_in(corrected or plain_engine(cube), areas))

    def like_materials(self, places: Sequence[int]) -> None:
        """Searches for the spectra at these places in the library."""
        library = self._reviewer.library
        assert library
        self._start(lambda: Spectra.given(library.at(places)))

    def end(self) -> None:
        """Goes back to looking for anomalies."""
        self._document.choose_detector(DEFAULT_DETECTOR)
        self._document.set(spectra=None, spectra_scale=None)
        self._run()

    def set_scale(self, typed: str) -> None:
        """Raises InputError unless the text is a positive number, or empty."""
        self._document.edit("Set the spectra scale", spectra_scale=typed.strip() or None)
        self._run()

    def save_findings(self, path: Path) -> None:
        cube = self._document.cube
        project = self._project.snapshot()
        assert cube
        assert project

        def tell(count: int) -> None:
            self.message.emit(f"Saved {counted(count, 'finding')} as the library {path}.", "info")
            if self._reviewer.library_file in (None, path.absolute()):
                self._reviewer.load_library(path)

        self._saving.start(
            lambda work, _: write_findings_library(path, project, cube, work), tell, self.failed.emit
        )

    def _start(self, read: Callable[[], Spectra]) -> None:
        self._reading.start(lambda *_: read(), self._search, self.failed.emit)

    def _search(self, spectra: Spectra) -> None:
        before = self._document.recipe
        recipe = before.searching_for(spectra)
        if not before.method.detector.takes_spectra:  # these were set for another detector's scores
            recipe = recipe.changed(rule="objects", sensitivity=USUAL_SENSITIVITY, local_tile=None)
        self._document.edit("Find more like this", **dict(recipe))
        self._run()

    def _run(self) -> None:
        self._runner.run()
        if self._project.is_campaign:
            self._scene_runs.start(set(self._scene_runs.outdated()) - {self._document.scene})
