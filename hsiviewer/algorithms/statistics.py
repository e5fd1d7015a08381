"""Means and covariances of spectra, and the Mahalanobis distance that they define."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hsiviewer.algorithms.arrays import Array, centred, spans, squared_norms
from hsiviewer.errors import InputError

SINGULAR = 1e-12  # eigenvalues under this share of the largest are rounding error
WHITENING_RIDGE = 1e-4
CACHED_ROWS = 2048  # spectra that stay in the processor's cache
PANEL = 48  # columns; a multiple of what BLAS kernels handle at once
TRIMMED_SHARE = 0.06
NO_VARIETY = "The background holds only one distinct spectrum; draw it over more varied ground."


@dataclass(frozen=True)
class Moments:
    """Count, mean and scatter in float64. The moments of blocks add up without cancellation."""

    count: int
    mean: Array
    scatter: Array

    @classmethod
    def of(cls, spectra: Array) -> "Moments":
        values = spectra.astype(np.float64)
        first = values[0].copy()
        values -= first  # a band that is constant here becomes exactly zero
        shift = np.ones(len(values)) @ values / len(values)
        scatter = values.T @ values
        scatter -= np.outer(shift, len(values) * shift)
        return cls(len(values), first + shift, scatter)

    def __add__(self, other: "Moments") -> "Moments":
        count = self.count + other.count
        step = other.mean - self.mean
        scatter = np.outer(step, step * (self.count * other.count / count))
        scatter += self.scatter
        scatter += other.scatter
        return Moments(count, self.mean + step * (other.count / count), scatter)

    @cached_property
    def covariance(self) -> Array:
        if not self.scatter.any():
            raise InputError(NO_VARIETY)
        return np.asarray(self.scatter / (self.count - 1))

    @cached_property
    def deviations(self) -> Array:
        """Each band's standard deviation. A band without any borrows the least of the others."""
        deviations = np.sqrt(np.diag(self.covariance))
        return np.asarray(np.where(deviations > 0, deviations, deviations[deviations > 0].min()))

    def ridged(self, floor: float) -> "Moments":
        """Returns the moments with this share of the largest variance added in every direction."""
        ridge = floor * np.linalg.eigvalsh(self.covariance)[-1] * (self.count - 1)
        return Moments(self.count, self.mean, self.scatter + ridge * np.eye(len(self.mean)))

    def of_bands(self, bands: Array) -> "Moments":
        return Moments(self.count, self.mean[bands], self.scatter[np.ix_(bands, bands)])

    def principal_axes(self) -> tuple[Array, Array]:
        """Variances, largest first, and their axes as columns, without the empty directions."""
        variances, axes = np.linalg.eigh(self.covariance)
        real = variances > SINGULAR * variances[-1]
        return variances[real][::-1], axes[:, real][:, ::-1]

    def whitening(self) -> Array:
        """The symmetric (ZCA) form, which keeps each output tied to its band. A ridge spares the noise."""
        variances, axes = np.linalg.eigh(self.covariance)
        return np.asarray((axes / np.sqrt(variances + WHITENING_RIDGE * variances[-1])) @ axes.T)


