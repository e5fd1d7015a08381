import csv

import numpy as np
import pyogrio.raw
import pytest
import rasterio
import shapely
from PIL import Image

from hsiviewer import InputError, Recipe, detect, export, open_cube
from tests.scenes import blend, plant, write_envi

MAP = "map info = {UTM, 1, 1, 500000, 4100000, 2, 2, 33, North, WGS-84, rotation=30}\n"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def result(tmp_path):
    cube = plant(blend(dtype="int16"), (12, 7), (13, 8), (25, 30))
    cube[0, :3] = -9999
    return detect(
        write_envi(tmp_path, cube, extra=MAP + "data ignore value = -9999\nreflectance scale factor = 10000"),
        "rx",
        threshold=100,
    )


def test_rasters_keep_the_map_and_none_of_the_sources_scale(result, tmp_path):
    export(result, tmp_path / "out")
    with (
        rasterio.open(tmp_path / "out/scores.tif") as scores,
        rasterio.open(tmp_path / "out/mask.tif") as mask,
    ):
        np.testing.assert_array_equal(scores.read(1), result.scores)
        np.testing.assert_array_equal(mask.read(1), np.where(np.isnan(result.scores), 255, result.mask))
        for raster in (scores, mask):
            assert raster.crs.to_epsg() == 32633 and raster.scales == (1,)
            assert raster.transform.to_gdal() == pytest.approx(result.cube.geotransform)
        assert np.isnan(scores.nodata) and mask.nodata == 255
    assert Recipe.load(tmp_path / "out/recipe.json") == result.recipe


def test_detections_lie_where_gdal_puts_their_pixels(result, tmp_path):
    export(result, tmp_path / "out")
    rows = list(csv.DictReader((tmp_path / "out/detections.csv").read_text().splitlines()))
    outlines = shapely.from_wkb(pyogrio.raw.read(tmp_path / "out/detections.gpkg")[2])
    assert sorted(row["pixels"] for row in rows) == ["1", "2"]
    with rasterio.open(tmp_path / "out/scores.tif") as scores:
        for row, outline in zip(rows, outlines, strict=True):
            x, y = scores.xy(int(row["row"]), int(row["col"]))
            assert (float(row["x"]), float(row["y"])) == pytest.approx((x, y), abs=1e-6)
            assert outline.contains(shapely.Point(x, y)) and outline.area == pytest.approx(
                float(row["area_m2"])
            )
            assert (float(row["longitude"]), float(row["latitude"])) == pytest.approx((15, 37.046), abs=0.002)


def test_overlay_is_full_size_and_marks_only_what_was_found(result, tmp_path):
    export(result, tmp_path / "found")
    export(result.with_threshold(1e9), tmp_path / "nothing")
    found, nothing = (
        np.asarray(Image.open(tmp_path / name / "overlay.png")) for name in ("found", "nothing")
    )
    assert found.shape == (30, 40, 4) and not found[0, :3, 3].any()
    changed = (found != nothing).any(axis=2)
    assert changed[result.mask].all() and changed.sum() < 10
    assert (tmp_path / "nothing/detections.csv").read_text().count("\n") == 1


def test_an_export_without_a_map_leaves_no_stale_geopackage(result, tmp_path):
    export(result, tmp_path / "out")
    written = export(detect(blend(), "rx"), tmp_path / "out")
    assert {*written, tmp_path / "out/.export.json"} == {*(tmp_path / "out").iterdir()} and len(written) == 5


def test_a_failed_export_leaves_the_earlier_one_whole(result, tmp_path, monkeypatch):
    export(result, tmp_path / "out")
    before = contents(tmp_path / "out")

    def full_disk(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("hsiviewer.analysis.export.write_csv", full_disk)
    with pytest.raises(InputError, match="No space left"):
        export(detect(blend(), "rx"), tmp_path / "out")
    assert contents(tmp_path / "out") == before


def test_an_input_is_never_overwritten(tmp_path):
    cube = open_cube(write_envi(tmp_path, blend(), name="scores.tif"))
    with pytest.raises(InputError, match="is an input"):
        export(detect(cube, "rx"), tmp_path)
