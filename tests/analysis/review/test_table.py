import json
from datetime import UTC, datetime

import numpy as np
import pytest
from pydantic import ValidationError

import hsiviewer
from hsiviewer import Review
from hsiviewer.analysis.review.outlines import outline_of, pixels_of
from hsiviewer.analysis.review.table import object_table
from tests.analysis.review.scenes import scored


@pytest.fixture
def ridge():
    """Two peaks, which are apart above 2 and one object above 0.5."""
    scores = np.zeros((9, 12))
    scores[4, 2:9] = 9, 1, 1, 1, 1, 1, 5
    return scores


def judged(result, *verdicts):
    table = object_table(result, [])
    return [
        Review(row=found.row, col=found.col, verdict=verdict, footprint=table.outline(index))
        for index, (found, verdict) in enumerate(zip(result.detections, verdicts, strict=True))
    ]


def rows(table, *names):
    return list(zip(*(table.columns[name].tolist() for name in names), strict=True))


def test_findings_keep_their_verdicts_and_outlines_when_their_objects_merge(ridge):
    reviews = judged(scored(ridge, 2), "confirmed", "rejected")
    table = object_table(scored(ridge, 0.5), reviews)
    assert rows(table, "rank", "col", "pixels", "verdict") == [(1, 2, 1, "confirmed"), (1, 8, 1, "rejected")]
    assert [table.outline(index) for index in range(2)] == [review.footprint for review in reviews]


def test_a_finding_at_the_edge_of_a_larger_object_does_not_judge_it(ridge):
    weaker = judged(scored(ridge, 2), "", "rejected")[1]
    table = object_table(scored(ridge, 0.5), [weaker])
    assert rows(table, "col", "pixels", "verdict") == [(2, 7, ""), (8, 1, "rejected")]


def test_one_finding_stands_for_all_the_parts_of_its_object(ridge):
    table = object_table(scored(ridge, 2), judged(scored(ridge, 0.5), "confirmed"))
    assert rows(table, "rank", "pixels", "verdict") == [(1, 7, "confirmed")]


@pytest.mark.parametrize("seed", range(5))
def test_no_threshold_drops_or_rewrites_a_finding(seed):
    random = np.random.default_rng(seed)
    scores = random.random((24, 30))
    first = scored(scores, 0.9)
    reviews = judged(first, *random.choice(["confirmed", "rejected"], len(first.detections)))
    reviews.append(Review(row=500, col=2, note="beyond the image"))
    wanted = sorted((r.id, r.row, r.col, r.verdict, r.note) for r in reviews)
    for threshold in (0.3, 0.7, 0.95, 2):
        table = object_table(scored(scores, threshold), reviews)
        kept = table.selected(table.finding >= 0)
        assert sorted(rows(kept, "id", "row", "col", "verdict", "note")) == wanted


def test_a_finding_of_one_pixel_takes_the_outline_of_its_detection(ridge):
    table = object_table(scored(ridge, 0.5), [Review(row=4, col=7, verdict="confirmed")])
    assert rows(table, "pixels", "verdict") == [(7, "confirmed")]
    assert pixels_of(table.outline(0))[1].tolist() == list(range(2, 9))


def test_a_finding_without_a_detection_has_every_column():
    result = hsiviewer.detect(hsiviewer.demo_cube(), "rx", threshold=1e9)
    outline = outline_of(np.array([7, 7, 8]), np.array([3, 4, 4]))
    time = datetime(2026, 5, 4, 12, 30, tzinfo=UTC)
    van = Review(row=7, col=3, footprint=outline, category="vehicle", author="ana", time=time)
    table = object_table(result, [van])
    x, y = result.cube.georeference.position(7, 3)
    assert rows(table, "class", "author", "time") == [("vehicle", "ana", "2026-05-04T12:30:00+00:00")]
    assert rows(table, "x", "y", "area_m2") == [(x, y, 3 * result.cube.georeference.pixel_area)]
    assert table.columns["peak"][0] == result.scores[7, 3]


def test_findings_saved_without_an_identity_get_the_same_one_each_time(tmp_path):
    saved = [{"row": 1, "col": 2, "verdict": "confirmed"}, {"row": 1, "col": 2, "note": "a van"}]
    path = tmp_path / "old.hsiproj"
    path.write_text(json.dumps({"format": 1, "cube": None, "shape": [9, 9, 9], "reviews": saved}))
    first, again = ([review.id for review in hsiviewer.Project.load(path).reviews] for _ in range(2))
    assert first == again
    assert len(set(first)) == 2


def test_editing_a_finding_keeps_its_identity():
    review = Review(row=1, col=2)
    edited = review.changed(verdict="rejected")
    assert Review.model_validate_json(edited.model_dump_json()).id == review.id


@pytest.mark.parametrize(
    "fields", [{"row": -1, "col": 0}, {"col": 0}, {"row": 0, "col": 0, "verdict": "yes"}]
)
def test_a_bad_finding_is_refused(fields):
    with pytest.raises(ValidationError):
        Review(**fields)
