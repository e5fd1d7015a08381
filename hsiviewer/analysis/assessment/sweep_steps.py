"""How each run of a sweep differs from the run that it started from."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.analysis.assessment.comparison import Comparison
from hsiviewer.analysis.assessment.evaluation import Evaluation, evaluate
from hsiviewer.analysis.detection.result import Result
from hsiviewer.errors import InputError


@dataclass(frozen=True)
class SweepStep:
    """`kept`, `new` and `lost` hold the (row, col) of objects, strongest first, as (n, 2) arrays."""

    value: float
    listed: int
    kept: Array
    new: Array
    lost: Array
    evaluation: Evaluation | None

    @classmethod
    def of(cls, value: float, run: Result, start: Result, truth: Array | None) -> Self:
        columns = Comparison.of(run, start).columns
        places = np.column_stack([columns["row"], columns["col"]])
        now = columns["first"] > 0
        before = columns["second"] > 0
        evaluation = None
        with suppress(InputError):
            evaluation = None if truth is None else evaluate(run, truth)
        return cls(
            value, len(run.detections), places[now & before], places[~before], places[~now], evaluation
        )

    @property
    def changes(self) -> int:
        return len(self.new) + len(self.lost)

    @property
    def difference(self) -> str:
        return f"{len(self.new):,} new, {len(self.lost):,} lost" if self.changes else "same as now"


def sweep_summary(parameter: str, steps: Sequence[SweepStep]) -> str:
    """Returns a sentence or two on how much the parameter matters in this scene."""
    if not steps:
        return f"None of these values of {parameter} is possible for this run."
    most = max(steps, key=lambda step: step.changes)
    if not most.changes:
        return f"Every value lists the same objects as this run, so {parameter} hardly matters here."
    fewest = min(step.listed for step in steps)
    longest = max(step.listed for step in steps)
    length = f"{fewest:,}" if fewest == longest else f"{fewest:,} to {longest:,}"
    said = f"These values list {length} objects. The list changes most at {most.value:g} ({most.difference})."
    if judged := [(step.evaluation, step.value) for step in steps if step.evaluation]:
        best, value = max(judged, key=lambda pair: (pair[0].f1, pair[0].auc))
        return f"{said} Against the truth, {value:g} does best: {best.headline}."
    return said
