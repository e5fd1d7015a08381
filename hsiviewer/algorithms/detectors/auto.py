"""The default detector: objects whose spectra are unlike their surroundings."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from hsiviewer.algorithms.arrays import Array, spans, squared_norms
from hsiviewer.algorithms.detectors.base import Block, Detector, Model, Sample, Training
from hsiviewer.algorithms.detectors.parameters import Slider
from hsiviewer.algorithms.diagnostics import Diagnostics
from hsiviewer.algorithms.evidence import Evidence
from hsiviewer.algorithms.statistics import Mahalanobis, Moments
from hsiviewer.algorithms.surroundings import fill_gap_rims, weighted_mean
from hsiviewer.algorithms.thresholds import ObjectRule

SAMPLE_PIXELS = 8000
ROUGHNESS_PAIRS = 2000
TILE_PIXELS = 512**2  # large, since every tile reads its margin too
FARTHEST = 1e15  # in standard deviations; its square still fits float32

# Accuracy is flat around each of these; docs/accuracy.md says how they were chosen.
COMPONENTS = 8
RIDGE = 2e-3  # of the largest variance, so that weak components are not whitened into noise
ROUGHNESS_STEP = 8  # pixels
ROUGHNESS_QUANTILE = 0.8
USUAL_STEP = 3.4  # the whitened distance at that step and quantile, in a scene of roughness 1
LEAST_ROUGHNESS = 1 / 3
BLUR = (1, 5, 1)  # the dim rim of an object belongs to it
MOST_RARITY = 2.0  # what rarity alone can add: strange ground of any width shows, but is not listed
HALF_RARE = 40  # the rarity that adds half of that
UNLIKE = 1.5  # a spectrum this far from all known background, once whitened, keeps all its evidence
UNLIKE_SHARE = 0.4  # or this share of its own length if that is more, as a strange material varies more
STRAY_NOVELTY = 0.7  # the share that is kept by a spectrum like a stray pixel of the drawn background
SLIGHT = 0.3  # evidence up to this is left alone, which spares most pixels the search


class Auto(Detector):
    """Finds objects from part of a pixel to about 30 pixels wide, by how they stand out from the ground.

    Each spectrum is reduced to a few whitened components and its RX distance. `Evidence` looks for objects in
    those planes. The evidence is then discounted for spectra like those that the user has called background.
    """

    name = "auto"
    title = "Automatic"
    advice = "Start with this one. It finds objects unlike their surroundings, and needs no tuning."
    own_rules = ()
    object_rule = ObjectRule(height=3.0, ground=0, saddle=0.45, outline=0.32, power=1)
    corrects_sensor = True

    object_size: Annotated[
        int,
        Field(
            ge=2,
            le=100,
            title="Object size",
            description="Objects up to this many pixels wide are found best, and solid ones up to 2.5 times "
            "as wide. Anything wider counts as ground.",
        ),
        Slider(2, 100),
    ] = 12

    def sample_limit(self) -> int:
        return SAMPLE_PIXELS

    def fit(self, training: Training) -> Model:
        background = training.typical_background(SAMPLE_PIXELS)
        scene = training.scene(SAMPLE_PIXELS)
        moments = _moments(background)
        distance = Mahalanobis(moments)
        # The components describe the whole scene, as a small drawn background would distort all other ground.
        scene_moments = moments if scene is background else _moments(scene)
        variances, axes = scene_moments.principal_axes()
        whitening = (axes / np.sqrt(variances + RIDGE * variances[0]))[:, :COMPONENTS]
        projection = whitening.T.astype(distance.dtype, order="C")
        centre = ((scene_moments.mean - moments.mean) @ whitening).astype(distance.dtype)[:, None]

        def reduce(spectra: Array) -> Array:
            """Returns the whitened components, then the rarity: the RX distance over its usual value."""
            with np.errstate(all="ignore"):
                deviation = distance.deviation(spectra)
                planes = np.empty((len(centre) + 1, len(spectra)), deviation.dtype)
                np.matmul(projection, deviation.T, out=planes[:-1])
                planes[:-1] -= centre
                np.sqrt(distance.of_deviation(deviation) / distance.rank, out=planes[-1])
            if not np.abs(planes).max(initial=0) < FARTHEST:
                planes = np.fmin(planes, FARTHEST).clip(-FARTHEST)
            return planes.T.astype(np.float32, copy=False)

        steps = training.steps(ROUGHNESS_PAIRS, ROUGHNESS_STEP) @ whitening
        spectra, stray = training.known_background(SAMPLE_PIXELS)
        known = reduce(spectra)
        scorer = _Scorer(Evidence(self.object_size, _roughness(steps)), known[~stray], known[stray])
        diagnostics = Diagnostics(
            moments.count,
            training_pixels=background.pixels,
            eigenvalues=variances / variances[0],
            eigenvalues_kept=whitening.shape[1],
            mean_spectrum=moments.mean,
        )
        notes = (distance.note,) if distance.note else ()
        return Model(scorer, {}, diagnostics, notes, scorer.halo, TILE_PIXELS, reduce)


def _moments(sample: Sample) -> Moments:
    return Moments.of(sample.spectra[np.argsort(sample.pixels)])  # so that no draw order changes the sums


def _roughness(steps: Array) -> float:
    """Returns how much the ground changes over a few pixels, which is about 1 in a usual scene."""
    if not len(steps):
        return 1.0
    step = np.quantile(np.sqrt(squared_norms(steps)), ROUGHNESS_QUANTILE)
    return float(LEAST_ROUGHNESS + (1 - LEAST_ROUGHNESS) * step / USUAL_STEP)


@dataclass(frozen=True)
class _Scorer:
    evidence: Evidence
    known_background: Array  # (n, features)
    strays: Array  # the same, for the drawn pixels that may be targets

    @property
    def halo(self) -> int:
        return 1 + self.evidence.reach + len(BLUR) // 2  # the first is for the rims of gaps

    def __call__(self, block: Block) -> Array:
        planes = np.moveaxis(block.values, 2, 0).copy()
        known = fill_gap_rims(planes, block.valid)
        rarity = planes[-1]
        evidence = self.evidence(planes[:-1], rarity, known)
        if len(self.known_background):
            notable = evidence > SLIGHT
            evidence[notable] = SLIGHT + (evidence[notable] - SLIGHT) * self._novelty(planes[:, notable].T)
        scores = weighted_mean(evidence, known, BLUR) + MOST_RARITY * rarity / (rarity + HALF_RARE)
        return np.asarray(scores[block.core][block.wanted])

    def _novelty(self, features: Array) -> Array:
        """Returns 0 for a spectrum that the user has called background, rising to 1 far from all such."""
        unlike = np.maximum(UNLIKE**2, UNLIKE_SHARE**2 * squared_norms(features))
        novelty = np.minimum(_nearest_square(features, self.known_background) / unlike, 1)
        if len(self.strays):
            novelty = np.minimum(novelty, STRAY_NOVELTY + _nearest_square(features, self.strays) / unlike)
        return np.asarray(novelty)


def _nearest_square(features: Array, others: Array) -> Array:
    """Returns the squared distance from each row of `features` to the nearest row of `others`."""
    halves = squared_norms(others) / 2
    nearest = np.empty(len(features), int)
    for span in spans(len(features), 128):
        nearness = features[span] @ others.T
        nearness -= halves
        nearest[span] = nearness.argmax(axis=1)
    return squared_norms(features - others[nearest])
