"""Runs the detector in the background, and holds what came of it."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from PyQt6.QtCore import QObject, QTimer, pyqtSignal

from hsiviewer.algorithms.arrays import Array
from hsiviewer.algorithms.thresholds import top_share_cut
from hsiviewer.analysis.background_check import BackgroundCheck, check_background
from hsiviewer.analysis.detections import Detections
from hsiviewer.analysis.engine import Watcher
from hsiviewer.analysis.recipe import Recipe
from hsiviewer.analysis.result import Result
from hsiviewer.analysis.run import detect
from hsiviewer.errors import InputError
from hsiviewer.gui.display import Display
from hsiviewer.gui.document import Document
from hsiviewer.gui.jobs import Lane, Post
from hsiviewer.imaging.overlay import Overlay, ScoreImage
from hsiviewer.imaging.shapes import Pixels
from hsiviewer.work import Work

LIVE_DELAY_MS = 40
LIVE_PATIENCE = 0.6  # seconds that a run may take to show something before a newer change cancels it
PREVIEW_INTERVAL = 0.15


class Runner(QObject):
    state_changed = pyqtSignal()  # running, stale, live or the problem
    scored = pyqtSignal()  # there are new scores, or none
    overlay_changed = pyqtSignal()  # new scores, a preview, or a new threshold
    findings_changed = pyqtSignal()  # the detections, or the check of the background

    def __init__(self, document: Document, display: Display) -> None:
        super().__init__(document)
        self._document, self._display = document, display
        self.scoring, self.listing, self.checking = Lane(self, "Detecting"), Lane(self), Lane(self)
        self.live, self.problem, self.seconds = True, "", 0.0
        self.result: Result | None = None
        self.detections: Detections | None = None
        self.check: BackgroundCheck | None = None
        self._image: ScoreImage | None = None
        self._preview: tuple[ScoreImage, float] | None = None
        self._asked: Recipe | None = None  # the last recipe that was run, whatever came of it
        self._started = 0.0
        self._rerun = QTimer(self)
        self._rerun.setSingleShot(True)
        self._rerun.timeout.connect(self._run_live)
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

    def run(self) -> None:
        cube, recipe, view = self._document.cube, self._document.recipe, self._display.view
        if cube is None:
            return
        share = self.result.flagged / len(self.result.ranked) if self.result else recipe.rate

        def score(work: Work, post: Post) -> tuple[Result, ScoreImage]:
            previews = _Previews(share, lambda *preview: post(partial(self._show_preview, preview)))
            result = detect(
                cube, recipe, progress=work.progress, cancel=work.cancel, watcher=Watcher(view, previews)
            )
            result.cut  # noqa: B018  (its first use loads scipy, which the window should not wait for)
            return result, ScoreImage(result.scores, result.ranked)

        self._rerun.stop()
        self._asked, self.problem, self._started = recipe, "", time.monotonic()
        self.checking.cancel()
        self.scoring.start(score, self._accept, self._refuse)

    def cancel(self) -> None:
        self._rerun.stop()
        self.scoring.cancel()
        self._show_preview(None)

    def _reset(self) -> None:
        self.result = self.detections = self.check = self._image = self._asked = None
        self.problem = ""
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
        if self.scoring.busy and time.monotonic() - self._started < LIVE_PATIENCE:
            self._rerun.start(LIVE_DELAY_MS)
        elif self._asked and not self._asked.scores_like(self._document.recipe):
            self.run()

    def _adopt_threshold(self) -> bool:
        wanted, result = self._document.recipe, self.result
        if result is None:
            return False
        fields = {name: getattr(wanted, name) for name in ("rule", "rate", "delta", "threshold")}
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
        self._preview = preview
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


class _Previews:
    """Turns unfinished scores into pictures, on the worker's thread and never for long."""

    def __init__(self, share: float, show: Callable[[ScoreImage, float], None]) -> None:
        self._share, self._show, self._due = share, show, 0.0

    def __call__(self, scores: Array, filled: bool) -> None:
        started = time.monotonic()
        if started < self._due or scores.size < 50_000:
            return
        step = int(max(1, (scores.size / 200_000) ** 0.5))
        sample = scores[::step, ::step]
        if len(ranked := np.sort(sample[~np.isnan(sample)])):
            self._show(ScoreImage(scores.copy(), ranked), top_share_cut(ranked, self._share).score)
        self._due = time.monotonic() + max(PREVIEW_INTERVAL, 8 * (time.monotonic() - started))
