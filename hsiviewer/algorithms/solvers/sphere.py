"""The smallest sphere around training spectra in a kernel's feature space (Tax and Duin, 2004)."""

from dataclasses import dataclass

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.algorithms.solvers.gram import Gram
from hsiviewer.algorithms.solvers.quadratic import minimize
from hsiviewer.work import Work


@dataclass(frozen=True)
class Sphere:
    alpha: Array
    on_surface: Array  # indexes with 0 < α < C
    distances: Array  # each training spectrum's squared distance from the centre
    centre_norm: float  # αᵀKα
    radius_squared: float
    objective: float  # Σα_i K_ii − αᵀKα
    residual: float

    @property
    def support(self) -> Array:
        return np.flatnonzero(self.alpha)


def enclose(gram: Gram, bound: float, work: Work, start: Array | None = None) -> Sphere:
    """Maximize Σα_i K_ii − αᵀKα with Σα = 1 and 0 ≤ α ≤ `bound`, from `start` if there is one."""
    count = len(gram.diagonal)
    bound = min(bound, 1.0)
    probe = np.arange(0, count, -(-count // 32))
    weights = np.full(len(probe), 1 / len(probe))
    to_mean = gram.times(probe, weights)
    distances = gram.diagonal - 2 * to_mean + weights @ to_mean[probe]
    if start is None:  # the pixels far from the mean are the likely support vectors
        start = np.empty(count)
        start[np.argsort(-distances, kind="stable")] = (1 - bound * np.arange(count)).clip(0, bound)
        start[start < 1e-12] = 0
    scale = max(float(np.median(distances)), 1e-8 * gram.diagonal.max(), 1e-300)
    optimum = minimize(gram, -gram.diagonal / 2, np.zeros(count), np.full(count, bound), start, work, scale)
    mean_diagonal = float(optimum.x @ gram.diagonal)
    centre_norm = float(optimum.x @ optimum.gradient) + mean_diagonal / 2
    return Sphere(
        alpha=optimum.x,
        on_surface=optimum.free,
        distances=centre_norm - 2 * optimum.gradient,
        centre_norm=centre_norm,
        radius_squared=centre_norm - 2 * optimum.multiplier,
        objective=mean_diagonal - centre_norm,
        residual=optimum.residual,
    )
