"""The spectral matched filter."""

from hsiviewer.algorithms.detectors.base import Training
from hsiviewer.algorithms.detectors.parameters import EigenFloor
from hsiviewer.algorithms.detectors.search_detector import SearchDetector
from hsiviewer.algorithms.matching import Comparison, WhitenedTargets
from hsiviewer.algorithms.statistics import WHITENING_RIDGE
from hsiviewer.algorithms.thresholds import ObjectRule


class MatchedFilter(SearchDetector):
    """(t−μ)ᵀΣ⁻¹(x−μ) / (t−μ)ᵀΣ⁻¹(t−μ): the share of the pixel that the target fills."""

    name = "matched-filter"
    title = "Matched filter"
    advice = "It estimates how much of a pixel a known spectrum fills. Other anomalies can score too."
    object_rule = ObjectRule(height=0.5, ground=0, saddle=0.5, outline=0.4, power=1)

    eigen_floor: EigenFloor = WHITENING_RIDGE

    def comparison(self, training: Training) -> Comparison:
        return self.whitened(training, self.eigen_floor, WhitenedTargets.abundances)

    def recognition(self, training: Training) -> Comparison:
        """A faint target has a high abundance in any strong pixel near it, so the angle decides."""
        return self.whitened(training, self.eigen_floor, WhitenedTargets.cosines)
