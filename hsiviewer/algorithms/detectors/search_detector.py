"""What the detectors that search for known spectra share."""

from abc import abstractmethod
from collections.abc import Callable
from typing import ClassVar, Self

import numpy as np
from pydantic import PrivateAttr

from hsiviewer.algorithms.arrays import Array
from hsiviewer.algorithms.detectors.base import LIGHT_BLOCK_PIXELS, Detector, Model, Training
from hsiviewer.algorithms.diagnostics import Diagnostics
from hsiviewer.algorithms.matching import Comparison, Labeller, Targets, WhitenedTargets, by_group, families
from hsiviewer.algorithms.statistics import Mahalanobis, shrinkage_note


class SearchDetector(Detector):
    """Scores each pixel by its likeness to the target that it is most like."""

    own_rules = ()
    needs_targets = True
    takes_spectra = True
    alike: ClassVar[float] = 0.8  # targets that `recognition` finds more alike than this may be one material

    _targets: Targets | None = PrivateAttr(None)

    def seeking(self, targets: Targets) -> Self:
        """Returns the detector ready to be fitted for these targets."""
        detector = self.model_copy()
        detector._targets = targets
        return detector

    @property
    def targets(self) -> Targets:
        assert self._targets, "seeking() comes before fit()"
        return self._targets

    def target_notes(self) -> tuple[str, ...]:
        return self.targets.notes

    @abstractmethod
    def comparison(self, training: Training) -> Comparison: ...

    def recognition(self, training: Training) -> Comparison:
        """Returns the comparison that decides which target a detection is labelled with."""
        return self.comparison(training)

    def fit(self, training: Training) -> Model:
        compare = self.comparison(training)
        return Model(
            lambda block: compare(block.spectra).max(axis=0),
            {},
            Diagnostics(training.count),
            self.notes(training),
            block_pixels=LIGHT_BLOCK_PIXELS,
        )

    def notes(self, training: Training) -> tuple[str, ...]:
        bands = self.targets.spectra.shape[1]
        return (shrinkage_note(training.count, bands),) if training.count <= bands else ()

    def labeller(self, training: Training) -> Labeller | None:
        targets = self.targets
        if targets.from_image and len(targets.names) == 1:
            return None  # the one example's name would say nothing
        compare = self.recognition(training)
        return Labeller(np.array(targets.names), families(targets, compare, self.alike), compare)

    def whitened(
        self, training: Training, ridge: float, measure: Callable[[WhitenedTargets, Array], Array]
    ) -> Comparison:
        """Returns `measure` against every target. Later searches reuse the background's statistics."""
        known = training.memory.recall("whitenings", ridge, dict[bytes, Mahalanobis])

        def prepare(targets: Array, bands: Array) -> Comparison:
            key = bands.tobytes()
            if key not in known:
                known[key] = Mahalanobis(training.moments().of_bands(bands).ridged(ridge))
            whitened = WhitenedTargets(known[key], targets)
            return lambda spectra: measure(whitened, spectra)

        return by_group(self.targets, prepare)
