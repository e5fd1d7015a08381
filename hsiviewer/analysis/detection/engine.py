"""Streams a cube through a model: blocks, halos and masking, in bounded memory."""

import math
import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce

import numpy as np

from hsiviewer.algorithms.arrays import Array, spans
from hsiviewer.algorithms.detectors.base import BLOCK_PIXELS, Block, Model
from hsiviewer.algorithms.statistics import DeflatedMoments, Moments
from hsiviewer.analysis.detection.reduction import ReducedScene
from hsiviewer.analysis.sensor.corrections import Corrections
from hsiviewer.imaging.blocks import (
    Window,
    bounds,
    enclosing,
    extent,
    grown,
    overlap,
    placed,
    squares,
    strips,
    tightened,
    whole,
    within,
)
from hsiviewer.imaging.cube import Cube
from hsiviewer.work import Work, core_count

PILOT_PIXELS = 3000
COARSE_PIXELS = 12_000
SMALLEST_SHARE = 256**2  # pixels for one core; in smaller tiles, the margins cost more than is gained
LARGEST_SCORE = float(np.finfo(np.float32).max)


@dataclass(frozen=True)
class Watcher:
    """Someone looking at `view`, who wants scores there first."""

    view: Window
    show: Callable[[Array, bool], object]  # gets the scores so far, to copy, and whether they fill the view
    suspects: Array | None = None  # sorted pixels that a coarse first answer must not skip
    begin: Callable[["Engine", Model], object] = lambda *_: None  # hears what is about to score the scene


