"""Distance from the background's mean in feature space (Seliktar, "Hyperspectral Imaging and Anomaly
Detection", chapter 5)."""

import math

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.algorithms.detectors.base import Model, Training
from hsiviewer.algorithms.detectors.kernel_detector import KernelDetector
from hsiviewer.algorithms.kernels import Anchors


class KernelMean(KernelDetector):
    """d(x) = √(k(x,x) − 2·mean_i k(x,x_i) + mean K)."""

    name = "kernel-mean"
    title = "Kernel mean"
    advice = "This is the simplest kernel detector. It flags spectra that are rare in the background."
    own_rules = ("farthest", "confidence")

    def fit(self, training: Training) -> Model:
        space = self._space(training)
        count = len(space.spectra)
        kernel = space.kernel
        weights = np.full(count, 1 / count)
        within = float(space.gram.times(np.arange(count), weights).mean())
        anchors = Anchors(kernel, space.spectra)

        def score(spectra: Array) -> Array:
            across, stretch = anchors.combine(spectra, weights)
            return np.asarray(np.sqrt((kernel.diagonal(spectra) - 2 * across + within).clip(0)) * stretch)

        return space.model(
            score, anchors.dtype, reach=math.sqrt(1 + within) if self.kernel == "rbf" else math.inf
        )
