"""The default detector: compact objects whose spectra are unlike their surroundings."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from hsiviewer.algorithms.arrays import Array, spans, squared_norms
from hsiviewer.algorithms.detectors.base import Block, Detector, Model, Training
from hsiviewer.algorithms.detectors.parameters import Slider
from hsiviewer.algorithms.diagnostics import Diagnostics
from hsiviewer.algorithms.statistics import Mahalanobis, Moments
from hsiviewer.algorithms.surroundings import (
    REGROWTH,
    circles,
    distance_to_nearest,
    highest,
    prominence,
    square,
    weighted_mean,
)

SAMPLE_PIXELS = 8000
KNOWN_BACKGROUND_PIXELS = 1000
TILE_PIXELS = 384**2  # large, since every tile reads its margin too
FARTHEST = 1e15  # in standard deviations; its square still fits float32

# Accuracy is flat around each of these; docs/accuracy.md says how they were chosen.
COMPONENTS = 8
SHAPE_COMPONENTS = 3
RIDGE = 1e-3  # of the largest variance, so that weak components are not whitened into noise
RADII = (0.5, 0.75, 1.0, 1.25)  # in object sizes
POINTS_A_CIRCLE = 16
NEAREST = 4
ALIKE = 0.7  # spectra that are nearer than this, once whitened, are much the same
BLUR = np.array([1.0, 6.0, 1.0])  # the dim rim of an object belongs to it
CLUTTER_REACH = 0.75  # in object sizes; any farther would need a wider halo
CLUTTERED = 1.4  # ground of this contrast quarters the evidence on it
RARITY_IN_SHAPE = 0.5
SHAPE_WEIGHT = 0.6
WIDE_WEIGHT = 0.4
SPIKE_WEIGHT = 4.0
RARITY_WEIGHT = 0.02


class Auto(Detector):
    """The sum of three kinds of evidence, each for objects of another size.

    Objects: compact peaks of contrast with the surroundings.
    Spikes: an RX distance above that of every neighbour, as a target smaller than a pixel gives.
    Rarity: a little of the RX distance itself, so that strange ground shows however wide it is.

    Objects and spikes are discounted where the ground around them is cluttered.
    """

    name = "auto"
    title = "Automatic"
    advice = "The first choice: it finds compact objects unlike their surroundings, with nothing to tune."
    own_rules = ()

    object_size: Annotated[
        int,
        Field(
            ge=2,
            le=100,
            title="Largest object",
            description="The width in pixels of the largest objects sought. Much wider ones count as ground.",
        ),
        Slider(2, 100),
    ] = 12

    def sample_limit(self) -> int:
        return SAMPLE_PIXELS

    def fit(self, training: Training) -> Model:
        sample = training.background(SAMPLE_PIXELS)
        moments = Moments.of(sample.spectra[np.argsort(sample.pixels)])  # the order of drawing must not tell
        distance = Mahalanobis(moments)
        variances, axes = moments.principal_axes()
        whitening = (axes / np.sqrt(variances + RIDGE * variances[0]))[:, :COMPONENTS]

        def reduce(spectra: Array) -> Array:
            """The whitened components, then the rarity: the RX distance in units of its usual value."""
            with np.errstate(all="ignore"):
                deviation = distance.deviation(spectra)
                rarity = np.sqrt(distance.of_deviation(deviation) / distance.rank)
                features = np.column_stack([deviation @ whitening.astype(deviation.dtype), rarity])
            return np.asarray(np.fmin(features, FARTHEST).clip(-FARTHEST), np.float32)

        scorer = _Scorer(self.object_size, reduce(training.known_background(KNOWN_BACKGROUND_PIXELS)))
        diagnostics = Diagnostics(
            moments.count,
            training_pixels=sample.pixels,
            eigenvalues=variances / variances[0],
            eigenvalues_kept=whitening.shape[1],
            mean_spectrum=moments.mean,
        )
        notes = (distance.note,) if distance.note else ()
        return Model(scorer, {}, diagnostics, notes, scorer.halo, TILE_PIXELS, reduce)


@dataclass(frozen=True)
class _Scorer:
    size: int
    known_background: Array  # (n, features)

    @property
    def longer(self) -> int:
        """A path this long does not fit inside an object."""
        return self.size + 1

    @property
    def wide(self) -> int:
        return 2 * self.size

    @property
    def halo(self) -> int:
        """The longest chain is shape, then its peaks, then the blur."""
        return self.wide + REGROWTH + self.longer + REGROWTH + len(BLUR) // 2

    def __call__(self, block: Block) -> Array:
        planes = np.ascontiguousarray(np.moveaxis(block.values, 2, 0))
        components, rarity = planes[:-1], planes[-1] * block.valid
        around = circles([share * self.size for share in RADII], POINTS_A_CIRCLE)
        contrast = distance_to_nearest(components, block.usable, around, NEAREST)
        objects, spikes, clutter, rarity = (
            plane[block.core][block.wanted]
            for plane in (
                self._objects(components, rarity, contrast, block.valid),
                _spikes(rarity),
                self._clutter(contrast, block.valid),
                rarity,
            )
        )
        compact = objects * self._novelty(block.spectra) + SPIKE_WEIGHT * spikes
        return np.asarray(compact / clutter + RARITY_WEIGHT * rarity)

    def _objects(self, components: Array, rarity: Array, contrast: Array, valid: Array) -> Array:
        # Contrast misses the middle of a wide object, and one of many alike. Shape does not.
        extremes = [
            prominence(component, valid, self.wide) + prominence(-component, valid, self.wide)
            for component in components[:SHAPE_COMPONENTS]
        ]
        shape = np.linalg.norm([*extremes, RARITY_IN_SHAPE * prominence(rarity, valid, self.wide)], axis=0)
        peaks = prominence(contrast + SHAPE_WEIGHT * shape, valid, self.longer) + WIDE_WEIGHT * shape
        return weighted_mean(peaks, valid, BLUR)

    def _clutter(self, contrast: Array, valid: Array) -> Array:
        """From 1 on plain ground. Peaks are left out, so that objects hide neither themselves nor others."""
        ground = contrast - prominence(contrast, valid, self.longer)
        window = np.ones(2 * int(CLUTTER_REACH * self.size) + 1)
        return np.asarray(np.square(1 + weighted_mean(ground, valid, window) / CLUTTERED))

    def _novelty(self, features: Array) -> Array | float:
        """From 0 for a spectrum that the user has called ordinary, toward 1 far from all such."""
        if not len(self.known_background):
            return 1.0
        halves, nearest = squared_norms(self.known_background) / 2, np.empty(len(features), int)
        for span in spans(len(features), 128):
            nearness = features[span] @ self.known_background.T
            nearness -= halves
            nearest[span] = nearness.argmax(axis=1)
        distances = np.sqrt(squared_norms(features - self.known_background[nearest]))
        return distances / (ALIKE + distances)


def _spikes(rarity: Array) -> Array:
    """The share by which a pixel tops a square around it. The wider square lets a target straddle pixels."""
    fence = np.minimum(highest(rarity, square(1)), highest(rarity, square(2)))
    return np.asarray((rarity / fence.clip(1) - 1).clip(0))
