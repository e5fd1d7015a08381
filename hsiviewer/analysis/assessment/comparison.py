"""Two results of one scene, object by object, under one threshold rule."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.algorithms.objects import first_joined
from hsiviewer.analysis.detection.detections import Detections
from hsiviewer.analysis.detection.result import Result
from hsiviewer.analysis.recipe.scene import Scene
from hsiviewer.errors import InputError


@dataclass(frozen=True)
class Comparison:
    """`columns` has a row for each object: `row`, `col`, and its ranks `first` and `second`, or 0."""

    first: Result
    second: Result
    columns: dict[str, Array]

    @classmethod
    def of(cls, first: Result, second: Result) -> "Comparison":
        """Compares the two lists as they are, each under its own threshold."""
        return cls(first, second, _matched(first.detections, second.detections))

    def counts(self) -> tuple[int, int, int]:
        """Returns how many objects are found by both, by the first only, and by the second only."""
        first = self.columns["first"] > 0
        second = self.columns["second"] > 0
        return int((first & second).sum()), int((first & ~second).sum()), int((second & ~first).sum())


def compare(first: Result, second: Result, rate: float | None = None) -> Comparison:
    """Says which objects two results of one scene have in common, with both under the same rule.

    If the first is under the objects rule, both are listed at its sensitivity. Otherwise they are held to one
    false-alarm rate if both had background regions, or else to one share of the scene. A detection of one
    result is the same object as any of the other's that it overlaps or touches.

    Args:
        rate: A rate or share to compare at, whatever the first's rule.

    Example:
        both, only_auto, only_rx = hsiviewer.compare(
            hsiviewer.detect(cube), hsiviewer.detect(cube, "rx")
        ).counts()
    """
    if not Scene.of(first.cube).is_of(second.cube):
        raise InputError("The two results are of different scenes; compare runs on one cube.")
    if rate is None and first.lists_whole_objects:
        return Comparison.of(first, second.with_threshold(sensitivity=first.method.sensitivity))
    rule = "top-share" if first.held_out is None or second.held_out is None else "false-alarm"
    if rate is None:
        share = first.flagged / len(first.ranked)
        rate = first.method.rate if first.recipe.resolved_rule == rule or not 0 < share < 1 else share
    alike = (run.with_threshold(rule=rule, rate=rate, delta=first.method.delta) for run in (first, second))
    return Comparison.of(*alike)


def _matched(first: Detections, second: Detections) -> dict[str, Array]:
    # The first's detections are numbered from 0, and the second's go on from there.
    groups = first_joined(len(first) + len(second), _touching(first, second))
    leaders, owners = np.unique(groups, return_inverse=True)
    columns = {name: np.r_[first.columns[name], second.columns[name]][leaders] for name in ("row", "col")}
    for name, own in (("first", owners[: len(first)]), ("second", owners[len(first) :])):
        present, best = np.unique(own, return_index=True)
        columns[name] = np.zeros(len(leaders), int)
        columns[name][present] = best + 1
    ranks = np.array([columns["first"], columns["second"]])
    order = np.argsort(np.where(ranks > 0, ranks, np.inf).min(axis=0), kind="stable")
    return {name: column[order] for name, column in columns.items()}


def _touching(first: Detections, second: Detections) -> Array:
    """Returns the (2, n) pairs of detections, one from each list, that overlap or touch."""
    ranks = second.rank_image()
    rows, cols = np.divmod(first.objects.pixels, ranks.shape[1])
    owners = first.objects.owners
    pairs = []
    for down, across in product((-1, 0, 1), repeat=2):
        beside = ranks[(rows + down).clip(0, ranks.shape[0] - 1), (cols + across).clip(0, ranks.shape[1] - 1)]
        pairs.append(np.array([owners, beside + len(first) - 1])[:, beside > 0])
    return np.hstack(pairs)
