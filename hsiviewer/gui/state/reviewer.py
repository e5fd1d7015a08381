"""Going through the detections: which is chosen, why it scored high, and the verdict on it."""

from pathlib import Path
from typing import Any

import numpy as np
from PyQt6.QtCore import QObject, pyqtSignal

from hsiviewer.algorithms.arrays import Array
from hsiviewer.analysis.detection.detections import Detection, Detections
from hsiviewer.analysis.review.explanation import Explainer, Explanation
from hsiviewer.analysis.review.review import Review, footprint, reviews_by_rank
from hsiviewer.formats.spectra.library import Library, read_library
from hsiviewer.gui.state.display import Display
from hsiviewer.gui.state.document import Document
from hsiviewer.gui.state.jobs import JobQueue, Post
from hsiviewer.gui.state.runner import Runner
from hsiviewer.work import Work


class Reviewer(QObject):
    listed = pyqtSignal()  # other detections
    judged = pyqtSignal()  # the same, with other verdicts or notes
    chosen_changed = pyqtSignal()
    explained = pyqtSignal()  # the explanation, or the library
    failed = pyqtSignal(Exception)

    def __init__(self, document: Document, display: Display, runner: Runner) -> None:
        super().__init__(document)
        self._document, self._display, self._runner = document, display, runner
        self._matching, self._explaining, self._reading = JobQueue(self), JobQueue(self), JobQueue(self)
        self.detections: Detections | None = None
        self.ranks: Array = np.zeros((0, 0), np.int32)
        self.reviews: dict[int, Review] = {}  # by rank
        self.chosen: Detection | None = None
        self.explanation: Explanation | None = None
        self.library: Library | None = None
        self.library_file: Path | None = None
        self._explainer: Explainer | None = None
        document.opened.connect(self._forget)
        document.reviews_changed.connect(self._match)
        runner.lister.changed.connect(self._follow_detections)

    def choose(self, rank: int) -> None:
        assert self.detections
        self.chosen = self.detections[rank - 1]
        self._display.visit(self.chosen.row, self.chosen.col)
        self._explain()
        self.chosen_changed.emit()

    def judge(self, rank: int, learn: bool = False, **fields: Any) -> None:
        """Set a detection's `verdict` or `note`. To `learn` it is to add it to the background too."""
        assert self.detections
        found, before = self.detections[rank - 1], self.reviews.get(rank)
        place = footprint(self.ranks, found)
        said: dict[str, Any] = (
            {"verdict": before.verdict, "note": before.note, "id": before.id} if before else {}
        )
        review = self.reviews[rank] = Review(row=found.row, col=found.col, footprint=place, **said | fields)
        self._document.revise("Review", {(self._document.scene, review.id): review}, learn)
        self.judged.emit()
        if learn and not self._runner.live.on:
            self._runner.run()

    def load_library(self, path: Path) -> None:
        def keep(library: Library) -> None:
            self.library = library
            self._explain()
            self.explained.emit()

        def refuse(error: Exception) -> None:
            self.library_file = before
            self.failed.emit(error)

        before, self.library_file = self.library_file if self.library else None, path.absolute()
        self._reading.start(lambda *_: read_library(path), keep, refuse)

    def _forget(self) -> None:
        self._matching.cancel()
        self._explainer = None
        self._show(None, np.zeros((0, 0), np.int32), {})

    def _follow_detections(self) -> None:
        if self._runner.lister.detections is not self.detections:
            self._match()

    def _match(self) -> None:
        detections, reviews, ranks = self._runner.lister.detections, self._document.reviews, self.ranks
        if detections is None:
            return
        same = detections is self.detections

        def match(work: Work, _: Post) -> tuple[Array, dict[int, Review]]:
            image = ranks if same else detections.rank_image()
            return image, reviews_by_rank(detections, image, reviews)

        self._matching.start(match, lambda found: self._show(detections, *found), self.failed.emit)

    def _show(self, detections: Detections | None, ranks: Array, reviews: dict[int, Review]) -> None:
        same, self.detections, self.ranks, self.reviews = (
            detections is self.detections,
            detections,
            ranks,
            reviews,
        )
        if same:
            self.judged.emit()
            return
        rank = int(ranks[self.chosen.row, self.chosen.col]) if self.chosen and detections else 0
        self.chosen = detections[rank - 1] if detections and rank else None
        self._explain()
        self.listed.emit()
        self.chosen_changed.emit()

    def _explain(self) -> None:
        chosen, result, library, known = self.chosen, self._runner.result, self.library, self._explainer
        if chosen is None or result is None or np.isnan(result.scores[chosen.row, chosen.col]):
            self._explaining.cancel()
            self.explanation = None
            self.explained.emit()
            return

        def explain(work: Work, _: Post) -> tuple[Explainer, Explanation]:
            explainer = known if known and known.scores is result.scores else Explainer(result)
            return explainer, explainer(chosen.row, chosen.col, library)

        def show(outcome: tuple[Explainer, Explanation]) -> None:
            self._explainer, self.explanation = outcome
            self.explained.emit()

        self._explaining.start(explain, show, self.failed.emit)
