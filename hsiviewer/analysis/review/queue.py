"""One queue of the candidates and findings of one scene or many."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.analysis.review.candidates import Candidates
from hsiviewer.analysis.review.learning import SIGNS, Example, Learner, descriptor_of, floored, materials
from hsiviewer.analysis.review.outlines import holds, size_of
from hsiviewer.analysis.review.review import Review
from hsiviewer.imaging.shapes import Pixels

MOST_LEARNING = 20_000  # the strongest candidates of each sensor, whose order the verdicts change
MOST_GROUPED = 2000
ITEM = np.dtype(
    [
        ("scene", np.int32),  # an index into `keys`
        ("host", np.int32),  # its candidate in that scene, or -1
        ("row", np.int32),
        ("col", np.int32),
        ("pixels", np.int32),
        ("peak", np.float32),
        ("strength", np.float32),
        ("sign", np.int8),  # of the verdict: 1, -1, or 0 for none
        ("listed", bool),  # above the threshold
        ("found", bool),  # it has a finding
        ("present", bool),  # false where a finding with another record stands for it
        ("repeat", bool),  # another scene shows the same object better
    ],
    align=True,
)

Sighting = tuple[str, int, int]  # a scene's key, a row and a col


@dataclass(frozen=True)
class QueuedScene:
    name: str
    candidates: Candidates
    chip: Callable[[int], Array | None] = lambda _: None  # a candidate's stored picture


@dataclass(frozen=True)
class Campaign:
    """What the queue needs to know of many scenes.

    Given a scene's key and a pixel, `sightings` finds the same object in other scenes, and `coverage` says in
    a sentence where it was and was not seen. `repeats` marks the candidates that another scene shows better.
    """

    scenes: Mapping[str, QueuedScene] = field(default_factory=dict)
    sightings: Callable[[str, int, int], list[Sighting]] = lambda *_: []
    coverage: Callable[[str, int, int], str] = lambda *_: ""
    repeats: Mapping[str, Array] = field(default_factory=dict)


class _Sensor(NamedTuple):
    """The items that can learn from each other."""

    items: Array  # strongest first
    descriptors: Array
    learner: Learner
    examples: dict[Hashable, Example]
    bonus: Array


class ReviewQueue:
    """Numbers every object, and keeps its number while findings come and go.

    `items` has a record for each candidate, scene after scene. A finding takes over the record of its
    candidate. If it has none, or shares it with an earlier finding, it gets a record at the end.
    """

    def __init__(self, scenes: Mapping[str, QueuedScene], repeats: Mapping[str, Array] | None = None) -> None:
        self.scenes = dict(scenes)
        self.keys = list(scenes)
        self.findings: dict[int, Review] = {}  # by item
        counts = [len(scene.candidates) for scene in scenes.values()]
        self._starts = dict(zip(self.keys, np.cumsum([0, *counts]).tolist(), strict=False))
        self._bare = np.zeros(sum(counts), ITEM)  # the candidates, with no findings on them
        for number, (key, scene) in enumerate(scenes.items()):
            _fill(self._bare[self._span(key)], number, scene.candidates, (repeats or {}).get(key))
        self.items = self._bare.copy()
        self._followed: dict[str, tuple[Review, ...]] = {}
        self._taken: dict[str, dict[int, Review]] = {key: {} for key in self.keys}
        self._extras: dict[tuple[str, str], int] = {}
        names = {scene.candidates.sensor for scene in scenes.values() if len(scene.candidates.descriptors)}
        self._sensors = {name: self._sensor(name) for name in sorted(names)}

    def follow(self, findings: Mapping[str, tuple[Review, ...]]) -> None:
        """Takes in these findings. Only the scenes whose findings have changed cost anything."""
        changed = [key for key in self.keys if findings.get(key, ()) is not self._followed.get(key, ())]
        for key in changed:
            self._follow_scene(key, findings.get(key, ()))
        for name in {self.scenes[key].candidates.sensor for key in changed} & self._sensors.keys():
            sensor = self._sensors[name]
            sensor.bonus[:] = sensor.learner.bonus(sensor.examples)

    def priority(self) -> Array:
        """Returns each item's strength, raised or lowered by the verdicts on items like it."""
        priority: Array = self.items["strength"].copy()
        for sensor in self._sensors.values():
            priority[sensor.items] += sensor.bonus
        return floored(priority, self.items["listed"])

    def groups(self) -> Array:
        """Returns, for each item, the strongest item of its material."""
        return np.concatenate([self._groups, np.arange(len(self._groups), len(self.items))])

    def exists(self, item: int) -> bool:
        return bool(self.items["present"][item])

    def key(self, item: int) -> str:
        return self.keys[int(self.items["scene"][item])]

    def outline(self, item: int) -> Pixels:
        candidates = self.scenes[self.key(item)].candidates
        host = int(self.items["host"][item])
        review = self.findings.get(item)
        return candidates.outline_of(review, host) if review else candidates.outline(host)

    def material(self, item: int) -> str:
        """In a search, returns the name of the spectrum that the item matches best."""
        names = self.scenes[self.key(item)].candidates.columns.get("material")
        host = self.items["host"][item]
        return "" if names is None or host < 0 else str(names[host])

    def of_scene(self, key: str) -> Array:
        """Returns the items of one scene: its candidates in rank order, and then its other findings."""
        if key not in self.scenes:
            return np.empty(0, int)
        span = self._span(key)
        extras = [item for item in self._taken[key] if item >= len(self._bare)]
        return np.concatenate([np.arange(span.start, span.stop), np.array(extras, int)])

    def find(self, key: str, row: int, col: int, name: str = "") -> int | None:
        """Returns the item of the finding with this id, or else the item that holds this pixel, or None."""
        taken = self._taken.get(key)
        if taken is None:
            return None
        for item, review in taken.items():
            if review.id == name:
                return item
        for item, review in reversed(taken.items()):
            if holds(review.place, row, col):
                return item
        if (host := self.scenes[key].candidates.at(row, col)) < 0:
            return None
        item = self._starts[key] + host
        return item if self.exists(item) else None

    def _span(self, key: str) -> slice:
        return slice(self._starts[key], self._starts[key] + len(self.scenes[key].candidates))

    def _sensor(self, name: str) -> _Sensor:
        own = {key: scene.candidates for key, scene in self.scenes.items() if scene.candidates.sensor == name}
        described = {key: found.descriptors for key, found in own.items() if len(found.descriptors)}
        items = np.concatenate([self._starts[key] + np.arange(len(rows)) for key, rows in described.items()])
        strongest = np.argsort(-self._bare["strength"][items], kind="stable")[:MOST_LEARNING]
        descriptors = np.concatenate(list(described.values()))[strongest].astype(np.float32)
        return _Sensor(items[strongest], descriptors, Learner(descriptors), {}, np.zeros(len(strongest)))

    @cached_property
    def _groups(self) -> Array:
        groups = np.arange(len(self._bare))
        for sensor in self._sensors.values():
            items = sensor.items[:MOST_GROUPED]
            groups[items] = items[materials(sensor.descriptors[:MOST_GROUPED], self._bare["strength"][items])]
        return groups

    def _follow_scene(self, key: str, reviews: tuple[Review, ...]) -> None:
        hosts, covered = self.scenes[key].candidates.match(reviews)
        before = self._taken[key]
        taken: dict[int, Review] = {}
        host_of: dict[int, int] = {}
        for review, host in zip(reviews, hosts.tolist(), strict=True):
            item = self._starts[key] + host
            if host < 0 or item in taken:
                item = self._extras.setdefault((key, review.id), len(self._bare) + len(self._extras))
            taken[item] = review
            host_of[item] = host
        if missing := len(self._bare) + len(self._extras) - len(self.items):
            self.items = np.concatenate([self.items, np.zeros(missing, ITEM)])
        for item, review in before.items():
            if taken.get(item) is not review:
                self._remove(key, item, review)
        for item, review in taken.items():
            if before.get(item) is not review:
                self._add(key, item, review, host_of[item])
        present = self.items["present"]
        present[self._span(key)] = True
        present[self._starts[key] + covered] = False
        present[list(taken)] = True
        self._taken[key] = taken
        self._followed[key] = reviews

    def _remove(self, key: str, item: int, review: Review) -> None:
        del self.findings[item]
        self.items[item] = self._bare[item] if item < len(self._bare) else np.zeros((), ITEM)
        if sensor := self._sensors.get(self.scenes[key].candidates.sensor):
            sensor.examples.pop((key, review.row, review.col), None)

    def _add(self, key: str, item: int, review: Review, host: int) -> None:
        candidates = self.scenes[key].candidates
        self.findings[item] = review
        record = self.items[item]
        record["scene"] = self.keys.index(key)
        record["host"] = host
        record["row"] = review.row
        record["col"] = review.col
        record["pixels"] = size_of(candidates.outline_of(review, host))
        record["peak"] = candidates.peak_of(review, host)
        record["strength"] = candidates.strength[host] if host >= 0 else 0
        record["sign"] = SIGNS.get(review.verdict, 0)
        record["listed"] = 0 <= host < candidates.listed
        record["found"] = True
        if record["repeat"]:  # other scenes share only a finding whose peak lies on the linked candidate
            record["repeat"] = holds(candidates.outline(host), review.row, review.col)
        sensor = self._sensors.get(candidates.sensor)
        if sensor and review.verdict and (descriptor := descriptor_of(candidates, review, host)) is not None:
            sensor.examples[key, review.row, review.col] = descriptor, SIGNS[review.verdict]


def _fill(records: Array, scene: int, candidates: Candidates, repeats: Array | None) -> None:
    records["scene"] = scene
    records["host"] = np.arange(len(records))
    for name in ("row", "col", "pixels", "peak"):
        records[name] = candidates.columns[name]
    records["strength"] = candidates.strength
    records["listed"][: candidates.listed] = True
    records["present"] = True
    records["repeat"] = False if repeats is None else repeats
