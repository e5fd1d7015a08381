"""A scene's detections and findings as one table, in which no finding is dropped or rewritten."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.analysis.detection.result import Result
from hsiviewer.analysis.review.candidates import Candidates, undescribed
from hsiviewer.analysis.review.descriptors import Describer
from hsiviewer.analysis.review.outlines import size_of
from hsiviewer.analysis.review.review import Review
from hsiviewer.imaging.maps.georeference import Georeference
from hsiviewer.imaging.shapes import Pixels

TEXT_COLUMNS = ("verdict", "note", "class", "author", "time", "id")


@dataclass(frozen=True, eq=False)
class ObjectTable:
    """A row for each finding, and for each listed detection that no finding stands for, in rank order.

    `columns` has those of Detections and then TEXT_COLUMNS. A finding has the rank of its candidate, which
    may lie under the threshold. One without a candidate has rank 0, and comes last.
    """

    columns: dict[str, Array]
    candidate: Array  # each row's index among the candidates, or -1
    finding: Array  # each row's index among the reviews, or -1
    candidates: Candidates
    reviews: Sequence[Review]

    def __len__(self) -> int:
        return len(self.candidate)

    def outline(self, index: int) -> Pixels:
        """Returns the pixels of one row's object."""
        host = int(self.candidate[index])
        if self.finding[index] < 0:
            return self.candidates.outline(host)
        return self.candidates.outline_of(self.reviews[self.finding[index]], host)

    def selected(self, rows: Array) -> "ObjectTable":
        """Returns the table of these rows, given as indexes or as a mask."""
        columns = {name: values[rows] for name, values in self.columns.items()}
        return replace(self, columns=columns, candidate=self.candidate[rows], finding=self.finding[rows])


def object_table(result: Result, reviews: Sequence[Review]) -> ObjectTable:
    """Joins findings with the detections of a result."""
    return join(undescribed(result, Describer(result)), reviews, result.cube.georeference)


def join(
    candidates: Candidates, reviews: Sequence[Review], georeference: Georeference | None = None
) -> ObjectTable:
    """Joins findings with a scene's candidates. Without the `georeference`, the map columns are left out."""
    hosts, covered = candidates.match(reviews)
    plain = np.setdiff1d(np.arange(candidates.listed), covered, assume_unique=True)
    judged = finding_columns(candidates, reviews, hosts)
    if "material" in candidates.columns:
        judged["material"] = np.append(candidates.columns["material"], "")[hosts]
    if georeference:
        judged |= _map_columns(judged, georeference, list(candidates.columns))
    detected = {name: values[plain] for name, values in candidates.columns.items() if name in judged}
    detected |= dict.fromkeys(TEXT_COLUMNS, np.full(len(plain), "", object))
    columns = {name: np.concatenate([values, judged[name]]) for name, values in detected.items()}
    candidate = np.concatenate([plain, hosts])
    finding = np.concatenate([np.full(len(plain), -1), np.arange(len(reviews))])
    order = np.argsort(np.where(candidate < 0, len(candidates), candidate), kind="stable")
    return ObjectTable(columns, candidate, finding, candidates, reviews).selected(order)


def finding_columns(candidates: Candidates, reviews: Sequence[Review], hosts: Array) -> dict[str, Array]:
    """Returns the columns of these findings, apart from those that need a map."""
    pairs = list(zip(reviews, hosts.tolist(), strict=True))
    texts = np.array([_texts(review) for review in reviews], object).reshape(-1, len(TEXT_COLUMNS))
    return {
        "rank": hosts + 1,
        "row": np.array([review.row for review in reviews], int),
        "col": np.array([review.col for review in reviews], int),
        "peak": np.array([candidates.peak_of(*pair) for pair in pairs], np.float32),
        "pixels": np.array([size_of(candidates.outline_of(*pair)) for pair in pairs], int),
        **dict(zip(TEXT_COLUMNS, texts.T, strict=True)),
    }


def _texts(review: Review) -> tuple[str, ...]:
    time = review.time.isoformat(timespec="seconds") if review.time else ""
    return review.verdict, review.note, review.category, review.author, time, review.id


def _map_columns(columns: dict[str, Array], georeference: Georeference, names: list[str]) -> dict[str, Array]:
    """Returns those of the named columns that the map gives, with NaN where it cannot."""
    rows = columns["row"]
    cols = columns["col"]
    x, y = georeference.position(rows, cols)
    longitude, latitude = georeference.longitude_latitude(rows, cols) or np.full((2, len(rows)), np.nan)
    placed = {"x": x, "y": y, "longitude": longitude, "latitude": latitude}
    found: dict[str, Array] = {name: np.round(values, 8) for name, values in placed.items()}
    found["area_m2"] = (columns["pixels"] * (georeference.pixel_area or np.nan)).round(6)
    return {name: found[name] for name in names if name in found}
