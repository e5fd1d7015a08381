import numpy as np
import pytest

from hsiviewer import Cube, InputError
from hsiviewer.imaging.maps.georeference import Georeference
from hsiviewer.imaging.maps.position import pixel_at
from hsiviewer.imaging.maps.scale import map_scale, scale_bar

UTM = Georeference((500_000, 2, 0, 4_000_000, 0, -2), "EPSG:32633")
DEGREES = Georeference((289.0, 0.01, 0, -33.0, 0, -0.01), "EPSG:4326")


def cube_on(place):
    return Cube(np.zeros((100, 100, 2)), georeference=place)


@pytest.mark.parametrize(
    "text",
    [
        "-33.505, -70.755",
        "-70.755 -33.505",
        "33.505° S, 70.755° W",
        "70.755W 33.505s",
        "33°30'18\"S 70°45'18\"W",
        "(289.245; -33.505)",
    ],
)
def test_a_position_may_be_typed_in_many_ways(text):
    assert pixel_at(cube_on(DEGREES), text) == (50, 24)


def test_a_projected_scene_takes_its_own_coordinates_or_degrees():
    longitude, latitude = UTM.longitude_latitude([30], [40])
    assert pixel_at(cube_on(UTM), "x 500081.0, y 3999939.0") == (30, 40)
    assert pixel_at(cube_on(UTM), f"{latitude[0]:.7f}, {longitude[0]:.7f}") == (30, 40)


@pytest.mark.parametrize(
    ("place", "text", "cause"),
    [(UTM, "10, 20", "outside"), (UTM, "home", "not a position"), (None, "1, 2", "no map")],
)
def test_a_position_that_cannot_be_used_says_why(place, text, cause):
    with pytest.raises(InputError, match=cause):
        pixel_at(cube_on(place), text)


def test_the_scale_is_on_the_ground_and_north_follows_a_turned_grid():
    assert map_scale(UTM, 0, 0) == pytest.approx((2 / 0.9996, 0, 2 / 0.9996), abs=1e-3)
    assert map_scale(DEGREES, 0, 0).metres == pytest.approx(934.5, abs=0.5)  # 0.01° along the 33rd parallel
    east_is_up = Georeference((500_000, 0, -2, 4_000_000, -2, 0), "EPSG:32633")
    assert map_scale(east_is_up, 0, 0).north == pytest.approx(-90, abs=0.01)
    assert map_scale(Georeference(UTM.geotransform, None), 0, 0) is None


def test_the_scale_bar_is_the_longest_round_distance_that_fits():
    assert scale_bar(3, 100) == (pytest.approx(200 / 3), "200 m")
    assert scale_bar(10, 100) == (100, "1 km")
    assert scale_bar(0.006, 100)[1] == "50 cm"
