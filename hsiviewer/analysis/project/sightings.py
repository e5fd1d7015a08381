"""One object in several scenes that overlap on the ground."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.analysis.project.coverage import geocentric
from hsiviewer.analysis.project.stored import StoredCandidates
from hsiviewer.analysis.review.review import Review
from hsiviewer.imaging.maps.georeference import Georeference

MAP_ERROR = 1.5  # pixels of the coarser scene, by which the edges of two sightings may miss each other
SIZE_RATIO = 2.0  # of their radii, beyond that error
NEIGHBOURS = 4  # how many of the nearest objects a candidate is compared with

Sighting = tuple[str, int]  # a scene's id, and the index of one of its candidates


@dataclass(frozen=True)
class Seen:
    """The ids of the other scenes that cover an object's place."""

    listed: list[str]
    faint: list[str]  # it is a candidate there, but under the threshold
    absent: list[str]


class Shared(NamedTuple):
    """A finding in one scene, and its copy for another sighting of its object."""

    source: str
    original: Review
    target: str
    copy: Review


class Sightings:
    """Links candidates that lie at one place, are of like size, and do not differ in material.

    An object has at most one sighting in each scene, so that neighbours in one scene are never joined.
    """

    def __init__(self, scenes: Mapping[str, StoredCandidates]) -> None:
        self._scenes = {key: each for key, each in scenes.items() if each.coverage}
        self._groups: dict[Sighting, list[Sighting]] = {}
        placed = {key: each for key, each in self._scenes.items() if "longitude" in each.candidates.columns}
        if len(placed) > 1:
            self._groups = {member: group for group in _Linker(placed).groups() for member in group}

    def repeats(self) -> dict[str, Array]:
        """Returns a mask for each scene, of the candidates that another scene shows better."""
        masks = {key: np.zeros(len(each.boxes), bool) for key, each in self._scenes.items()}
        for (key, index), group in self._groups.items():
            masks[key][index] = group[0] != (key, index)
        return masks

    def others(self, key: str, row: int, col: int) -> list[tuple[str, int, int]]:
        """Returns the scene, row and column of each other sighting of the object at this pixel."""
        found = []
        for other, index in self._others(key, self._index_at(key, row, col)):
            columns = self._scenes[other].candidates.columns
            found.append((other, int(columns["row"][index]), int(columns["col"][index])))
        return found

    def seen(self, key: str, row: int, col: int, georeference: Georeference | None) -> Seen:
        """Says what the other scenes show at this pixel. The map places one that is no candidate."""
        index = self._index_at(key, row, col)
        others = dict(self._others(key, index))
        listed = [other for other, rank in others.items() if rank < self._scenes[other].candidates.listed]
        place = None
        if index is not None and "longitude" in (columns := self._scenes[key].candidates.columns):
            place = columns["longitude"][index], columns["latitude"][index]
        elif georeference and (places := georeference.longitude_latitude([row], [col])):
            place = places[0][0], places[1][0]
        unlinked = {other: each for other, each in self._scenes.items() if other not in (key, *others)}
        absent = [
            other
            for other, each in unlinked.items()
            if place and each.coverage and each.coverage.covers(*place)
        ]
        return Seen(listed, [other for other in others if other not in listed], absent)

    def shared(self, findings: Mapping[str, Sequence[Review]]) -> list[Shared]:
        """Returns copies of findings for the sightings that lack one, as in a scene that was run later."""
        judged: dict[Sighting, Review] = {}
        for key in {key for key, _ in self._groups}:
            for review in findings.get(key, ()):
                if (index := self._index_at(key, review.row, review.col)) is not None:
                    judged[key, index] = review
        copies: dict[Sighting, Shared] = {}
        for (key, index), review in judged.items():
            for other, there in set(self._others(key, index)) - judged.keys():
                candidates = self._scenes[other].candidates
                peak = {name: int(candidates.columns[name][there]) for name in ("row", "col")}
                copy = review.changed(**peak, footprint=candidates.outline(there))
                copies[other, there] = Shared(key, review, other, copy)
        return list(copies.values())

    def _others(self, key: str, index: int | None) -> list[Sighting]:
        group = [] if index is None else self._groups.get((key, index), [])
        return [member for member in group if member[0] != key]

    def _index_at(self, key: str, row: int, col: int) -> int | None:
        """The candidate whose outline holds this pixel."""
        if (scene := self._scenes.get(key)) is None:
            return None
        top, left, rows, cols = scene.boxes.T
        near = np.flatnonzero((top <= row) & (row < top + rows) & (left <= col) & (col < left + cols))
        pixel = slice(row, row + 1), slice(col, col + 1)
        return next(
            (index for index in near.tolist() if scene.candidates.outline(index).mask(pixel).any()), None
        )


