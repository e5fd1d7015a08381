import numpy as np
import pytest

from hsiviewer.imaging.maps.georeference import Georeference
from hsiviewer.imaging.maps.swath import Swath

GRID = Georeference((0.0, 1.0, 0.0, 100.0, 0.0, -1.0), None)
TURNED = Georeference((20.0, 0.9, 0.5, 70.0, 0.5, -0.9), None)
SHAPE = 40, 30


@pytest.fixture
def swath():
    """The turned grid, described by a lookup table."""
    table = np.rint(TURNED.pixel(*GRID.position(*np.indices((100, 100))))).astype(int)
    outside = ((table < 0) | (table >= np.reshape(SHAPE, (2, 1, 1)))).any(axis=0)
    return Swath(GRID.geotransform, None, np.where(outside, -1, table), SHAPE)


def test_pixel_undoes_position():
    assert TURNED.pixel(*TURNED.position(3, 7.25)) == pytest.approx((3, 7.25))


def test_a_pixel_is_placed_on_a_cell_that_shows_it(swath):
    numbers = np.arange(40 * 30).reshape(SHAPE)
    placed = swath.on_grid(numbers, -1)
    shown = np.unique(placed[placed >= 0])
    x, y = swath.position(*np.divmod(shown, 30))
    np.testing.assert_array_equal(placed[*np.rint(GRID.pixel(x, y)).astype(int)], shown)
    np.testing.assert_array_equal(swath.pixel(x, y), np.divmod(shown, 30))


def test_positions_continue_where_the_table_is_silent(swath):
    rows, cols = np.indices((50, 40)) - 5
    np.testing.assert_allclose(swath.position(rows, cols), TURNED.position(rows, cols), atol=0.8)
    np.testing.assert_allclose(swath.pixel(*TURNED.position(rows, cols)), (rows, cols), atol=1.3)
