"""Against the real xarray, rioxarray, pandas, GeoPandas and Spectral Python."""

import io
import pickle
import subprocess
import sys

import geopandas
import numpy as np
import pytest
import rioxarray
import shapely
import spectral
import xarray
from PIL import Image

from hsiviewer import InputError, as_cube, detect, open_cube, write_subset
from tests.scenes import blend, listed, plant, write_envi

pytestmark = pytest.mark.filterwarnings("ignore::PendingDeprecationWarning:rioxarray")

STORED = plant(blend(dtype="int16"), (12, 7), (12, 8), (25, 30))
STORED[0, :3] = -9999
WAVELENGTHS = np.linspace(400, 2300, 20)
MAP = "map info = {{UTM, 1, 1, 500000, 4100000, 2, 2, 33, North, WGS-84, rotation={}}}\n"
EXTRA = "data ignore value = -9999\nreflectance scale factor = 10000\n" + listed("wavelength", WAVELENGTHS)


@pytest.fixture(params=[0, 30], ids=["north up", "turned"])
def cube(tmp_path, request):
    return open_cube(write_envi(tmp_path, STORED, extra=MAP.format(request.param) + EXTRA))


def assert_same(found, cube):
    np.testing.assert_allclose(found[...], cube[...], rtol=1e-6)
    np.testing.assert_allclose(found.wavelengths, cube.wavelengths)
    assert found.geotransform == pytest.approx(cube.geotransform, abs=1e-6)
    assert found.crs == cube.crs


@pytest.mark.parametrize("options", [{}, {"mask_and_scale": True}, {"chunks": {"band": 5, "y": 16}}], ids=str)
def test_what_rioxarray_opens_is_the_same_cube(cube, tmp_path, options):
    [path] = write_subset(tmp_path / "copy.tif", cube)
    with rioxarray.open_rasterio(path, **options) as array:
        assert_same(as_cube(array), cube)
        part = as_cube(array.isel(y=slice(5, None, 2), x=slice(10, None)).transpose("x", "band", "y"))
    assert part.georeference.position(3, 4) == pytest.approx(cube.georeference.position(11, 14), abs=1e-6)


@pytest.mark.parametrize(
    "order", ["wavelength y x", "y wavelength x", "x y wavelength", "time y x wavelength"]
)
def test_the_spectral_dimension_is_found_in_any_position(order):
    coords = {"wavelength": ("wavelength", WAVELENGTHS / 1e3, {"units": "µm"})}
    array = xarray.DataArray(blend(), coords, ("y", "x", "wavelength"))
    result = detect((array.expand_dims("time") if "time" in order else array).transpose(*order.split()), "rx")
    np.testing.assert_allclose(result.scores, detect(blend(), "rx").scores, rtol=1e-4)
    np.testing.assert_allclose(result.cube.wavelengths, WAVELENGTHS)
    assert result.cube.georeference is None


def test_band_numbers_and_uneven_coordinates_are_not_taken_for_more():
    coords = {"band": np.arange(1, 21), "lat": np.geomspace(40, 60, 30), "lon": np.arange(40) / 10}
    cube = as_cube(xarray.DataArray(blend(), coords, ("lat", "lon", "band")))
    assert cube.wavelengths is None
    assert cube.georeference is None
    assert "not evenly spaced" in cube.notes[0]
    with pytest.raises(InputError, match="select one image"):
        as_cube(xarray.DataArray(np.ones((2, 3, 4, 5))))


def test_an_image_of_spectral_python_is_the_same_cube(cube, tmp_path):
    image = spectral.open_image(str(tmp_path / "scene.hdr"))
    for each in (image, image.load()):
        assert_same(detect(each, "rx").cube, cube)
    part = as_cube(spectral.io.spyfile.SubImage(image, (5, 20), (10, 30)))
    np.testing.assert_allclose(part[...], cube[5:20, 10:30], rtol=1e-6)
    assert part.georeference is None


def test_a_result_goes_to_xarray_and_pandas(cube):
    result = detect(cube, "rx", threshold=100)
    dataset = result.to_xarray()
    np.testing.assert_array_equal(dataset.scores, result.scores)
    np.testing.assert_array_equal(dataset.mask, result.mask)
    assert dataset.scores.rio.crs.to_epsg() == 32633
    assert dataset.scores.rio.transform().to_gdal() == pytest.approx(cube.geotransform)
    table = result.to_dataframe()
    assert table.to_dict("records") == [
        {name: getattr(found, name) for name in table} for found in result.detections
    ]
    assert result.with_threshold(1e9).to_dataframe().columns.equals(table.columns)


def test_detections_are_features_with_their_outlines(cube):
    detections = detect(cube, "rx", threshold=100).detections
    frame = geopandas.GeoDataFrame.from_features(detections, crs=cube.crs)
    assert sorted(frame.area.round(6)) == [4, 8]
    assert frame.contains(geopandas.GeoSeries.from_xy(frame.x, frame.y, crs=cube.crs)).all()
    listed = geopandas.GeoDataFrame.from_features(detections[:], crs=cube.crs)
    assert listed.geom_equals_exact(frame, 1e-6).all()
    assert pickle.loads(pickle.dumps(detections[0])) == detections[0]


def test_without_a_map_features_lie_where_a_gis_draws_the_image():
    found = detect(plant(blend(), (25, 30)), "rx", threshold=100).detections[0]
    assert shapely.geometry.shape(found.__geo_interface__["geometry"]).bounds == (30, -26, 31, -25)


def test_cubes_and_results_show_as_pictures(cube):
    for subject in (cube, detect(cube, "rx")):
        assert Image.open(io.BytesIO(subject._repr_png_())).width >= 400
        assert "&lt;" + type(subject).__name__ in subject._repr_html_()
        assert len(repr(subject)) < 80


def test_none_of_the_libraries_is_needed():
    code = (
        "import sys; sys.modules.update(xarray=None, pandas=None, geopandas=None, PyQt6=None); "
        "import hsiviewer; hsiviewer.detect(hsiviewer.demo_cube()[:40, :40], 'rx')._repr_png_()"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
