import numpy as np
import pytest
from scipy import ndimage

from hsiviewer.algorithms.objects import connected_objects, saturated, unsaturated, whole_objects

TOUCHING = np.ones((3, 3))


def hills(seed, shape=(40, 50), blur=1.2):
    field = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), blur)
    return np.exp(field / field.std()).astype(np.float32)


def masks(objects, shape):
    for index in range(len(objects)):
        yield np.isin(np.arange(np.prod(shape)), objects[index : index + 1].pixels).reshape(shape)


def found(scores, floor=0.5, saddle=0.5, outline=0.4):
    return whole_objects(np.asarray(scores, np.float32), floor, 0, saddle, outline)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("saddle", [0.3, 0.7])
def test_a_peak_is_an_object_if_no_high_way_leads_to_a_higher_one(seed, saddle):
    scores = hills(seed)
    expected = []
    for peak in np.flatnonzero((scores == ndimage.maximum_filter(scores, 3)) & (scores > 1)):
        parts = ndimage.label((scores >= saddle * scores.flat[peak]) & (scores > 1), TOUCHING)[0]
        if scores[parts == parts.flat[peak]].max() == scores.flat[peak]:
            expected.append(peak)
    objects = found(scores, floor=1, saddle=saddle)
    assert objects.pixels[objects.starts[:-1]].tolist() == sorted(
        expected, key=lambda peak: -scores.flat[peak]
    )


@pytest.mark.parametrize("seed", range(4))
def test_each_object_is_one_piece_above_its_own_level_and_overlaps_no_other(seed):
    scores = hills(seed)
    objects = found(scores)
    assert len(set(objects.pixels.tolist())) == len(objects.pixels)
    for peak, mask in zip(objects.peaks, masks(objects, scores.shape), strict=True):
        assert ndimage.label(mask, TOUCHING)[1] == 1
        assert scores[mask].max() == peak
        assert scores[mask].min() >= 0.4 * peak


def test_strong_and_weak_objects_of_one_shape_get_one_outline():
    bump = np.exp(-np.add.outer(np.arange(-7, 8) ** 2, np.arange(-7, 8) ** 2) / 10)
    scores = np.hstack([100 * bump, 3 * bump])
    strong, weak = masks(found(scores), scores.shape)
    np.testing.assert_array_equal(strong[:, :15], bump >= 0.4)
    np.testing.assert_array_equal(weak[:, 15:], bump >= 0.4)


def test_neighbours_are_parted_at_a_deep_saddle_and_joined_at_a_shallow_one():
    assert found([[9, 10, 3.5, 8, 7]], outline=0.3).sizes.tolist() == [3, 2]
    assert found([[9, 10, 5, 8, 7]], outline=0.3).sizes.tolist() == [5]


def test_a_low_hill_between_two_objects_does_not_unite_them():
    assert found([[10, 2, 3, 2, 9]]).peaks.tolist() == [10, 9]


def test_a_plateau_of_any_shape_is_one_object():
    ring = np.pad(np.zeros((5, 5)), 2, constant_values=4)
    assert found(ring).sizes.tolist() == [56]


def test_the_end_of_a_row_does_not_touch_the_start_of_the_next():
    assert len(found([[0, 0, 5], [4, 0, 0]])) == 2
    assert len(found([[5], [0], [4]])) == 2


@pytest.mark.parametrize("value", [0, np.nan])
def test_a_scene_with_nothing_above_the_floor_has_no_objects(value):
    assert len(found(np.full((4, 5), value))) == 0


def test_connected_objects_are_scipys_in_rank_order():
    scores = hills(0)
    labels, count = ndimage.label(scores > 2, TOUCHING)
    objects = connected_objects(scores, 2)
    assert objects.peaks.tolist() == sorted(
        ndimage.maximum(scores, labels, range(1, count + 1)), reverse=True
    )
    np.testing.assert_array_equal(scores.flat[objects.pixels[objects.starts[:-1]]], objects.peaks)
    for mask in masks(objects, scores.shape):
        np.testing.assert_array_equal(mask, labels == labels[mask][0])


def test_unsaturating_gives_back_the_squared_distance_and_can_be_undone():
    distances = np.array([0.01, 1, 5])
    np.testing.assert_allclose(unsaturated(1.3 * (1 - np.exp(-distances)), 1.3), distances)
    for score in (0.2, 1.29, 1.4, 9):
        assert saturated(float(unsaturated(np.array(score), 1.3)), 1.3) == pytest.approx(score)
