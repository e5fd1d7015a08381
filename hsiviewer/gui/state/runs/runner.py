"""Scores the scene in the background, and holds the result on show."""

import gc
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib import import_module

from PyQt6.QtCore import QObject, Qt, QTimer, pyqtSignal

from hsiviewer.algorithms.memory import Memory
from hsiviewer.analysis.detection.overlay import overlay_of
from hsiviewer.analysis.detection.result import Result
from hsiviewer.analysis.detection.run import run
from hsiviewer.analysis.recipe.recipe import Recipe
from hsiviewer.errors import InputError
from hsiviewer.gui.state.display import Display
from hsiviewer.gui.state.document import Document
from hsiviewer.gui.state.jobs import JobQueue, Post
from hsiviewer.gui.state.runs.checker import BackgroundChecker
from hsiviewer.gui.state.runs.lister import DetectionLister, listed
from hsiviewer.gui.state.runs.live import LiveRerun
from hsiviewer.gui.state.runs.previews import Preview, Previews
from hsiviewer.imaging.pictures.overlay import Overlay, OverlayStyle, ScoreImage, palette
from hsiviewer.work import Work

SETTLING_MS = 300  # for the first scene to be laid out and painted


class Runner(QObject):
    state_changed = pyqtSignal()  # running, stale, live or the problem
    scored = pyqtSignal()  # there are new scores, or none
    overlay_changed = pyqtSignal()  # new scores, a preview, or a new threshold

    def __init__(self, document: Document, display: Display) -> None:
        super().__init__(document)
        self._document = document
        self._display = display
        self.scoring = JobQueue(self, "Detecting")
        self.sweeping = JobQueue(self, "Sweeping")
        self.live = LiveRerun(self, self._outdated)
        self.lister = DetectionLister(self)
        self.checker = BackgroundChecker(self, document)
        self.result: Result | None = None
        self.problem = ""
        self.seconds = 0.0
        self.was_live = False  # whether Live, and not the analyst, started the last run
        self._accepted: Result | None = None  # as the run gave it, before any later threshold
        self._image: ScoreImage | None = None
        self._preview: Preview | None = None
        self._asked: Recipe | None = None  # the last recipe that was run, whatever came of it
        self._started = 0.0
        self._memory = Memory()
        self._load_libraries_soon()
        self.live.due.connect(partial(self.run, live=True))
        self.live.switched.connect(self.state_changed)
        self.lister.failed.connect(self._refuse)
        self.checker.failed.connect(self._refuse)
        self.scoring.changed.connect(self.state_changed)
        document.opened.connect(self._reset)
        document.changed.connect(self._follow_recipe)

    @property
    def stale(self) -> bool:
        return self.result is not None and not self.result.recipe.scores_like(self._document.recipe)

    @property
    def overlay(self) -> Overlay | None:
        style = self._display.style
        if preview := self._preview:
            if preview.early:
                return overlay_of(self._as_listed(preview.early), style, preview.image)
            return Overlay(preview.image, preview.threshold, style)
        if self.result is None or self._accepted is None or self._image is None:
            return None
        shown = self._as_listed(self._accepted) if self.result.lists_whole_objects else self.result
        return overlay_of(shown, style, self._image)

    def _as_listed(self, first: Result) -> Result:
        """A run comes with its objects. After that the lister finds them, off the window's thread."""
        latest = self.lister.result
        return latest if latest and latest.scores is first.scores else first

    @property
    def _early(self) -> Result | None:
        return self._preview.early if self._preview else None

    @property
    def previewing(self) -> bool:
        return self._preview is not None

    def run(self, live: bool = False) -> None:
        cube = self._document.cube
        recipe = self._document.recipe
        view = self._display.view
        last = self.result
        memory = self._memory
        colour_map = self._display.style.colour_map
        if cube is None:
            return

        def score(work: Work, post: Post) -> Result:
            palette(colour_map)  # its first use is slow
            previews = Previews(recipe, last, lambda preview: post(partial(self._show_preview, preview)))
            previews.look_first(cube, view, work)
            return run(cube, recipe, work, previews.watcher(view), memory)

        self._start(score, live)

    def recall(self, result: Result) -> None:
        """Shows an earlier result of the recipe now in use."""
        self._start(lambda *_: result, live=False)

    def cancel(self) -> None:
        self.live.stop()
        self.scoring.cancel()
        self._show_preview(None)

    def _start(self, score: Callable[[Work, Post], Result], live: bool) -> None:
        def job(work: Work, post: Post) -> tuple[Result, ScoreImage]:
            result = listed(score(work, post))
            return result, ScoreImage(result.scores, result.ranked)

        self._asked = self._document.recipe
        self._started = time.monotonic()
        self.problem = ""
        self.was_live = live
        self.live.run_started()
        self.checker.checking.cancel()
        self.scoring.start(job, self._accept, self._refuse)

    def _load_libraries_soon(self) -> None:
        soon = QTimer(self)
        soon.setSingleShot(True)
        soon.timeout.connect(partial(JobQueue(self).start, _load_libraries, lambda _: None, self._refuse))
        self._display.image_changed.connect(
            partial(soon.start, SETTLING_MS), Qt.ConnectionType.SingleShotConnection
        )

    def _reset(self) -> None:
        self.result = self._accepted = self._image = self._asked = None
        self.problem = ""
        self._memory = Memory()
        self.checker.clear()
        self.lister.clear()
        self.cancel()
        self.scored.emit()

    def _outdated(self) -> bool:
        return self._asked is not None and not self._asked.scores_like(self._document.recipe)

    def _follow_recipe(self) -> None:
        if self._outdated():
            self.problem = ""
            self.live.schedule()
        if self._adopt_threshold() or self._early:
            self._list()
            self.overlay_changed.emit()
        self.state_changed.emit()

    def _adopt_threshold(self) -> bool:
        wanted = self._document.recipe
        result = self.result
        if result is None:
            return False
        fields = wanted.method.listing
        if result.recipe.scores_like(wanted):
            fields["regions"] = wanted.setup.regions  # they may have been renamed
        recipe = result.recipe.changed(**fields)
        try:
            recipe.check_rule()
        except InputError:  # the rule suits the next run, but not these scores
            return False
        self.result = result if recipe == result.recipe else replace(result, recipe=recipe)
        return self.result is not result

    def _list(self) -> None:
        """Lists the objects so far of a long run, or else those of the last finished one."""
        if early := self._early:
            listing = self._document.recipe.method.listing | {"rule": "objects"}
            self.lister.start(replace(early, recipe=early.recipe.changed(**listing)))
        elif self.result:
            self.lister.start(self.result)
        else:
            self.lister.clear()

    def _show_preview(self, preview: Preview | None) -> None:
        was_early = self._early is not None
        self._preview = preview
        if was_early or self._early:
            self._list()
        self.live.run_answered()
        self.overlay_changed.emit()

    def _accept(self, outcome: tuple[Result, ScoreImage]) -> None:
        self.result, self._image = outcome
        self._accepted = self.result
        self._preview = None
        self.seconds = time.monotonic() - self._started
        self.live.run_answered()
        self._adopt_threshold()
        self.lister.start(self.result)
        self.checker.start(self.result)
        self.scored.emit()
        self.overlay_changed.emit()

    def _refuse(self, error: Exception) -> None:
        self.problem = str(error)
        self._show_preview(None)


def _load_libraries(*_: object) -> None:
    """They are left out of the launch, and loaded while the analyst looks at the scene."""
    for name in ("scipy.ndimage", "scipy.sparse.csgraph", "scipy.special", "qpsolvers"):
        import_module(name)
    palette(OverlayStyle().colour_map)
    if gc.get_freeze_count():  # as the application did for the other modules, or collections would be felt
        gc.freeze()
