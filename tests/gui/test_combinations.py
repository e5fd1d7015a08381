"""Review, regions and campaigns, used together."""

import numpy as np
import pytest

from hsiviewer import Recipe, Review, run_batch
from hsiviewer.imaging.shapes import Pixels
from tests.analysis.project.flights import flight
from tests.scenes import blend, listed, plant, write_envi

BOTH = (45, 10)  # of the ground, where the two lines overlap
NORTH_ONLY = (10, 30)
RX = Recipe().changed(detector="rx")


@pytest.fixture
def lines(tmp_path):
    (folder := tmp_path / "lines").mkdir()
    flight(folder, "north", 0, [BOTH, NORTH_ONLY])
    flight(folder, "south", 40, [BOTH, (80, 20)])
    return folder


@pytest.fixture
def reviewing(launch, lines, tmp_path):
    run_batch([lines], RX, tmp_path / "out", kinds=["csv"])
    analyst = launch()
    analyst.open(tmp_path / "out/campaign.hsiproj")
    return analyst


def take(analyst, pixel):
    analyst.reviewer.take(analyst.reviewer.item_at(*pixel))
    analyst.settle()


def step(analyst):
    analyst.press("Ctrl+PgDown")
    analyst.settle()


def verdicts(analyst):
    return [[review.verdict for review in scene.reviews] for scene in analyst.workspace.project().scenes]


def test_a_note_on_an_object_spares_the_false_alarm_region_around_it(analyst):
    analyst.run()
    take(analyst, (45, 60))
    analyst.press("G")
    analyst.document.add_region(Pixels.of(np.ones((30, 30), bool)).moved(25, 45), "learnt")
    analyst.settle()
    regions = analyst.document.regions
    take(analyst, (45, 60))
    analyst.note("van")
    assert analyst.document.reviews[0].note == "van"
    assert analyst.document.regions == regions


def test_reject_and_refit_runs_a_scene_that_was_opened_from_storage(reviewing):
    take(reviewing, NORTH_ONLY)
    reviewing.press("L")
    reviewing.settle()
    assert reviewing.workspace.project().scenes[0].setup.has("learnt")
    assert reviewing.workspace.scene_runs.outdated() == []


def test_a_refit_that_is_undone_from_another_scene_leaves_the_background(reviewing):
    take(reviewing, NORTH_ONLY)
    reviewing.press("L")
    reviewing.settle()
    while reviewing.document.cube.files[0].stem != "south":
        step(reviewing)
    reviewing.press("Ctrl+Z")
    reviewing.settle()
    assert verdicts(reviewing) == [[], []]
    assert not reviewing.workspace.project().scenes[0].setup.has("learnt")


def test_undo_takes_a_verdict_back_from_a_scene_that_was_run_later(launch, lines, tmp_path):
    run_batch([lines / "north.hdr"], RX, tmp_path / "out", kinds=["csv"])
    analyst = launch()
    analyst.open(tmp_path / "out/campaign.hsiproj")
    take(analyst, BOTH)
    analyst.press("B")
    analyst.workspace.add_scenes([lines])
    analyst.settle()
    analyst.menu("Run All Scenes")
    assert verdicts(analyst) == [["rejected"], ["rejected"]]
    analyst.press("Ctrl+Z")
    assert verdicts(analyst) == [[], []]
    analyst.press("Ctrl+Y")
    assert verdicts(analyst) == [["rejected"], ["rejected"]]


def test_tuning_on_another_sensor_keeps_the_bands_of_the_campaign(launch, lines, tmp_path):
    coarse = plant(blend(30, 30, 6), (9, 9))
    write_envi(lines, coarse, name="other.img", extra=listed("wavelength", range(400, 901, 100)))
    analyst = launch()
    analyst.open(lines)
    analyst.document.use_bands("Choose bands", np.arange(2, 18))
    bands = analyst.workspace.project().method.bands
    step(analyst)
    assert analyst.document.cube.shape[2] == 6
    analyst.document.set(min_pixels=2)
    assert analyst.workspace.project().method.min_pixels == 2
    assert analyst.workspace.project().method.bands == bands


def test_running_all_scenes_replaces_an_earlier_result_in_the_gallery(reviewing):
    reviewing.runner.live.switch(False)
    reviewing.run()
    reviewing.document.choose_detector("local-rx")
    reviewing.menu("Run All Scenes")
    assert reviewing.reviewer.result.method.detector.name == "local-rx"


def test_a_shared_object_stays_one_chip_whichever_scene_is_scored(reviewing):
    for _ in range(2):
        reviewing.run()
        reviewing.reviewer.arrange(scene=None, showing="listed")
        assert len(reviewing.reviewer.lineup.shown) == 3
        step(reviewing)


def test_a_note_that_was_typed_and_erased_can_be_undone(reviewing):
    take(reviewing, NORTH_ONLY)
    for text in ("v", ""):
        reviewing.window.review.editor.write_note(text)
    reviewing.press("Ctrl+Z")
    assert verdicts(reviewing) == [[], []]


def test_a_finding_that_reaches_over_a_shared_object_stays_in_the_gallery(reviewing):
    queue = reviewing.reviewer.queue
    repeat = int(np.flatnonzero(queue.items["repeat"] & queue.items["listed"])[0])
    row, col = (int(queue.items[axis][repeat]) for axis in ("row", "col"))
    outline = Pixels.of(np.ones((1, 9), bool)).moved(row, col)
    long = Review(row=row, col=col + 8, verdict="confirmed", footprint=outline)
    reviewing.document.set_findings({queue.key(repeat): (long,)})
    assert repeat in reviewing.reviewer.lineup.shown
