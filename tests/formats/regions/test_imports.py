"""Regions that other programs wrote, and grids that run past 180°."""

import json
import zipfile

import numpy as np
import pytest
import rasterio
import shapely

from hsiviewer import Cube, InputError, Region, read_area, read_regions, write_regions
from hsiviewer.formats.vectors import Layer, write_layer
from hsiviewer.imaging.maps.georeference import Georeference
from tests.scenes import area

SHAPE = 12, 10, 3
DEGREES = "EPSG:4326"


def scene(left, top=10.0, size=0.01, crs=DEGREES):
    return Cube(np.zeros(SHAPE), georeference=Georeference((left, size, 0, top, 0, -size), crs))


def ring(west, east, south, north):
    corners = [(west, south), (east, south), (east, north), (west, north), (west, south)]
    return (
        f"<LinearRing><coordinates>{' '.join(f'{x}, {y},0' for x, y in corners)}</coordinates></LinearRing>"
    )


def polygon(outer, inner=None):
    hole = f"<innerBoundaryIs>{ring(*inner)}</innerBoundaryIs>" if inner else ""
    return f"<Polygon><outerBoundaryIs>{ring(*outer)}</outerBoundaryIs>{hole}</Polygon>"


def kml(body):
    return f'<kml xmlns="http://www.opengis.net/kml/2.2"><Document>{body}</Document></kml>'


@pytest.mark.parametrize("suffix", [".kml", ".KMZ"])
def test_kml_with_folders_holes_parts_and_styles(tmp_path, suffix):
    text = kml(
        '<Style id="s"><PolyStyle><color>7f0080ff</color></PolyStyle></Style>'
        '<StyleMap id="m"><Pair><styleUrl>#s</styleUrl></Pair></StyleMap>'
        "<Folder><name>Site</name><Folder><Placemark><name>Café</name><styleUrl>#m</styleUrl>"
        f"{polygon((20, 20.03, 9.97, 10), (20.01, 20.02, 9.98, 9.99))}</Placemark></Folder></Folder>"
        f"<Placemark><name>Two</name><MultiGeometry>{polygon((20.05, 20.07, 9.94, 9.95))}"
        "<Point><coordinates>20.095,9.895</coordinates></Point></MultiGeometry></Placemark>"
    )
    path = tmp_path / f"site{suffix}"
    if suffix == ".kml":
        path.write_text(text, "utf-8")
    else:
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("files/icon.png", "")
            archive.writestr("site.kml", text)
    (first, second), notes = read_regions(path, scene(20))
    assert (first.name, first.colour, second.name) == ("Café", "#ff8000", "Two")
    np.testing.assert_array_equal(first.mask(SHAPE), area(SHAPE, slice(3), slice(3)) & ~area(SHAPE, 1, 1))
    assert np.argwhere(second.mask(SHAPE)).tolist() == [[5, 5], [5, 6], [10, 9]]
    assert notes == []


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("<Placemark>", "not valid KML"),
        ("<Placemark><Polygon/></Placemark>", "not valid KML"),
        (f"<NetworkLink/><Placemark>{polygon((20, 21, 9, 10))}</Placemark>", "were not followed"),
    ],
)
def test_kml_that_cannot_be_read_whole_is_no_mask(tmp_path, body, cause):
    (tmp_path / "a.kml").write_text(kml(body))
    with pytest.raises(InputError, match=cause):
        read_area(tmp_path / "a.kml", scene(20))


def test_envis_shapefile_gives_names_and_colours(tmp_path):
    boxes = shapely.box([20, 20.02, 20.04], 9.99, [20.01, 20.03, 20.05], 10)
    columns = {"CLASS_NAME": ["Grass", "Roof", "Grass"], "CLASS_CLRS": ["0,255,0", "255, 128, 0", "0,255,0"]}
    layer = Layer(boxes, {name: np.array(values, object) for name, values in columns.items()}, DEGREES)
    write_layer(tmp_path / "a.shp", "a", layer)
    found = [(r.name, r.colour, r.mask(SHAPE).sum()) for r in read_regions(tmp_path / "a.shp", scene(20))[0]]
    assert found == [("Grass", "#00ff00", 2), ("Roof", "#ff8000", 1)]


@pytest.mark.parametrize(
    "cube",
    [
        scene(179.96),
        scene(-180.04),
        scene(200),
        scene(359.96),
        scene(0, 60, 10),
        scene(828_000, 1_107_000, 200, "EPSG:32660"),
    ],
    ids=["across 180", "across -180", "from 0 to 360", "across 360", "wide", "UTM"],
)
def test_geojson_reads_back_wherever_the_grid_lies(tmp_path, cube):
    mask = area(SHAPE, slice(2)) | area(SHAPE, slice(8, 11), slice(1, 3)) | area(SHAPE, 9, 8)
    write_regions(tmp_path / "a.geojson", [Region.from_mask(mask)], cube)
    np.testing.assert_array_equal(read_area(tmp_path / "a.geojson", cube), mask)


def test_a_cap_around_a_pole(tmp_path):
    (tmp_path / "a.geojson").write_text(shapely.to_geojson(shapely.box(-180, -90, 180, -89.997)))
    rows, cols = np.indices(SHAPE[:2])
    within = np.hypot(rows - 5.5, cols - 4.5) < 3.26  # 0.003° is 326 m on this projection
    np.testing.assert_array_equal(
        read_area(tmp_path / "a.geojson", scene(-500, 600, 100, "EPSG:3031")), within
    )


def test_an_outline_that_was_not_cut_at_180(tmp_path):
    corners = [[179.98, 9.97], [-179.97, 9.97], [-179.97, 10], [179.98, 10], [179.98, 9.97]]
    (tmp_path / "a.geojson").write_text(json.dumps({"type": "Polygon", "coordinates": [corners]}))
    (tmp_path / "a.kml").write_text(kml(f"<Placemark>{polygon((179.98, -179.97, 9.97, 10))}</Placemark>"))
    for name in ("a.geojson", "a.kml"):
        np.testing.assert_array_equal(
            read_area(tmp_path / name, scene(179.96)), area(SHAPE, slice(3), slice(2, 7))
        )


@pytest.mark.parametrize(("cube_left", "mask_left"), [(200, -160), (-160, 200), (179.96, -180.04)])
def test_a_mask_image_a_whole_turn_away(tmp_path, cube_left, mask_left):
    mask = area(SHAPE, slice(3, 5))
    place = {"crs": DEGREES, "transform": scene(mask_left).georeference.affine}
    with rasterio.open(tmp_path / "a.tif", "w", "GTiff", 10, 12, 1, dtype="uint8", **place) as dataset:
        dataset.write(np.uint8(mask), 1)
    np.testing.assert_array_equal(read_area(tmp_path / "a.tif", scene(cube_left)), mask)
