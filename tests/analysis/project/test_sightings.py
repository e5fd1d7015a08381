import numpy as np
import pytest

from hsiviewer import Project, Recipe, Review, run_batch
from hsiviewer.analysis.project.coverage import Coverage
from hsiviewer.analysis.project.sightings import Sightings
from hsiviewer.imaging.maps.georeference import Georeference
from tests.analysis.project.flights import flight

PARKED = (42, 10)
NEIGHBOUR = (42, 13)
GONE = (45, 30)
SWAPPED = (44, 50)
NORTH_ONLY = (5, 30)


@pytest.fixture(scope="module")
def campaign(tmp_path_factory):
    folder = tmp_path_factory.mktemp("flights")
    files = [
        flight(folder, "north", 0, [PARKED, NEIGHBOUR, GONE, SWAPPED, NORTH_ONLY]),
        flight(folder, "middle", 20, [PARKED, NEIGHBOUR], others=[SWAPPED], map_error=2),
        flight(folder, "south", 40, [PARKED]),
    ]
    run_batch(files, Recipe().changed(detector="rx"), folder / "out")
    return Project.load(folder / "out/campaign.hsiproj")


@pytest.fixture(scope="module")
def sightings(campaign):
    return Sightings({scene.name: scene.stored() for scene in campaign.scenes})


def test_an_object_is_linked_in_every_scene_despite_an_error_in_the_map(sightings):
    assert set(sightings.others("north", *PARKED)) == {("middle", 22, 10), ("south", 2, 10)}
    assert set(sightings.others("south", 2, 10)) == {("north", *PARKED), ("middle", 22, 10)}


def test_its_neighbour_stays_another_object(sightings):
    assert sightings.others("north", *NEIGHBOUR) == [("middle", 22, 13)]


def test_another_material_in_the_same_place_is_another_object(sightings):
    assert sightings.others("north", *SWAPPED) == []


def test_each_object_is_listed_once(campaign, sightings):
    repeats = sightings.repeats()
    listed = [~repeats[scene.name][: scene.stored().candidates.listed] for scene in campaign.scenes]
    assert np.concatenate(listed).sum() == 6


def test_the_scenes_that_cover_a_place_and_show_nothing_are_named(campaign, sightings):
    assert sightings.seen("north", *GONE, None).absent == ["middle", "south"]
    assert sightings.seen("north", *NORTH_ONLY, None).absent == []
    seen = sightings.seen("north", *NEIGHBOUR, None)
    assert (seen.listed, seen.absent) == (["middle"], ["south"])


def test_a_verdict_is_copied_to_the_sightings_that_lack_one(sightings):
    van = Review(row=42, col=10, verdict="confirmed")
    [shared] = sightings.shared({"north": [van], "south": [Review(row=2, col=10, verdict="rejected")]})[:1]
    assert (shared.target, shared.copy.row, shared.copy.col) == ("middle", 22, 10)


def test_coverage_leaves_out_pixels_without_data_and_crosses_the_antimeridian():
    valid = np.tri(100, dtype=bool)
    georeference = Georeference((828_000, 100, 0, 1_000_000, 0, -100), "EPSG:32660")
    coverage = Coverage.of(valid, georeference)
    longitudes, latitudes = georeference.longitude_latitude([90, 90, 10], [5, 80, 80])
    assert longitudes[0] > 0 > longitudes[1]
    assert [coverage.covers(*place) for place in zip(longitudes, latitudes, strict=True)] == [
        True,
        True,
        False,
    ]
    assert coverage.pixel_size == pytest.approx(100, rel=0.01)
