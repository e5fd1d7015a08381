import csv
import html
import json
import os
import re
import sys
import threading
from dataclasses import replace

import numpy as np
import pyogrio.raw
import pytest
import rasterio
import shapely
from PIL import Image

from hsiviewer import (
    EXPORTS,
    Cancelled,
    Cube,
    InputError,
    Recipe,
    Region,
    detect,
    export,
    open_cube,
    write_spectra,
)
from hsiviewer.analysis.review.review import Review
from hsiviewer.imaging.maps.georeference import Georeference
from hsiviewer.imaging.pictures.overlay import OverlayStyle
from hsiviewer.work import Work
from tests.outputs import full_disk, swath, table
from tests.scenes import area, blend, plant, write_envi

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
            assert raster.crs.to_epsg() == 32633
            assert raster.scales == (1,)
            assert raster.transform.to_gdal() == pytest.approx(result.cube.geotransform)
        assert np.isnan(scores.nodata)
        assert mask.nodata == 255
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
            assert outline.contains(shapely.Point(x, y))
            assert outline.area == pytest.approx(float(row["area_m2"]))
            assert (float(row["longitude"]), float(row["latitude"])) == pytest.approx((15, 37.046), abs=0.002)


def test_overlay_is_full_size_and_marks_only_what_was_found(result, tmp_path):
    export(result, tmp_path / "found")
    export(result.with_threshold(1e9), tmp_path / "nothing")
    found, nothing = (
        np.asarray(Image.open(tmp_path / name / "overlay.png")) for name in ("found", "nothing")
    )
    assert found.shape == (30, 40, 4)
    assert not found[0, :3, 3].any()
    changed = (found != nothing).any(axis=2)
    assert changed[result.mask].all()
    assert changed.sum() < 10
    assert (tmp_path / "nothing/detections.csv").read_text().count("\n") == 1


def test_without_a_map_outlines_are_in_pixels_and_no_stale_file_is_left(result, tmp_path):
    export(result, tmp_path / "out", kinds=["gpkg", "kml"])
    plain = detect(plant(blend(), (25, 30)), "rx", threshold=100)
    written = export(plain, tmp_path / "out", kinds=["gpkg", "kml"])
    assert set(written) == {*(tmp_path / "out").glob("[a-z]*")}
    frame = pyogrio.read_dataframe(tmp_path / "out/detections.gpkg")
    assert frame.crs is None
    assert frame.coordinates[0].startswith("pixels")
    assert frame.geometry[0].bounds == (30, -26, 31, -25)


