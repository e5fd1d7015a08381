"""A header gives the right place, or no coordinate system and a note."""

import numpy as np
import pytest
from rasterio import warp
from rasterio.crs import CRS

from hsiviewer import open_cube
from tests.scenes import blend, write_envi

CUBE = blend(4, 3, 5, dtype="int16")
METRES = "1, 1, 500000, 4100000, 2, 2"
ALBERS = "9, 6378137.0, 6356752.314140, 23.0, -96.0, 0.0, 0.0, 29.5, 45.5"


def opened(folder, info, projection="", code=None):
    extra = f"map info = {{{info}}}\nprojection info = {{{projection}}}\n"
    if code:
        extra += f"coordinate system string = {{{CRS.from_epsg(code).to_wkt(version='WKT1_ESRI')}}}"
    return open_cube(write_envi(folder, CUBE, extra=extra))


@pytest.mark.parametrize(
    ("info", "code", "expected"),
    [
        (f"UTM, {METRES}, 54, North, Tokyo, units=Meters", None, 3095),
        (f"UTM, {METRES}, 11, North, North America 1927", None, 26711),
        (f"UTM, {METRES}, 11, North, NAD83", None, 26911),
        (f"UTM, {METRES}, 32, North, European 1950", None, 23032),
        (f"UTM, {METRES}, 32, North, ETRS-89", None, 25832),
        (f"UTM, {METRES}, 55, South, Geocentric Datum of Australia 1994", None, 28355),
        (f"UTM, {METRES}, 33, North, D_WGS_1984, units=Degrees", None, 32633),
        (f"UTM, {METRES}, 33, North, Mystery", 25833, 25833),
        (f"Geographic Lat/Lon, {METRES}, WGS-84", 32633, 32633),
        ("Geographic Lat/Lon, 1, 1, 139, 35, 0.1, 0.1, Tokyo", None, 4301),
        ("Geographic Lat/Lon, 1, 1, 139, 35, 0.1, 0.1, WGS-84", 4326, 4326),
        (f"Lambert Conformal Conic, {METRES}, North America 1983, units=Feet", 2227, 2227),
        (f"Transverse Mercator, {METRES}, North America 1983, units=Feet", 2222, 2222),
        (f"State Plane (NAD 83), {METRES}, 403, units=Feet", None, 2227),
        (f"State Plane (NAD 83), {METRES}, 403, units=Meters", None, 26943),
    ],
)
def test_systems_that_the_header_settles(tmp_path, info, code, expected):
    cube = opened(tmp_path, info, code=code)
    assert cube.crs == f"EPSG:{expected}"
    assert cube.notes == []


@pytest.mark.parametrize(
    ("info", "projection", "code", "cause"),
    [
        (f"UTM, {METRES}, 47, North, Indian", "", None, "'Indian'"),
        (f"UTM, {METRES}, 47", "", None, "North or South"),
        (f"Geographic Lat/Lon, {METRES}, WGS-84", "", None, "no place lies"),
        (f"Geographic Lat/Lon, {METRES}, WGS-84", "", 4326, "no place lies"),
        ("UTM, 1, 1, 15, 37, 0.1, 0.1, 33, North, WGS-84, units=Degrees", "", None, "in degrees"),
        ("Geographic Lat/Lon, 1, 1, 15, 37, 0.1, 0.1, D_Mars_2000", "", None, "D_Mars_2000"),
        (f"Albers, {METRES}, Local", f"{ALBERS}, Local, Albers", None, "'Local'"),
        (f"Sinusoidal, {METRES}, WGS-84", "99, 1, 2", None, "Sinusoidal"),
        (f"UTM, {METRES}, 33, North, WGS-84, units=Km", "", 32633, "in km"),
    ],
)
def test_a_doubtful_system_is_dropped_with_a_note(tmp_path, info, projection, code, cause):
    cube = opened(tmp_path, info, projection, code)
    assert cube.crs is None
    assert cause in cube.notes[0]


def test_a_missing_datum_is_wgs_84_with_a_note(tmp_path):
    cube = opened(tmp_path, f"UTM, {METRES}, 11, North, units=Meters")
    assert cube.crs == "EPSG:32611"
    assert "WGS 84 was assumed" in cube.notes[0]


@pytest.mark.parametrize(
    ("info", "projection", "expected"),
    [
        (f"Albers, {METRES}, North America 1983", f"{ALBERS}, North America 1983, Albers", "EPSG:5070"),
        (
            f"Mars North, {METRES}, D_Mars_2000, units=Meters",
            "31, 3396190.0, 3376200.0, 90.0, 20.0, 0.0, 0.0, D_Mars_2000, Mars North, units=Meters",
            "+proj=stere +lat_0=90 +lon_0=20 +a=3396190 +b=3376200",
        ),
        (
            f"Moon, {METRES}",
            "31, 1737400.0, 1737400.0, -90.0, 0.0, 0.0, 0.0, Moon",
            "+proj=stere +lat_0=-90 +R=1737400",
        ),
        (f"UTM, {METRES}, 33, North, WGS-84, units=Km", "", "+proj=utm +zone=33 +datum=WGS84 +units=km"),
        (f"UTM, {METRES}, 33, North, WGS-84, units=Feet", "", "+proj=utm +zone=33 +datum=WGS84 +units=ft"),
    ],
)
def test_other_projections_bodies_and_units(tmp_path, info, projection, expected):
    points = [400, 900], [1000, 3000]
    moved = warp.transform(opened(tmp_path, info, projection).crs, expected, *points)
    np.testing.assert_allclose(moved, points, atol=1e-3)


@pytest.mark.parametrize(("units", "each"), [("Seconds", 3600), ("Minutes", 60), ("Degrees", 1)])
@pytest.mark.parametrize("code", [None, 4326])
def test_angles_become_degrees(tmp_path, units, each, code):
    numbers = ", ".join(str(degrees * each) for degrees in (15, 37, 0.01, 0.01))
    cube = opened(tmp_path, f"Geographic Lat/Lon, 2, 2, {numbers}, WGS-84, units={units}", code=code)
    assert cube.geotransform == pytest.approx((14.99, 0.01, 0, 37.01, 0, -0.01))
