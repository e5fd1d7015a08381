"""Gurram, Kwon and Han, "Sparse Kernel-Based Hyperspectral Anomaly Detection" (2012)."""

from collections.abc import Hashable
from typing import Annotated

import numpy as np
from pydantic import Field

from hsiviewer.algorithms.arrays import Array
from hsiviewer.algorithms.detectors.base import Model, Training
from hsiviewer.algorithms.detectors.kernel_detector import KernelSpace
from hsiviewer.algorithms.detectors.parameters import Budget, Gap, Slider
from hsiviewer.algorithms.detectors.sphere_detector import (
    SphereDetector,
    checked_budget,
    search_findings,
    sphere_model,
)
from hsiviewer.algorithms.kernels import Anchors
from hsiviewer.algorithms.solvers.gram import Gram, KernelGram, MixedGram
from hsiviewer.algorithms.solvers.kernel_weights import LearntWeights, WeightSolver, heaviest, resume
from hsiviewer.algorithms.solvers.sphere import Sphere

DRAFT_KERNELS = 4


class Skad(SphereDetector):
    """SVDD with Σμ_l K_l, where each K_l sees a random subset of B bands and most μ_l end at zero."""

    name = "skad"
    title = "SKAD"
    advice = "Use it when some bands are noisy. It blends the band subsets that fit the background best."

    budget: Budget = None
    subsets: Annotated[
        int,
        Field(ge=1, le=500, title="Subsets", description="How many random band subsets to choose among."),
        Slider(5, 200),
    ] = 50
    prune_to: Annotated[
        int,
        Field(
            ge=1,
            le=500,
            title="Prune to",
            description="Weak subsets are dropped, down to this many, if that improves the fit.",
        ),
        Slider(1, 200),
    ] = 4  # one or two random subsets can miss an object's bands
    gap: Gap = 2e-3

    def fit(self, training: Training) -> Model:
        return self._model(training, None)

    def draft(self, training: Training) -> Model | None:
        last = training.memory.latest(self._search)
        return last and self._model(training, last)

    @property
    def _search(self) -> Hashable:
        """Searches with the same key have weights and an α of the same sizes."""
        return self.name, self.sample_limit(), self.subsets

    def _model(self, training: Training, last: LearntWeights | None) -> Model:
        sample = training.background(self.sample_limit())
        bands = sample.spectra.shape[1]
        budget = checked_budget(self.budget, bands, "bands")
        bound = self._bound(len(sample.spectra))
        space = self._space(training, sample, band_share=budget / bands)
        random = np.random.default_rng(training.seed)
        kernel = space.kernel
        subsets = np.sort([random.permutation(bands)[:budget] for _ in range(self.subsets)])
        family = _SubsetKernels(space, subsets)
        if last:
            learnt = resume(family, heaviest(last.weights, DRAFT_KERNELS), bound, last, training.work)
        else:
            solver = WeightSolver(family, bound, self.gap, training.work)
            learnt = training.memory.recall(self._search, self, lambda: solver.solve(self.prune_to))
        sphere = learnt.sphere
        used = np.flatnonzero(learnt.weights)
        support = space.spectra[sphere.support]
        alpha = sphere.alpha[sphere.support]
        terms = [(learnt.weights[i], subsets[i], Anchors(kernel, support[:, subsets[i]])) for i in used]

        def score(spectra: Array) -> Array:
            distances = np.full(len(spectra), sphere.centre_norm)
            stretch = np.full(len(spectra), np.inf)
            by_band = np.ascontiguousarray(spectra.T)
            for share, subset, anchors in terms:
                seen = by_band[subset].T
                across, own_stretch = anchors.combine(seen, alpha)
                distances += share * (kernel.diagonal(seen) - 2 * across)
                stretch = np.minimum(stretch, own_stretch)
            return np.asarray(distances * stretch)

        return sphere_model(
            space,
            sphere,
            score,
            np.result_type(*(anchors.dtype for _, _, anchors in terms)),
            {"C": bound, "budget": budget},
            gram=family.gram(learnt.weights),
            kernel_weights=learnt.weights,
            band_weights=np.bincount(subsets.ravel(), learnt.weights.repeat(budget), bands),
            **search_findings(learnt, self.gap),
        )


class _SubsetKernels:
    def __init__(self, space: KernelSpace, subsets: Array) -> None:
        self._space = space
        self._subsets = subsets
        self._by_band = np.ascontiguousarray(space.spectra.T)  # rows are far quicker to pick than columns
        self.size = len(subsets)

    def _gram(self, by_band: Array) -> Gram:
        return KernelGram(self._space.kernel, by_band.T, self._space.work)

    def gram(self, weights: Array) -> Gram:
        used = np.flatnonzero(weights)
        grams = self._space.work.map(lambda i: self._gram(self._by_band[self._subsets[i]]), list(used))
        return MixedGram(grams, weights[used], self._space.work)

    def spreads(self, sphere: Sphere, pixels: Array) -> tuple[Array, Array]:
        involved = np.union1d(sphere.support, pixels)
        alpha = sphere.alpha[involved]
        asked = np.searchsorted(involved, pixels)
        by_band = self._by_band.take(involved, axis=1)

        def spread(subset: Array) -> tuple[float, Array]:
            gram = self._gram(by_band[subset])
            across = gram.times(np.flatnonzero(alpha), alpha[alpha > 0])
            return alpha @ (gram.diagonal - across), (gram.diagonal - 2 * across)[asked]

        values, slopes = zip(*self._space.work.map(spread, list(self._subsets)), strict=True)
        return np.array(values), np.array(slopes).T
