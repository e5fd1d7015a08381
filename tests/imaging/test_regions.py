import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from hsiviewer import Ellipse, Polygon, Rectangle, Region, Stroke

SHAPE = (25, 30)
ROWS, COLS = np.indices(SHAPE) + 0.5
points = st.tuples(st.floats(-8, 33), st.floats(-8, 38)).map(
    lambda point: (round(point[0], 2), round(point[1], 2))
)


@pytest.mark.parametrize("kind", ["rectangle", "ellipse", "polygon", "stroke"])
@given(st.lists(points, min_size=3, max_size=7))
def test_a_pixel_belongs_if_its_centre_is_inside_the_outline(kind, corners):
    shape = {
        "rectangle": Rectangle.between(*corners[:2]),
        "ellipse": Ellipse.between(*corners[:2]),
        "polygon": Polygon(points=corners),
        "stroke": Stroke(points=corners, radius=2.2),
    }[kind]
    region = Region(shapes=(shape,))
    outline = shape.outline()
    clear = ~(shapely.distance(shapely.points(COLS, ROWS), outline.boundary) < 0.02)
    np.testing.assert_array_equal(region.mask(SHAPE)[clear], shapely.contains_xy(outline, COLS, ROWS)[clear])
    assert Region.model_validate_json(region.model_dump_json()) == region


def test_a_stroke_is_the_pixels_within_its_radius():
    mask = Region(shapes=(Stroke(points=((10.5, 5.5), (10.5, 20.5)), radius=2.5),)).mask(SHAPE)
    np.testing.assert_array_equal(mask, np.hypot(ROWS - 10.5, COLS - COLS.clip(5.5, 20.5)) < 2.5)


def test_shapes_are_painted_and_erased_in_order():
    box = Rectangle.between((0, 0), (10, 10))
    hole = Rectangle.between((2, 2), (8, 8), erase=True)
    plug = Rectangle.between((4, 4), (5, 5))
    region = Region(shapes=(box, hole, plug))
    assert region.mask(SHAPE).sum() == region.outline().area == 100 - 36 + 1


@given(st.integers(0, 99))
def test_any_mask_survives_json_and_moving(seed):
    mask = np.random.default_rng(seed).random(SHAPE) < 0.3
    region = Region.model_validate_json(Region.from_mask(mask).model_dump_json())
    np.testing.assert_array_equal(region.mask(SHAPE), mask)
    np.testing.assert_array_equal(region.moved(2, -3).mask(SHAPE)[2:, :-3], mask[:-2, 3:])
    np.testing.assert_array_equal(shapely.contains_xy(region.outline(), COLS, ROWS), mask)
