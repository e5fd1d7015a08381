"""The default search: spectra that match the target, favouring those that stand out as objects."""

from dataclasses import replace

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.algorithms.detectors.auto import Auto
from hsiviewer.algorithms.detectors.base import Block, Model, Training
from hsiviewer.algorithms.detectors.search_detector import SearchDetector
from hsiviewer.algorithms.diagnostics import Diagnostics
from hsiviewer.algorithms.matching import Comparison, WhitenedTargets
from hsiviewer.algorithms.statistics import WHITENING_RIDGE
from hsiviewer.algorithms.thresholds import ObjectRule

# Accuracy is flat around each of these; docs/search.md says how they were chosen.
AMPLE_FILL = 0.4  # a match is discounted where the target would fill less of the pixel than this
HALF_SALIENT = 4.0  # the automatic detector's score at which salience is one half
LEAST_ANOMALY = 0.05
EXAMPLE_WEIGHTS = 2.5, 1.0  # of the match and of salience, for an example from an image
MATERIAL_WEIGHTS = 4.0, 0.2  # the same, for a library's spectrum


class Similar(SearchDetector):
    """exp(p·(m − 1)) · sʷ, from 0 to 1.

    The match m is the whitened cosine, discounted where the matched filter finds little of the target.
    The salience s says how well the pixel stands out to the automatic detector. An example from an image asks
    for objects like it, so salience weighs much. A library spectrum asks for a material wherever it lies.
    """

    name = "similar"
    title = "Similar"
    advice = "Start with this one to search for an example or a library's material. It needs no tuning."
    object_rule = ObjectRule(height=0.2, ground=0, saddle=0.4, outline=0.3, power=1)
    corrects_sensor = True

    def sample_limit(self) -> int:
        """A large drawn background is then split in two, and not scored again fold by fold."""
        return Auto().sample_limit()

    def comparison(self, training: Training) -> Comparison:
        return self.whitened(training, WHITENING_RIDGE, _matches)

    def draft(self, training: Training) -> Model:
        """The match needs no surroundings, so a sample of the view can be shown at once."""
        compare = self.comparison(training)
        return Model(
            lambda block: self._fused(compare(block.spectra).max(axis=0), HALF_SALIENT),
            {},
            Diagnostics(training.count),
        )

    def fit(self, training: Training) -> Model:
        compare = self.comparison(training)
        anomalies = training.memory.recall("automatic model", None, lambda: Auto().fit(training))

        def reduce(spectra: Array) -> Array:
            features = anomalies.reduce(spectra) if anomalies.reduce else spectra
            return np.column_stack([features, compare(spectra).max(axis=0).astype(np.float32)])

        def score(block: Block) -> Array:
            match = block.values[..., -1][block.core][block.wanted]
            return self._fused(match, anomalies.score(replace(block, values=block.values[..., :-1])))

        diagnostics = Diagnostics(training.count)
        return replace(anomalies, score=score, reduce=reduce, settings={}, diagnostics=diagnostics)

    def _fused(self, match: Array, anomaly: Array | float) -> Array:
        steepness, weight = EXAMPLE_WEIGHTS if self.targets.from_image else MATERIAL_WEIGHTS
        salience = 1 - (HALF_SALIENT - LEAST_ANOMALY) / (np.maximum(anomaly, 0) + HALF_SALIENT)
        return np.asarray(np.exp(steepness * (match - 1)) * _unless_sure(salience, match) ** weight)


def _matches(targets: WhitenedTargets, spectra: Array) -> Array:
    cosines, abundances = targets.cosines_and_abundances(spectra)
    return np.asarray(cosines.clip(0) * _unless_sure(np.sqrt((abundances / AMPLE_FILL).clip(0, 1)), cosines))


def _unless_sure(discount: Array, match: Array) -> Array:
    """Lifts a discount toward 1 where the match is all but perfect."""
    squares = match * match
    return np.asarray(discount + (1 - discount) * (squares * squares * squares))
