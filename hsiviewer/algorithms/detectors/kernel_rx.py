"""Kwon and Nasrabadi, "Kernel RX-Algorithm: A Nonlinear Anomaly Detector for Hyperspectral
Imagery" (2005)."""

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.algorithms.detectors.base import Model, Training
from hsiviewer.algorithms.detectors.kernel_detector import KernelDetector
from hsiviewer.algorithms.detectors.parameters import EigenFloor, ScalingChoice
from hsiviewer.algorithms.kernels import Anchors

MOST_PIXELS = 4000


class KernelRx(KernelDetector):
    """N·[Σ p_j/ω_j + (d(x)² − Σ p_j)/(f·ω_max)], with p_j = (e_jᵀk̂)²/ω_j.

    (ω_j, e_j) are the centred Gram matrix's eigenpairs above the floor f. The second term is what
    lies outside their span. The published form drops it, and then scores far anomalies as background.
    """

    name = "kernel-rx"
    title = "Kernel RX"
    advice = "The first choice: it copes with a background of several kinds of ground."
    own_rules = ("farthest",)
    width = 2.0

    scaling: ScalingChoice = "standardize"
    eigen_floor: EigenFloor = 1e-4

    def fit(self, training: Training) -> Model:
        self._refuse_beyond(MOST_PIXELS, training)
        space = self._space(training)
        count, kernel = len(space.spectra), space.kernel
        gram = kernel(space.spectra, space.spectra)
        means = gram.mean(axis=0)
        within = means.mean()
        gram -= means
        gram -= (means - within)[:, None]
        training.work.report(0.2)
        eigenvalues, vectors = np.linalg.eigh(gram)
        largest = eigenvalues[-1]
        floor = self.eigen_floor * largest
        kept = eigenvalues > max(floor, 1e-15 * count * within)  # below that is rounding error
        axes = vectors[:, kept] / np.sqrt(eigenvalues[kept])
        axes -= axes.mean(axis=0)  # as good as centring each pixel's kernel vector
        # The residual divides rounding error by the floor.
        anchors = Anchors(kernel, space.spectra, precise=floor < 1e-6 * count or self.eigen_floor < 1e-4)
        coefficients = np.column_stack([axes, np.full(count, 1 / count)]).astype(anchors.dtype)
        origin, precisions = means @ axes, 1 / eigenvalues[kept]

        def score(spectra: Array) -> Array:
            sums, stretch = anchors.combine(spectra, coefficients)
            parts = np.square(sums[:, :-1] - origin)
            residual = kernel.diagonal(spectra) - 2 * sums[:, -1] + within - parts.sum(axis=1)
            return np.asarray(count * (parts @ precisions + residual.clip(0) / floor) * stretch)

        return space.model(
            score,
            anchors.dtype,
            eigenvalues=eigenvalues[::-1].clip(0) / largest,
            eigenvalues_kept=int(kept.sum()),
        )
