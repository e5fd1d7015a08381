"""The mathematics of the threshold rules. A pixel is flagged when its score is above the threshold."""

import math
from dataclasses import dataclass

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.algorithms.diagnostics import Diagnostics, mean_error_bound


@dataclass(frozen=True)
class Threshold:
    score: float
    note: str = ""


def false_alarm_threshold(held_out: Array, rate: float, delta: float) -> Threshold:
    """The lowest of the sorted held-out scores that keeps the rate under `rate` with confidence 1 − δ."""
    from scipy.special import bdtr

    count = len(held_out)
    # With k scores left above it, the threshold fails if at most k of the n fall in the true tail.
    allowed = (
        int(
            np.searchsorted(
                bdtr(np.arange(math.ceil(rate * count) + 1).clip(max=count), count, rate), delta, "right"
            )
        )
        - 1
    )
    if allowed >= 0:
        return Threshold(float(held_out[-1 - allowed]))
    needed = math.ceil(math.log(delta) / math.log1p(-rate))
    return Threshold(
        float(held_out[-1]),
        f"{count:,} held-out pixels support a false-alarm rate of {1 - delta ** (1 / count):.2g}, "
        f"not {rate:g}; that takes {needed:,}, so draw more background.",
    )


def supported_rate(held_out: Array, score: float, delta: float) -> float | None:
    """The rate whose false-alarm threshold lies just below this score. None beyond the held-out scores."""
    from scipy.special import bdtri

    above = len(held_out) - int(np.searchsorted(held_out, np.float32(score), "right"))
    return float(bdtri(above, len(held_out), delta)) * (1 + 1e-9) if 0 < above < len(held_out) - 1 else None


def top_share_threshold(ranked: Array, share: float) -> Threshold:
    """Flags that share of the sorted scores: at least one, and all that tie with the last."""
    lowest_flagged = ranked[-max(1, round(share * len(ranked)))]
    return Threshold(float(ranked[max(0, int(np.searchsorted(ranked, lowest_flagged)) - 1)]))


def boundary_threshold(diagnostics: Diagnostics, rate: float) -> Threshold:
    """R² for a sphere, zero for the SVM, and for RX the χ² score that `rate` of Gaussian pixels pass."""
    from scipy.special import chdtri

    if diagnostics.boundary is not None:
        return Threshold(diagnostics.boundary)
    return Threshold(float(chdtri(diagnostics.degrees_of_freedom, rate)))


def confidence_threshold(farthest: float, diagnostics: Diagnostics, delta: float) -> Threshold:
    """The farthest training pixel plus twice the bound on the mean's error (Seliktar, 5.6)."""
    assert diagnostics.feature_radius is not None
    count, reach = diagnostics.training_count, diagnostics.reach
    margin = 2 * mean_error_bound(diagnostics.feature_radius, count, delta)
    if farthest + margin < reach:
        return Threshold(farthest + margin)
    needed = math.ceil(count * (margin / max(reach - farthest, 1e-9)) ** 2)
    return Threshold(
        math.inf,
        f"Nothing is flagged: with {count:,} training pixels the δ bound is {farthest + margin:.3g}, and no "
        f"distance can pass {reach:.3g}. It would take about {needed:,}; use the false-alarm rule instead.",
    )


def tail_scale(reference: Array, scores: Array) -> Array:
    """−log10 of the share of `reference` scores above each score: one scale for different models.

    The last 2% of the reference may be anomalies, so a Pareto tail (shape ½) takes over there.
    """
    tails = np.array([1, 0.9, 0.75, 0.5, 0.35, 0.2, 0.1, 0.05, 0.02])
    knots = np.quantile(reference.astype(np.float64), 1 - tails)
    width = max(knots[-1] - knots[-3], 1e-9 * np.abs(knots).max(), 1e-300) / (
        1 - math.sqrt(tails[-1] / tails[-3])
    )
    beyond = 2 * np.log10(1 + (scores - knots[-1]).clip(0) / width)
    return np.asarray(np.interp(scores, knots, -np.log10(tails)) + beyond)
