"""The spectral angle mapper, or SAM."""

from hsiviewer.algorithms.arrays import Array
from hsiviewer.algorithms.detectors.base import Training
from hsiviewer.algorithms.detectors.search_detector import SearchDetector
from hsiviewer.algorithms.matching import Comparison, angles, by_group
from hsiviewer.algorithms.thresholds import ObjectRule


class SpectralAngle(SearchDetector):
    """1 / (1 + θ), where θ is the angle in degrees between x and t. It is 0.2 at 4°."""

    name = "spectral-angle"
    title = "Spectral angle"
    advice = "Use it to map a material that fills whole pixels, in sun or shade, even a common one."
    object_rule = ObjectRule(height=0.2, ground=0, saddle=0.5, outline=0.5, power=1)
    alike = 0.2
    least_pixels = 1

    def comparison(self, training: Training) -> Comparison:
        def prepare(targets: Array, _bands: Array) -> Comparison:
            return lambda spectra: 1 / (1 + angles(targets, spectra))

        return by_group(self.targets, prepare)

    def notes(self, training: Training) -> tuple[str, ...]:
        return ()
