"""Kwon and Nasrabadi, "Kernel RX-Algorithm: A Nonlinear Anomaly Detector for Hyperspectral
Imagery" (2005)."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.algorithms.detectors.base import BLOCK_PIXELS, Model, Training
from hsiviewer.algorithms.detectors.kernel_detector import KernelDetector, KernelSpace
from hsiviewer.algorithms.detectors.parameters import EigenFloor, ScalingChoice
from hsiviewer.algorithms.kernels import Anchors
from hsiviewer.algorithms.memory import Memory
from hsiviewer.algorithms.thresholds import ObjectRule

MOST_PIXELS = 4000
DRAFT_PIXELS = 250
LEADING_SHARE = 0.125  # of the eigenpairs, which are sought first
CLEARANCE = 4  # they suffice if the last is this many times under the floor


class _Axes(NamedTuple):
    """Eigenpairs of the centred Gram matrix, in rising order, and its column means before centring."""

    eigenvalues: Array
    vectors: Array
    means: Array

    @classmethod
    def of(
        cls, space: KernelSpace, solve: Callable[[Array], tuple[Array, Array]] = np.linalg.eigh
    ) -> "_Axes":
        gram = space.kernel(space.spectra, space.spectra)
        means = gram.mean(axis=0)
        gram -= means
        gram -= (means - means.mean())[:, None]
        space.work.report(0.2)
        return cls(*solve(gram), means)


def _leading_eigenpairs(gram: Array) -> tuple[Array, Array]:
    """By subspace iteration. The last few are rough, but an axis near the floor hardly moves a score."""
    basis = np.random.default_rng(0).standard_normal((len(gram), int(LEADING_SHARE * len(gram))))
    for _ in range(3):
        basis = np.linalg.qr(gram @ basis).Q
    eigenvalues, rotation = np.linalg.eigh(basis.T @ (gram @ basis))
    return eigenvalues, basis @ rotation


class KernelRx(KernelDetector):
    """N·[Σ p_j/ω_j + (d(x)² − Σ p_j)/(f·ω_max)], with p_j = (e_jᵀk̂)²/ω_j.

    (ω_j, e_j) are the centred Gram matrix's eigenpairs above the floor f. The second term is what
    lies outside their span. The published form drops it, and then scores far anomalies as background.
    """

    name = "kernel-rx"
    title = "Kernel RX"
    advice = "Use it when the background holds several kinds of ground. It ignores size and shape."
    own_rules = ("farthest",)
    object_rule = ObjectRule(height=40)  # its scores on ordinary ground have a long tail
    width = 2.0

    scaling: ScalingChoice = "standardize"
    eigen_floor: EigenFloor = 1e-4

    def fit(self, training: Training) -> Model:
        self._refuse_beyond(MOST_PIXELS, training)
        space = self._space(training)
        recall = training.memory.recall
        if len(space.spectra) >= 2 * DRAFT_PIXELS:
            leading = recall("axes", space.identity, lambda: _Axes.of(space, _leading_eigenpairs))
            if CLEARANCE * leading.eigenvalues[0] < self.eigen_floor * leading.eigenvalues[-1]:
                return self._model(space, leading, training.memory)
        return self._model(
            space, recall("all axes", space.identity, lambda: _Axes.of(space)), training.memory
        )

    def draft(self, training: Training) -> Model | None:
        space = self._space(training)
        if len(space.spectra) < 2 * DRAFT_PIXELS or training.memory.knows("axes", space.identity):
            return None
        few = space.thinned(DRAFT_PIXELS)
        return self._model(few, _Axes.of(few), Memory())

    def _model(self, space: KernelSpace, found: _Axes, memory: Memory) -> Model:
        count = len(space.spectra)
        kernel = space.kernel
        eigenvalues, vectors, means = found
        within = means.mean()
        largest = eigenvalues[-1]
        floor = self.eigen_floor * largest
        kept = eigenvalues > max(floor, 1e-15 * count * within)  # below that is rounding error
        axes = vectors[:, kept] / np.sqrt(eigenvalues[kept])
        axes -= axes.mean(axis=0)  # as good as centring each pixel's kernel vector
        # The residual divides rounding error by the floor.
        precise = bool(floor < 1e-6 * count or self.eigen_floor < 1e-4)
        anchors = memory.recall(
            "anchors", (space.identity, precise), lambda: Anchors(kernel, space.spectra, precise)
        )
        coefficients = np.column_stack([axes, np.full(count, 1 / count)]).astype(anchors.dtype)
        origin = means @ axes
        precisions = 1 / eigenvalues[kept]

        def score(spectra: Array) -> Array:
            sums, stretch = anchors.combine(spectra, coefficients)
            parts = np.square(sums[:, :-1] - origin)
            residual = kernel.diagonal(spectra) - 2 * sums[:, -1] + within - parts.sum(axis=1)
            return np.asarray(count * (parts @ precisions + residual.clip(0) / floor) * stretch)

        model = space.model(
            score,
            anchors.dtype,
            eigenvalues=eigenvalues[::-1].clip(0) / largest,
            eigenvalues_kept=int(kept.sum()),
        )
        return replace(model, block_pixels=BLOCK_PIXELS // 2)  # each pixel has a row of the kernel matrix
