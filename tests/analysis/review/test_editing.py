import numpy as np
import pytest

from hsiviewer import InputError, Polygon, Rectangle, Review
from hsiviewer.analysis.review.editing import merged, redrawn, split
from hsiviewer.analysis.review.outlines import outline_of, pixels_of


def box(top, bottom, left, right, **fields):
    rows, cols = np.mgrid[top:bottom, left:right].reshape(2, -1)
    return Review(row=top, col=left, footprint=outline_of(rows, cols), **fields)


def pixels(review):
    return set(zip(*pixels_of(review.place), strict=True))


def test_merging_keeps_every_pixel_and_note():
    parts = [
        box(0, 2, 0, 2, note="wing"),
        box(5, 6, 7, 9, note="tail", verdict="confirmed", category="aircraft"),
    ]
    whole = merged(parts)
    assert pixels(whole) == pixels(parts[0]) | pixels(parts[1])
    assert (whole.id, whole.note, whole.verdict, whole.category) == (
        parts[0].id,
        "wing; tail",
        "confirmed",
        "aircraft",
    )


@pytest.mark.parametrize(("field", "values"), [("verdict", ("confirmed", "rejected")), ("category", "ab")])
def test_merging_never_rewrites_a_verdict_or_a_class(field, values):
    with pytest.raises(InputError, match="different"):
        merged([box(0, 1, 0, 1, **{field: value}) for value in values])


def test_splitting_gives_each_part_its_own_identity_and_peak():
    whole = box(2, 4, 0, 6, verdict="confirmed")
    scores = np.zeros((9, 9))
    scores[3, 4] = 1
    first, second = split(whole, [(0, 2), (8, 2)], scores)
    assert pixels(first) == pixels(box(2, 4, 0, 2))
    assert pixels(second) == pixels(box(2, 4, 2, 6))
    assert first.id == whole.id != second.id
    assert (second.row, second.col, second.verdict) == (3, 4, "confirmed")


@pytest.mark.parametrize("line", [[(0, 8), (8, 8)], [(20, 2), (30, 2)]])
def test_a_line_that_misses_the_object_is_refused(line):
    with pytest.raises(InputError, match="does not divide"):
        split(box(2, 4, 0, 6), line, None)


def test_a_redrawn_outline_ends_at_the_edge_of_the_image():
    review = redrawn(box(0, 1, 0, 1), Rectangle(top=6, left=6, bottom=20, right=20), (9, 9), None)
    assert pixels(review) == pixels(box(6, 9, 6, 9))
    assert (review.row, review.col) == (7, 7)


def test_an_outline_without_pixels_is_refused():
    with pytest.raises(InputError, match="no pixel"):
        redrawn(box(0, 1, 0, 1), Polygon(points=[(0, 0), (0.2, 0), (0, 0.2)]), (9, 9), None)
