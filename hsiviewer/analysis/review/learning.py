"""The order of review, which learns from verdicts, and the grouping of candidates by material."""

from collections.abc import Hashable, Mapping, Sequence
from weakref import WeakKeyDictionary

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.analysis.detection.detections import Detection
from hsiviewer.analysis.detection.result import Result
from hsiviewer.analysis.review.candidates import Candidates, candidates_of
from hsiviewer.analysis.review.review import Review

KERNEL_WIDTH = 0.3
RIDGE = 0.5
WEIGHT = 5.0  # of the predicted verdict, against the logarithm of the score
MOST_EXAMPLES = 150  # the latest of each verdict, which bounds the cost of one more
SAME_MATERIAL = 0.7  # the least cosine between the descriptors of a group's first member and another
GROUP_RANGE = np.log(3)  # how much weaker than the first a member may be; the faintest resemble anything
SUNK_SCALE = 0.02
SIGNS = {"confirmed": 1.0, "rejected": -1.0}

Example = tuple[Array, float]  # a descriptor, and the sign of the verdict on it


class Learner:
    """Predicts the verdicts on candidates by kernel ridge regression on the verdicts so far."""

    def __init__(self, descriptors: Array) -> None:
        self._descriptors = descriptors.astype(np.float32, copy=False)
        self._likeness: dict[Hashable, Array] = {}  # of each example to every candidate

    def bonus(self, examples: Mapping[Hashable, Example]) -> Array:
        """Returns what to add to each candidate's strength. The examples come oldest first.

        An example's key must always name the same descriptor, which is then compared only once.
        """
        keys = [
            key
            for sign in SIGNS.values()
            for key in [key for key, example in examples.items() if example[1] == sign][-MOST_EXAMPLES:]
        ]
        bonus = np.zeros(len(self._descriptors), np.float32)
        if not keys:
            return bonus
        known = np.array([examples[key][0] for key in keys], np.float32)
        new = [place for place, key in enumerate(keys) if key not in self._likeness]
        for place, likeness in zip(new, _kernel(known[new], self._descriptors), strict=True):
            self._likeness[keys[place]] = likeness.copy()
        self._likeness = {key: self._likeness[key] for key in keys}
        gram = _kernel(known, known) + RIDGE * np.eye(len(keys))
        weights = WEIGHT * np.linalg.solve(gram, [examples[key][1] for key in keys])
        for key, weight in zip(keys, weights.tolist(), strict=True):
            bonus += weight * self._likeness[key]
        return bonus


def _kernel(first: Array, second: Array) -> Array:
    return np.asarray(np.exp((first @ second.T - 1) / KERNEL_WIDTH))


def floored(priority: Array, listed: Array) -> Array:
    """Returns the priorities with no listed object sunk far under the threshold's, which is 0.

    Otherwise the last listed objects would wait behind hundreds of faint candidates. They keep their order.
    """
    return np.where(listed & (priority < 0), priority * SUNK_SCALE, priority)


def descriptor_of(candidates: Candidates, review: Review, host: int) -> Array | None:
    """Returns the descriptor of a finding, or None if it has none and its scene is not at hand."""
    if candidates.describer and len(candidates.descriptors):
        return np.asarray(candidates.describer(np.array([review.row]), np.array([review.col]))[0])
    return candidates.descriptors[host] if 0 <= host < len(candidates.descriptors) else None


def materials(descriptors: Array, strength: Array) -> Array:
    """Returns, for candidates in order of strength, the index of the first of each one's group."""
    alike = (descriptors @ descriptors.T >= SAME_MATERIAL) & (strength >= strength[:, None] - GROUP_RANGE)
    np.fill_diagonal(alike, True)
    firsts = np.full(len(descriptors), -1)
    for index in range(len(firsts)):
        if firsts[index] < 0:
            firsts[alike[index] & (firsts < 0)] = index
    return firsts


_DESCRIBED: WeakKeyDictionary[Result, Candidates] = WeakKeyDictionary()


def next_to_review(result: Result, reviews: Sequence[Review] = ()) -> Detection | None:
    """Returns the candidate most likely to be real among those without a finding, or None if none is left.

    Candidates like the confirmed ones come sooner, and those like the rejected ones later. The order goes on
    under the threshold. Nothing is rescored, and the window's gallery uses the same order.

    Args:
        result: The run whose candidates are reviewed.
        reviews: The findings so far, oldest first. One without a verdict is passed over, and teaches nothing.

    Example:
        reviews = []
        shown = hsiviewer.next_to_review(result, reviews)
        reviews.append(hsiviewer.Review(row=shown.row, col=shown.col, verdict="rejected"))
        print(hsiviewer.next_to_review(result, reviews))
    """
    if result not in _DESCRIBED:
        _DESCRIBED[result] = candidates_of(result)
    candidates = _DESCRIBED[result]
    hosts, covered = candidates.match(reviews)
    if len(covered) == len(candidates):
        return None
    examples: dict[Hashable, Example] = {
        place: (descriptor, SIGNS[review.verdict])
        for place, (review, host) in enumerate(zip(reviews, hosts, strict=True))
        if review.verdict and (descriptor := descriptor_of(candidates, review, host)) is not None
    }
    priority = candidates.strength.copy()
    priority[: len(candidates.descriptors)] += Learner(candidates.descriptors).bonus(examples)
    priority = floored(priority, np.arange(len(priority)) < candidates.listed)
    priority[covered] = -np.inf
    best = priority.argmax()
    return Detection(**{name: values.item(best) for name, values in candidates.columns.items()})
