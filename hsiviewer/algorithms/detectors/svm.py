"""The two-class support vector machine (Seliktar, "Hyperspectral Imaging and Anomaly Detection",
chapters 3 and 7)."""

from typing import Annotated

import numpy as np
from pydantic import Field

from hsiviewer.algorithms.arrays import Array
from hsiviewer.algorithms.detectors.base import Model, Sample, Training
from hsiviewer.algorithms.detectors.kernel_detector import KernelDetector
from hsiviewer.algorithms.detectors.parameters import Slider
from hsiviewer.algorithms.kernels import Anchors
from hsiviewer.algorithms.solvers.gram import Gram
from hsiviewer.algorithms.solvers.quadratic import Optimum, minimize
from hsiviewer.algorithms.thresholds import ObjectRule
from hsiviewer.work import Work

AUTOMATIC_C = 10.0


class Svm(KernelDetector):
    """f(x) = Σα_i y_i k(x,x_i) + b, positive on the targets' side of the soft margin."""

    name = "svm"
    title = "SVM"
    advice = "It learns to tell your target regions from the background, and finds more like them."
    own_rules = ("boundary",)
    # Whatever lies clearly on the targets' side is listed. Spectra unlike both classes can score about 0.
    object_rule = ObjectRule(saddle=0.25, outline=0.45, power=1, highest=0.15)
    needs_targets = True
    least_pixels = 1

    C: Annotated[
        float | None,
        Field(
            gt=0,
            title="C",
            description=(
                "The cost of a training pixel on the wrong side. Automatic also balances the classes."
            ),
        ),
        Slider(1e-2, 1e4),
    ] = None

    def fit(self, training: Training) -> Model:
        background = training.background(self.sample_limit())
        targets = training.targets(self.sample_limit())
        spectra = np.vstack([background.spectra, targets.spectra])
        pool = background.pool if np.ptp(background.pool, axis=0).any() else spectra
        space = self._space(
            training, Sample(spectra, np.concatenate([background.pixels, targets.pixels]), pool)
        )
        sizes = np.array([len(background.pixels), len(targets.pixels)])
        bounds = np.full(2, self.C) if self.C else AUTOMATIC_C * sizes.sum() / (2 * sizes)
        optimum = separate(space.gram, np.repeat([-1.0, 1.0], sizes), bounds.repeat(sizes), training.work)
        support = np.flatnonzero(optimum.x)
        coefficients = optimum.x[support]
        bias = -optimum.multiplier
        # Large coefficients of opposite sign cancel, and would take float32's digits with them.
        anchors = Anchors(space.kernel, space.spectra[support], precise=np.abs(coefficients).sum() > 300)

        def score(spectra: Array) -> Array:
            return anchors.combine(spectra, coefficients)[0] + bias

        return space.model(
            score,
            anchors.dtype,
            {"C": self.C or AUTOMATIC_C, "max_samples": int(sizes.max())},
            support_pixels=space.sample.pixels[support],
            kkt_residual=optimum.residual,
            boundary=0.0,
        )


def separate(gram: Gram, labels: Array, bounds: Array, work: Work) -> Optimum:
    """Solve the dual for x = α·y, with labels of ±1. The bias is minus the multiplier."""
    signed = labels * bounds
    return minimize(
        gram, -labels, signed.clip(max=0), signed.clip(min=0), np.zeros(len(labels)), work, scale=1
    )
