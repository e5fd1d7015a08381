import numpy as np
import pytest

from hsiviewer import Cube
from hsiviewer.imaging.pictures.composite import Composite, CompositePainter, default_composite, presets
from hsiviewer.imaging.pictures.overlay import Overlay, OverlayStyle, ScoreImage
from hsiviewer.work import Work
from tests.scenes import blend


def test_presets_take_the_nearest_good_band_and_need_its_wavelengths():
    cube = Cube(blend(bands=51), wavelengths=np.arange(400.0, 901, 10), flagged_bands=(24, 25))
    assert presets(cube) == {"True colour": (23, 15, 7), "Colour infrared": (46, 26, 15)}
    assert default_composite(Cube(blend(), default_bands=(5, 3, 1))).bands == (5, 3, 1)


@pytest.mark.parametrize(
    ("stretch", "want"),
    [
        ("percent", [0, 61, 128]),
        ("min-max", [5, 64, 128]),
        ("square-root", [0, 125, 180]),
        ("equalized", [5, 64, 128]),
    ],
)
def test_stretches_ignore_no_data(stretch, want):
    ramp = np.r_[np.arange(1001.0), np.full(400, -3e38)].reshape(1, -1, 1)
    image = CompositePainter(Cube(ramp)).paint(Composite((0,), stretch), Work())[0]
    assert image[[20, 250, 500], 1].tolist() == pytest.approx(want, abs=1)
    assert image[:1001, 3].all()
    assert not image[1001:, 3].any()


def test_the_first_principal_component_is_red():
    cube = blend()
    pixels = cube.reshape(-1, 20) - cube.mean(axis=(0, 1))
    red = CompositePainter(Cube(cube)).paint(Composite((), "min-max"), Work())[..., 0]
    assert abs(np.corrcoef(red.ravel(), np.linalg.svd(pixels, full_matrices=False)[0][:, 0])[0, 1]) > 0.999


@pytest.mark.parametrize("step", [1, 2, 8, 64, 4096])
def test_every_lone_detection_survives_any_reduction(step):
    random = np.random.default_rng(0)
    scores = random.random((1001, 333), np.float32)
    rows = np.r_[1000, random.integers(1001, size=50)]
    cols = np.r_[332, random.integers(333, size=50)]
    scores[::3] = np.nan
    scores[rows, cols] = 5
    alpha = Overlay(ScoreImage(scores), 2, OverlayStyle(opacity=1)).render(step=step)[..., 3]
    assert (alpha[rows // step, cols // step] == 255).all()


@pytest.mark.parametrize("scale", ["log", "rank", "linear"])
def test_heat_leaves_ordinary_ground_clear_and_orders_the_tail(scale):
    scores = np.random.default_rng(0).normal(size=(100, 100)).astype(np.float32) - 10
    overlay = Overlay(ScoreImage(scores), -7.5, OverlayStyle(scale=scale))
    assert (overlay.render()[..., 3] > 0).mean() < 0.02
    assert (np.diff(overlay.position(np.sort(scores[scores > -7.5]))) > 0).all()


def test_outlines_surround_a_detection_and_leave_it_visible():
    scores = np.zeros((5, 5), np.float32)
    scores[2, 2] = 1
    alpha = Overlay(ScoreImage(scores), 0.5, OverlayStyle("outlines")).render()[..., 3] > 0
    assert alpha.sum() == alpha[1:4, 1:4].sum() == 8
    assert not alpha[2, 2]


def test_a_painter_that_remembers_draws_what_a_new_one_does():
    cube = Cube(blend())
    painter = CompositePainter(cube)
    for composite in [
        Composite((1, 2, 3)),
        Composite((1, 9, 2)),
        Composite((1, 9, 2), "equalized"),
        Composite(()),
        Composite((9,)),
    ]:
        np.testing.assert_array_equal(
            painter.paint(composite, Work()), CompositePainter(cube).paint(composite, Work())
        )
