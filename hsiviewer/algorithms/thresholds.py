"""The mathematics of the threshold rules. An object is listed when its peak is above the threshold."""

import math
from dataclasses import dataclass

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.algorithms.diagnostics import Diagnostics, mean_error_bound
from hsiviewer.algorithms.objects import saturated, unsaturated

USUAL_SENSITIVITY = 50
HALVING_STEP = 25  # this much more sensitivity halves the height that a peak must reach
SMALL_SCENE = 10_000  # pixels


@dataclass(frozen=True)
class Threshold:
    score: float
    note: str = ""


@dataclass(frozen=True)
class ObjectRule:
    """How a detector's scores become objects. The defaults suit any score, whatever its units.

    `height` is how far above ordinary ground a peak must rise to be listed. Ordinary ground is the scene's
    median score, and the unit is the spread from there to the upper quartile. A detector whose scores mean
    the same in every scene gives its `ground` instead, and its `height` is then in units of score.
    The usual threshold is never above the score `highest`. `whole_objects` explains the other three.
    """

    height: float = 12.0
    ground: float | None = None
    saddle: float = 0.3
    outline: float = 0.4
    power: float = 0.5  # most scores are squared distances
    highest: float = math.inf

    def scale(self, ranked: Array, reach: float = math.inf, pixels: int | None = None) -> "ObjectScale":
        """Returns the rule in the units of these sorted scores, or of a sample of so many `pixels`."""
        if self.ground is not None:
            return ObjectScale(self, self.ground, self.height)
        median, quartile = unsaturated(ranked[[len(ranked) // 2, 3 * len(ranked) // 4]], reach).tolist()
        # The highest of n ordinary scores grows as log n, so a larger scene needs a higher peak.
        chance = max(1, math.log(pixels or len(ranked), SMALL_SCENE))
        height = min(self.height * (quartile - median) * chance, max(0, self.highest - median) or math.inf)
        return ObjectScale(self, median, height, reach)


@dataclass(frozen=True)
class ObjectScale:
    """An object rule on one scene: the level of ordinary ground, and the usual threshold's height over it."""

    rule: ObjectRule
    ground: float
    height: float
    reach: float = math.inf  # where the scores level off; the two above are on the unsaturated scale

    @property
    def ground_score(self) -> float:
        return saturated(self.ground, self.reach)

    @property
    def lowest_outline(self) -> float:
        """The score on the outline of an object that is only just listed at the usual sensitivity."""
        return saturated(self.ground + self.height * self.rule.outline ** (1 / self.rule.power), self.reach)

    def threshold(self, sensitivity: float) -> float:
        height = self.height * math.pow(2, (USUAL_SENSITIVITY - sensitivity) / HALVING_STEP)
        return saturated(self.ground + height, self.reach)

    def sensitivity(self, score: float) -> float:
        """Returns the sensitivity from 0 to 100 whose threshold is nearest to this score."""
        if score <= self.threshold(100):
            return 100
        if score >= self.threshold(0):
            return 0
        height = float(unsaturated(np.array(score), self.reach)) - self.ground
        return USUAL_SENSITIVITY - HALVING_STEP * math.log2(height / self.height)


# Local training gives every detector the logarithmic scores of `tail_scale`.
LOCAL_RULE = ObjectRule(height=7, saddle=0.5, outline=0.5, power=1)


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
    count = diagnostics.training_count
    reach = diagnostics.reach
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
