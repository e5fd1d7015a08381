import json
import os
import socket
import threading
from contextlib import suppress
from pathlib import Path

import numpy as np
import pyogrio.raw
import pytest
import shapely
from click.testing import CliRunner
from PIL import Image

from hsiviewer import DETECTORS, Cancelled, InputError, Recipe, Rectangle, Region, detect, export, run_batch
from hsiviewer.analysis.batch import cluster as batch_cluster
from hsiviewer.cli import main
from hsiviewer.work import Work
from tests.outputs import table
from tests.scenes import blend, listed, plant, write_envi

FIELD = Region(name="Field", shapes=[Rectangle(top=0, left=0, bottom=10, right=40)])
GROUND = blend(rows=150)
RX = Recipe().changed(detector="rx")


def line(name, stretch=0, zone=33, bands=20, first_wavelength=400):
    """One stretch of a long track, with one target."""
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    extra = listed("wavelength", first_wavelength + 10 * np.arange(bands))
    extra += f"map info = {{UTM, 1, 1, 500000, {41e5 - 60 * stretch}, 2, 2, {zone}, North, WGS-84}}" * bool(
        zone
    )
    samples = plant(GROUND[30 * stretch : 30 * stretch + 30, :, :bands].copy(), (20, 5 + stretch))
    return write_envi(path.parent, samples, name=f"{path.name}.img", extra=extra)


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def statuses(*arguments, **options):
    return [outcome.status for outcome in run_batch(*arguments, **options)]


def scores(folder):
    return np.asarray(Image.open(f"{folder}/scores.tif"))


def merged():
    meta, _, outlines, values = pyogrio.raw.read("out/merged.gpkg")
    return meta["crs"], shapely.from_wkb(outlines), dict(zip(meta["fields"], values, strict=True))


def test_the_command_goes_past_a_bad_file_and_sums_up():
    files = [line("a/line"), line("b/line", 1, zone=34, bands=12), line("short"), line("plain", 2, zone=None)]
    os.truncate("short.img", 100)
    export(detect(files[0], "rx", background=FIELD, bands=range(2, 18)), "first")
    words = ["batch", *map(str, files), "a/line.img", "--recipe", "first/recipe.json", "--out", "out"]
    done = CliRunner().invoke(main, words, catch_exceptions=False)
    assert done.exit_code == 1
    assert "short.img is too short" in done.stderr
    assert "3 done, 1 failed" in done.stdout
    rows = table(Path("out/summary.csv"))
    assert [(row["folder"], row["status"]) for row in rows] == [
        ("a-line", "done"),
        ("b-line", "done"),
        ("short", "failed"),
        ("plain", "done"),
    ]
    assert "left out" in rows[1]["message"]
    assert "left out" in rows[3]["message"]
    assert "left out" in done.stdout
    np.testing.assert_array_equal(scores("out/a-line"), scores("first"))
    np.testing.assert_array_equal(scores("out/b-line"), detect(files[1], "rx", bands=range(2, 12)).scores)
    crs, outlines, columns = merged()
    assert crs == "EPSG:4326"
    assert len(outlines) == int(rows[0]["detections"]) + int(rows[1]["detections"])
    assert shapely.contains_xy(outlines, columns["longitude"], columns["latitude"]).all()
    assert set(columns["folder"]) == {"a-line", "b-line"}
    assert "x" not in columns
    again = json.loads(CliRunner().invoke(main, [*words, "--json"]).stdout)["outcomes"]
    assert [each["status"] for each in again] == ["resumed", "resumed", "failed", "resumed"]


def test_only_what_changed_is_redone():
    files = [line(f"line{number}", number) for number in range(3)]
    assert statuses(files, RX, "out") == ["done"] * 3
    assert merged()[0] == "EPSG:32633"
    written = Path("out/line0/scores.tif").stat().st_mtime_ns
    line("line1", 4)
    Path("out/line2/mask.tif").unlink()
    assert statuses(files, RX, "out") == ["resumed", "done", "done"]
    assert Path("out/line0/scores.tif").stat().st_mtime_ns == written
    assert merged()[2]["col"].tolist() == [5, 9, 7]
    export(detect(files[0], "svdd"), "out/line0")
    assert statuses(files, RX, "out") == ["done", "resumed", "resumed"]
    assert statuses(files, RX.changed(rate=0.01), "out") == ["done"] * 3
    assert statuses(files, RX.changed(rate=0.01), "out", kinds=["report"]) == ["done"] * 3


def test_a_failed_file_brings_no_earlier_detections():
    files = [line("line")]
    run_batch(files, RX, "out")
    os.truncate("line.img", 100)
    assert statuses(files, RX, "out") == ["failed"]
    assert not Path("out/merged.gpkg").exists()


def test_a_namesake_never_takes_an_earlier_files_folder():
    first = line("a/line")
    second = line("b/line", 1)
    assert [run_batch([file], RX, "out")[0].folder.name for file in (first, second)] == ["line", "b-line"]
    assert statuses([second, first], RX, "out") == ["resumed", "resumed"]


