"""How well a result agrees with the truth."""

from dataclasses import dataclass

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.analysis.detection.result import Result
from hsiviewer.errors import InputError

WORKING_RATE = 1e-3  # the false-alarm rate at which analysts work
MOST_STEPS = 1000
EVALUATION_LABELS = {
    "objects_found": "Objects found",
    "objects_missed": "Objects missed",
    "false_objects": "False objects",
    "true_objects": "True objects",
    "auc": "AUC",
    "detection_rate": f"Detection rate at {WORKING_RATE:g}",
    "precision": "Pixel precision",
    "recall": "Pixel recall",
}


@dataclass(frozen=True)
class Evaluation:
    """How a result's list, and its scores, agree with the truth.

    A true object is an 8-connected group of true pixels. It is found if a detection overlaps it, and a
    detection that overlaps none is false. The rates, `precision` and `recall` count pixels that have data.
    """

    true_objects: int
    objects_found: int
    false_objects: int
    false_alarm_rates: Array  # the ROC, from (0, 0) to (1, 1)
    detection_rates: Array
    auc: float
    detection_rate: float  # at WORKING_RATE
    false_alarm_rate: float  # of the result's detections
    precision: float
    recall: float

    @property
    def objects_missed(self) -> int:
        return self.true_objects - self.objects_found

    @property
    def f1(self) -> float:
        """One figure for the list: 1 if no object is missed and none is false, and 0 if none is found."""
        return 2 * self.objects_found / (self.true_objects + self.objects_found + self.false_objects)

    @property
    def headline(self) -> str:
        return f"{self.objects_found:,} of {self.true_objects:,} found, {self.false_objects:,} false"

    def figures(self) -> dict[str, float | int]:
        return {name: getattr(self, name) for name in EVALUATION_LABELS}


def evaluate(result: Result, truth: Array | None = None) -> Evaluation:
    """Counts the true objects that a result finds and misses, and its false ones, and measures its ROC.

    Args:
        truth: A (rows, cols) mask of the real anomalies. By default it is the cube's own.

    Example:
        judged = hsiviewer.evaluate(hsiviewer.detect(hsiviewer.demo_cube()))
        print(judged.objects_found, judged.objects_missed, judged.false_objects, judged.auc)
    """
    from scipy.ndimage import label

    truth = _checked(result, result.cube.truth if truth is None else truth)
    targets = np.sort(result.scores[truth])[::-1]
    count = len(result.ranked) - len(targets)

    def false_alarms(scores: Array, side: str) -> Array:
        """Background pixels above ("right") or at least ("left") each score."""
        below = np.searchsorted(result.ranked, scores, side) - np.searchsorted(targets[::-1], scores, side)  # type: ignore[call-overload]
        return np.asarray(count - below)

    above = false_alarms(targets, "right")
    at_least = false_alarms(targets, "left")
    # Each distinct score makes one step of the curve, which slopes where background ties with it.
    ends = np.flatnonzero(np.diff(targets, append=-np.inf))
    steps = np.column_stack([above[ends], at_least[ends], np.r_[0, ends[:-1] + 1], ends + 1])
    steps = steps[np.unique(np.linspace(0, len(steps) - 1, MOST_STEPS, dtype=int))]

    listed = result.detections.objects
    objects, true_objects = label(truth, np.ones((3, 3)))
    beneath = objects.ravel()[listed.pixels]
    hits = beneath > 0
    flagged = len(listed.pixels)
    correct = int(np.count_nonzero(hits))
    return Evaluation(
        false_alarm_rates=np.r_[0, steps[:, :2].ravel() / count, 1],
        detection_rates=np.r_[0, steps[:, 2:].ravel() / len(targets), 1],
        auc=float(1 - (above + at_least).mean() / (2 * count)),
        detection_rate=float((at_least <= WORKING_RATE * count).mean()),
        false_alarm_rate=float((flagged - correct) / count),
        precision=float(correct / flagged) if flagged else 0.0,
        recall=correct / len(targets),
        true_objects=int(true_objects),
        objects_found=len(np.unique(beneath[hits])),
        false_objects=len(listed) - len(np.unique(listed.owners[hits])),
    )


def _checked(result: Result, truth: Array | None) -> Array:
    if truth is None:
        raise InputError(f"{result.cube.name} carries no truth; give a mask of the real anomalies.")
    if np.shape(truth) != result.scores.shape:
        raise InputError(
            f"The truth has shape {np.shape(truth)}; give a mask of the cube's shape, {result.scores.shape}."
        )
    scored: Array = (np.nan_to_num(truth) != 0) & ~np.isnan(result.scores)
    if not 0 < np.count_nonzero(scored) < len(result.ranked):
        marked = "every" if scored.any() else "no"
        raise InputError(
            f"The truth marks {marked} pixel with data; give a mask of the real anomalies alone."
        )
    return scored
