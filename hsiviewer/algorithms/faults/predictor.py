"""Predicting some bands of a spectrum from the others."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hsiviewer.algorithms.arrays import Array, centred, spans

LEAST_PIXELS = 40
LEAST_BANDS = 16  # with fewer, any real feature may be one band wide
RIDGE = 1e-6  # of each band's variance
PREDICTABLE = 0.3  # the usual band's noise is under this share of its spread
PIXELS_A_BAND = 8  # that a full covariance needs
MOST_NEIGHBOURS = 24  # the bands that predict each band, where the pixels are too few for that
ROUNDS = 6
OUTLYING_SAMPLE = 10.0  # times its band's usual residual
OUTLYING_PIXEL = 4.0  # times the median RX distance
SETTLED = 0.99  # the share of sound pixels at which another round would change little
MOST_DROPPED = 0.25  # where more pixels than this have faults, they are repaired instead
GROUPS = 16
SUSPECT = 3.5  # standard deviations of a group's sum
FEW = 6  # bands


@dataclass(frozen=True, eq=False)
class BandPredictor:
    """The inverse covariance of a scene's sound spectra, in units of each band's own noise.

    In those units its diagonal is 1, and its product with a deviation gives each band's residual: the amount
    by which the band differs from what all of the others predict.
    """

    mean: Array
    noise: Array  # the standard deviation of each band's residual
    precision: Array
    spread: Array  # the standard deviation of each band

    @classmethod
    def of(cls, spectra: Array) -> "BandPredictor | None":
        """Learns from (n, bands) spectra, faults and all. Returns None if they are too few or too alike."""
        spectra = spectra.astype(np.float64)
        predictor = None
        rounding = _quantum(spectra) ** 2 / 12
        for _ in range(ROUNDS):
            if len(spectra) < LEAST_PIXELS or not np.ptp(spectra, axis=0).any():
                break
            predictor = cls._fitted(spectra, rounding)
            deviations = predictor.deviations(spectra).astype(np.float32)
            residuals = deviations @ predictor.precision.astype(np.float32)
            distances = np.einsum("ij,ij->i", deviations, residuals)
            # A fault inflates the variance of its band, so it is judged by the band's usual residual.
            usual = 1.5 * np.median(np.abs(residuals[:: -(-len(spectra) // 400)]), axis=0)
            sizes = np.abs(residuals) / usual.clip(1e-4)
            outlying = sizes.max(axis=1) > OUTLYING_SAMPLE * np.maximum(1, sizes.mean(axis=1))
            farthest = OUTLYING_PIXEL * np.median(distances)
            sound = (distances <= farthest) & ~outlying
            if sound.mean() > SETTLED and distances.max() < 1.5 * farthest:
                break
            if outlying.mean() > MOST_DROPPED:
                predictor.fill(spectra, outlying[:, None] & (sizes == sizes.max(axis=1, keepdims=True)))
                sound |= outlying
            spectra = spectra[sound]
        return predictor

    @classmethod
    def _fitted(cls, spectra: Array, rounding: float) -> "BandPredictor":
        count, bands = spectra.shape
        mean = spectra.mean(axis=0)
        deviations = spectra - mean
        covariance = deviations.T @ deviations / (count - 1) + rounding * np.eye(bands)
        spread = np.sqrt(np.diag(covariance))
        spread = np.where(spread > 0, spread, np.median(spread[spread > 0]))
        correlation = covariance / np.outer(spread, spread)
        np.fill_diagonal(correlation, 1 + RIDGE)
        if count >= PIXELS_A_BAND * bands:
            inverse = np.linalg.inv(correlation)
        else:
            inverse = _banded_inverse(correlation, min(count // 16, MOST_NEIGHBOURS))
        scale = np.sqrt(np.diag(inverse))
        return cls(mean, spread / scale, inverse / np.outer(scale, scale), spread)

    @cached_property
    def predicts(self) -> bool:
        """Whether the bands predict each other well enough to show that one of them is wrong."""
        return len(self.mean) >= LEAST_BANDS and bool(np.median(self.noise / self.spread) < PREDICTABLE)

    def deviations(self, spectra: Array) -> Array:
        return np.asarray((spectra - self.mean) / self.noise)

    def distances(self, differences: Array) -> Array:
        """Returns the squared Mahalanobis length of each of these differences of spectra."""
        scaled = differences / self.noise
        return np.asarray(np.einsum("ij,ij->i", scaled, scaled @ self.precision))

    def suspects(self, spectra: Array) -> Array:
        """Returns a mask of the spectra that may have a large residual in some band.

        Residuals are summed in a few groups, which takes a small part of the arithmetic of finding each.
        """
        with np.errstate(all="ignore"):
            sums = self._grouping @ centred(spectra, self.mean, np.float32).T
        return np.asarray(~(np.abs(sums, out=sums).max(axis=0) <= SUSPECT))

    @cached_property
    def _grouping(self) -> Array:
        """(groups, bands). Each band's group is far from its neighbours', whose residuals would cancel it."""
        bands = len(self.mean)
        groups = min(bands, GROUPS)
        members = (np.arange(bands) % groups == np.arange(groups)[:, None]).astype(float)
        weights = members @ self.precision
        weights /= np.sqrt(np.einsum("ij,ij->i", weights, members))[:, None]
        return np.asarray(weights / self.noise, np.float32)

    def errors(self, deviations: Array, bad: Array) -> Array:
        """Returns by how much the `bad` samples exceed what the rest predict, and 0 for the rest."""
        errors = np.zeros(deviations.shape)
        counts = bad.sum(axis=1)
        for count in np.unique(counts[(counts > 0) & (counts <= FEW)]):
            for span in spans(len(alike := np.flatnonzero(counts == count)), 1024):
                rows = alike[span]
                bands = np.nonzero(bad[rows])[1].reshape(-1, count)
                residuals = np.einsum("nkb,nb->nk", self.precision[bands], deviations[rows])
                block = self.precision[bands[:, :, None], bands[:, None, :]]
                errors[rows[:, None], bands] = np.linalg.solve(block, residuals[..., None])[..., 0]
        patterns: dict[bytes, list[int]] = {}
        for row in np.flatnonzero(counts > FEW).tolist():
            patterns.setdefault(bad[row].tobytes(), []).append(row)
        for sharing in map(np.array, patterns.values()):
            lost = np.flatnonzero(bad[sharing[0]])
            inner = self.precision[np.ix_(lost, lost)]
            errors[np.ix_(sharing, lost)] = np.linalg.solve(
                inner, self.precision[lost] @ deviations[sharing].T
            ).T
        return errors

    def fill(self, spectra: Array, bad: Array, expected: Array | None = None) -> None:
        """Replaces the `bad` samples in place, by the likeliest departure from `expected` or the mean."""
        expected = self.mean if expected is None else expected
        # The bad values may be of any size, so they must take no part in the sum.
        deviations = np.where(bad, 0, (spectra - expected) / self.noise)
        np.copyto(spectra, expected - self.errors(deviations, bad) * self.noise, where=bad)


def _quantum(spectra: Array) -> float:
    """Returns the step between stored values. No band can be predicted more closely than it was rounded."""
    steps = np.diff(np.sort(spectra[:: -(-len(spectra) // 400)], axis=0), axis=0)
    least = np.where(steps > 0, steps, np.inf).min(axis=0, initial=np.inf)
    # In a band of only a few values, the steps are those between materials.
    least = least[np.count_nonzero(steps, axis=0) >= 8]
    return float(np.median(least)) if len(least) else 0.0


def _banded_inverse(correlation: Array, reach: int) -> Array:
    """The inverse that follows from regressing each band on the `reach` bands before it."""
    bands = len(correlation)
    padded = np.eye(bands + reach)
    padded[reach:, reach:] = correlation
    windows = np.arange(bands)[:, None] + np.arange(reach + 1)
    last = np.linalg.inv(padded[windows[:, :, None], windows[:, None, :]])[:, -1]
    whitening = np.zeros((bands, bands + reach))
    np.put_along_axis(whitening, windows, last / np.sqrt(last[:, -1:]), axis=1)
    return np.asarray(whitening[:, reach:].T @ whitening[:, reach:])
