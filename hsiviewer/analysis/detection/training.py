"""The pixels that a detector learns from, and how they are thinned."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from hsiviewer.algorithms.arrays import Array, thinned
from hsiviewer.algorithms.detectors.base import Sample
from hsiviewer.algorithms.memory import Memory
from hsiviewer.algorithms.statistics import TRIMMED_SHARE, Moments, robust_distance, typical
from hsiviewer.analysis.detection.engine import Engine
from hsiviewer.work import Work

POOL = 4000  # pixels from which scaling is learnt and outliers are judged
MOST_GUARANTEED = 20  # training pixels that each separate area is sure to get
LEARNT_SHARE = 0.04  # of the background, for each learnt object
MOST_LEARNT = 0.3  # for all of them together
MOST_KNOWN = 1000  # spectra that stand for the drawn background, and for the learnt objects
DELIBERATE_SHARE = 0.15  # outliers that fill this much of a drawn area are meant to be in it


@dataclass(frozen=True)
class PixelSet:
    """Sorted flat indexes. If they were drawn, `areas` numbers the separate area that each lies in."""

    pixels: Array
    areas: Array | None = None

    def __len__(self) -> int:
        return len(self.pixels)

    def __getitem__(self, chosen: Array) -> "PixelSet":
        return PixelSet(self.pixels[chosen], None if self.areas is None else self.areas[chosen])

    def draw(self, count: int, limit: int, random: np.random.Generator) -> Array:
        """`count` pixels in random order, of which the first `limit` cover every area."""
        chosen = random.choice(len(self), min(count, len(self)), replace=False)
        if self.areas is not None and limit < len(self):
            sizes = np.bincount(self.areas)
            quota = int(np.clip(limit // (4 * np.count_nonzero(sizes)), 1, MOST_GUARANTEED))
            starts = np.cumsum(sizes) - sizes
            by_area = np.argsort(self.areas, kind="stable")
            present = np.flatnonzero(sizes)
            # A mask of scattered pixels has more areas than there is room for; the largest go first.
            present = present[np.argsort(-sizes[present], kind="stable")][: max(1, limit // 2)]
            places = ((np.arange(quota) + random.random()) / quota * sizes[present, None]).astype(int)
            sure = np.unique(by_area[starts[present, None] + places])
            chosen = np.concatenate([sure, chosen[~np.isin(chosen, sure)]])[:count]
        return np.asarray(self.pixels[chosen])


NO_PIXELS = PixelSet(np.empty(0, int))


@dataclass(frozen=True)
class SceneTraining:
    """What a detector is given to fit on."""

    engine: Engine
    background_pixels: PixelSet
    target: PixelSet
    seed: int
    work: Work
    known_moments: Callable[[], Moments] | None = None
    learnt: PixelSet = NO_PIXELS
    memory: Memory = field(default_factory=Memory)
    scene_memory: Memory = field(default_factory=Memory)  # shared by the fits on each part of the background

    @property
    def count(self) -> int:
        return len(self.background_pixels)

    def on(self, background: PixelSet) -> "SceneTraining":
        return replace(self, background_pixels=background, known_moments=None, memory=Memory())

    def moments(self) -> Moments:
        return self.memory.recall("moments", None, self._moments)

    def background(self, limit: int) -> Sample:
        return self.memory.recall(
            "background",
            limit,
            lambda: self._with_learnt(self._sample(self.background_pixels, limit, max(limit, POOL))),
        )

    def targets(self, limit: int) -> Sample:
        return self.memory.recall("targets", limit, lambda: self._sample(self.target, limit, limit))

    def typical_background(self, limit: int) -> Sample:
        if not self._is_drawn:
            return self.background(limit)
        sample, stray = self._drawn_sample(limit)
        spectra = sample.spectra[~stray]
        return self._with_learnt(Sample(spectra, sample.pixels[~stray], spectra))

    def scene(self, limit: int) -> Sample:
        return self._whole_scene().background(limit)

    def steps(self, count: int, length: int) -> Array:
        scene = self._whole_scene()
        return scene.memory.recall("steps", (count, length), lambda: scene._steps(count, length))

    def known_background(self, limit: int) -> tuple[Array, Array]:
        spectra = np.empty((0, len(self.engine.bands)))
        stray = np.empty(0, bool)
        if self._is_drawn:
            sample, stray = self._drawn_sample(limit)
            # The sample's first pixels cover every area.
            kept = np.flatnonzero(stray | (np.arange(len(stray)) < MOST_KNOWN))
            kept = kept[np.argsort(sample.pixels[kept])]
            spectra = sample.spectra[kept]
            stray = stray[kept]
        if len(self.learnt):
            pixels = self.learnt.draw(MOST_KNOWN, MOST_KNOWN, np.random.default_rng(self.seed))
            spectra = np.vstack([spectra, self.engine.spectra(np.sort(pixels))])
        return spectra, np.pad(stray, (0, len(spectra) - len(stray)))

    def false_alarms(self, among: int) -> Array:
        if not len(self.learnt):
            return np.empty((0, len(self.engine.bands)))
        return self.engine.spectra(self._learnt_pixels(among))

    @property
    def _is_drawn(self) -> bool:
        return self.background_pixels.areas is not None

    def _whole_scene(self) -> "SceneTraining":
        """Returns the training that there would be if no background were drawn and nothing were masked."""
        engine = self.engine
        if engine.masked is not None and engine.masked.any():
            engine = replace(engine, usable=engine.usable | engine.masked)
        elif not self._is_drawn:
            return self
        pixels = PixelSet(np.flatnonzero(engine.usable))
        return replace(
            self, engine=engine, background_pixels=pixels, known_moments=None, memory=self.scene_memory
        )

    def _steps(self, count: int, length: int) -> Array:
        usable = self.engine.usable
        starts = thinned(self.background_pixels.pixels, count)
        rows, cols = np.divmod(starts, usable.shape[1])
        rows[::2] += length
        cols[1::2] += length
        ends = np.ravel_multi_index((rows, cols), usable.shape, mode="clip")
        paired = (rows < usable.shape[0]) & (cols < usable.shape[1]) & usable.ravel()[ends]
        if not paired.any():
            return np.empty((0, len(self.engine.bands)))
        return self._spectra(ends[paired]) - self._spectra(starts[paired])

    def _drawn_sample(self, limit: int) -> tuple[Sample, Array]:
        """Returns a sample of the drawn background, and which of its pixels seem to be there by accident.

        Those are its outliers, except in an area that holds many, which was drawn for their sake.
        """

        def draw() -> tuple[Sample, Array]:
            background = self.background_pixels
            assert background.areas is not None
            pixels = background.draw(limit, MOST_KNOWN, np.random.default_rng(self.seed))
            spectra = self._spectra(pixels)
            outlying = ~_typical(spectra)
            areas = background.areas[np.searchsorted(background.pixels, pixels)]
            shares = np.bincount(areas, outlying)[areas] / np.bincount(areas)[areas]
            return Sample(spectra, pixels, spectra), outlying & (shares < DELIBERATE_SHARE)

        return self.memory.recall("drawn sample", limit, draw)

    def _moments(self) -> Moments:
        background = (
            self.known_moments()
            if self.known_moments
            else self.engine.moments(self.background_pixels.pixels, self.work)
        )
        if not len(self.learnt):
            return background
        learnt = Moments.of(
            self._learnt_among(self._sample(self.background_pixels, POOL, POOL).pool, POOL)[1]
        )
        count = max(1, background.count * learnt.count // POOL)
        return background + Moments(count, learnt.mean, learnt.scatter * (count / learnt.count))

    def _with_learnt(self, sample: Sample) -> Sample:
        if not len(self.learnt):
            return sample
        pixels, spectra = self._learnt_among(sample.spectra, len(sample.spectra))
        kept = len(sample.pixels) - len(pixels)
        return Sample(
            np.vstack([sample.spectra[:kept], spectra]),
            np.concatenate([sample.pixels[:kept], pixels]),
            np.vstack([sample.pool, self._learnt_among(sample.pool, len(sample.pool))[1]]),
        )

    def _learnt_among(self, background: Array, among: int) -> tuple[Array, Array]:
        """Pixels and spectra. Half are mixed with other background, as the material is elsewhere."""
        pixels = self._learnt_pixels(among)
        random = np.random.default_rng(self.seed)
        beneath = random.choice(background, len(pixels))
        shares = random.uniform(0.6, 1.4, (len(pixels), 1))
        return pixels, beneath + shares.clip(max=1) * (self.engine.spectra(pixels) - beneath)

    def _learnt_pixels(self, among: int) -> Array:
        """Repeated, so that each learnt object counts as a common kind of background, however small it is."""
        assert self.learnt.areas is not None
        _, objects, sizes = np.unique(self.learnt.areas, return_inverse=True, return_counts=True)
        count = max(1, int(among * min(LEARNT_SHARE * len(sizes), MOST_LEARNT)))
        order = np.argsort(objects, kind="stable")
        shares = np.cumsum(1 / sizes[objects[order]]) / len(sizes)
        return np.sort(self.learnt.pixels[order[np.searchsorted(shares, (np.arange(count) + 0.5) / count)]])

    def _sample(self, source: PixelSet, limit: int, pool: int) -> Sample:
        # Ground that was not drawn may hold anomalies, so its most outlying pixels are dropped.
        trim = source.areas is None
        count = int(pool / (1 - TRIMMED_SHARE)) + 1 if trim else pool
        pixels = source.draw(count, limit, np.random.default_rng(self.seed))
        spectra = self._spectra(pixels)
        if trim:
            kept = _typical(spectra)
            pixels = pixels[kept]
            spectra = spectra[kept]
        return Sample(spectra[:limit], pixels[:limit], spectra)

    def _spectra(self, pixels: Array) -> Array:
        order = np.argsort(pixels)  # a disk is read in order
        spectra = np.empty((len(pixels), len(self.engine.bands)))
        spectra[order] = self.engine.spectra(pixels[order])
        self.work.check()
        return spectra


def _typical(spectra: Array) -> Array:
    """Returns a mask that leaves out the most outlying spectra, if there are enough to tell."""
    return typical(robust_distance(spectra)(spectra)) if len(spectra) > 4 else np.ones(len(spectra), bool)
