"""What every detector promises."""

import threading
from functools import partial

import numpy as np
import pytest

import hsiviewer
from hsiviewer import DETECTORS, Cancelled, InputError
from tests.scenes import area, blend, plant

SHAPE = (30, 40, 20)
ANOMALY = (20, 30)
EXAMPLE = (27, 3)
CUBE = plant(blend(*SHAPE), ANOMALY, EXAMPLE).round()
BACKGROUND = area(SHAPE, slice(4))
VARIANTS = [
    *[(name, {}) for name in DETECTORS],
    *[
        (name, {"kernel": kernel})
        for name, kind in DETECTORS.items()
        if "kernel" in kind.model_fields
        for kernel in ("linear", "polynomial")
    ],
    ("rx", {"target_size": 2}),
    ("svdd", {"local_tile": 16}),
]


@pytest.fixture(params=VARIANTS, ids=lambda variant: "-".join(map(str, [variant[0], *variant[1].values()])))
def detect(request):
    name, parameters = request.param
    extra = {"target": area(SHAPE, *EXAMPLE)} if DETECTORS[name].needs_targets else {}
    return partial(hsiviewer.detect, detector=name, background=BACKGROUND, **parameters, **extra)


def assert_alike(got, want):
    np.testing.assert_allclose(got, want, rtol=2e-3, atol=2e-3 * np.nanstd(want))


def test_scores_are_float32_and_rank_the_anomaly_high(detect):
    cube = CUBE.copy()
    if detect.keywords["detector"] == "spectral-angle":  # it matches whole pixels, with the ground in them
        cube[ANOMALY] = 0.8 * cube[EXAMPLE]
    result = detect(cube)
    assert result.scores.dtype == np.float32
    assert result.scores.shape == SHAPE[:2]
    assert (result.scores > result.scores[ANOMALY]).sum() <= 8
    np.testing.assert_array_equal(result.mask, result.detections.rank_image() > 0)
    assert result.mask[ANOMALY]


def test_integer_input(detect):
    assert_alike(detect(CUBE.astype(">u2")).scores, detect(CUBE).scores)


def test_read_only_input_is_untouched(detect):
    frozen = np.asfortranarray(CUBE, np.float32)
    frozen.flags.writeable = False
    assert_alike(detect(frozen).scores, detect(CUBE).scores)
    np.testing.assert_array_equal(frozen, CUBE)


def test_no_data_scores_nan_and_touches_nothing_else(detect):
    holed = CUBE.copy()
    other = CUBE.copy()
    holed[1, 1] = np.nan
    holed[15, 5, 7] = np.inf
    other[1, 1, 0] = np.nan
    other[1, 1, 1:] = 1e9
    other[15, 5] = -1e9
    other[15, 5, 2] = np.nan
    result = detect(holed)
    assert np.argwhere(np.isnan(result.scores)).tolist() == [[1, 1], [15, 5]]
    assert np.isfinite(result.threshold)
    np.testing.assert_array_equal(detect(other).scores, result.scores)


def test_constant_and_empty_bands_are_left_out(detect):
    padded = np.insert(CUBE, [0, 7, 20], [5, np.nan, 0], axis=2)
    np.testing.assert_array_equal(detect(padded).scores, detect(CUBE).scores)


def test_band_that_is_constant_in_the_background_only(detect):
    cube = CUBE.copy()
    cube[:4, :, 3] = 1000
    assert np.isfinite(detect(cube).scores).all()


@pytest.mark.parametrize("count", [2, 3, 9])
def test_fewer_pixels_than_bands_never_gives_a_flat_map(detect, count):
    if "local_tile" in detect.keywords:
        with pytest.raises(InputError, match="at least 100 background pixels"):
            detect(CUBE, background=area(SHAPE, 0, slice(count)))
        return
    result = detect(CUBE, background=area(SHAPE, 0, slice(count)))
    assert np.isfinite(result.scores).all()
    assert np.isfinite(result.threshold)
    assert len(np.unique(result.scores)) > 100
    assert result.notes or detect.keywords["detector"] == "spectral-angle"  # it learns nothing


def test_too_few_training_pixels_are_refused(detect):
    with pytest.raises(InputError, match="no usable pixel"):
        detect(CUBE, background=np.zeros(SHAPE[:2], bool))
    if "target" not in detect.keywords:
        with pytest.raises(InputError, match="at least 2 background pixels"):
            detect(CUBE, background=area(SHAPE, 0, 0))


def test_the_same_seed_gives_the_same_result(detect):
    thinned = (
        {"max_samples": 60} if "max_samples" in DETECTORS[detect.keywords["detector"]].model_fields else {}
    )
    first, again, other = (detect(CUBE, seed=seed, **thinned) for seed in (3, 3, 4))
    np.testing.assert_array_equal(first.scores, again.scores)
    assert first.threshold == again.threshold
    assert np.array_equal(first.scores, other.scores) == (not thinned)


@pytest.mark.parametrize("pixels", [17, 100_000])
def test_any_block_size(detect, pixels):
    assert_alike(detect(CUBE, block_pixels=pixels).scores, detect(CUBE).scores)


def test_progress_rises_to_one_on_the_callers_thread(detect):
    heard = []
    detect(CUBE, block_pixels=100, progress=lambda done: heard.append((done, threading.current_thread())))
    fractions, threads = zip(*heard, strict=True)
    assert list(fractions) == sorted(fractions)
    assert fractions[-1] == 1
    assert len(set(fractions)) > 3
    assert set(threads) == {threading.current_thread()}


@pytest.mark.parametrize("when", [0, 0.5])
def test_cancelling_stops_at_once_and_leaves_no_thread(detect, when):
    cancel = threading.Event()
    late = []
    before = threading.active_count()

    def progress(done):
        if cancel.is_set():
            late.append(done)
        if done >= when:
            cancel.set()

    with pytest.raises(Cancelled):
        detect(CUBE, block_pixels=40, progress=progress, cancel=cancel)
    assert not late
    assert threading.active_count() == before


def test_its_recipe_repeats_it(detect, tmp_path):
    result = detect(CUBE)
    result.recipe.save(tmp_path / "recipe.json")
    repeated = hsiviewer.detect(CUBE, hsiviewer.Recipe.load(tmp_path / "recipe.json"))
    np.testing.assert_array_equal(repeated.scores, result.scores)
    assert repeated.threshold == result.threshold


@pytest.mark.parametrize("factor", [1e-12, 1e6])
def test_units_do_not_matter(detect, factor):
    assert_alike(detect(CUBE * factor).scores, detect(CUBE).scores)
