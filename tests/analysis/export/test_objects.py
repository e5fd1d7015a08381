"""Every file of an export holds the same objects."""

import re
from datetime import UTC, datetime
from xml.etree import ElementTree

import numpy as np
import pyogrio
import pytest
import rasterio
import rasterio.features
import shapely
from PIL import Image

from hsiviewer import EXPORTS, Cube, InputError, Review, detect, export
from hsiviewer.analysis.export.figure import CONFIRMED, MARGIN, PANEL, REJECTED
from hsiviewer.imaging.maps.georeference import Georeference
from hsiviewer.imaging.shapes import Pixels
from tests.outputs import table
from tests.scenes import area, blend, plant

UTM = Georeference((500_000.0, 2.0, 0.0, 4_100_000.0, 0.0, -2.0), "EPSG:32633")
VAN, ROOF, OTHER, MISSED = PLACES = (12, 7), (25, 30), (5, 20), (20, 15)
TIME = datetime(2026, 5, 4, 9, 30, tzinfo=UTC)
SQUARE = Pixels.of(np.ones((2, 2), bool))
REVIEWS = [
    Review(row=12, col=7, verdict="confirmed", category="véhicule", note="<b>\x07", author="Ada", time=TIME),
    Review(row=25, col=30, verdict="rejected", note="a roof"),
    Review(row=20, col=15, verdict="confirmed", footprint=SQUARE.moved(*MISSED)),
]


@pytest.fixture(scope="module")
def result():
    return detect(Cube(plant(blend(), VAN, ROOF, OTHER), georeference=UTM), "rx", threshold=100)


@pytest.mark.parametrize(
    ("include", "threshold", "places"),
    [
        ("all", 100, PLACES),
        ("not-rejected", 100, [VAN, OTHER, MISSED]),
        ("confirmed", 100, [VAN, MISSED]),
        ("all", 1e9, [VAN, ROOF, MISSED]),
    ],
)
def test_all_files_agree(result, tmp_path, include, threshold, places):
    export(result.with_threshold(threshold), tmp_path, kinds=EXPORTS, reviews=REVIEWS, include=include)
    want = area((30, 40), *np.transpose(places))
    want[20:22, 15:17] = True
    rows = table(tmp_path / "detections.csv")
    assert {(int(row["row"]), int(row["col"])) for row in rows} == set(places)
    for name in ("mask.tif", "mask-envi.img"):
        with rasterio.open(tmp_path / name) as mask:
            np.testing.assert_array_equal(mask.read(1), want)
    for suffix in ("gpkg", "geojson", "kml"):
        frame = pyogrio.read_dataframe(tmp_path / f"detections.{suffix}").to_crs(UTM.crs)
        outlines = [part for part in shapely.get_parts(frame.geometry.values) if part.area]
        np.testing.assert_array_equal(
            rasterio.features.rasterize(outlines, (30, 40), transform=UTM.affine), want
        )
        assert list(frame.verdict.fillna("")) == [row["verdict"] for row in rows]
    page = (tmp_path / "report.html").read_text("utf-8")
    assert page.count("<article") == len(places)
    assert f"<b>{want.sum()}</b>of 1,200 pixels flagged" in page
    assert len(table(tmp_path / "spectra.csv")[0]) == 2 + len(places)
    figure = np.asarray(Image.open(tmp_path / "figure.png"))
    assert (figure == REJECTED).all(axis=2).any() == (ROOF in places)


def test_a_rejected_object_leaves_no_glow_in_the_overlay(result, tmp_path):
    export(result, tmp_path / "some", kinds=["overlay"], reviews=REVIEWS, include="not-rejected")
    export(result, tmp_path / "none", kinds=["overlay"], include="confirmed")
    some, none = (np.asarray(Image.open(tmp_path / name / "overlay.png")) for name in ("some", "none"))
    assert [(some[place] != none[place]).any() for place in PLACES] == [True, False, True, True]


def test_findings_carry_their_class_note_author_and_time(result, tmp_path):
    export(result, tmp_path, kinds=EXPORTS, reviews=REVIEWS[:1], include="confirmed")
    [row] = table(tmp_path / "detections.csv")
    assert [row[name] for name in ("class", "author", "time")] == ["véhicule", "Ada", TIME.isoformat()]
    for suffix in ("gpkg", "geojson"):
        [feature] = pyogrio.read_dataframe(tmp_path / f"detections.{suffix}").to_dict("records")
        assert [feature[name] for name in ("class", "author", "note")] == ["véhicule", "Ada", "<b>\x07"]
    description = ElementTree.parse(tmp_path / "detections.kml").find(".//{*}description").text
    for text in (description, (tmp_path / "report.html").read_text("utf-8")):
        assert all(word in text for word in ("véhicule", "Ada", "2026-05-04", "&lt;b&gt;"))


def test_a_finding_beyond_the_image_is_exported_without_an_outline(result, tmp_path):
    export(result, tmp_path, kinds=EXPORTS, reviews=[Review(row=99, col=99, note="elsewhere")])
    assert table(tmp_path / "detections.csv")[-1]["note"] == "elsewhere"
    with pytest.raises(InputError, match="not-rejected"):
        export(result, tmp_path, include="some")


@pytest.mark.parametrize(
    ("include", "counts"), [("all", ["2 of 3", "1", "2"]), ("confirmed", ["2 of 3", "1", "0"])]
)
def test_the_report_leads_with_objects_found_missed_and_false(result, tmp_path, include, counts):
    truth = area((30, 40), *np.transpose([VAN, MISSED, (1, 1)]))
    [page, _] = export(result, tmp_path, kinds=["report"], reviews=REVIEWS, include=include, truth=truth)
    assert re.findall("<b>(.*?)</b>", page.read_text("utf-8"))[:3] == counts


@pytest.mark.parametrize(("shape", "zoom"), [((30, 40), 33), ((2880, 40), 0.5)], ids=["small", "flight line"])
def test_the_figure_fits_a_slide_and_its_scale_bar_is_true(tmp_path, shape, zoom):
    cube = Cube(np.random.default_rng(0).normal(size=(*shape, 3)), georeference=UTM)
    reviews = [Review(row=21, col=11, verdict="confirmed")]
    [path, _] = export(detect(cube, "rx"), tmp_path, kinds=["figure"], reviews=reviews, include="confirmed")
    figure = np.asarray(Image.open(path))
    assert figure.shape[0] <= 1080
    assert figure.shape[1] <= 1920
    panel = figure.shape[1] - PANEL - MARGIN
    assert (figure[:, :panel] == CONFIRMED[0]).all(axis=2).any()
    bar = (figure[-MARGIN, panel : panel + PANEL - 100] < 100).all(axis=1).sum()
    assert bar == pytest.approx({33: 10, 0.5: 500}[zoom] / 2 * zoom, abs=2)
