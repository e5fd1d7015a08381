"""OSKLAD's search for the B features in which the background's sphere is smallest.

Peng, Gurram, Kwon and Yin, "Optimal Sparse Kernel Learning for Hyperspectral Anomaly Detection".
"""

import numpy as np

from hsiviewer.algorithms.arrays import Array, spans
from hsiviewer.algorithms.kernels import Linear
from hsiviewer.algorithms.solvers.gram import DenseGram, Gram, KernelGram
from hsiviewer.algorithms.solvers.kernel_weights import LearntWeights, Mixture, WeightSolver
from hsiviewer.algorithms.solvers.quadratic import minimize
from hsiviewer.algorithms.solvers.sphere import Sphere
from hsiviewer.work import Work


class FeatureKernels:
    """One linear kernel for each feature, so that a mask of features is a sum of kernels."""

    def __init__(self, features: Array, work: Work) -> None:
        self._features = features - features.mean(axis=0)
        self._work = work
        self.size: int = features.shape[1]

    def gram(self, weights: Array) -> Gram:
        used = np.flatnonzero(weights > 0)
        weighted = self._features[:, used] * np.sqrt(weights[used])
        if len(weighted) > self.size:
            return KernelGram(Linear(), weighted, self._work)
        # With a feature for each pixel, the matrix is no larger than the features themselves.
        return DenseGram(_outer_products(weighted, self._work))

    def spreads(self, sphere: Sphere, pixels: Array) -> tuple[Array, Array]:
        """c_j is the α-weighted variance of feature j."""
        alpha = sphere.alpha[sphere.support]
        support = self._features[sphere.support]
        centre = alpha @ support
        return alpha @ (support - centre) ** 2, (self._features[pixels] - centre) ** 2


def select_features(features: Array, budget: int, bound: float, gap: float, work: Work) -> LearntWeights:
    """Weights in [0, 1] that sum to `budget`, within a relative `gap` of the relaxed optimum.

    The pool's solution bounds the optimum from above, and the most violated mask from below.
    """
    solver = WeightSolver(FeatureKernels(features, work), bound, gap, work)
    mixture = solver.start(tightest(features.var(axis=0), budget)[None], np.ones(1))
    while True:
        violated = tightest(mixture.spreads, budget)
        if solver.settled(mixture, float(violated @ mixture.spreads)):
            break
        upper, lower = solver.history[-1]
        cuts = np.array([violated, _aggregate_cut(mixture, (upper - lower) / budget, work)])
        if (better := solver.improve(mixture.with_candidates(cuts))) is None:
            break
        mixture = better
    return solver.finish(mixture)


def tightest(spreads: Array, budget: int) -> Array:
    mask = np.zeros(len(spreads))
    mask[np.argsort(spreads, kind="stable")[:budget]] = 1
    return mask


def _aggregate_cut(mixture: Mixture, slack: float, work: Work) -> Array:
    """The blend of masks that the Newton model favours. A blend of valid cuts is a valid cut.

    In the kernel feature space the optimum mixes hundreds of masks, too many to add one a round.
    """
    weights = mixture.weights.clip(0, 1)
    hessian = _outer_products(mixture.root.T, work)
    hessian[np.diag_indices_from(hessian)] += mixture.damping
    linear = mixture.spreads - hessian @ weights
    box = (np.zeros_like(weights), np.ones_like(weights))
    return minimize(DenseGram(hessian), linear, *box, weights, work, scale=slack, tolerance=0.1).x


def _outer_products(rows: Array, work: Work) -> Array:
    """rows @ rowsᵀ, a panel to each core."""
    return np.vstack(work.map(lambda panel: rows[panel] @ rows.T, spans(len(rows), 256)))
