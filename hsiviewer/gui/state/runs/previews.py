"""Pictures and lists of a run that has not finished."""

import math
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.algorithms.detectors.base import Model
from hsiviewer.algorithms.thresholds import top_share_threshold
from hsiviewer.analysis.detection.engine import Engine, Watcher
from hsiviewer.analysis.detection.result import Result
from hsiviewer.analysis.detection.run import run
from hsiviewer.analysis.recipe.bands import Bands
from hsiviewer.analysis.recipe.recipe import Recipe
from hsiviewer.errors import InputError
from hsiviewer.gui.state.runs.lister import listed
from hsiviewer.imaging.blocks import Window
from hsiviewer.imaging.cube import Cube
from hsiviewer.imaging.pictures.overlay import ScoreImage
from hsiviewer.imaging.region import Region
from hsiviewer.imaging.shapes import Rectangle
from hsiviewer.work import Work

FIRST_PREVIEW = 0.3  # seconds before a view that is only partly scored is shown
PREVIEW_INTERVAL = 0.15
SUSPECTS = 1500  # of the last run's highest pixels, which a first answer rescores one by one
SAMPLE_PIXELS = 200_000
LONG_SCENE = 500_000  # pixels; a smaller scene is finished before an early list would be of use
LONG_LINE = 150_000_000  # samples; in a smaller cube the first tile comes about as soon as a first look
FIRST_LOOK_BANDS = 64  # on real scenes, so few list nearly the same objects as all
FIRST_LOOK_PIXELS = 100_000
FIRST_LOOK_WIDTH = 700


@dataclass(frozen=True)
class Preview:
    image: ScoreImage
    threshold: float
    early: Result | None = None  # the objects so far


class Previews:
    """Turns unfinished scores into previews, on the worker's thread and never for long."""

    def __init__(self, recipe: Recipe, last: Result | None, show: Callable[[Preview], None]) -> None:
        self._recipe = recipe
        self._last = last
        self._show = show
        self._fitted: tuple[Engine, Model] | None = None
        self._due = time.monotonic() + FIRST_PREVIEW
        self._filled = False

    def watcher(self, view: Window) -> Watcher:
        return Watcher(view, self._offer, _suspects(self._last, view) if self._last else None, self._begin)

    def look_first(self, cube: Cube, view: Window, work: Work) -> None:
        """Lists the objects at the top of the view, from that ground alone and some of the bands.

        The first run on a flight line must find the faults of all of it before it scores any.
        """
        recipe = self._recipe
        plain = not (recipe.fitted_on or recipe.method.local_tile or recipe.setup.has("search"))
        slow = self._last is None and recipe.method.corrects_sensor and math.prod(cube.shape) >= LONG_LINE
        if not (plain and slow and self._lists_early):
            return
        left = view[1].start
        right = min(view[1].stop, left + FIRST_LOOK_WIDTH)
        top = view[0].start + int(cube.valid_mask()[view[0], left:right].any(axis=1).argmax())
        bottom = min(view[0].stop, top + FIRST_LOOK_PIXELS // max(1, right - left))
        area = Region(role="search", shapes=(Rectangle(top=top, left=left, bottom=bottom, right=right),))
        others = [region for region in recipe.setup.regions if region.role != "background"]
        with suppress(InputError):  # the whole run will say what is wrong, if anything is
            bands = recipe.method.bands_in(cube).tolist()
            few = Bands(indexes=tuple(bands[:: len(bands) // FIRST_LOOK_BANDS + 1]), keep_flagged=True)
            early = run(cube, recipe.changed(regions=[area, *others], bands=few), work.part(0, 0))
            early = listed(replace(early, recipe=recipe, unfinished=True))
            self._show(Preview(ScoreImage(early.scores, early.ranked), early.threshold, early))

    @property
    def _lists_early(self) -> bool:
        """Objects can be listed early if their threshold does not depend on the rest of the scene."""
        method = self._recipe.method
        return method.rule == "objects" and method.object_rule.ground is not None

    def _begin(self, engine: Engine, model: Model) -> None:
        self._fitted = engine, model

    def _offer(self, scores: Array, filled: bool) -> None:
        # A view that is only partly scored would flicker, so it is shown only if filling it takes long.
        started = time.monotonic()
        first = filled and not self._filled
        if not first and (started < self._due or self._filled > filled):
            return
        if preview := self._listed(scores) or self._pictured(scores):
            self._show(preview)
        self._filled = filled
        self._due = time.monotonic() + max(PREVIEW_INTERVAL, 8 * (time.monotonic() - started))

    def _listed(self, scores: Array) -> Preview | None:
        if not (self._fitted and self._lists_early and scores.size >= LONG_SCENE):
            return None
        engine, model = self._fitted
        if not model.halo:  # the engine fills the view with a coarse sketch of such a model
            return None
        image = ScoreImage(scores.copy())
        early = Result(
            engine=engine,
            recipe=self._recipe,
            scores=image.scores,
            settings=model.settings,
            diagnostics=model.diagnostics,
            fit_notes=model.notes,
            ranked=image.ranked,
            held_out=None,
            farthest=math.nan,
            model=model,
            unfinished=True,
        )
        return Preview(image, early.threshold, listed(early))

    def _pictured(self, scores: Array) -> Preview | None:
        step = max(1, math.isqrt(scores.size // SAMPLE_PIXELS))
        sample = scores[::step, ::step]
        ranked = np.sort(sample[~np.isnan(sample)])
        if not len(ranked):
            return None
        return Preview(ScoreImage(scores.copy(), ranked), self._likely_threshold(ranked, scores.size))

    def _likely_threshold(self, ranked: Array, pixels: int) -> float:
        method = self._recipe.method
        last = self._last
        if method.rule == "objects" and (self._fitted or method.local_tile):
            reach = self._fitted[1].diagnostics.reach if self._fitted else math.inf
            return method.object_rule.scale(ranked, reach, pixels).threshold(method.sensitivity)
        return top_share_threshold(ranked, last.flagged / len(last.ranked) if last else method.rate).score


def _suspects(last: Result, view: Window) -> Array:
    rows, cols = np.nonzero(last.scores[view] > last.ranked[-min(SUSPECTS, len(last.ranked))])
    return np.asarray((rows + view[0].start) * last.scores.shape[1] + cols + view[1].start)
