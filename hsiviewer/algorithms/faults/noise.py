"""Bands that hold mostly noise, such as the water-vapour bands of a reflectance cube."""

import numpy as np

from hsiviewer.algorithms.arrays import Array

LEAST_PIXELS = 40
LEAST_BANDS = 12
TAIL = 0.05  # the share clipped at each end, so that neither faults nor objects decide a correlation
UNRELATED = 0.6  # a correlation below this is that of noise
WEAKLY_RELATED = 0.8
CLOSELY_RELATED = 0.97
LOUD = 6.0  # times the noise of the usual band
VERY_LOUD = 10.0  # for a band that also holds much of the ground
WILD = 6.0  # spreads from the median
MOST_WILD = 0.002  # of a quiet band's samples


def noise_bands(spectra: Array, beside: Array) -> Array:
    """Returns a mask of the bands that resemble neither the next band nor the next pixel, and would do harm.

    `spectra` is an (n, bands) sample, and `beside` holds a neighbour of each. Faint, even noise is kept: over
    water most infrared bands are like that, and a boat shows in them.
    """
    count, bands = spectra.shape
    if count < LEAST_PIXELS or bands < LEAST_BANDS:
        return np.zeros(bands, bool)
    ordered = np.sort(spectra, axis=0)
    shares = TAIL, 0.16, 0.5, 0.84, 1 - TAIL
    low, lower, median, upper, high = (ordered[round(share * (count - 1))] for share in shares)
    own = spectra.clip(low, high)
    own -= own.mean(axis=0)
    other = beside.clip(low, high)
    other -= other.mean(axis=0)
    partners, spectral = _most_alike(own)
    if np.median(spectral) < WEAKLY_RELATED:  # no band predicts its neighbours, so none stands out by that
        return np.zeros(bands, bool)
    spread = own.std(axis=0)
    slope = np.divide(spectral * spread, spread[partners], out=np.zeros(bands), where=spread[partners] > 0)
    residual = own - slope * own[:, partners]
    noise = residual.std(axis=0)
    grainy = _correlation(residual, other - slope * other[:, partners]) < UNRELATED
    loud = noise > np.where(spectral < WEAKLY_RELATED, LOUD, VERY_LOUD) * np.median(noise)
    reach = WILD * (upper - lower) / 2
    lone = (np.abs(spectra - median) > reach) & (np.abs(beside - median) <= reach / 2)
    spiky = (lone.sum(axis=0) > max(MOST_WILD * count, 3)) & (reach > 0)
    noisy = grainy & (loud & (spectral < CLOSELY_RELATED) | spiky & (spectral < UNRELATED))
    return noisy if noisy.mean() < 0.5 else np.zeros(bands, bool)


def _most_alike(spectra: Array) -> tuple[Array, Array]:
    """Returns, for each band, the one within two places that it correlates with best, and how well."""
    bands = spectra.shape[1]
    correlations = np.zeros((5, bands))
    for step in (1, 2):
        correlations[2 + step, :-step] = _correlation(spectra[:, :-step], spectra[:, step:])
        correlations[2 - step, step:] = correlations[2 + step, :-step]
    partners = np.arange(bands) + correlations.argmax(axis=0) - 2
    return partners.clip(0, bands - 1), correlations.max(axis=0)


def _correlation(first: Array, second: Array) -> Array:
    products = np.einsum("ij,ij->j", first, second)
    lengths = np.sqrt(np.einsum("ij,ij->j", first, first) * np.einsum("ij,ij->j", second, second))
    return np.asarray(np.divide(products, lengths, out=np.zeros_like(products), where=lengths > 0))
