"""The adaptive cosine estimator, or ACE."""

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.algorithms.detectors.base import Training
from hsiviewer.algorithms.detectors.parameters import EigenFloor
from hsiviewer.algorithms.detectors.search_detector import SearchDetector
from hsiviewer.algorithms.matching import Comparison, WhitenedTargets
from hsiviewer.algorithms.statistics import WHITENING_RIDGE
from hsiviewer.algorithms.thresholds import ObjectRule


class Ace(SearchDetector):
    """c·|c|, where c is the cosine between x−μ and t−μ after whitening.

    This is the usual squared cosine with its sign kept, so that the target's opposite is no match.
    """

    name = "ace"
    title = "ACE"
    advice = "This is the standard search for a known spectrum, even one that fills only part of a pixel."
    object_rule = ObjectRule(height=0.6, ground=0, saddle=0.5, outline=0.5, power=1)
    alike = 0.8**2

    eigen_floor: EigenFloor = WHITENING_RIDGE

    def comparison(self, training: Training) -> Comparison:
        return self.whitened(training, self.eigen_floor, _signed_squares)


def _signed_squares(targets: WhitenedTargets, spectra: Array) -> Array:
    cosines = targets.cosines(spectra)
    return np.asarray(cosines * np.abs(cosines))
