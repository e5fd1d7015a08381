import numpy as np
import pytest

import hsiviewer
from hsiviewer import Review
from hsiviewer.analysis.review import learning
from hsiviewer.analysis.review.candidates import candidates_of
from hsiviewer.analysis.review.learning import Learner
from tests.analysis.review.scenes import ROOFS, VANS, two_materials


def place(found):
    return found.row, found.col


def judged(pixel, verdict):
    return Review(row=pixel[0], col=pixel[1], verdict=verdict)


@pytest.fixture(scope="module")
def result():
    return hsiviewer.detect(two_materials(), "rx")


def test_the_prediction_is_kernel_ridge_regression():
    from sklearn.kernel_ridge import KernelRidge

    descriptors = np.random.default_rng(0).normal(size=(40, 5))
    descriptors /= np.linalg.norm(descriptors, axis=1, keepdims=True)
    signs = [1, -1, -1, 1, 1, -1]
    learner = Learner(descriptors)
    learner.bonus({index: (descriptors[index], 1) for index in range(3, 9)})  # it must forget these
    bonus = learner.bonus({index: (descriptors[index], sign) for index, sign in enumerate(signs)})
    model = KernelRidge(alpha=learning.RIDGE, kernel="rbf", gamma=0.5 / learning.KERNEL_WIDTH)
    wanted = learning.WEIGHT * model.fit(descriptors[:6], signs).predict(descriptors)
    np.testing.assert_allclose(bonus, wanted, atol=1e-4)


def test_without_verdicts_the_order_is_by_rank_and_goes_on_under_the_threshold(result):
    strict = result.with_threshold(sensitivity=0).with_sizes(1, 1)
    reviews = []
    for _ in range(len(strict.detections) + 3):
        reviews.append(judged(place(hsiviewer.next_to_review(strict, reviews)), ""))
    assert [place(review) for review in reviews] == [
        place(found) for found in strict.candidates[: len(reviews)]
    ]


def test_objects_like_a_confirmed_one_come_before_stronger_ones(result):
    assert place(hsiviewer.next_to_review(result, [])) in ROOFS
    reviews = [judged(VANS[0], "confirmed")]
    for _ in VANS[1:]:
        reviews.append(judged(place(hsiviewer.next_to_review(result, reviews)), ""))
    assert {place(review) for review in reviews} == set(VANS)


def test_objects_like_a_rejected_one_come_later(result):
    assert place(hsiviewer.next_to_review(result, [judged(ROOFS[0], "rejected")])) in VANS


def test_nothing_is_left_when_every_candidate_has_a_finding(result):
    reviews = [judged(place(found), "rejected") for found in result.candidates]
    assert hsiviewer.next_to_review(result, reviews) is None


def test_findings_beyond_the_image_or_without_data_teach_nothing():
    cube = two_materials()
    cube[:4] = np.nan
    result = hsiviewer.detect(cube, "rx")
    reviews = [judged((1, 1), "confirmed"), judged((900, 900), "rejected")]
    assert hsiviewer.next_to_review(result, reviews) == result.detections[0]


def test_descriptors_can_be_compared_between_scenes_that_use_different_bands(result):
    here = candidates_of(result)
    there = candidates_of(hsiviewer.detect(1.5 * two_materials(seed=1), "rx", bands=range(2, 30)))
    van = here.descriptors[here.at(*VANS[0])]
    assert here.sensor == there.sensor
    assert van @ there.descriptors[there.at(*VANS[1])] > 0.7
    assert van @ there.descriptors[there.at(*ROOFS[1])] < 0.3
