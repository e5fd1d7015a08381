"""Stripes and dead elements: lines of the image that differ from those beside them all along their length.

Each function takes (samples, lines, bands) values at a few places along each line, so it serves for the
columns of a pushbroom sensor and for the rows of a scanner alike.
"""

from typing import NamedTuple

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.algorithms.faults.predictor import BandPredictor

REACH = 3  # lines on either side
LEAST_SAMPLES = 20
LEAST_STRIPE = 40.0  # a squared Mahalanobis distance; fainter stripes do less harm than their correction
LEAST_PLAIN = 0.15  # or this share of the variance of the bands
CONSISTENT = 0.85  # of the samples
STILL = 0.7  # of the samples; flat, dark ground repeats its values too
KEPT = 0.8  # of the samples; the rest may be objects or other faults
TEXTURES = 3  # principal directions
CERTAIN = 3.0  # standard errors


class Stripe(NamedTuple):
    """The correction of one line, for each band: value · gain + offset."""

    gain: Array
    offset: Array


def stuck_elements(values: Array, valid: Array) -> Array:
    """Returns a (lines, bands) mask of the elements that keep one value while those near them vary."""
    pairs = valid[1:] & valid[:-1]
    repeats = np.count_nonzero((values[1:] == values[:-1]) & pairs[..., None], axis=0)
    counts = pairs.sum(axis=0)[:, None]
    still = np.pad(repeats > STILL * counts, [(REACH, REACH), (0, 0)])
    stuck = (repeats >= CONSISTENT * counts) & (counts >= LEAST_SAMPLES)
    stuck &= still.sum(axis=0) < len(stuck) / 4
    return np.asarray(stuck & ~still[: -2 * REACH] & ~still[2 * REACH :])


def stripes(values: Array, valid: Array, predictor: BandPredictor) -> dict[int, Stripe]:
    """Returns the correction of each line that is a stripe. The values must be 0 where they are not valid."""
    count, lines, _ = values.shape
    if count < LEAST_SAMPLES or lines <= 2 * REACH:
        return {}
    # The ground's texture in one half of the samples says nothing of the other half, but a stripe does.
    halves = slice(count // 2), slice(count // 2, count)
    first, second = (_departures(values[half], valid[half]) / predictor.noise for half in halves)
    # A stripe may be faint but unlike any ground, or like the ground but much brighter or darker.
    plain = (
        np.diag(np.square(predictor.noise / predictor.spread)) * LEAST_STRIPE / LEAST_PLAIN / values.shape[2]
    )
    found: list[int] = []
    for metric in (predictor.precision, plain):
        suspects = np.flatnonzero(np.einsum("ij,ij->i", first @ metric, second) > LEAST_STRIPE).tolist()
        found += [
            line
            for line in suspects
            if line not in found and _stands_out(values, valid, line, predictor, metric)
        ]
    corrections = {line: _matched(values, valid, line, found, predictor) for line in found}
    return {line: stripe for line, stripe in corrections.items() if stripe}


def _departures(values: Array, valid: Array) -> Array:
    """Returns each line's mean spectrum, less the mean of the two lines that are two away."""
    means = values.sum(axis=0, dtype=np.float64) / valid.sum(axis=0).clip(1)[:, None]
    padded = np.pad(means, [(2, 2), (0, 0)], mode="reflect")
    padded[[1, -2]] = means[[3, -4]]  # or the second line would be compared with itself
    return np.asarray(means - (padded[:-4] + padded[4:]) / 2)


def _beside(line: int, lines: int) -> list[int]:
    """Returns the nearby lines, the nearest first."""
    near = [line + side * step for step in range(1, REACH + 1) for side in (-1, 1)]
    return [other for other in near if 0 <= other < lines]


def _stands_out(values: Array, valid: Array, line: int, predictor: BandPredictor, metric: Array) -> bool:
    """Says whether the line differs in one way from most lines near it. An edge differs from only half."""
    others = _beside(line, values.shape[1])
    places = np.flatnonzero(valid[:, [line, *others]].all(axis=1))
    if len(places) < LEAST_SAMPLES:
        return False
    differences = (values[places, line, None] - values[places[:, None], others]) / predictor.noise
    usual = np.median(np.median(differences, axis=1), axis=0)
    mean = differences.mean(axis=1)
    typical = _nearest(mean - usual, metric)
    stripe = mean[typical].mean(axis=0)
    direction = metric @ stripe
    strength = stripe @ direction
    # Each place is judged by the others, since its own noise would always agree with it.
    own = np.where(typical[:, None], mean @ metric / typical.sum(), 0)
    along = np.einsum("pob,pb->po", differences, direction - own)
    differs = (along > strength / 3).mean(axis=0) >= CONSISTENT
    return bool(strength > LEAST_STRIPE and differs.mean() > 0.6)


def _matched(
    values: Array, valid: Array, line: int, found: list[int], predictor: BandPredictor
) -> Stripe | None:
    """Returns the gain or the offset, whichever fits better, that matches a line to its sound neighbours."""
    sound = [other for other in _beside(line, values.shape[1]) if other not in found][:2]
    if not sound:
        return None
    places = np.flatnonzero(valid[:, [line, *sound]].all(axis=1))
    own = values[places, line].astype(np.float64)
    wanted = values[places[:, None], sound].mean(axis=1, dtype=np.float64)
    varies = np.ptp(own, axis=0) > 0  # a band without any signal was dropped, and cannot be rescaled
    difference = (wanted - own) * varies
    typical = _nearest((difference - np.median(difference, axis=0)) / predictor.noise, predictor.precision)
    offset = _certain_mean(difference[typical] / predictor.noise) * predictor.noise
    level = own[typical].mean(axis=0)
    scalable = (level > 3 * predictor.noise) & (level + offset > 0)
    growth = np.divide(offset, level, out=np.zeros_like(level), where=scalable)
    options = Stripe(np.ones_like(offset), offset), Stripe(1 + growth, offset * ~scalable)
    misfits = [
        np.median(predictor.distances((own * stripe.gain + stripe.offset - wanted) * varies))
        for stripe in options
    ]
    return options[int(np.argmin(misfits))] if varies.any() else None


def _certain_mean(differences: Array) -> Array:
    """Returns their mean, less the parts of it that the ground's own texture could have made."""
    mean = differences.mean(axis=0)
    _, sizes, axes = np.linalg.svd(differences - mean, full_matrices=False)
    parts = axes[:TEXTURES] @ mean
    doubtful = np.abs(parts) < CERTAIN * sizes[:TEXTURES] / len(differences)
    return np.asarray(mean - (parts * doubtful) @ axes[:TEXTURES])


def _nearest(deviations: Array, precision: Array) -> Array:
    distances = np.einsum("ij,ij->i", deviations @ precision, deviations)
    return np.asarray(distances <= np.quantile(distances, KEPT))
