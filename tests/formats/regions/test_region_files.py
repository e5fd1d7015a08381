import json
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
import rasterio
import scipy.io
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from rasterio import warp

from hsiviewer import (
    Cube,
    Ellipse,
    InputError,
    Rectangle,
    Region,
    Stroke,
    read_area,
    read_regions,
    write_regions,
)
from hsiviewer.formats.vectors import Layer, write_layer
from hsiviewer.imaging.maps.georeference import Georeference
from tests.outputs import full_disk, swath
from tests.scenes import area, blend, write_envi

SUFFIXES = [".gpkg", ".geojson", ".shp", ".xml", ".tif", ".png"]
PLAIN = Cube(blend())
MAPPED = replace(
    PLAIN, georeference=Georeference((500_000.0, 0.4, 0.3, 4_100_000.0, 0.3, -0.4), "EPSG:32633")
)
NESTED = (
    Rectangle(top=2, left=2, bottom=20, right=20),
    Rectangle(top=5, left=5, bottom=15, right=15, erase=True),
    Rectangle(top=8, left=8, bottom=10, right=10),
)
REGIONS = [
    Region(name='<b>x</b> & "é"', colour="#123456", shapes=NESTED),
    Region(name="=1+1", role="target", shapes=(Ellipse(top=-4.2, left=10.3, bottom=14.9, right=45),)),
    Region(name="=1+1", role="target", shapes=(Stroke(points=((25, 3), (28, 30)), radius=0.8),)),
    Region.from_mask(np.random.default_rng(0).random((30, 40)) < 0.4, "exclude"),
]
PATCH = area(PLAIN.shape, slice(4, 9), slice(10, 30))


def looks(regions):
    return [(each.name, each.colour, each.role, each.mask(PLAIN.shape).tolist()) for each in regions]


def on_map(left=10, top=4, right=30, bottom=9, crs="EPSG:32633"):
    cols, rows = np.array(shapely.box(left, top, right, bottom).exterior.xy) - 0.5
    x, y = warp.transform("EPSG:32633", crs, *MAPPED.georeference.position(rows, cols))
    return shapely.Polygon(np.column_stack([x, y]))


def geojson(path, features, **members):
    features = [
        {"type": "Feature", "geometry": shape and shape.__geo_interface__, "properties": {"Name": name}}
        for name, shape in features
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features, **members}))
    return path


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("cube", [MAPPED, PLAIN], ids=["mapped", "plain"])
def test_names_colours_roles_and_pixels_round_trip(tmp_path, cube, suffix):
    path = tmp_path / "é #1!" / f"regions{suffix}"
    if cube is PLAIN and suffix == ".geojson":
        with pytest.raises(InputError, match="GeoJSON needs a coordinate system"):
            write_regions(path, REGIONS, cube)
        assert not list(tmp_path.iterdir())
        return
    write_regions(path, REGIONS, cube)
    regions, notes = read_regions(path, cube)
    assert looks(regions) == looks(REGIONS)
    assert not notes


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_regions_round_trip_on_a_swath(tmp_path, suffix):
    cube = replace(PLAIN, georeference=swath())
    write_regions(tmp_path / f"regions{suffix}", REGIONS[:2], cube)
    assert looks(read_regions(tmp_path / f"regions{suffix}", cube)[0]) == looks(REGIONS[:2])


def test_a_given_role_overrules_the_files_and_says_so(tmp_path):
    write_regions(tmp_path / "regions.gpkg", REGIONS, MAPPED)
    regions, [note] = read_regions(tmp_path / "regions.gpkg", MAPPED, "background")
    assert {region.role for region in regions} == {"background"}
    assert "'=1+1', 'Exclude'" in note


@pytest.mark.parametrize("suffix", [".gpkg", ".shp"])
def test_layers_are_reprojected_and_unnamed_features_make_one_region(tmp_path, suffix):
    halves = np.array([on_map(right=20, crs="EPSG:3035"), on_map(left=20, crs="EPSG:3035")])
    write_layer(tmp_path / f"fields{suffix}", "fields", Layer(halves, {"id": np.arange(2)}, "EPSG:3035"))
    [region], notes = read_regions(tmp_path / f"fields{suffix}", MAPPED)
    assert (region.name, region.role, notes) == ("fields", "background", [])
    np.testing.assert_array_equal(region.mask(PLAIN.shape), PATCH)
    with pytest.raises(InputError, match="has no coordinate system"):
        read_regions(tmp_path / f"fields{suffix}", PLAIN)


