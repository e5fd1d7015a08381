"""What the analyst made of each detection. It belongs to a place, so it outlives thresholds and runs."""

from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from hsiviewer.algorithms.arrays import Array
from hsiviewer.analysis.detection.detections import Detection, Detections
from hsiviewer.imaging.blocks import overlap, whole
from hsiviewer.imaging.pictures.thumbnails import object_window
from hsiviewer.imaging.shapes import Pixels

Verdict = Literal["", "confirmed", "rejected"]


class Review(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    row: Annotated[int, Field(ge=0)]
    col: Annotated[int, Field(ge=0)]
    verdict: Verdict = ""
    note: str = ""
    footprint: Pixels | None = None  # the object as it was reviewed; None is the one pixel

    @property
    def place(self) -> Pixels:
        return self.footprint or Pixels.of(np.ones((1, 1), bool)).moved(self.row, self.col)


def footprint(ranks: Array, detection: Detection) -> Pixels:
    window = object_window(ranks, detection)
    return Pixels.of(ranks[window] == detection.rank).moved(window[0].start, window[1].start)


def reviews_by_rank(detections: Detections, ranks: Array, reviews: Sequence[Review]) -> dict[int, Review]:
    """A review applies to each object that touches its place.

    Of several, the latest that holds the object's peak wins, or else the latest of all.
    """
    rows, cols = detections.columns["row"], detections.columns["col"]
    touching: dict[int, Review] = {}
    holding: dict[int, Review] = {}
    for review in reviews:
        if (window := overlap(review.place.window(), whole(ranks.shape))) is None:
            continue
        inside = review.place.mask(window)
        for rank in set(ranks[window][inside].tolist()) - {0}:
            row, col = rows[rank - 1] - window[0].start, cols[rank - 1] - window[1].start
            holds_peak = 0 <= row < inside.shape[0] and 0 <= col < inside.shape[1] and inside[row, col]
            (holding if holds_peak else touching)[rank] = review
    return touching | holding


def review_columns(detections: Detections, reviews: Sequence[Review]) -> dict[str, Array]:
    """`verdict` and `note` for each detection, in rank order."""
    verdicts, notes = np.full((2, len(detections)), "", object)
    if reviews:
        for rank, review in reviews_by_rank(detections, detections.rank_image(), reviews).items():
            verdicts[rank - 1], notes[rank - 1] = review.verdict, review.note
    return {"verdict": verdicts, "note": notes}
