"""Merging, splitting and redrawing findings."""

from collections.abc import Sequence
from typing import Any
from uuid import uuid4

import numpy as np
import shapely

from hsiviewer.algorithms.arrays import Array
from hsiviewer.analysis.review.outlines import holds, outline_of, pixels_of
from hsiviewer.analysis.review.review import ID_DIGITS, Review
from hsiviewer.errors import InputError
from hsiviewer.imaging.blocks import overlap, whole
from hsiviewer.imaging.shapes import Pixels, Point, Shape


def new_id() -> str:
    return uuid4().hex[:ID_DIGITS]


def merged(parts: Sequence[Review]) -> Review:
    """Returns one finding with the pixels and the notes of all, and the identity of the first.

    Raises InputError if the parts have different verdicts or classes, as one of those would be lost.
    """
    agreed: dict[str, Any] = {}
    for field, plural in (("verdict", "verdicts"), ("category", "classes")):
        values = {getattr(part, field) for part in parts} - {""}
        if len(values) > 1:
            raise InputError(f"These objects have different {plural}; give them the same one to merge them.")
        agreed[field] = values.pop() if values else ""
    rows, cols = np.hstack([pixels_of(part.place) for part in parts])
    note = "; ".join(dict.fromkeys(part.note for part in parts if part.note))
    return parts[0].changed(footprint=outline_of(rows, cols), note=note, **agreed)


def split(review: Review, line: Sequence[Point], scores: Array | None) -> list[Review]:
    """Returns the two parts of a finding on either side of a straight line between two points.

    Both keep its verdict, class and note. The part with its peak comes first, and keeps its identity.
    """
    (top, left), (bottom, right) = line
    rows, cols = pixels_of(review.place)
    side = (rows + 0.5 - top) * (right - left) > (cols + 0.5 - left) * (bottom - top)
    crossed = shapely.LineString([(left, top), (right, bottom)]).intersects(review.place.outline().envelope)
    if not crossed or side.all() or not side.any():
        raise InputError("The line does not divide the chosen object; drag it right across the object.")
    outlines = [outline_of(rows[part], cols[part]) for part in (side, ~side)]
    first, second = sorted(outlines, key=lambda outline: not holds(outline, review.row, review.col))
    return [_with_outline(review, first, scores), _with_outline(review.changed(id=new_id()), second, scores)]


def redrawn(review: Review, shape: Shape, size: tuple[int, ...], scores: Array | None) -> Review:
    """Returns the finding with the pixels of this shape that lie in an image of this size."""
    window = overlap(shape.window(), whole(size))
    if window is None or not (mask := shape.mask(window)).any():
        raise InputError("The outline holds no pixel's centre; draw it wider, or zoom in.")
    rows, cols = np.nonzero(mask)
    return _with_outline(review, outline_of(rows + window[0].start, cols + window[1].start), scores)


def _with_outline(review: Review, outline: Pixels, scores: Array | None) -> Review:
    """A peak that falls outside moves to the highest score, or without scores to the middle."""
    if holds(outline, review.row, review.col):
        return review.changed(footprint=outline)
    rows, cols = pixels_of(outline)
    if scores is None:
        best = np.hypot(rows - rows.mean(), cols - cols.mean()).argmin()
    else:
        best = np.nan_to_num(scores[rows, cols], nan=-np.inf).argmax()
    return review.changed(footprint=outline, row=int(rows[best]), col=int(cols[best]))
