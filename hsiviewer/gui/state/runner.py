"""Runs the detector in the background, and holds what came of it."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib import import_module

import numpy as np
from PyQt6.QtCore import QObject, Qt, QTimer, pyqtSignal

from hsiviewer.algorithms.arrays import Array
from hsiviewer.algorithms.memory import Memory
from hsiviewer.algorithms.thresholds import top_share_threshold
from hsiviewer.analysis.assessment.background_check import BackgroundCheck, check_background
from hsiviewer.analysis.detection.detections import Detections
from hsiviewer.analysis.detection.engine import Watcher
from hsiviewer.analysis.detection.result import Result
from hsiviewer.analysis.detection.run import detect
from hsiviewer.analysis.recipe.recipe import Recipe
from hsiviewer.errors import InputError
from hsiviewer.gui.state.display import Display
from hsiviewer.gui.state.document import Document
from hsiviewer.gui.state.jobs import JobQueue, Post
from hsiviewer.imaging.blocks import Window
from hsiviewer.imaging.pictures.overlay import Overlay, OverlayStyle, ScoreImage, palette
from hsiviewer.imaging.shapes import Pixels
from hsiviewer.work import Work

LIVE_DELAY_MS = 5
SETTLING_MS = 300  # for the first scene to be laid out and painted
LIVE_PATIENCE = 0.6  # seconds that a run may take to show something before a newer change cancels it
PREVIEW_INTERVAL = 0.15
SUSPECTS = 1500  # of the last run's highest pixels, which a first answer rescores one by one
THRESHOLD_FIELDS = ("rule", "rate", "delta", "threshold", "min_pixels", "max_pixels")


class Runner(QObject):
    state_changed = pyqtSignal()  # running, stale, live or the problem
    scored = pyqtSignal()  # there are new scores, or none
    overlay_changed = pyqtSignal()  # new scores, a preview, or a new threshold
    findings_changed = pyqtSignal()  # the detections, or the check of the background

    def __init__(self, document: Document, display: Display) -> None:
        super().__init__(document)
        self._document, self._display = document, display
        self.scoring, self.listing, self.checking = (
            JobQueue(self, "Detecting"),
            JobQueue(self),
            JobQueue(self),
        )
        self.sweeping = JobQueue(self, "Sweeping")
        self.live, self.problem, self.seconds = True, "", 0.0
        self.result: Result | None = None
        self.detections: Detections | None = None
        self.check: BackgroundCheck | None = None
        self._image: ScoreImage | None = None
        self._preview: tuple[ScoreImage, float] | None = None
        self._asked: Recipe | None = None  # the last recipe that was run, whatever came of it
        self.was_live = False  # whether Live, and not the analyst, started the last run
        self._started, self._answered, self._memory = 0.0, False, Memory()
        self._rerun = QTimer(self)
        self._rerun.setSingleShot(True)
        self._rerun.timeout.connect(self._run_live)
        self._rerun.setTimerType(Qt.TimerType.PreciseTimer)
        loading, soon = JobQueue(self), QTimer(self)
        soon.timeout.connect(partial(loading.start, _load_libraries, lambda _: None, self._refuse))
        soon.setSingleShot(True)
        display.image_changed.connect(
            partial(soon.start, SETTLING_MS), Qt.ConnectionType.SingleShotConnection
        )
        self.scoring.changed.connect(self.state_changed)
        document.opened.connect(self._reset)
        document.changed.connect(self._follow_recipe)

    @property
    def stale(self) -> bool:
        return self.result is not None and not self.result.recipe.scores_like(self._document.recipe)

    @property
    def overlay(self) -> Overlay | None:
        if self._preview:
            return Overlay(*self._preview, self._display.style)
        return (
            Overlay(self._image, self.result.threshold, self._display.style)
            if self._image and self.result
            else None
        )

    @property
    def previewing(self) -> bool:
        return self._preview is not None

    @property
    def outlier_count(self) -> int:
        """Inside the background regions as they now are."""
        return len(self.check.outlier_pixels) if self.check and not self.stale else 0

    def exclude_outliers(self) -> None:
        assert self.check
        self._document.add_region(Pixels.of(self.check.outliers), "exclude", "Outliers")

    def set_live(self, live: bool) -> None:
        self.live = live
        self._follow_recipe()

    def run(self, live: bool = False) -> None:
        cube, recipe, view = self._document.cube, self._document.recipe, self._display.view
        last, memory = self.result, self._memory
        if cube is None:
            return

        def score(work: Work, post: Post) -> Result:
            share = last.flagged / len(last.ranked) if last else recipe.rate
            previews = _Previews(share, lambda *preview: post(partial(self._show_preview, preview)))
            watcher = Watcher(view, previews, _suspects(last, view) if last else None)
            return detect(
                cube, recipe, progress=work.progress, cancel=work.cancel, watcher=watcher, memory=memory
            )

        self._start(score, live)

    def recall(self, result: Result) -> None:
        """Show an earlier result of the recipe now in use."""
        self._start(lambda *_: result, live=False)

    def _start(self, score: Callable[[Work, Post], Result], live: bool) -> None:
        def job(work: Work, post: Post) -> tuple[Result, ScoreImage]:
            result = score(work, post)
            result.rule_threshold  # noqa: B018  (its first use loads scipy, which the window should not wait for)
            return result, ScoreImage(result.scores, result.ranked)

        self._rerun.stop()
        self._asked, self.problem, self.was_live = self._document.recipe, "", live
        self._started, self._answered = time.monotonic(), False
        self.checking.cancel()
        self.scoring.start(job, self._accept, self._refuse)

    def cancel(self) -> None:
        self._rerun.stop()
        self.scoring.cancel()
        self._show_preview(None)

    def _reset(self) -> None:
        self.result = self.detections = self.check = self._image = self._asked = None
        self.problem, self._memory = "", Memory()
        self.listing.cancel()
        self.checking.cancel()
        self.cancel()
        self.scored.emit()
        self.findings_changed.emit()

    def _follow_recipe(self) -> None:
        if self._asked and not self._asked.scores_like(self._document.recipe):
            self.problem = ""
            if self.live and not self._rerun.isActive():
                self._rerun.start(LIVE_DELAY_MS)
        if self._adopt_threshold():
            self._list_detections()
            self.overlay_changed.emit()
        self.state_changed.emit()

    def _run_live(self) -> None:
        # Cancelling at every tick of a slider would never let an answer through.
        if self.scoring.busy and not self._answered and time.monotonic() - self._started < LIVE_PATIENCE:
            self._rerun.start(LIVE_DELAY_MS)
        elif self._asked and not self._asked.scores_like(self._document.recipe):
            self.run(live=True)

    def _adopt_threshold(self) -> bool:
        wanted, result = self._document.recipe, self.result
        if result is None:
            return False
        fields = {name: getattr(wanted, name) for name in THRESHOLD_FIELDS}
        if result.recipe.scores_like(wanted):
            fields["regions"] = wanted.regions  # they may have been renamed
        recipe = result.recipe.changed(**fields)
        try:
            recipe.check_rule()
        except InputError:  # the rule suits the next run, but not these scores
            return False
        self.result = result if recipe == result.recipe else replace(result, recipe=recipe)
        return self.result is not result

    def _show_preview(self, preview: tuple[ScoreImage, float] | None) -> None:
        self._preview, self._answered = preview, preview is not None
        self.overlay_changed.emit()

    def _accept(self, outcome: tuple[Result, ScoreImage]) -> None:
        (self.result, self._image), self._preview = outcome, None
        self.seconds, self.check, result = time.monotonic() - self._started, None, outcome[0]
        self._adopt_threshold()
        self._list_detections()
        if result.held_out is not None:
            self.checking.start(
                lambda work, _: check_background(result, work), self._keep_check, self._refuse
            )
        self.scored.emit()
        self.overlay_changed.emit()

    def _refuse(self, error: Exception) -> None:
        self.problem = str(error)
        self._show_preview(None)

    def _list_detections(self) -> None:
        if result := self.result:
            self.listing.start(lambda *_: result.detections, self._keep_detections, self._refuse)

    def _keep_detections(self, detections: Detections) -> None:
        self.detections = detections
        self.findings_changed.emit()

    def _keep_check(self, check: BackgroundCheck) -> None:
        self.check = check
        self.findings_changed.emit()


def _load_libraries(*_: object) -> None:
    """They are left out of the launch, and loaded while the analyst looks at the scene."""
    for name in ("scipy.ndimage", "scipy.special", "qpsolvers"):
        import_module(name)
    palette(OverlayStyle().colour_map)


def _suspects(last: Result, view: Window) -> Array:
    rows, cols = np.nonzero(last.scores[view] > last.ranked[-min(SUSPECTS, len(last.ranked))])
    return np.asarray((rows + view[0].start) * last.scores.shape[1] + cols + view[1].start)


class _Previews:
    """Turns unfinished scores into pictures, on the worker's thread and never for long."""

    def __init__(self, share: float, show: Callable[[ScoreImage, float], None]) -> None:
        self._share, self._show = share, show
        self._due, self._filled = time.monotonic() + LIVE_PATIENCE / 2, False

    def __call__(self, scores: Array, filled: bool) -> None:
        # A view that is only partly scored would flicker, so it is shown only if filling it takes long.
        started, first = time.monotonic(), filled and not self._filled
        if not first and (started < self._due or self._filled > filled):
            return
        step = int(max(1, (scores.size / 200_000) ** 0.5))
        sample = scores[::step, ::step]
        if len(ranked := np.sort(sample[~np.isnan(sample)])):
            self._show(ScoreImage(scores.copy(), ranked), top_share_threshold(ranked, self._share).score)
        self._filled = filled
        self._due = time.monotonic() + max(PREVIEW_INTERVAL, 8 * (time.monotonic() - started))