def test_a_cancelled_campaign_resumes():
    files = [line("a"), line("b", 1)]
    cancel = threading.Event()
    progress = []
    with pytest.raises(Cancelled):
        run_batch(files, RX, "out", work=Work(cancel=cancel), on_file=lambda _: cancel.set())
    assert statuses(files, RX, "out", work=Work(progress.append)) == ["resumed", "done"]
    assert progress == sorted(progress)
    assert progress[-1] == 1


def test_regions_of_an_unknown_scene_are_left_out():
    [outcome] = run_batch([line("a")], RX.changed(regions=[FIELD], bands=[1, 99]), "out")
    assert "left out" in outcome.message
    assert "all good bands" in outcome.message
    np.testing.assert_array_equal(scores("out/a"), detect("a.hdr", "rx").scores)


def test_a_reused_model_keeps_its_threshold_checks_the_bands_and_replays():
    fitted = detect(line("own"), "rx")
    files = [
        Path("own.hdr"),
        line("next", 1),
        line("fewer", 2, bands=12),
        line("other", 3, first_wavelength=900),
    ]
    outcomes = run_batch(files, fitted.recipe, "out", reuse_model=True)
    assert [outcome.threshold for outcome in outcomes] == [fitted.threshold] * 2 + [None] * 2
    assert "has 12 bands" in outcomes[2].message
    assert "other wavelengths" in outcomes[3].message
    np.testing.assert_array_equal(scores("out/own"), fitted.scores)
    own, there = (
        np.fromfile(f"{name}.img").reshape(30, 20, 40).mT.reshape(-1, 20) for name in ("own", "next")
    )
    offsets = there - own.mean(axis=0)
    distances = np.einsum("ij,ji->i", offsets, np.linalg.solve(np.cov(own.T), offsets.T))
    np.testing.assert_allclose(scores("out/next").ravel(), distances, rtol=2e-3)
    CliRunner().invoke(main, ["detect", "next.hdr", "--recipe", "out/next/recipe.json", "--out", "again"])
    for name in ("scores.tif", "mask.tif"):
        assert Path("again", name).read_bytes() == Path("out/next", name).read_bytes()


def test_examples_that_stay_behind_call_for_reuse():
    target = Region(role="target", shapes=[Rectangle(top=20, left=5, bottom=21, right=6)])
    recipe = detect(line("own"), "svm", target=target).recipe
    assert "reuse its model" in run_batch([line("next", 1)], recipe, "out")[0].message
    assert statuses(["next.hdr"], recipe, "out", reuse_model=True) == ["done"]


@pytest.mark.parametrize("name", [name for name, kind in DETECTORS.items() if not kind.needs_targets])
def test_every_model_can_be_reused(name):
    fitted = detect(line("own"), name, background=FIELD)
    assert (
        statuses(["own.hdr", line("next", 1, zone=None)], fitted.recipe, "out", reuse_model=True)
        == ["done"] * 2
    )
    np.testing.assert_array_equal(scores("out/own"), fitted.scores)
    assert np.unravel_index(scores("out/next").argmax(), (30, 40)) == (20, 6)


def test_a_model_that_cannot_be_had_stops_the_campaign_at_once():
    recipe = detect(line("own"), "rx").recipe
    line("own", 1)
    for unusable, cause in [
        (RX, "names no file"),
        (detect(line("kept"), "rx", local_tile=16).recipe, "no single model"),
        (recipe, "has changed"),
    ]:
        with pytest.raises(InputError, match=cause):
            run_batch([line("next", 2)], unusable, "out", reuse_model=True)
    assert not Path("out").exists()


def test_a_cluster_gives_the_same_results_though_a_worker_dies(tmp_path):
    distributed = pytest.importorskip("distributed")
    files = [line(f"line{number}", number) for number in range(3)]
    recipe = detect(files[0], "rx").recipe

    def die_in_the_first_export():
        from hsiviewer.formats.writing import files

        swap = files._swap

        def dying(*arguments):
            with suppress(FileExistsError):
                (tmp_path / "died").touch(exist_ok=False)
                os._exit(1)
            swap(*arguments)

        files._swap = dying

    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        local_directory=tmp_path,
        scheduler_kwargs={"dashboard": False},
    ) as cluster:
        with distributed.Client(cluster) as client:
            client.run(die_in_the_first_export)
        for reuse in (False, True):
            options = {"reuse_model": reuse, "scheduler": cluster.scheduler_address}
            assert statuses([*files, "gone.hdr"], recipe, "out", **options) == ["done"] * 3 + ["failed"]
            run_batch(files, recipe, "here", reuse_model=reuse)
            for file in files:
                np.testing.assert_array_equal(scores(f"out/{file.stem}"), scores(f"here/{file.stem}"))
    assert Path("died").exists()
    assert not list(Path("out").glob("*/.writing-*"))
    assert len(merged()[1]) >= 3


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(batch_cluster, "CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf, pytest.raises(InputError, match="No dask scheduler answers"):
        deaf.bind(("127.0.0.1", 0))
        run_batch([line("a")], RX, "out", scheduler=f"tcp://127.0.0.1:{deaf.getsockname()[1]}")
