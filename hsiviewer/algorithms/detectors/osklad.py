"""Peng, Gurram, Kwon and Yin, "Optimal Sparse Kernel Learning for Hyperspectral Anomaly Detection" (2013)."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.algorithms.detectors.base import Model, Training
from hsiviewer.algorithms.detectors.kernel_detector import KernelSpace
from hsiviewer.algorithms.detectors.parameters import Budget, EigenFloor, Gap
from hsiviewer.algorithms.detectors.sphere_detector import (
    SphereDetector,
    checked_budget,
    search_findings,
    sphere_model,
)
from hsiviewer.algorithms.kernels import Anchors
from hsiviewer.algorithms.solvers.cutting_planes import FeatureKernels, select_features, tightest
from hsiviewer.algorithms.solvers.kernel_weights import LearntWeights, resume

MOST_PIXELS = 1500  # in the kernel feature space, where each round costs N³


class Osklad(SphereDetector):
    """Σ w_j (φ_j(x) − a_j)², over the B features in which the background is tightest.

    With a linear kernel the features are the bands. Otherwise they are the N coordinates of
    K^(−1/2)·k(x), and what lies outside their span is added, or far anomalies would score as background.
    """

    name = "osklad"
    title = "OSKLAD"
    advice = "It keeps the B features in which the background varies least. A linear kernel makes them bands."

    budget: Budget = None
    eigen_floor: EigenFloor = 1e-8
    gap: Gap = 2e-3

    def sample_limit(self) -> int:
        return self.max_samples or (1000 if self.kernel == "linear" else 300)

    def uses(self, parameter: str) -> bool:
        return self.kernel != "linear" if parameter == "eigen_floor" else super().uses(parameter)

    def label(self, parameter: str) -> str:
        return (
            "Feature budget B"
            if parameter == "budget" and self.kernel != "linear"
            else super().label(parameter)
        )

    def most(self, parameter: str, settings: Mapping[str, Any], bands: int) -> int | None:
        features = bands if self.kernel == "linear" else settings.get("max_samples", self.sample_limit())
        return super().most(parameter, settings, features)

    def fit(self, training: Training) -> Model:
        if self.kernel == "linear":
            return self._fit_bands(self._space(training))
        self._refuse_beyond(MOST_PIXELS, training)
        return self._fit_kernel_features(training, None)

    def draft(self, training: Training) -> Model | None:
        last = training.memory.latest((self.name, self.sample_limit()))
        return self._fit_kernel_features(training, last) if last and self.kernel != "linear" else None

    def for_fold(self, pixels: int, fold_pixels: int) -> "Osklad":
        fold = super().for_fold(pixels, fold_pixels)
        limit = self.sample_limit()
        if self.kernel == "linear" or self.budget is None:
            return fold
        budget = max(1, self.budget * min(fold_pixels, limit) // min(pixels, limit))
        return fold.model_copy(update={"budget": budget})

    def _fit_bands(self, space: KernelSpace) -> Model:
        count, bands = space.spectra.shape
        budget = checked_budget(self.budget, bands, "bands")
        bound = self._bound(count)
        learnt = select_features(space.spectra, budget, bound, self.gap, space.work)
        weights = learnt.weights
        centre = learnt.sphere.alpha @ space.spectra

        def score(spectra: Array) -> Array:
            return np.asarray(np.square(spectra - centre) @ weights)

        return sphere_model(
            space,
            learnt.sphere,
            score,
            np.float64,
            {"C": bound, "budget": budget},
            band_weights=weights,
            **search_findings(learnt, self.gap),
        )

    def _fit_kernel_features(self, training: Training, last: LearntWeights | None) -> Model:
        space = self._space(training)
        memory = training.memory
        count = len(space.spectra)
        kernel = space.kernel
        budget = checked_budget(self.budget, count, "kernel features")
        bound = self._bound(count)
        eigenvalues, vectors = memory.recall(
            "eigenpairs", space.identity, lambda: np.linalg.eigh(kernel(space.spectra, space.spectra))
        )
        kept = eigenvalues > self.eigen_floor * eigenvalues[-1]
        vectors = vectors[:, kept]
        roots = np.sqrt(eigenvalues[kept])
        features = (vectors * roots) @ vectors.T
        if last:
            mask = tightest(-last.weights, budget)
            learnt = resume(FeatureKernels(features, space.work), mask, bound, last, space.work)
        else:
            search = partial(select_features, features, budget, bound, self.gap, space.work)
            learnt = memory.recall((self.name, self.sample_limit()), self, search)
        weights = learnt.weights
        centre = learnt.sphere.alpha @ features
        # The score plus the residual is k(x,x) − Σ(1−w)φ² − 2Σw·a·φ + Σw·a², which needs
        # only the features that are not fully selected.
        whitening = (vectors / roots) @ vectors.T
        dropped = weights < 1
        anchors = Anchors(kernel, space.spectra, precise=roots[0] < 1e-3 * roots[-1])
        columns = [whitening[:, dropped] * np.sqrt(1 - weights[dropped]), whitening @ (weights * centre)]
        coefficients = np.column_stack(columns).astype(anchors.dtype)
        offset = weights @ centre**2

        def score(spectra: Array) -> Array:
            sums, stretch = anchors.combine(spectra, coefficients)
            unselected = np.einsum("ij,ij->i", sums[:, :-1], sums[:, :-1])
            return np.asarray((kernel.diagonal(spectra) - unselected - 2 * sums[:, -1] + offset) * stretch)

        return sphere_model(
            space,
            learnt.sphere,
            score,
            anchors.dtype,
            {"C": bound, "budget": budget},
            eigenvalues=eigenvalues[::-1].clip(0) / eigenvalues[-1],
            eigenvalues_kept=int(kept.sum()),
            reach=1 + offset if self.kernel == "rbf" else np.inf,
            **search_findings(learnt, self.gap),
        )
