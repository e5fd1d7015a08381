"""Going through the candidates: the queue, the object in hand, and why it scored high."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PyQt6.QtCore import QObject, pyqtSignal

from hsiviewer.analysis.detection.detections import Detection
from hsiviewer.analysis.detection.result import Result
from hsiviewer.analysis.review.candidates import Candidates, no_candidates, undescribed
from hsiviewer.analysis.review.descriptors import Describer
from hsiviewer.analysis.review.explanation import Explainer, Explanation
from hsiviewer.analysis.review.lineup import Arrangement, Lineup
from hsiviewer.analysis.review.progress import Progress, progress
from hsiviewer.analysis.review.queue import Campaign, QueuedScene, ReviewQueue
from hsiviewer.analysis.review.review import Review, Verdict
from hsiviewer.formats.spectra.library import Library, read_library
from hsiviewer.gui.state.display import Display
from hsiviewer.gui.state.document import Document
from hsiviewer.gui.state.jobs import JobQueue, Post
from hsiviewer.gui.state.runs.runner import Runner
from hsiviewer.imaging.blocks import Window, contains
from hsiviewer.imaging.shapes import Pixels
from hsiviewer.work import Work

MOST_MARKS = 150  # the strongest in view; the overlay shows the rest


class Mark(NamedTuple):
    """An object of the open scene, as the image shows it."""

    rank: int  # 0 for a finding with no candidate
    row: int
    col: int
    outline: Pixels
    verdict: Verdict
    category: str
    listed: bool
    chosen: bool


class Reviewer(QObject):
    """The open scene's candidates come from its result, if it has one, and the rest from the campaign."""

    listed = pyqtSignal()  # another queue, or another arrangement of it
    judged = pyqtSignal()  # the same queue, with other findings
    chosen_changed = pyqtSignal()  # the object in hand, or the selection
    scene_wanted = pyqtSignal(str)  # the object in hand is in this scene, which is not open
    explained = pyqtSignal()  # the explanation, or the library
    failed = pyqtSignal(Exception)

    def __init__(self, document: Document, display: Display, runner: Runner) -> None:
        super().__init__(document)
        self._document = document
        self._display = display
        self._lister = runner.lister
        self._queueing = JobQueue(self)
        self._explaining = JobQueue(self)
        self._reading = JobQueue(self, "Reading the library")
        self.campaign = Campaign()
        self.lineup = Lineup(ReviewQueue({}), Arrangement())
        self.result: Result | None = None  # the one that the queue was built from
        self.explanation: Explanation | None = None
        self.library: Library | None = None
        self.library_file: Path | None = None
        self._describer: Describer | None = None
        self._explainer: Explainer | None = None
        self._visit_due = False
        document.opened.connect(self._follow_scene)
        document.reviews_changed.connect(self._follow_findings)
        document.review_undone.connect(self.take_finding)
        display.image_changed.connect(self._visit_if_due)
        runner.lister.changed.connect(self._follow_result)

    @property
    def queue(self) -> ReviewQueue:
        return self.lineup.queue

    @property
    def chosen(self) -> Detection | None:
        """The object in hand, if it is in the open scene."""
        item = self.lineup.hand
        if item is None or self.queue.key(item) != self._document.scene:
            return None
        record = self.queue.items[item]
        fields = {name: record[name].item() for name in ("row", "col", "peak", "pixels")}
        return Detection(rank=int(record["host"]) + 1, **fields)

    def progress(self, key: str | None = None) -> Progress:
        """Of one scene, or of the whole queue."""
        return progress(self.queue, key)

    def marks(self, window: Window, most: int) -> list[Mark]:
        """Returns the open scene's objects whose peaks lie in the window: the chosen, then by rank."""
        queue = self.queue
        items = queue.of_scene(self._document.scene)
        chosen = np.isin(
            items, [item for item in (*self.lineup.selected, self.lineup.hand) if item is not None]
        )
        wanted = (
            queue.items["present"][items] & (queue.items["listed"] | queue.items["found"])[items] | chosen
        )
        wanted &= contains(window, queue.items["row"][items], queue.items["col"][items])
        items = np.concatenate([items[wanted & chosen], items[wanted & ~chosen]])[:most]
        return [self._mark(item) for item in items.tolist()]

    def _mark(self, item: int) -> Mark:
        record = self.queue.items[item]
        review = self.queue.findings.get(item)
        return Mark(
            rank=int(record["host"]) + 1,
            row=int(record["row"]),
            col=int(record["col"]),
            outline=self.queue.outline(item),
            verdict=review.verdict if review else "",
            category=review.category if review else "",
            listed=bool(record["listed"]),
            chosen=item in self.lineup.selected or item == self.lineup.hand,
        )

    # Choosing

    def take(self, item: int | None, extend: bool = False, visit: bool = True) -> None:
        """Takes an item in hand and, to `visit` it, brings it into view on the image."""
        self.lineup.take(item, extend)
        self._show_hand(visit)

    def toggle(self, item: int, visit: bool = True) -> None:
        self.lineup.toggle(item)
        self._show_hand(visit)

    def step(self, places: int, extend: bool = False) -> None:
        self.take(self.lineup.stepped(places), extend)

    def take_alone(self) -> None:
        """Narrows the selection to the object in hand."""
        self.lineup.selected = set() if self.lineup.hand is None else {self.lineup.hand}
        self.chosen_changed.emit()

    def select_all(self) -> None:
        self.lineup.select_all()
        self.chosen_changed.emit()

    def item_at(self, row: int, col: int) -> int | None:
        """Returns the object of the open scene that holds this pixel, listed or not."""
        return self.queue.find(self._document.scene, row, col) if min(row, col) >= 0 else None

    def take_finding(self, key: str, review: Review, visit: bool = True) -> None:
        self.take(self.queue.find(key, review.row, review.col, review.id), visit=visit)

    def arrange(self, **fields: Any) -> None:
        """Changes the filters or the order. The fields are those of Arrangement."""
        self._line_up(self.queue, replace(self.lineup.arrangement, **fields))

    def show_scene(self, key: str | None) -> None:
        """Limits the gallery to one scene of the campaign, or with None shows them all."""
        self.arrange(scene=key)

    def _show_hand(self, visit: bool) -> None:
        item = self.lineup.hand
        self._visit_due = visit and item is not None
        self._visit_if_due()
        self._explain()
        self.chosen_changed.emit()
        if item is not None and self.queue.key(item) != self._document.scene:
            self.scene_wanted.emit(self.queue.key(item))

    def _visit_if_due(self) -> None:
        cube = self._document.cube
        if self._visit_due and cube and (chosen := self.chosen):
            self._visit_due = False
            if chosen.row < cube.shape[0] and chosen.col < cube.shape[1]:
                self._display.visit(chosen.row, chosen.col)

    # The queue

    def show_campaign(self, campaign: Campaign | None) -> None:
        self.campaign = campaign or Campaign()
        self._build()

    def _follow_scene(self) -> None:
        self._describer = self._explainer = None
        if self._document.switching:
            self._explain()
            self.chosen_changed.emit()
        else:
            self.result = None
            self.lineup = Lineup(ReviewQueue({}), Arrangement(learning=self.lineup.arrangement.learning))
            self._line_up(self.queue, self.lineup.arrangement)
        if self.result or self._document.scene not in self.queue.scenes:
            self._build()

    def _follow_result(self) -> None:
        if self._lister.result is not self.result:
            self._build()

    def _follow_findings(self) -> None:
        if not self._document.findings.keys() <= self.queue.scenes.keys():
            self._build()
        self.queue.follow(self._document.findings)
        self.lineup.refresh()
        self.judged.emit()
        self.chosen_changed.emit()

    def _build(self) -> None:
        """The earlier queue stays on show until the new one is ready."""
        key = self._document.scene
        result = self._lister.result
        findings = dict(self._document.findings)
        scenes = dict(self.campaign.scenes)
        scenes |= {key: QueuedScene("", no_candidates()) for key in (key, *findings) if key not in scenes}
        marked = self.campaign.repeats
        fresh = result is not None and not (self._describer and self._describer.scores is result.scores)
        if result and fresh:
            self._describer = self._describer.following(result) if self._describer else Describer(result)
        describer = self._describer
        show: Callable[[ReviewQueue], None] = partial(self._show, result)

        def queue_with(live: Candidates | None) -> ReviewQueue:
            own = {} if live is None else {key: QueuedScene(scenes[key].name, live)}
            # The links between scenes hold for a result once its own candidates have been stored.
            is_linked = live is None or all(
                np.array_equal(live.columns[axis], scenes[key].candidates.columns[axis])
                for axis in ("row", "col")
            )
            repeats = {name: marks for name, marks in marked.items() if name != key or is_linked}
            queue = ReviewQueue(scenes | own, repeats)
            queue.follow(findings)
            return queue

        def build(work: Work, post: Post) -> ReviewQueue:
            if result is None or describer is None:
                return queue_with(None)
            live = undescribed(result, describer)
            for index in range(min(len(live), MOST_MARKS)):  # so that the first painting finds them ready
                live.outline(index)
            if fresh:  # describing them reads the cube, and the gallery need not wait for that
                post(partial(show, queue_with(live)))
            return queue_with(live.described(work))

        self._queueing.start(build, show, self.failed.emit)

    def _show(self, result: Result | None, queue: ReviewQueue) -> None:
        self.result = result
        queue.follow(self._document.findings)
        self._line_up(queue, self.lineup.arrangement)

    def _line_up(self, queue: ReviewQueue, arrangement: Arrangement) -> None:
        """The same object stays in hand, if it is still there."""
        old = self.lineup
        self.lineup = Lineup(queue, arrangement)
        if old.hand is not None and queue is old.queue:
            self.lineup.take(old.hand if old.hand in self.lineup.shown else None)
        elif old.hand is not None:
            record = old.queue.items[old.hand]
            name = review.id if (review := old.queue.findings.get(old.hand)) else ""
            self.lineup.take(
                queue.find(old.queue.key(old.hand), int(record["row"]), int(record["col"]), name)
            )
        self._explain()
        self.listed.emit()
        self.chosen_changed.emit()

    # Why

    def load_library(self, path: Path) -> None:
        def read(work: Work, _: Post) -> Library:
            library = read_library(path, work)
            library.cleaned  # noqa: B018  (the plots need it, and a large library takes a moment)
            return library

        def keep(library: Library) -> None:
            self.library = library
            self._explain()
            self.explained.emit()

        def refuse(error: Exception) -> None:
            self.library_file = before
            self.failed.emit(error)

        before = self.library_file if self.library else None
        self.library_file = path.absolute()
        self._reading.start(read, keep, refuse)

    def _explain(self) -> None:
        chosen = self.chosen
        result = self.result
        library = self.library
        known = self._explainer
        if chosen is None or result is None or self._lister.result is None or np.isnan(chosen.peak):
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
