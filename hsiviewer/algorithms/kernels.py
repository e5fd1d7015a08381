"""Kernels, each written as one matrix product and one function applied in place."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import DTypeLike

from hsiviewer.algorithms.arrays import Array, squared_norms

KernelName = Literal["rbf", "linear", "polynomial"]
SATURATION = 8.0  # past this value of ‖x−y‖²/2σ², RBF scores stop telling distances apart
ROUNDING = 3e-7  # of the RBF exponent in float32; a smaller part of it is not worth computing
WORTHWHILE = 0.8  # of the arithmetic; a projection must leave less than this


class Kernel(ABC):
    """k(x, y) = finish(left(x) · right(y))."""

    def left(self, spectra: Array) -> Array:
        return spectra

    def right(self, spectra: Array) -> Array:
        return spectra

    def finish(self, products: Array) -> Array:
        return products

    @abstractmethod
    def diagonal(self, spectra: Array) -> Array:
        """k(x, x) for each row."""

    def stretch(self, products: Array) -> Array | float:
        """A factor for each row that keeps scores rising where the kernel saturates."""
        return 1.0

    def suits_float32(self, spectra: Array) -> bool:
        return False

    def against(self, anchors: Array) -> "Kernel":
        """Returns a kernel that gives the same values against these spectra in float32, for less work."""
        return self

    def __call__(self, first: Array, second: Array) -> Array:
        return self.finish(self.left(first) @ self.right(second).T)


@dataclass(frozen=True)
class Linear(Kernel):
    def diagonal(self, spectra: Array) -> Array:
        return squared_norms(spectra)


@dataclass(frozen=True)
class Polynomial(Kernel):
    """(1 + xᵀy/bands)^degree."""

    degree: int

    def left(self, spectra: Array) -> Array:
        return spectra / int(spectra.shape[1])

    def finish(self, products: Array) -> Array:
        products += 1
        products **= self.degree
        return products

    def diagonal(self, spectra: Array) -> Array:
        return self.finish(squared_norms(spectra) / spectra.shape[1])


@dataclass(frozen=True)
class Rbf(Kernel):
    """exp(−‖x−y‖²/2σ²). Two extra columns carry the norms, so the product is the exponent."""

    sigma: float

    def left(self, spectra: Array) -> Array:
        return self._lifted(spectra, norm_column=-1)

    def right(self, spectra: Array) -> Array:
        return self._lifted(spectra, norm_column=-2)

    def _lifted(self, spectra: Array, norm_column: int) -> Array:
        lifted = self._with_room(spectra)
        lifted[:, -2:] = 1
        lifted[:, norm_column] = squared_norms(spectra) * (-0.5 / self.sigma**2)
        return lifted

    def _with_room(self, spectra: Array) -> Array:
        """Returns the spectra in units of σ, and two spare columns."""
        lifted = np.empty_like(spectra, shape=(len(spectra), spectra.shape[1] + 2))  # in the same order
        np.multiply(spectra, 1 / self.sigma, out=lifted[:, :-2])
        return lifted

    def finish(self, products: Array) -> Array:
        values: Array = np.exp(products, out=products)
        return values

    def diagonal(self, spectra: Array) -> Array:
        return np.ones(len(spectra))

    def stretch(self, products: Array) -> Array:
        factor = np.ones(len(products))
        # A pixel that is near any one anchor is not far from all, so few rows need the search.
        far = np.flatnonzero(products[:, :: -(-products.shape[1] // 8)].max(axis=1) < -SATURATION)
        factor[far] += np.log1p((-products[far].max(axis=1) - SATURATION).clip(0))
        return factor

    def suits_float32(self, spectra: Array) -> bool:
        """The exponent is a difference of squared norms, which a narrow σ makes large."""
        squares_fit = 1e-12 < self.sigma < 1e12
        return squares_fit and bool(np.median(squared_norms(spectra)) < 100 * self.sigma**2)

    def against(self, anchors: Array) -> Kernel:
        """Spectra span few directions, and under a wide σ the weakest add only rounding error to xᵀy."""
        count, bands = anchors.shape
        if count < bands:  # then the axes would cost about as much as they could save
            return self
        variances, axes = np.linalg.eigh(anchors.T @ anchors / (count * self.sigma**2))
        needed = axes[:, np.sqrt(np.cumsum(variances**2)) > ROUNDING]
        if needed.shape[1] * (bands + count) > WORTHWHILE * bands * count:
            return self
        return _ProjectedRbf(self.sigma, np.pad(needed / self.sigma, [(0, 0), (0, 2)]))


@dataclass(frozen=True)
class _ProjectedRbf(Rbf):
    """It takes xᵀy along a few axes only. The norms stay whole, so what lies off the axes still counts."""

    projection: Array

    def _with_room(self, spectra: Array) -> Array:
        return np.asarray(spectra @ self.projection.astype(spectra.dtype, copy=False))


class Anchors:
    """Training spectra, laid out to be compared with block after block of pixels."""

    def __init__(self, kernel: Kernel, spectra: Array, precise: bool = False) -> None:
        narrow = kernel.suits_float32(spectra) and not precise
        self.kernel = kernel.against(spectra) if narrow else kernel
        self.dtype: DTypeLike = np.float32 if narrow else np.float64
        self._right = np.ascontiguousarray(self.kernel.right(spectra).T, self.dtype)

    def combine(self, spectra: Array, coefficients: Array) -> tuple[Array, Array | float]:
        """Σ_i k(x, x_i)·coefficients[i] for each row x, in float64, and the kernel's stretch."""
        products = self.kernel.left(spectra.astype(self.dtype, copy=False)) @ self._right
        stretch = self.kernel.stretch(products)
        sums = self.kernel.finish(products) @ coefficients.astype(self.dtype, copy=False)
        return sums.astype(np.float64, copy=False), stretch


def median_distance(spectra: Array) -> float:
    """The median distance between distinct spectra, from an even sample of at most 500."""
    sample = spectra[:: -(-len(spectra) // 500)]
    sample = sample - sample.mean(axis=0)
    norms = squared_norms(sample)
    squares = (norms[:, None] + norms - 2 * sample @ sample.T)[np.tri(len(sample), k=-1, dtype=bool)]
    squares = squares[squares > 1e-12 * norms.max()]
    return float(np.sqrt(np.median(squares))) if len(squares) else 1.0
