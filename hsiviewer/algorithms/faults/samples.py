"""Hot and dead samples: the few bands of a spectrum that the other bands contradict."""

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.algorithms.faults.predictor import FEW, BandPredictor

# These three are squares of residuals, in units of a band's noise.
WORTH_TRYING = 30.0
SIGNIFICANT = 50.0  # times the mean of what the pixel's other bands leave
LEAST_FAULT = 100.0
LEAST_SHARE = 0.5  # a fault adds at least this much to the RX distance that the pixel has without it
LEAST_DROPPED = 3  # bands; fewer zeros are judged like any other wrong samples
TAPER = 0.7  # a real feature falls below this share of its peak on both sides
SHOULDER_REACH = 4  # bands
LEAST_SHOULDER = 0.1  # of the peak
CLEAR_SHOULDER = 3.0  # times the noise
IMPOSSIBLE = 12.0  # times a band's spread; no real feature is that strong


def dropped_samples(spectra: Array, predictor: BandPredictor) -> Array:
    """Returns a mask of the zeros, or of one negative fill value, that stand where data should be."""
    fill = spectra.min(axis=1, keepdims=True)
    dropped = spectra == 0
    filled = (spectra == fill) & (fill < 0)
    dropped = np.where(
        filled.sum(axis=1, keepdims=True) > np.maximum(dropped.sum(axis=1, keepdims=True), FEW),
        filled,
        dropped,
    )
    dropped &= dropped.sum(axis=1, keepdims=True) >= LEAST_DROPPED
    rows = np.flatnonzero(dropped.any(axis=1))
    # Dark ground is often clipped to zero. Then zero is close to what the other bands predict.
    errors = predictor.errors(predictor.deviations(spectra[rows]), dropped[rows]) * predictor.noise
    removed = predictor.distances(errors)
    rest = predictor.distances(spectra[rows] - errors - predictor.mean)
    dropped[rows[removed < np.maximum(2 * LEAST_FAULT, rest)]] = False
    return np.asarray(dropped)


def wrong_samples(spectra: Array, predictor: BandPredictor) -> Array:
    """Returns by how much each wrong sample is off, in units of noise, and 0 for the sound ones.

    Bands are taken in order of the RX distance that they explain, as in orthogonal matching pursuit. Those
    that prove needless beside the later ones are then given back.
    """
    deviations = predictor.deviations(spectra)
    precision = predictor.precision
    residuals = deviations @ precision
    distances = np.einsum("ij,ij->i", deviations, residuals)
    errors = np.zeros(spectra.shape)
    rows = np.flatnonzero(np.square(residuals).max(axis=1) > WORTH_TRYING)
    if not len(rows):
        return errors
    residuals = residuals[rows]
    distances = distances[rows]
    chosen, taken = _pursued(residuals, precision, min(2 * FEW, len(precision) // 3))
    own = np.take_along_axis(residuals, chosen, axis=1)
    sizes = np.zeros(own.shape)
    doubted = np.arange(len(rows))
    while len(doubted):
        bands = chosen[doubted]
        kept = taken[doubted]
        blocks = precision[bands[:, :, None], bands[:, None, :]]
        inverses = np.linalg.inv(np.where(kept[:, :, None] & kept[:, None, :], blocks, np.eye(kept.shape[1])))
        sizes[doubted] = np.einsum("nij,nj->ni", inverses, own[doubted] * kept)
        rest = distances[doubted] - np.einsum("ni,ni->n", sizes[doubted], own[doubted])
        evidence = np.where(kept, sizes[doubted] ** 2 / np.einsum("nii->ni", inverses), np.inf)
        needless = evidence.min(axis=1) < SIGNIFICANT * np.maximum(1, rest / len(precision))
        doubted = doubted[needless]
        taken[doubted, evidence[needless].argmin(axis=1)] = False
    removed = np.einsum("ni,ni->n", sizes, own)
    decisive = removed > np.maximum(LEAST_FAULT, LEAST_SHARE * (distances - removed))
    taken &= (decisive & (taken.sum(axis=1) <= FEW))[:, None]
    errors[rows[np.nonzero(taken)[0]], chosen[taken]] = sizes[taken]
    rows = rows[taken.any(axis=1)]
    errors[rows[_tapered(deviations[rows], errors[rows], predictor)]] = 0
    return errors


def _pursued(residuals: Array, precision: Array, most: int) -> tuple[Array, Array]:
    """Returns up to `most` bands for each pixel, and a mask of the places that are in use."""
    chosen = np.zeros((len(residuals), most), int)
    taken = np.zeros(chosen.shape, bool)
    rows = np.arange(len(residuals))
    variances = np.ones(residuals.shape)
    factors: list[Array] = []
    for step in range(most):
        gains = residuals**2 / variances.clip(1e-6)
        going = gains.max(axis=1) > WORTH_TRYING
        rows = rows[going]
        bands = gains[going].argmax(axis=1)
        chosen[rows, step] = bands
        taken[rows, step] = True
        factors = [factor[going] for factor in factors]
        picked = np.arange(len(rows)), bands
        scale = np.sqrt(variances[going][picked].clip(1e-6))[:, None]
        column = (precision[bands] - sum(factor * factor[picked][:, None] for factor in factors)) / scale
        residuals = residuals[going] - column * residuals[going][picked][:, None] / scale
        variances = variances[going] - column**2
        variances[picked] = np.inf
        factors.append(column)
    used = max(1, int(taken.any(axis=0).sum()))
    return chosen[:, :used], taken[:, :used]


def _tapered(deviations: Array, errors: Array, predictor: BandPredictor) -> Array:
    """Says for each pixel whether its largest error has shoulders, as a real absorption or emission has."""
    bands = np.arange(errors.shape[1])
    near = np.abs(bands - np.abs(errors).argmax(axis=1)[:, None]) <= SHOULDER_REACH
    profile = predictor.errors(deviations - errors * ~near, near) * predictor.noise
    peak = np.abs(profile).argmax(axis=1)[:, None]
    height = np.take_along_axis(profile, peak, axis=1)
    shares = profile / height
    raised = (shares > LEAST_SHOULDER) & (np.abs(profile) > CLEAR_SHOULDER * predictor.noise)
    first = np.where(~raised & (bands < peak), bands, -1).max(axis=1, keepdims=True) + 1
    last = np.where(~raised & (bands > peak), bands, len(bands)).min(axis=1, keepdims=True) - 1
    ends = np.take_along_axis(shares, np.hstack([first, last]), axis=1)
    sloping = (ends.max(axis=1, keepdims=True) < TAPER) | (last - first >= FEW)
    return np.asarray(sloping & (np.abs(height) < IMPOSSIBLE * predictor.spread[peak]))[:, 0]