@dataclass(frozen=True)
class Engine:
    """Reads the bands in use, with any sensor faults corrected, and scores them with a model."""

    cube: Cube
    bands: Array
    valid: Array  # (rows, cols)
    usable: Array  # valid, and neither excluded nor a target
    block_pixels: int | None = None  # overrides each model's own choice
    corrections: Corrections | None = None
    # These are set only where regions or a mask limit the search.
    searched: Array | None = None  # the other valid pixels are only learned from
    left_out: Array | None = None  # not valid, but with data
    masked: Array | None = None  # the part of that which a mask left out

    def reported(self, scores: Array) -> Array:
        """Returns the scores, made read-only, with NaN for the pixels that are not searched."""
        if self.searched is not None:
            scores[~self.searched] = np.nan
        scores.flags.writeable = False
        return scores

    def read(self, window: Window) -> Array:
        """Returns (rows, cols, bands) of the bands in use, as the detector sees them. It may be read-only."""
        if self.corrections:
            return self.corrections.read(self.cube, window)
        return self.cube.view(window, self.bands)

    def spectra(self, pixels: Array) -> Array:
        """Returns the (n, bands) spectra at these flat indexes in float64, as the detector sees them."""
        return self._gather(pixels).astype(np.float64)

    def _gather(self, pixels: Array) -> Array:
        if self.corrections:
            return self.corrections.gather(self.cube, pixels)
        return self.cube.gather(pixels, self.bands)

    def moments(self, pixels: Array, work: Work) -> Moments:
        moments_of: Callable[[Array], Moments] = Moments.of
        if len(pixels) > 20 * PILOT_PIXELS:
            pilot = pixels[np.linspace(0, len(pixels) - 1, PILOT_PIXELS, dtype=int)]
            moments_of = DeflatedMoments(Moments.of(self._gather(pilot)))

        def of_block(span: slice) -> Moments:
            return moments_of(self._gather(pixels[span]))

        def of_strip(window: Window) -> Moments:
            return moments_of(np.ascontiguousarray(self.read(window)).reshape(-1, len(self.bands)))

        size = self.block_pixels or 4 * BLOCK_PIXELS
        if len(pixels) == self.valid.size:
            return reduce(operator.add, work.stream(of_strip, strips(self.valid.shape, size)))

        return reduce(operator.add, work.stream(of_block, spans(len(pixels), size)))

    def score(self, model: Model, work: Work, watcher: Watcher | None = None) -> Array:
        """float32 (rows, cols), NaN where invalid."""
        scores = np.full(self.valid.shape, np.nan, np.float32)
        windows = self._windows(model, whole(scores.shape) if self.searched is None else bounds(self.valid))
        if self.searched is not None:
            windows = [tightened(window, self.valid) for window in windows if self.valid[window].any()]
        watcher = watcher if scores.size > 4 * COARSE_PIXELS else None
        filled = False
        if watcher:
            watcher.begin(self, model)
            windows.sort(key=lambda window: overlap(window, watcher.view) is None)
            if filled := not model.halo and math.prod(extent(watcher.view)) > 2 * COARSE_PIXELS:
                scores = self.sketch(model, watcher, work)
                watcher.show(scores, True)
        for window, values in self._stream(model, windows, self.valid, work):
            scores[window][self.valid[window]] = values
            if watcher:
                watcher.show(scores, filled or overlap(window, watcher.view) is None)
        self.cube.check_files()  # the last blocks of a mapped file have been read only now
        return scores

    def score_window(self, model: Model, window: Window, work: Work, wanted: Array | None = None) -> Array:
        """Scores for one window, NaN outside the scene-sized mask `wanted`."""
        wanted = self.valid if wanted is None else wanted
        scores = np.full(extent(window), np.nan, np.float32)
        parts = [tightened(part, wanted) for part in self._windows(model, window) if wanted[part].any()]
        for part, values in self._stream(model, parts, wanted, work):
            scores[within(part, window)][wanted[part]] = values
        return scores

    def score_pixels(self, model: Model, pixels: Array, work: Work) -> Array:
        """Scores at these sorted flat indexes."""
        if not model.halo:
            blocks = spans(len(pixels), self.block_pixels or model.block_pixels)
            return np.concatenate(work.map(lambda span: self._score_loose(model, pixels[span]), blocks))
        wanted = np.zeros(self.valid.shape, bool)
        wanted.flat[pixels] = True
        rows, cols = np.divmod(pixels, self.cube.shape[1])
        window = slice(rows.min(), rows.max() + 1), slice(cols.min(), cols.max() + 1)
        return np.asarray(self.score_window(model, window, work.part(0, 0), wanted)[wanted[window]])

    def _block(self, window: Window, halo: int, wanted: Array) -> Block:
        outer = grown(window, halo, self.valid.shape)
        valid = self.valid[outer]
        values = _zeroed(np.ascontiguousarray(self.read(outer)), valid)  # so that every layout rounds alike
        return Block(values, valid, self.usable[outer], within(window, outer), wanted[window])

    def _windows(self, model: Model, area: Window) -> list[Window]:
        pixels = self.block_pixels or model.block_pixels
        if not model.halo:
            return _cut(strips, area, pixels)
        # One large tile would leave every other core idle.
        share = max(math.prod(extent(area)) // core_count(), SMALLEST_SHARE)
        return _cut(squares, area, min(pixels, share))

    def _stream(
        self, model: Model, windows: list[Window], wanted: Array, work: Work
    ) -> Iterator[tuple[Window, Array]]:
        windows = [window for window in windows if wanted[window].any()]
        if not windows:
            return iter(())
        block_at = self.blocks(model, enclosing(windows), wanted, work)
        return work.stream(lambda window: (window, _narrowed(model.score(block_at(window)))), windows)

    def blocks(self, model: Model, area: Window, wanted: Array, work: Work) -> Callable[[Window], Block]:
        """Returns what gives the model its block for any window inside the area."""
        reduce = model.reduce
        if reduce is None:
            return lambda window: self._block(window, model.halo, wanted)

        def around(window: Window) -> Array:
            """A boat on masked water must still stand out from that water, so the model is shown it."""
            return np.zeros(extent(window), bool) if self.left_out is None else self.left_out[window]

        def features(cell: Window) -> Array:
            work.check()
            spectra = _zeroed(self.read(cell), self.valid[cell] | around(cell))
            return reduce(spectra.reshape(-1, len(self.bands)))

        scene = ReducedScene(grown(area, model.halo, self.valid.shape), features)

        def block(window: Window) -> Block:
            outer = grown(window, model.halo, self.valid.shape)
            seen = self.valid[outer] | around(outer)
            usable = self.usable[outer] | around(outer)
            return Block(scene[outer], seen, usable, within(window, outer), wanted[window])

        return block

    def _score_loose(self, model: Model, pixels: Array) -> Array:
        """For models that look at one pixel at a time, any pixels can stand in a row."""
        everywhere = np.ones((1, len(pixels)), bool)
        values = self._gather(pixels)[None]
        return _narrowed(
            model.score(Block(values, everywhere, everywhere, whole(everywhere.shape), everywhere))
        )

    def sketch(self, model: Model, watcher: Watcher, work: Work) -> Array:
        """A coarse first answer for the view, NaN elsewhere."""
        scores = np.full(self.valid.shape, np.nan, np.float32)
        view = watcher.view
        rows, cols = extent(view)
        step = math.isqrt(rows * cols // COARSE_PIXELS) + 1
        down, across = np.nonzero(self.valid[view][::step, ::step])
        if not len(down):
            return scores
        pixels = (down * step + view[0].start) * self.cube.shape[1] + across * step + view[1].start
        coarse = np.full((-(-rows // step), -(-cols // step)), np.nan, np.float32)
        coarse[down, across] = self.score_pixels(model, pixels, work)
        fine = coarse.repeat(step, axis=0).repeat(step, axis=1)[:rows, :cols]
        np.copyto(scores[view], fine, where=self.valid[view])
        if watcher.suspects is not None and len(near := watcher.suspects[self.valid.flat[watcher.suspects]]):
            scores.flat[near] = self.score_pixels(model, near, work)
        return scores


def _cut(into: Callable[[tuple[int, int], int], list[Window]], area: Window, pixels: int) -> list[Window]:
    return [placed(window, area) for window in into(extent(area), pixels)]


def _zeroed(values: Array, kept: Array) -> Array:
    """Returns the values with zeros in place of the other pixels, which may hold anything."""
    if kept.all():
        return values
    values = values if values.flags.writeable else values.copy()
    values[~kept] = 0
    return values


def _narrowed(scores: Array) -> Array:
    return np.minimum(scores, LARGEST_SCORE).astype(np.float32)
