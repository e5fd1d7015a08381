"""The objects of one scene that an export holds. Every file is made from these, so all of them agree."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Literal

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.analysis.detection.detections import Detections
from hsiviewer.analysis.review.outlines import pixels_of
from hsiviewer.analysis.review.review import Review
from hsiviewer.analysis.review.table import ObjectTable
from hsiviewer.errors import InputError
from hsiviewer.formats.outlines import polygon, polygons
from hsiviewer.formats.vectors import Layer
from hsiviewer.imaging.maps.georeference import Georeference

Include = Literal["all", "not-rejected", "confirmed"]
INCLUDES: dict[str, str] = {
    "all": "Everything",
    "not-rejected": "All but rejected",
    "confirmed": "Confirmed only",
}
IN_PIXELS = "pixels: x is the column, y is minus the row"


def is_included(verdicts: Array, include: str) -> Array:
    """Says which of these verdicts an export holds."""
    if include not in INCLUDES:
        raise InputError(f"There is no choice of objects named {include!r}; use {', '.join(INCLUDES)}.")
    if include == "confirmed":
        return np.asarray(verdicts == "confirmed")
    return np.asarray((verdicts != "rejected") | (include == "all"))


def included(reviews: Sequence[Review], include: str) -> list[Review]:
    """Returns the findings that an export holds."""
    kept = is_included(np.array([review.verdict for review in reviews], object), include)
    return list(compress(reviews, kept))


@dataclass(frozen=True, eq=False)
class SceneObjects:
    name: str
    shape: tuple[int, ...]  # rows and columns of the scene
    georeference: Georeference | None
    table: ObjectTable
    detections: Detections | None = None  # if the run is at hand, its outlines need not be unpacked

    def __len__(self) -> int:
        return len(self.table)

    @property
    def columns(self) -> dict[str, Array]:
        return self.table.columns

    def only(self, include: str) -> "SceneObjects":
        return replace(self, table=self.table.selected(is_included(self.columns["verdict"], include)))

    def pixels(self, index: int) -> tuple[Array, Array]:
        """Returns the rows and columns of an object's pixels that lie on the image."""
        rows, cols = pixels_of(self.table.outline(index))
        inside = (rows >= 0) & (rows < self.shape[0]) & (cols >= 0) & (cols < self.shape[1])
        return rows[inside], cols[inside]

    @cached_property
    def judged(self) -> Array:
        """The indexes of the findings. Unlike detections, they may overlap each other."""
        return np.flatnonzero(self.table.finding >= 0)

    @cached_property
    def labels(self) -> Array:
        """An image in which each object's pixels hold its index plus 1. Confirmed objects lie on top."""
        labels = self._unjudged_labels.copy() if len(self.judged) else self._unjudged_labels
        confirmed = self.columns["verdict"][self.judged] == "confirmed"
        for index in self.judged[np.argsort(confirmed, kind="stable")]:
            labels[self.pixels(index)] = index + 1
        return labels

    @cached_property
    def _unjudged_labels(self) -> Array:
        indexes = np.flatnonzero(self.table.finding < 0)
        if self.detections is not None:
            by_rank = np.zeros(len(self.detections) + 1, np.int32)
            by_rank[self.table.candidate[indexes] + 1] = indexes + 1
            return np.asarray(by_rank[self.detections.rank_image()])
        labels = np.zeros(self.shape, np.int32)
        for index in indexes.tolist():
            labels[self.pixels(index)] = index + 1
        return labels

    def touching(self, area: Array) -> Array:
        """Says which objects have a pixel in this (rows, cols) mask."""
        touches = np.bincount(self._unjudged_labels[area], minlength=len(self) + 1)[1:] > 0
        touches[self.judged] = [area[self.pixels(index)].any() for index in self.judged]
        return touches

    @cached_property
    def layer(self) -> Layer:
        """The table with outlines. Without a map they are in pixels, and a column says so."""
        edges = polygons(self._unjudged_labels, len(self), self.georeference)
        for index in self.judged:
            edges[index] = polygon(*self.pixels(index), self.shape, self.georeference)
        if self.georeference:
            return Layer(edges, self.columns, self.georeference.crs)
        return Layer(edges, self.columns | {"coordinates": np.full(len(self), IN_PIXELS, object)}, None)

    @property
    def standing(self) -> Array:
        """Lowest for what matters most: confirmed objects, then annotated, unreviewed and rejected ones."""
        verdicts = self.columns["verdict"]
        return np.select(
            [verdicts == "confirmed", verdicts == "rejected", self.table.finding >= 0], [0, 3, 1], 2
        )

    def foremost(self, count: int) -> Array:
        """Returns the indexes, in order, of that many objects of the lowest standing."""
        return np.sort(np.argsort(self.standing, kind="stable")[:count])

    def label(self, index: int) -> str:
        """Returns the rank, or for a finding that this run has no candidate for, A1, A2 and so on."""
        ranks = self.columns["rank"]
        return str(ranks[index] or f"A{index + 1 - np.count_nonzero(ranks)}")