class _Linker:
    """Takes the scenes in turn, and matches their candidates with the first sightings of earlier objects."""

    def __init__(self, scenes: Mapping[str, StoredCandidates]) -> None:
        self._keys = list(scenes)
        self._candidates = [each.candidates for each in scenes.values()]
        counts = [len(each.boxes) for each in scenes.values()]
        self._starts = np.cumsum([0, *counts])
        self._scene = np.repeat(np.arange(len(counts)), counts)
        self._pixel = np.repeat(
            [each.coverage.pixel_size for each in scenes.values() if each.coverage], counts
        )
        self._place = geocentric(self._column("longitude"), self._column("latitude"))
        self._radius = self._pixel * np.sqrt(self._column("pixels") / np.pi)
        self._listed = np.concatenate([np.arange(len(each)) < each.listed for each in self._candidates])

    def _column(self, name: str) -> Array:
        return np.concatenate([each.columns[name] for each in self._candidates])

    def groups(self) -> list[list[Sighting]]:
        """Returns the sightings of each object that has several, with the best one first."""
        members: dict[int, list[int]] = defaultdict(list)
        is_first = np.isfinite(self._place.sum(axis=1))
        for start, end in zip(self._starts[1:], self._starts[2:], strict=False):
            new = start + np.flatnonzero(is_first[start:end])
            for first, later in self._matches(np.flatnonzero(is_first[:start]), new):
                members[first].append(later)
                is_first[later] = False
        strength = np.concatenate([each.strength for each in self._candidates])
        groups = ([first, *later] for first, later in members.items())
        ordered = (sorted(group, key=lambda n: (not self._listed[n], -strength[n])) for group in groups)
        return [[(self._keys[scene], index) for scene, index in map(self._split, group)] for group in ordered]

    def _split(self, number: int) -> tuple[int, int]:
        scene = int(self._scene[number])
        return scene, number - int(self._starts[scene])

    def _matches(self, known: Array, new: Array) -> list[tuple[int, int]]:
        """Pairs them one to one, listed ones before faint ones, and nearest first."""
        from scipy.spatial import KDTree

        if not len(known) or not len(new):
            return []
        reach = 2 * (self._radius.max() + MAP_ERROR * self._pixel.max())
        low = self._place[new].min(axis=0) - reach
        high = self._place[new].max(axis=0) + reach
        known = known[((self._place[known] >= low) & (self._place[known] <= high)).all(axis=1)]
        if not len(known):
            return []
        distances, nearest = KDTree(self._place[known]).query(self._place[new], min(NEIGHBOURS, len(known)))
        first = known[np.ravel(nearest)]
        later = np.repeat(new, len(first) // len(new))
        distances = np.ravel(distances)
        error = MAP_ERROR * np.maximum(self._pixel[first], self._pixel[later])
        small, large = np.sort([self._radius[first], self._radius[later]], axis=0)
        close = np.flatnonzero((distances <= small + large + error) & (large <= SIZE_RATIO * small + error))
        is_faint = ~(self._listed[first] & self._listed[later])
        taken: set[int] = set()
        pairs = []
        for index in close[np.lexsort((distances[close], is_faint[close]))]:
            pair = int(first[index]), int(later[index])
            if taken.isdisjoint(pair) and self._alike(*pair):
                taken.update(pair)
                pairs.append(pair)
        return pairs

    def _alike(self, first: int, later: int) -> bool:
        """Another object may have taken the place between two passes, and noise is everywhere."""
        are_listed = bool(self._listed[first] and self._listed[later])
        sensors = set()
        descriptors = []
        for scene, index in (self._split(first), self._split(later)):
            sensors.add(self._candidates[scene].sensor)
            descriptors += list(self._candidates[scene].descriptors[index : index + 1].astype(np.float32))
        if len(sensors) > 1 or len(descriptors) < 2:
            return are_listed
        chance = max(1, int(np.count_nonzero(descriptors[0]))) ** -0.5  # the spread of unrelated cosines
        least = np.clip(2 * chance, 0.2, 0.7) if are_listed else np.clip(4 * chance, 0.4, 0.9)
        return bool(descriptors[0] @ descriptors[1] >= least)