class DeflatedMoments:
    """The moments of block after block of one scene, at the speed of float32.

    Summed as they are, the strongest directions' rounding error would swamp the weakest. So those
    directions, known from a pilot sample, get columns of their own and are put back in float64.
    """

    def __init__(self, pilot: Moments) -> None:
        variances, axes = np.linalg.eigh(pilot.scatter / pilot.count)
        bands = len(variances)
        least = variances[0]
        self._most_variance = 1e3 * least  # in any band, once the strongest directions are out
        fine_enough = least > max(1e-9 * np.square(pilot.mean).max(), 1e-9 * variances[-1], 1e-25)
        leads = [lead for lead in (7, 15, 31) if 4 * lead < bands and variances[:-lead].mean() < 100 * least]
        self._axes: Array | None = None
        if fine_enough and leads and variances[-1] < 1e25:
            self._axes = axes[:, -leads[0] :].astype(np.float32)
            self._origin = pilot.mean.astype(np.float32)
            # A last coordinate that is always 1 carries the origin, and counts the pixels.
            self._down = np.pad(self._axes, [(0, 0), (0, 1)])
            self._offset = np.append(self._origin @ self._axes, np.float32(-1))
            self._up = np.pad(np.vstack([self._axes.T, self._origin]), [(0, 0), (0, leads[0] + 1)])

    def __call__(self, spectra: Array) -> Moments:
        if self._axes is None:
            return Moments.of(spectra)
        count, bands = spectra.shape
        axes = self._axes
        with np.errstate(all="ignore"):
            sums = np.array([self._sums(spectra[span]) for span in spans(count, CACHED_ROWS)], float).sum(
                axis=0
            )
        if not (np.isfinite(sums).all() and np.diag(sums)[:bands].max() < count * self._most_variance):
            return Moments.of(spectra)  # something here is unlike the pilot
        sums = sums[:bands] + axes @ sums[bands:-1]
        shift = sums[:, -1] / count
        scatter = sums[:, :bands] + sums[:, bands:-1] @ axes.T - np.outer(shift, count * shift)
        return Moments(count, self._origin + shift, scatter)

    def _sums(self, spectra: Array) -> Array:
        bands = spectra.shape[1]
        columns = np.empty_like(spectra, np.float32, shape=(len(spectra), self._up.shape[1]))
        columns[:, :bands] = spectra  # these become the remainder, and then come the leading directions and 1
        leading = columns[:, bands:] = columns[:, :bands] @ self._down - self._offset
        columns -= np.matmul(leading, self._up, out=np.empty_like(columns))
        return np.asarray(columns.T @ columns)


class Mahalanobis:
    """(x−μ)ᵀΣ⁻¹(x−μ). Σ is changed only if it is singular, and `note` then says how."""

    def __init__(self, moments: Moments) -> None:
        bands = len(moments.mean)
        deviations = moments.deviations
        correlation = moments.covariance / np.outer(deviations, deviations)
        variances = np.linalg.eigvalsh(correlation)
        real = variances[variances > SINGULAR * variances[-1]]
        self.mean = moments.mean
        self.rank = len(real)
        self.note = ""
        if self.rank < bands:
            variances, axes = np.linalg.eigh(correlation)
            if moments.count <= 2 * bands:
                # Inside their own span so few pixels are all equally far out: a flat map.
                variances = variances.clip(0) + np.median(real)
                self.note = shrinkage_note(moments.count, bands)
            else:
                variances = variances.clip(real[0])
                self.note = (
                    f"The background varies in only {self.rank} of {bands} spectral directions, "
                    "so the others were given its least variance."
                )
            correlation = (axes * variances) @ axes.T
        self.dtype = np.float32 if variances[-1] < 1e9 * variances[0] else np.float64
        self.whitening = np.linalg.inv(np.linalg.cholesky(correlation)).T / deviations[:, None]
        # The matrix is triangular: panels skip its zeros, at little over half the cost.
        self._panels = [
            self.whitening[:end, max(0, end - PANEL) : end].astype(self.dtype)
            for end in range(bands, 0, -PANEL)
        ]

    def deviation(self, spectra: Array) -> Array:
        return centred(spectra, self.mean, self.dtype)

    def of_deviation(self, deviation: Array) -> Array:
        whitened = np.empty(deviation.shape, deviation.dtype)
        for panel in self._panels:
            end, width = panel.shape
            np.matmul(deviation[:, :end], panel, out=whitened[:, end - width : end])
        return squared_norms(whitened)

    def __call__(self, spectra: Array) -> Array:
        return self.of_deviation(self.deviation(spectra))


def shrinkage_note(pixels: int, bands: int) -> str:
    return f"{pixels} pixels are too few for the covariance of {bands} bands, so it was shrunk."


def robust_distance(spectra: Array) -> Callable[[Array], Array]:
    """A ridged Mahalanobis distance, refitted without the farthest so that outliers cannot hide."""
    distance = _ridged_distance(Moments.of(spectra))
    for _ in range(2):
        moments = Moments.of(spectra[typical(distance(spectra))])
        if moments.scatter.any():
            distance = _ridged_distance(moments)
    return distance


def _ridged_distance(moments: Moments) -> Callable[[Array], Array]:
    whitening = moments.whitening().astype(np.float32)
    return lambda spectra: squared_norms(centred(spectra, moments.mean, np.float32) @ whitening)


def typical(distances: Array) -> Array:
    """A mask that leaves out the most outlying few percent."""
    mask = np.ones(len(distances), bool)
    mask[np.argsort(-distances, kind="stable")[: max(1, int(TRIMMED_SHARE * len(distances)))]] = False
    return mask