def test_a_failed_export_leaves_the_earlier_one_whole(result, tmp_path, monkeypatch):
    export(result, tmp_path / "out")
    before = contents(tmp_path / "out")

    def no_space(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("hsiviewer.analysis.export.kinds.write_csv", no_space)
    with pytest.raises(InputError, match="No space left"):
        export(detect(blend(), "rx"), tmp_path / "out")
    assert contents(tmp_path / "out") == before


def test_an_input_is_never_overwritten(tmp_path):
    cube = open_cube(write_envi(tmp_path, blend(), name="scores.tif"))
    with pytest.raises(InputError, match="is an input"):
        export(detect(cube, "rx"), tmp_path)


def mapped(geotransform, crs):
    return detect(
        Cube(plant(blend(), (12, 7), (25, 30)), georeference=Georeference(geotransform, crs)),
        "rx",
        rule="auto",
    )


def turned(degrees, size=2.0):
    across = size * np.cos(np.radians(degrees))
    down = size * np.sin(np.radians(degrees))
    return 500_000.0, across, down, 4_100_000.0, down, -across


@pytest.mark.parametrize(
    ("geotransform", "crs"),
    [
        (turned(42), "EPSG:32633"),
        (turned(-135), "EPSG:32733"),
        (turned(90), "EPSG:26911"),
        (turned(180), "EPSG:3857"),
        ((4_300_000.0, 2.0, 0.0, 3_000_000.0, 0.0, 3.0), "EPSG:3035"),
        ((15.0, 1e-4, 0.0, 47.0, 0.0, -2e-4), "EPSG:4326"),
    ],
)
def test_every_raster_and_vector_reads_back_in_place(tmp_path, geotransform, crs):
    result = mapped(geotransform, crs)
    export(result, tmp_path, kinds=EXPORTS)
    bands = {"scores": result.scores, "mask": result.mask}
    for name in ("scores.tif", "scores-envi.img", "mask.tif", "mask-envi.img", "overlay.tif"):
        with rasterio.open(tmp_path / name) as raster:
            assert raster.crs.to_epsg() == int(crs[5:]), name
            assert raster.transform.to_gdal() == pytest.approx(geotransform, rel=1e-12, abs=1e-9), name
            if name == "overlay.tif":
                assert [band.name for band in raster.colorinterp] == ["red", "green", "blue", "alpha"]
                np.testing.assert_array_equal(np.dstack(raster.read()), Image.open(tmp_path / "overlay.png"))
            else:
                np.testing.assert_array_equal(raster.read(1), bands[re.split(r"\W", name)[0]])
    assert open_cube(tmp_path / "scores-envi.hdr").geotransform == pytest.approx(geotransform, abs=1e-9)
    assert "file type = ENVI Classification" in (tmp_path / "mask-envi.hdr").read_text()
    [feature] = json.loads((tmp_path / "detections.geojson").read_text())["features"]
    [found] = result.detections
    assert shapely.geometry.shape(feature["geometry"]).contains(
        shapely.Point(found.longitude, found.latitude)
    )
    assert "x" not in feature["properties"]
    assert feature["properties"]["row"] == found.row


def test_kinds_that_would_misplace_a_result_do_not_apply(tmp_path):
    sheared = mapped((500_000.0, 2.0, 0.5, 4_100_000.0, 0.0, -2.0), "EPSG:32633")
    assert [name for name, kind in EXPORTS.items() if not kind.applies(sheared.cube)] == [
        "scores-envi",
        "mask-envi",
    ]
    written = export(detect(blend(), "rx"), tmp_path, kinds=EXPORTS)
    assert all(path.exists() for path in written)
    assert not {".geojson", ".kml"} & {path.suffix for path in written}
    with pytest.raises(InputError, match="no export named 'pdf'"):
        export(sheared, tmp_path, kinds=["pdf"])


def test_a_swath_is_projected_and_no_object_loses_its_outline(tmp_path):
    result = detect(
        replace(Cube(plant(blend(), (12, 7), (25, 30))), georeference=swath()), "rx", threshold=100
    )
    export(result, tmp_path, kinds=["scores", "mask", "gpkg"])
    outlines = shapely.from_wkb(pyogrio.raw.read(tmp_path / "detections.gpkg")[2])
    assert len(outlines) == 2
    for found, outline in zip(result.detections, outlines, strict=True):
        assert outline.contains(shapely.Point(found.x, found.y))
    with rasterio.open(tmp_path / "scores.tif") as scores, rasterio.open(tmp_path / "mask.tif") as mask:
        assert scores.shape == (40, 29)
        assert np.count_nonzero(mask.read(1)) == 2
        for found in result.detections:  # one lies in the row that the table skips
            cell = scores.index(found.x, found.y)
            assert scores.read(1)[cell] == found.peak
            assert mask.read(1)[cell] == 1


def test_nothing_found_still_exports_every_kind(result, tmp_path):
    written = export(result.with_threshold(1e9), tmp_path / "out", kinds=EXPORTS, legend=True)
    assert len(written) == 16
    assert all(path.stat().st_size for path in written)
    assert "There are none" in (tmp_path / "out/report.html").read_text("utf-8")


@pytest.mark.parametrize("mode", ["heat", "mask"])
def test_a_legend_hides_none_of_the_picture(result, tmp_path, mode):
    pictures = []
    for legend in (False, True):
        export(result, tmp_path / "out", kinds=["overlay"], legend=legend, style=OverlayStyle(mode))
        pictures.append(np.asarray(Image.open(tmp_path / "out/overlay.png")))
    np.testing.assert_array_equal(pictures[1][:30, :40], pictures[0])
    assert pictures[1][30:, :, :3].min() < 100


def test_names_and_notes_stay_text(result, tmp_path):
    regions = [Region.from_mask(area((30, 40), slice(5))).changed(name=name) for name in ("<b>x</b>", "=A1")]
    result = replace(result, recipe=result.recipe.changed(regions=regions, rule="manual"))
    reviews = [Review(row=25, col=30, verdict="confirmed", note="=1+1"), Review(row=12, col=7, note="<i>é")]
    export(result, tmp_path / "out", kinds=EXPORTS, reviews=reviews)
    rows = {row["pixels"]: row for row in table(tmp_path / "out/detections.csv")}
    assert (rows["1"]["verdict"], rows["1"]["note"], rows["2"]["note"]) == ("confirmed", "'=1+1", "<i>é")
    assert {"'=A1 (mean)", "<b>x</b> (mean)"} < set(table(tmp_path / "out/spectra.csv")[0])
    assert set(pyogrio.read_dataframe(tmp_path / "out/detections.gpkg").note) == {"=1+1", "<i>é"}
    page = (tmp_path / "out/report.html").read_text("utf-8")
    assert "&lt;b&gt;x&lt;/b&gt;" in page
    assert "=1+1" in page
    assert "<b>x" not in page
    assert "<i>é" not in page


def test_spectra_are_calibrated_and_have_a_row_for_each_band(result, tmp_path):
    export(result, tmp_path / "out", kinds=["spectra"], spectra={"band": np.r_[np.nan, -np.ones(19)]})
    rows = table(tmp_path / "out/spectra.csv")
    found = result.detections[0]
    peak = [float(row[f"Detection 1 (row {found.row}, col {found.col})"]) for row in rows]
    np.testing.assert_allclose(peak, result.cube.spectrum(found.row, found.col), rtol=1e-6)
    assert [(row["band"], row["band (2)"]) for row in rows[:2]] == [("1", ""), ("2", "-1.0")]
    with pytest.raises(InputError, match="is an input"):
        write_spectra(tmp_path / "scene.hdr", result.cube, {})


def test_the_report_stands_alone_and_shows_the_roc_if_there_is_truth(result, tmp_path):
    pages = [
        export(result, tmp_path / "out", kinds=["report"], truth=truth)[0].read_text("utf-8")
        for truth in (None, result.mask)
    ]
    assert ["ROC curve" in page for page in pages] == [False, True]
    assert all(link.startswith(("data:", "#")) for link in re.findall(r'(?:src|href)="([^"]*)', pages[1]))
    assert tmp_path.name not in pages[1]
    recipe = Recipe.model_validate_json(html.unescape(re.search("<pre>(.*)</pre>", pages[1], re.S)[1]))
    assert recipe.scores_like(result.recipe)


def test_the_report_does_not_grow_with_the_detections(tmp_path):
    result = detect(np.random.default_rng(0).normal(size=(300, 300, 3)), "rx", rate=0.1)
    assert len(result.detections) > 5000
    assert export(result, tmp_path, kinds=["report"])[0].stat().st_size < 700_000


def test_only_our_own_stale_files_are_removed(result, tmp_path):
    out = tmp_path / "out"
    export(result, out, kinds=["scores", "mask", "csv", "spectra"])
    (out / "report.html").write_text("the user's own")
    (out / "spectra.csv").write_text("edited since")
    export(result, out, kinds=["csv"], inputs=[out / "mask.tif"])
    assert set(contents(out)) == {
        *(
            ".export.json",
            ".findings.json",
            "detections.csv",
            "recipe.json",
            "report.html",
            "spectra.csv",
            "mask.tif",
        )
    }


def test_a_cancel_at_any_step_leaves_the_earlier_export(result, tmp_path):
    export(result, tmp_path / "out")
    before = contents(tmp_path / "out")
    for folder, moment in [("out", 0.3), ("out", 1.0), ("new", 0.5)]:
        cancel = threading.Event()
        work = Work(lambda done, moment=moment, cancel=cancel: done >= moment and cancel.set(), cancel)
        with pytest.raises(Cancelled):
            export(result.with_threshold(5), tmp_path / folder, kinds=EXPORTS, work=work)
    assert contents(tmp_path / "out") == before
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize("kind", EXPORTS)
def test_a_write_that_is_cut_short_is_never_missed(result, tmp_path, kind):
    size = export(result, tmp_path / "out", kinds=[kind])[0].stat().st_size
    before = contents(tmp_path / "out")
    with full_disk(size - 1), pytest.raises(InputError, match="Cannot write"):
        export(result, tmp_path / "out", kinds=[kind])
    assert contents(tmp_path / "out") == before


def test_a_file_that_cannot_be_replaced_undoes_the_rest(result, tmp_path):
    export(result, tmp_path / "out")
    before = contents(tmp_path / "out")
    (tmp_path / "out/spectra.csv").mkdir()
    with pytest.raises(InputError, match="choose another folder"):
        export(result.with_threshold(5), tmp_path / "out", kinds=["mask", "report", "spectra"])
    (tmp_path / "out/spectra.csv").rmdir()
    assert contents(tmp_path / "out") == before


@pytest.mark.parametrize("recorded", [True, False], ids=["this release", "release 0.2"])
@pytest.mark.parametrize("kinds", [["csv"], ["gpkg"]], ids=str)
def test_exported_verdicts_are_never_erased(result, tmp_path, kinds, recorded):
    out = tmp_path / "out"
    export(result, out, kinds=kinds, reviews=[Review(row=25, col=30, verdict="confirmed", note="a van")])
    if not recorded:
        (out / ".findings.json").unlink()
    before = contents(out)
    for lacking in (kinds, ["scores"]):
        with pytest.raises(InputError, match="1 reviewed object that the new one lacks"):
            export(result, out, kinds=lacking)
    assert contents(out) == before
    export(result, out, kinds=["csv"], reviews=[Review(row=25, col=30, verdict="confirmed", note="a van")])
    export(result, out, force=True)
    [kept] = out.glob("replaced-*/detections.csv")
    assert "a van" in kept.read_text("utf-8")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such name")
def test_names_that_are_not_utf_8(tmp_path):
    name = os.fsdecode(b"caf\xe9")
    (tmp_path / name).mkdir()
    header = write_envi(tmp_path / name, plant(blend(), (12, 7)), extra=MAP, name=f"{name}.img")
    result = detect(header, "rx")
    written = export(result, tmp_path / f"{name} out", kinds=EXPORTS)
    assert Recipe.load(written[-1]) == result.recipe
