"""The default detector: compact objects whose spectra are unlike their surroundings."""

from collections.abc import Callable
from dataclasses import dataclass, replace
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
    distance_to_likest,
    highest,
    prominence,
    square,
    weighted_mean,
)

SAMPLE_PIXELS = 8000
VOUCHED_PIXELS = 1000
TILE_PIXELS = 384**2  # large, since every tile reads its margin too
FARTHEST = 1e15  # in standard deviations; its square still fits float32

COMPONENTS = 8
RIDGE = 3e-3  # of the largest variance, so that weak components are not whitened into noise
LIKEST = 4
SHAPE_COMPONENTS = 3
RADII = (0.25, 0.375, 0.5, 0.625)  # these two are shares of the object size
PEAK_LENGTH = 0.6
SHAPE_WEIGHT = 0.6
WIDE_WEIGHT = 0.2
SPIKE_WEIGHT = 0.25
RARITY_WEIGHT = 0.0
SPIKE_REACH = 2
BLUR = np.array([1.0, 6.0, 1.0])
K0 = 1.0
A0 = 1.0


class Auto(Detector):
    name = "auto"
    title = "Automatic"
    advice = "The first choice: it finds compact objects unlike their surroundings, with nothing to tune."
    own_rules = ()

    object_size: Annotated[
        int,
        Field(
            ge=4,
            le=200,
            title="Largest object",
            description="The width in pixels of the largest objects sought. Wider ones count as ground.",
        ),
        Slider(4, 100),
    ] = 24

    def sample_limit(self) -> int:
        return SAMPLE_PIXELS

    def fit(self, training: Training) -> Model:
        sample = training.background(SAMPLE_PIXELS)
        moments = Moments.of(sample.spectra[np.argsort(sample.pixels)])  # the order of drawing must not tell
        distance = Mahalanobis(moments)
        variances, axes = moments.principal_axes()
        whitening = (axes / np.sqrt(variances + RIDGE * variances[0]))[:, :COMPONENTS]

        def condense(spectra: Array) -> Array:
            """The whitened components, then the Mahalanobis distance in units of its usual value."""
            with np.errstate(all="ignore"):
                deviation = distance.deviation(spectra)
                rarity = np.sqrt(distance.of_deviation(deviation) / distance.rank)
                columns = np.column_stack([deviation @ whitening.astype(deviation.dtype), rarity])
            return np.fmin(columns, FARTHEST).clip(-FARTHEST).astype(np.float32)

        scorer = _Scorer(self.object_size, condense, condense(training.vouched(VOUCHED_PIXELS))[:, :-1])
        diagnostics = Diagnostics(
            moments.count,
            training_pixels=sample.pixels,
            eigenvalues=variances / variances[0],
            eigenvalues_kept=whitening.shape[1],
            mean_spectrum=moments.mean,
        )
        notes = (distance.note,) if distance.note else ()
        return Model(scorer, {}, diagnostics, notes, scorer.halo, TILE_PIXELS, condense)


@dataclass(frozen=True)
class _Scorer:
    size: int
    condense: Callable[[Array], Array]
    vouched: Array  # (n, components)

    @property
    def peak_length(self) -> int:
        return round(PEAK_LENGTH * self.size)

    @property
    def halo(self) -> int:
        return self.size + REGROWTH + self.peak_length + REGROWTH + len(BLUR) // 2

    def __call__(self, block: Block) -> Array:
        if not block.condensed:
            values = self.condense(block.values.reshape(block.valid.size, -1))
            block = replace(block, values=values.reshape(*block.valid.shape, -1))
        planes = np.ascontiguousarray(np.moveaxis(block.values, 2, 0))
        components, rarity = planes[:-1], planes[-1] * block.valid
        objects = self._objects(components, block)[block.core][block.wanted]
        spikes = (rarity / highest(rarity, square(SPIKE_REACH)).clip(1) - 1).clip(0)
        points = (SPIKE_WEIGHT * spikes + RARITY_WEIGHT * rarity)[block.core][block.wanted]
        return np.asarray(objects * self._novelty(block.spectra[:, :-1]) + points)

    def _objects(self, components: Array, block: Block) -> Array:
        valid = block.valid
        ring = circles([share * self.size for share in RADII], 16)
        contrast = distance_to_likest(components, block.usable, ring, LIKEST)
        extremes = [
            prominence(plane, valid, self.size) + prominence(-plane, valid, self.size)
            for plane in components[:SHAPE_COMPONENTS]
        ]
        shape = np.linalg.norm(extremes, axis=0)
        peaks = prominence(contrast + SHAPE_WEIGHT * shape, valid, self.peak_length) + WIDE_WEIGHT * shape
        clutter = np.exp(weighted_mean(np.log1p(contrast / K0), valid, np.ones(self.size | 1)))
        return np.asarray(weighted_mean(peaks, valid, BLUR) / clutter)

    def _novelty(self, points: Array) -> Array | float:
        """From 0 for a spectrum that the user has called background, toward 1 far from all such."""
        if not len(self.vouched):
            return 1.0
        halves, distances = squared_norms(self.vouched) / 2, np.empty(len(points))
        for span in spans(len(points), 256):
            nearness = points[span] @ self.vouched.T
            nearness -= halves
            distances[span] = np.linalg.norm(points[span] - self.vouched[nearness.argmax(axis=1)], axis=1)
        return distances / (A0 + distances)
