"""The report's line charts, as coordinates for its SVG."""

import math
from dataclasses import dataclass

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.analysis.assessment.evaluation import Evaluation
from hsiviewer.imaging.spectra.curves import joined

WIDTH = HEIGHT = 1000  # the template stretches this square to fit
MOST_POINTS = 500

Ticks = list[tuple[int, str]]


@dataclass(frozen=True)
class Chart:
    lines: dict[str, str]  # an SVG path for each style of line
    x_ticks: Ticks
    y_ticks: Ticks
    dot: tuple[int, int] | None = None


def spectrum_chart(x: Array, used: Array, spectrum: Array, usual: Array) -> Chart:
    """Plots a spectrum over the usual one. Bands that are not `used` leave gaps, as the sensor's own do."""
    shown = np.argsort(x, kind="stable")[:: -(-len(x) // MOST_POINTS)]
    curves = {"usual": np.where(used, usual, np.nan), "found": np.where(used, spectrum, np.nan)}
    across = _Axis.around(x[used])
    up = _Axis.around(np.concatenate(list(curves.values())), 0.06)
    joins = joined(x[shown])
    lines = {name: _path(across.at(x[shown]), HEIGHT - up.at(y[shown]), joins) for name, y in curves.items()}
    return Chart(lines, across.ticks(5), [(HEIGHT - place, label) for place, label in up.ticks(4)])


def roc_chart(evaluation: Evaluation) -> Chart:
    """Plots the ROC on a logarithmic false-alarm axis, since the rates that matter are tiny."""
    rates = evaluation.false_alarm_rates
    decades = max(4, math.ceil(-math.log10(rates[rates > 0].min())))

    def across(rate: Array | float) -> Array:
        return np.asarray(WIDTH * (1 + np.log10(np.maximum(rate, 10.0**-decades)) / decades))

    return Chart(
        {"found": _path(across(rates), HEIGHT * (1 - evaluation.detection_rates))},
        [(round(WIDTH * (1 - power / decades)), f"{10.0**-power:g}") for power in range(decades + 1)],
        [(round(HEIGHT * (1 - share)), f"{share:g}") for share in (0, 0.25, 0.5, 0.75, 1)],
        (round(float(across(evaluation.false_alarm_rate))), round(HEIGHT * (1 - evaluation.recall))),
    )


@dataclass(frozen=True)
class _Axis:
    low: float
    span: float

    @classmethod
    def around(cls, values: Array, margin: float = 0) -> "_Axis":
        known = values[np.isfinite(values)]
        low = float(known.min())
        span = float(np.ptp(known)) or 1.0
        return cls(low - margin * span, (1 + 2 * margin) * span)

    def at(self, values: Array) -> Array:
        return WIDTH * (values - self.low) / self.span

    def ticks(self, most: int) -> Ticks:
        decade = 10 ** math.floor(math.log10(self.span / most))
        step = next(decade * factor for factor in (1, 2, 5, 10) if decade * factor >= self.span / most)
        values = step * np.arange(math.ceil(self.low / step), math.floor((self.low + self.span) / step) + 1)
        return [(round(place), f"{value:g}") for place, value in zip(self.at(values), values, strict=True)]


def _path(x: Array, y: Array, joins: Array | bool = True) -> str:
    known = np.isfinite(y)
    starts = known & ~np.r_[False, (known & joins)[:-1]]
    points = zip(starts[known], x[known], y[known], strict=True)
    return "".join(f"{'M' if start else ' '}{across:.0f} {down:.0f}" for start, across, down in points)
