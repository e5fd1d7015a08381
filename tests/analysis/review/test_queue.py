from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from hsiviewer import Review
from hsiviewer.analysis.review.lineup import Arrangement, Lineup
from hsiviewer.analysis.review.progress import dry_spell, progress, verdicts_in_turn
from hsiviewer.analysis.review.queue import QueuedScene, ReviewQueue
from hsiviewer.analysis.review.table import join
from tests.analysis.review.scenes import stored

START = datetime(2026, 5, 4, tzinfo=UTC)


def finding(candidates, index, verdict, seconds=0):
    row, col = (int(candidates.columns[name][index]) for name in ("row", "col"))
    time = START + timedelta(seconds=seconds)
    return Review(row=row, col=col, verdict=verdict, footprint=candidates.outline(index), time=time)


def queue_of(**scenes):
    return ReviewQueue({key: QueuedScene(key, candidates) for key, candidates in scenes.items()})


def test_a_verdict_informs_the_scenes_of_the_same_sensor_and_no_others():
    scenes = {"a": stored([0, 1]), "b": stored([1, 0]), "c": stored([1, 0], sensor="other")}
    queue = queue_of(**scenes)
    before = queue.priority()
    queue.follow({"a": (finding(scenes["a"], 0, "confirmed"),)})
    gain = queue.priority() - before
    assert gain[3] > 1
    assert gain[2] < 0.2
    assert not gain[4:].any()
    queue.follow({})
    np.testing.assert_array_equal(queue.priority(), before)


def test_a_verdict_moves_only_the_open_items_after_the_one_in_hand():
    candidates = stored([0, 1, 0, 1, 2, 0, 1])
    queue = queue_of(a=candidates)
    lineup = Lineup(queue, Arrangement())
    lineup.take(2)
    queue.follow({"a": (finding(candidates, 2, "confirmed"),)})
    lineup.refresh()
    assert lineup.shown.tolist() == [0, 1, 2, 5, 3, 4, 6]
    assert lineup.following() == 5


def test_a_listed_object_like_a_rejected_one_stays_ahead_of_faint_candidates():
    candidates = stored([0, 0, 1, 2], listed=2)
    candidates.strength[2:] = -0.5
    queue = queue_of(a=candidates)
    queue.follow({"a": (finding(candidates, 0, "rejected"),)})
    assert Lineup(queue, Arrangement()).next_open() == 1


def test_with_learning_off_the_order_stays_by_rank():
    candidates = stored([0, 1, 1, 0])
    queue = queue_of(a=candidates)
    lineup = Lineup(queue, Arrangement(learning=False))
    lineup.take(0)
    queue.follow({"a": (finding(candidates, 0, "confirmed"),)})
    lineup.refresh()
    assert lineup.shown.tolist() == [0, 1, 2, 3]


def test_a_material_is_shown_and_selected_together():
    lineup = Lineup(queue_of(a=stored([0, 1, 0, 2, 1])), Arrangement(grouped=True))
    lineup.take(4)
    assert lineup.shown.tolist() == [0, 2, 1, 4, 3]
    assert lineup.selected == {1, 4}


def test_an_object_that_two_scenes_show_is_queued_once():
    scenes = {key: QueuedScene(key, stored([0, 1])) for key in "ab"}
    queue = ReviewQueue(scenes, {"b": np.array([True, False])})
    assert Lineup(queue, Arrangement()).shown.tolist() == [0, 1, 3]
    assert Lineup(queue, Arrangement(scene="b")).shown.tolist() == [2, 3]
    assert progress(queue).listed == 3


@pytest.mark.parametrize("seed", range(5))
def test_after_any_edits_the_queue_agrees_with_the_exported_table(seed):
    random = np.random.default_rng(seed)
    candidates = stored(random.integers(3, size=12), listed=8)
    queue = queue_of(a=candidates)
    lineup = Lineup(queue, Arrangement(showing="listed"))
    reviews = []
    for step in range(40):
        if reviews and random.random() < 0.35:
            del reviews[random.integers(len(reviews))]
        else:
            made = finding(candidates, random.integers(12), random.choice(["confirmed", "rejected", ""]))
            moved = made.changed(row=made.row + 500, footprint=None)
            reviews.append((made if random.random() < 0.7 else moved).changed(id=str(step)))
        queue.follow({"a": tuple(reviews)})
        lineup.refresh()
        table = join(candidates, reviews).columns
        shown = [
            (queue.items["row"][item], queue.items["col"][item], getattr(queue.findings.get(item), "id", ""))
            for item in lineup.shown.tolist()
        ]
        assert sorted(shown) == sorted(zip(table["row"], table["col"], table["id"], strict=True))


def test_objects_rejected_together_count_once_towards_a_dry_spell():
    candidates = stored([0] * 6)
    queue = queue_of(a=candidates)
    verdicts = [("rejected", 0), ("confirmed", 1), ("rejected", 2), ("rejected", 2), ("rejected", 3)]
    queue.follow({"a": tuple(finding(candidates, index, *said) for index, said in enumerate(verdicts))})
    assert dry_spell(verdicts_in_turn(queue)) == 2
