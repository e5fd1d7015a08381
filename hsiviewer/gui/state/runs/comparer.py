"""The current run beside an earlier one."""

from typing import Literal

from PyQt6.QtCore import QObject, pyqtSignal

from hsiviewer.analysis.assessment.comparison import Comparison, compare
from hsiviewer.analysis.detection.result import Result
from hsiviewer.analysis.detection.run import run
from hsiviewer.gui.state.document import Document
from hsiviewer.gui.state.jobs import JobQueue, Post
from hsiviewer.gui.state.runs.history import History
from hsiviewer.gui.state.runs.runner import Runner
from hsiviewer.imaging.pictures.overlay import ScoreImage
from hsiviewer.work import Work

Arrangement = Literal["side", "swipe"]


class Comparer(QObject):
    changed = pyqtSignal()
    failed = pyqtSignal(Exception)

    def __init__(self, document: Document, runner: Runner, history: History) -> None:
        super().__init__(document)
        self._document = document
        self._runner = runner
        self._history = history
        self.comparing = JobQueue(self, "Comparing")
        self.arrangement: Arrangement = "side"
        self.other: int | None = None  # the earlier run's number
        self.comparison: Comparison | None = None
        self.images: list[ScoreImage] = []  # of the comparison's two results
        self._compared: Result | None = None
        history.changed.connect(self._follow)

    def start(self, other: int, arrangement: Arrangement) -> None:
        self.other = other
        self.arrangement = arrangement
        self._compared = None
        self._follow()
        self.changed.emit()

    def stop(self) -> None:
        self.other = None
        self.comparison = None
        self.images = []
        self._compared = None
        self.comparing.cancel()
        self.changed.emit()

    def _follow(self) -> None:
        current = self._runner.result
        earlier = self._history.run(self.other)
        source = self._document.cube
        if self.other is None or current is self._compared:
            if self.other is not None and earlier is None:
                self.stop()
            return
        if current is None or earlier is None or source is None:
            self.stop()
            return
        self._compared, known, drawn = current, self._history.result(earlier.number), self.images

        def work_out(work: Work, _: Post) -> tuple[Result, Comparison, list[ScoreImage]]:
            recipe = earlier.recipe
            other = known or run(source.mended(recipe.setup.mends), recipe, work)
            images = [
                next((image for image in drawn if image.scores is result.scores), None)
                or ScoreImage(result.scores, result.ranked)
                for result in (current, other)
            ]
            return other, compare(current, other), images

        def show(outcome: tuple[Result, Comparison, list[ScoreImage]]) -> None:
            other, self.comparison, self.images = outcome
            self._history.keep(earlier.number, other)
            self.changed.emit()

        def refuse(error: Exception) -> None:
            self.stop()
            self.failed.emit(error)

        self.comparing.start(work_out, show, refuse)
