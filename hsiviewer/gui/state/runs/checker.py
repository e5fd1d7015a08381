"""Checks the drawn background of the result on show."""

from PyQt6.QtCore import QObject, pyqtSignal

from hsiviewer.analysis.assessment.background_check import BackgroundCheck, check_background
from hsiviewer.analysis.detection.result import Result
from hsiviewer.analysis.recipe.recipe import Recipe
from hsiviewer.gui.state.document import Document
from hsiviewer.gui.state.jobs import JobQueue
from hsiviewer.imaging.shapes import Pixels


class BackgroundChecker(QObject):
    changed = pyqtSignal()
    failed = pyqtSignal(Exception)

    def __init__(self, parent: QObject, document: Document) -> None:
        super().__init__(parent)
        self.check: BackgroundCheck | None = None
        self.checking = JobQueue(self)
        self._document = document
        self._checked = Recipe()

    @property
    def outlier_count(self) -> int:
        """The outliers inside the background regions, or 0 if the settings have changed since the run."""
        current = self._checked.scores_like(self._document.recipe)
        return len(self.check.outlier_pixels) if self.check and current else 0

    def start(self, result: Result) -> None:
        self.check = None
        self._checked = result.recipe
        if result.held_out is not None:
            self.checking.start(lambda work, _: check_background(result, work), self._keep, self.failed.emit)

    def clear(self) -> None:
        self.checking.cancel()
        self.check = None

    def exclude_outliers(self) -> None:
        assert self.check
        self._document.add_region(Pixels.of(self.check.outliers), "exclude", "Outliers")

    def _keep(self, check: BackgroundCheck) -> None:
        self.check = check
        self.changed.emit()