def test_what_is_skipped_is_named(tmp_path):
    field = on_map(crs="EPSG:4326")
    pole = on_map(3, 20, 4, 21, "EPSG:4326").centroid
    features = [
        ("Field", field),
        ("Pole", pole),
        ("Road", shapely.LineString(field.exterior)),
        ("Lost", None),
    ]
    features += [
        ("Abroad", shapely.box(-170, -10, -160, 10)),
        ("Next door", on_map(50, 0, 60, 9, "EPSG:4326")),
    ]
    regions, notes = read_regions(geojson(tmp_path / "a.geojson", features), MAPPED)
    assert [region.name for region in regions] == ["Field", "Pole"]
    marked = np.any([region.mask(PLAIN.shape) for region in regions], axis=0)
    np.testing.assert_array_equal(marked, PATCH | area(PLAIN.shape, 20, 3))
    assert "'Road', 'Lost'" in notes[0]
    assert "'Abroad', 'Next door'" in notes[1]


def test_geojson_is_in_degrees_unless_it_names_a_code(tmp_path):
    path = tmp_path / "a.geojson"
    features = [("Field", on_map())]
    named = {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::32633"}}
    np.testing.assert_array_equal(read_area(geojson(path, features, crs=named), MAPPED), PATCH)
    with pytest.raises(InputError, match="not in longitude and latitude"):
        read_regions(geojson(path, features), MAPPED)
    with pytest.raises(InputError, match="unknown coordinate system"):
        read_regions(geojson(path, features, crs={"type": "link", "properties": {"href": "a.wkt"}}), MAPPED)


def test_envi_polygons_are_read_and_pixel_lists_named(tmp_path):
    (tmp_path / "rois.xml").write_text("""<?xml version="1.0" encoding="UTF-8"?>
        <RegionsOfInterest version="1.1">
          <Region name="Field" color="255,0,16"><GeometryDef><CoordSysStr>none</CoordSysStr>
            <Polygon><Exterior><LinearRing><Coordinates>
              10 4 30 4 30 9 10 9 10 4
            </Coordinates></LinearRing></Exterior></Polygon>
          </GeometryDef></Region>
          <Region name="Picked" color="0,0,0"><PixelDef><SpatialRef/><Pixels>1 2</Pixels></PixelDef></Region>
        </RegionsOfInterest>""")
    regions, [note] = read_regions(tmp_path / "rois.xml", MAPPED)
    assert looks(regions) == [("Field", "#ff0010", "background", PATCH.tolist())]
    assert "'Picked'" in note
    with pytest.raises(InputError, match=r"'Picked'.* incomplete"):
        read_area(tmp_path / "rois.xml", MAPPED)


def test_masks_of_every_kind(tmp_path):
    Image.fromarray(PATCH).save(tmp_path / "a.bmp")
    Image.fromarray(np.dstack([np.ones((30, 40, 3)), PATCH]).astype("u1") * 255).save(tmp_path / "a.png")
    np.save(tmp_path / "a.npy", PATCH)
    scipy.io.savemat(tmp_path / "a.mat", {"map": PATCH, "height": PLAIN.samples[..., 0]})
    write_envi(tmp_path, np.where(PATCH, 1, 9).astype("u1")[..., None], extra="data ignore value = 9")
    for name in ("a.bmp", "a.png", "a.npy", "a.mat", "scene.hdr", "scene.img"):
        np.testing.assert_array_equal(read_area(tmp_path / name, MAPPED), PATCH, name)
    for name in ("a.bmp", "a.npy", "scene.hdr"):
        with pytest.raises(InputError, match="30 × 20"):
            read_area(tmp_path / name, Cube(blend(cols=20)))


def test_a_mask_on_another_grid_is_resampled(tmp_path):
    field = on_map(crs="EPSG:3857")
    left, _, _, top = field.buffer(1).bounds
    grid = rasterio.Affine(0.05, 0, left, 0, -0.05, top)
    with rasterio.open(tmp_path / "a.tif", "w", "GTiff", 400, 300, 1, "EPSG:3857", grid, "uint8") as file:
        file.write(rasterio.features.rasterize([field], (300, 400), transform=grid), 1)
    np.testing.assert_array_equal(read_area(tmp_path / "a.tif", MAPPED), PATCH)
    elsewhere = replace(PLAIN, georeference=replace(MAPPED.georeference, crs="EPSG:32634"))
    with pytest.raises(InputError, match="wholly off the image"):
        read_area(tmp_path / "a.tif", elsewhere)


@pytest.mark.parametrize("suffix", [".vrt", *SUFFIXES])
def test_a_file_that_points_to_another_is_not_followed(tmp_path, suffix):
    write_regions(tmp_path / "real.tif", REGIONS, MAPPED)
    write_regions(tmp_path / "real.gpkg", REGIONS, MAPPED)
    for pointer in (
        '<VRTDataset rasterXSize="40" rasterYSize="30"><VRTRasterBand dataType="Byte" band="1"><SimpleSource>'
        f"<SourceFilename>{tmp_path}/real.tif</SourceFilename></SimpleSource></VRTRasterBand></VRTDataset>",
        '<OGRVRTDataSource><OGRVRTLayer name="regions">'
        f"<SrcDataSource>{tmp_path}/real.gpkg</SrcDataSource></OGRVRTLayer></OGRVRTDataSource>",
    ):
        (tmp_path / f"pointer{suffix}").write_text(pointer)
        with pytest.raises(InputError):
            read_regions(tmp_path / f"pointer{suffix}", MAPPED)


def test_a_new_shapefile_keeps_nothing_of_the_old(tmp_path):
    write_regions(tmp_path / "a.shp", REGIONS, MAPPED)
    write_regions(tmp_path / "a.shp", REGIONS[:1], PLAIN)
    assert looks(read_regions(tmp_path / "a.shp", PLAIN)[0]) == looks(REGIONS[:1])


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("share", [0.3, 0.99])
def test_a_full_disk_leaves_the_earlier_file(tmp_path, suffix, share):
    path = tmp_path / f"a{suffix}"
    write_regions(path, REGIONS, MAPPED)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    with full_disk(int(share * path.stat().st_size)), pytest.raises(InputError, match="Cannot write"):
        write_regions(path, REGIONS, MAPPED)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


SPLICES = [
    b"",
    b"null",
    b"[]",
    b"{}",
    b"1e999",
    b"nan",
    b"-1",
    b"9" * 30,
    b'"',
    b"<",
    b"\0",
    b"\xff\xff",
    b" ",
]
EDITS = st.tuples(st.floats(0, 1), st.integers(0, 12), st.sampled_from(SPLICES) | st.binary(max_size=4))


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_mangled_files_give_regions_or_a_refusal(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    write_regions(path, REGIONS[:1], MAPPED)
    sound = path.read_bytes()

    @settings(max_examples=60)
    @given(st.lists(EDITS, min_size=1, max_size=3))
    def check(edits):
        data = bytearray(sound)
        for place, length, splice in edits:
            start = int(place * len(data))
            data[start : start + length] = splice
        path.write_bytes(data)
        with suppress(InputError):
            assert read_area(path, MAPPED).shape == (30, 40)

    check()


JSON = st.recursive(
    st.none() | st.floats() | st.sampled_from(["Polygon", "Point", "Feature", "FeatureCollection", 15, 37]),
    lambda inner: (
        st.lists(inner, max_size=4)
        | st.dictionaries(st.sampled_from(["type", "coordinates", "geometry", "properties", "crs"]), inner)
    ),
    max_leaves=12,
)


def test_geojson_of_any_structure_gives_regions_or_a_refusal(tmp_path):
    @given(JSON, JSON)
    def check(geometry, properties):
        field = {"geometry": on_map(crs="EPSG:4326").__geo_interface__, "properties": {"name": properties}}
        features = [field, {"geometry": geometry, "properties": properties}]
        (tmp_path / "a.json").write_text(json.dumps({"type": "FeatureCollection", "features": features}))
        with suppress(InputError):
            assert read_area(tmp_path / "a.json", MAPPED)[PATCH].all()

    check()
