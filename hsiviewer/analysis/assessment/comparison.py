"""Two results of one scene, object by object, at an equal rate."""

from dataclasses import dataclass

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.analysis.detection.result import Result
from hsiviewer.analysis.recipe.scene import Scene
from hsiviewer.errors import InputError


@dataclass(frozen=True)
class Comparison:
    """`columns` has a row for each object: `row`, `col`, and its ranks `first` and `second`, or 0."""

    first: Result  # both are under the common threshold rule
    second: Result
    columns: dict[str, Array]

    def counts(self) -> tuple[int, int, int]:
        """Objects found by both, by the first only, and by the second only."""
        first, second = self.columns["first"] > 0, self.columns["second"] > 0
        return int((first & second).sum()), int((first & ~second).sum()), int((second & ~first).sum())


def compare(first: Result, second: Result, rate: float | None = None) -> Comparison:
    """At one false-alarm rate if both had background regions, and otherwise at one share of the scene.

    `rate` is by default what the first flags now. Detections that overlap or touch are one object.
    """
    from scipy.ndimage import label

    if not Scene.of(first.cube).is_of(second.cube):
        raise InputError("The two results are of different scenes; compare runs on one cube.")
    rule = "top-share" if first.held_out is None or second.held_out is None else "false-alarm"
    if rate is None:
        share = first.flagged / len(first.ranked)
        rate = first.recipe.method.rate if first.recipe.resolved_rule == rule or not 0 < share < 1 else share
    first, second = (
        run.with_threshold(rule=rule, rate=rate, delta=first.recipe.method.delta) for run in (first, second)
    )
    found = [run.detections for run in (first, second)]
    objects, count = label((found[0].rank_image() > 0) | (found[1].rank_image() > 0), np.ones((3, 3)))
    columns = {name: np.zeros(count, int) for name in ("row", "col", "first", "second")}
    # Later writes win, so each object ends with its best rank, and the first result's peak if it has one.
    for name, detections in (("second", found[1]), ("first", found[0])):
        rows, cols, ranks = (detections.columns[key][::-1] for key in ("row", "col", "rank"))
        owners = objects[rows, cols] - 1
        columns["row"][owners], columns["col"][owners], columns[name][owners] = rows, cols, ranks
    ranks = np.array([columns["first"], columns["second"]])
    order = np.argsort(np.where(ranks > 0, ranks, np.inf).min(axis=0), kind="stable")
    return Comparison(first, second, {name: column[order] for name, column in columns.items()})
