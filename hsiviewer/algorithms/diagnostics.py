"""What a fit says about itself."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.algorithms.solvers.gram import Gram


class Bounds(NamedTuple):
    """The optimum lies between these."""

    upper: float
    lower: float

    @property
    def gap(self) -> float:
        return max(0.0, 1 - self.lower / self.upper) if self.upper > 0 else 0.0


@dataclass(frozen=True)
class Diagnostics:
    """A field is None where it does not apply. Pixels are flat indexes: row · cols + col."""

    training_count: int
    training_pixels: Array | None = None  # None if every background pixel was used
    support_pixels: Array | None = None
    eigenvalues: Array | None = None  # largest first, relative to the largest
    eigenvalues_kept: int | None = None
    kkt_residual: float | None = None
    convergence: tuple[Bounds, ...] = ()
    kernel_weights: Array | None = None  # SKAD: one for each band subset
    band_weights: Array | None = None  # one for each band that the detector was given
    mean_spectrum: Array | None = None  # of the training pixels, unscaled
    rademacher_complexity: float | None = None
    feature_radius: float | None = None  # R = max √k(x_i, x_i)
    reach: float = math.inf  # the most that a score can be before it is stretched
    boundary: float | None = None  # the score at the detector's own boundary
    degrees_of_freedom: int | None = None  # where Gaussian background gives χ² scores

    @property
    def duality_gap(self) -> float | None:
        return self.convergence[-1].gap if self.convergence else None

    def mean_error_bound(self, delta: float) -> float | None:
        """With confidence 1 − δ, the sample mean in feature space is this near the true one."""
        if self.feature_radius is None:
            return None
        return mean_error_bound(self.feature_radius, self.training_count, delta)


def mean_error_bound(radius: float, count: int, delta: float) -> float:
    return radius / math.sqrt(count) * (2 + math.sqrt(2 * math.log(1 / delta)))


def rademacher_complexity(gram: Gram) -> float:
    """E√(σᵀKσ)/N over random signs σ. σᵀKσ grows as N, so at most 500 pixels stand in for all."""
    count = len(gram.diagonal)
    probe = np.arange(0, count, -(-count // 500))
    signs = np.random.default_rng(0).choice([-1.0, 1.0], (128, len(probe)))
    forms = np.einsum("ij,ij->i", signs @ gram.block(probe, probe), signs).clip(0)
    return float(np.sqrt(forms / (len(probe) * count)).mean())
