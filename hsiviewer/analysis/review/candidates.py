"""The objects of one scene that an analyst may be shown, and how findings lie on them."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.analysis.detection.result import Result
from hsiviewer.analysis.review.descriptors import Describer, sensor_of
from hsiviewer.analysis.review.outlines import holds
from hsiviewer.analysis.review.review import Review
from hsiviewer.imaging.shapes import Pixels
from hsiviewer.work import Work

MOST_DESCRIBED = 2000  # weaker candidates keep the order of their scores
REMEMBERED_OUTLINES = 4000
PEAK_DRIFT = 2  # pixels by which another detector may move an object's peak


class Contact(NamedTuple):
    """A candidate that a finding overlaps."""

    candidate: int
    share: float  # of the candidate's pixels
    same_object: bool  # one holds the other's peak, and they are not just parts of a larger blot
    under_peak: bool  # the candidate holds the finding's peak


class Match(NamedTuple):
    """How findings lie on candidates."""

    hosts: Array  # for each finding, the candidate that it stands for, or -1
    covered: Array  # the candidates that findings stand for, which need no row of their own


@dataclass(frozen=True, eq=False)
class Candidates:
    """One scene's listed objects and then those under the threshold, in rank order.

    They come from a result, or from what a campaign has stored of one.
    """

    columns: dict[str, Array]  # as in Detections
    listed: int  # how many are above the threshold
    outline: Callable[[int], Pixels]
    strength: Array  # the logarithm of each peak's height over the threshold's, so 0 at the threshold
    descriptors: Array  # (m, bands), of the first m candidates
    sensor: str  # descriptors can be compared where this is the same
    describer: Describer | None = None  # while the scores and the cube are at hand
    _contacts: dict[object, list[Contact]] = field(default_factory=dict, repr=False)

    def __len__(self) -> int:
        return len(self.strength)

    def described(self, work: Work | None = None) -> "Candidates":
        """Returns the same candidates, with descriptors of the strongest."""
        assert self.describer
        rows, cols = (self.columns[name][:MOST_DESCRIBED] for name in ("row", "col"))
        return replace(self, descriptors=self.describer(rows, cols, work))

    def match(self, reviews: Sequence[Review]) -> Match:
        """Finds the candidates that these findings stand for.

        A candidate is covered when a finding is the same object, or findings hold half of its pixels. Several
        findings may share a host, when a lower threshold has merged their objects. One finding may cover
        several candidates, when a higher threshold has parted its object.
        """
        contacts = [self._contacts_of(review) for review in reviews]
        shares: defaultdict[int, float] = defaultdict(float)
        for found in contacts:
            for contact in found:
                shares[contact.candidate] += 1 if contact.same_object else contact.share
        covered = {candidate for candidate, share in shares.items() if share >= 0.5}
        hosts = [next((c.candidate for c in found if c.candidate in covered), -1) for found in contacts]
        return Match(np.array(hosts, int), np.array(sorted(covered), int))

    def at(self, row: int, col: int) -> int:
        """Returns the candidate that holds this pixel, or -1."""
        found = self._touched(Review(row=row, col=col))
        return found[0].candidate if found else -1

    def outline_of(self, review: Review, host: int) -> Pixels:
        """Returns a finding's outline. One that was given only a pixel takes that of its host."""
        return review.footprint or (self.outline(host) if host >= 0 else review.place)

    def peak_of(self, review: Review, host: int) -> float:
        """Returns a finding's score in this run, or NaN if it is not known."""
        scores = self.describer.scores if self.describer else None
        if scores is not None and review.row < scores.shape[0] and review.col < scores.shape[1]:
            return float(scores[review.row, review.col])
        return float(self.columns["peak"][host]) if host >= 0 else np.nan

    def _contacts_of(self, review: Review) -> list[Contact]:
        key = review.row, review.col, review.footprint
        if (found := self._contacts.get(key)) is None:
            found = self._contacts[key] = self._touched(review)
        return found

    def _touched(self, review: Review) -> list[Contact]:
        """Returns the finding's contacts: the one under its peak, and then the others by rank."""
        place = review.place
        rows, cols, sizes = (self.columns[name] for name in ("row", "col", "pixels"))
        # Most findings are still the very candidate that was judged, and candidates never overlap.
        for index in np.flatnonzero((rows == review.row) & (cols == review.col)).tolist():
            if self.outline(index) == place:
                return [Contact(candidate=index, share=1.0, same_object=True, under_peak=True)]
        window = place.window()
        inside = place.mask(window)
        # A connected object reaches no farther from its peak than its number of pixels.
        near = np.flatnonzero((rows + sizes > window[0].start) & (rows - sizes < window[0].stop - 1))
        near = near[
            (cols[near] + sizes[near] > window[1].start) & (cols[near] - sizes[near] < window[1].stop - 1)
        ]
        contacts = []
        for index in near.tolist():
            outline = self.outline(index)
            if shared := np.count_nonzero(outline.mask(window) & inside):
                under_peak = holds(outline, review.row, review.col)
                drift = max(abs(rows[index] - review.row), abs(cols[index] - review.col))
                moved_little = under_peak and (drift <= PEAK_DRIFT or review.footprint is None)
                same = moved_little or holds(place, rows[index], cols[index])
                contacts.append(Contact(index, shared / sizes[index], bool(same), under_peak))
        return sorted(contacts, key=lambda contact: not contact.under_peak)


def no_candidates() -> Candidates:
    """Returns those of a scene that has not been scored."""
    columns: dict[str, Array] = dict.fromkeys(("rank", "row", "col", "peak", "pixels"), np.empty(0, int))
    outlines: list[Pixels] = []
    return Candidates(columns, 0, outlines.__getitem__, np.empty(0), np.empty((0, 0)), "")


def candidates_of(result: Result, most: int | None = None, work: Work | None = None) -> Candidates:
    """Returns a result's candidates, or only the `most` strongest, with their descriptors."""
    return undescribed(result, Describer(result), most).described(work)


def undescribed(result: Result, describer: Describer, most: int | None = None) -> Candidates:
    """Returns a result's candidates without descriptors, which reads nothing from the cube."""
    found = result.candidates
    columns = {name: values[:most] for name, values in found.columns.items()}
    return Candidates(
        columns=columns,
        listed=min(len(result.detections), len(columns["rank"])),
        outline=lru_cache(REMEMBERED_OUTLINES)(found.outline),
        strength=_strength(result, columns["peak"]),
        descriptors=np.zeros((0, result.cube.shape[2]), np.float32),
        sensor=sensor_of(result.cube),
        describer=describer,
    )


def _strength(result: Result, peaks: Array) -> Array:
    ground = float(result.ranked[len(result.ranked) // 2])
    level = result.threshold if ground < result.threshold < np.inf else float(result.ranked[-1])
    heights = (peaks.astype(float) - ground) / (level - ground or 1)
    return np.asarray(np.log(heights.clip(1e-6)))
