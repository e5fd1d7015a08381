"""The window under random actions and hostile cubes. pytest-qt fails a test on any exception in a slot."""

import csv
import gc
import os
import random
import subprocess
import sys
import weakref
from collections import Counter

import numpy as np
import pytest
from PyQt6.QtCore import QAbstractAnimation, QObject, Qt
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QDialog, QLabel, QMessageBox, QSlider

import hsiviewer
from hsiviewer.gui.state.files import ExportChoices
from hsiviewer.imaging.shapes import Pixels
from tests.analysis.project.flights import flight
from tests.scenes import blend, plant, write_envi

KEYS = (
    *"VREPDXGBLUCSF1+-AO/JMTW",
    *("Ctrl+R", "Ctrl+Z", "Ctrl+Y", "Down") * 3,
    *("Esc", "Del", "Up", "Return", "Backspace", "Ctrl+S", "Ctrl+Left", "Shift+Del", "Ctrl+F"),
    *(f"Ctrl+{tab}" for tab in range(1, 6)),
)
SEEDS = range(int(os.environ.get("ABUSE_SEEDS", 4)))
TEXTS = ("van", "=1+1", "<b>a & b</b>", 'a "b", c;', "é 🚐", "")
DIALOGS = ("Export", "File Information", "Sweep a Parameter", "Batch", "Go to Pixel", "Bands in Use")


class Monkey:
    def __init__(self, analyst, folder, seed):
        self.analyst = analyst
        self.window = analyst.window
        self.folder = folder
        self.random = random.Random(seed)
        self.files = [
            write_envi(folder, plant(blend(rows, cols, bands, dtype="int16"), (9, 9)), name=f"cube{rows}.img")
            for rows, cols, bands in ((40, 50, 12), (24, 70, 7))
        ]
        self.moves = (
            [self.key] * 12 + [self.drag, self.slide] * 3 + [self.click, self.detector, self.rest] * 2
        )
        self.moves += [
            self.open,
            self.dialog,
            self.export,
            self.mend,
            self.restore,
            self.undo_everything,
            self.select,
        ]

    def pixel(self):
        return tuple(self.random.randrange(-3, side + 3) for side in self.analyst.document.cube.shape[:2])

    def key(self):
        self.analyst.press(self.random.choice(KEYS))

    def drag(self):
        self.analyst.drag(self.pixel(), self.pixel())

    def click(self):
        self.analyst.click(
            self.pixel(),
            self.random.choice([Qt.KeyboardModifier.ShiftModifier, Qt.KeyboardModifier.NoModifier]),
        )

    def slide(self):
        sliders = [
            slider
            for slider in self.window.findChildren(QSlider)
            if slider.isVisible() and slider.isEnabled()
        ]
        slider = self.random.choice(sliders)
        slider.setFocus()
        QTest.keyClick(slider, self.random.choice([Qt.Key.Key_PageUp, Qt.Key.Key_PageDown]))

    def detector(self):
        self.analyst.document.choose_detector(
            self.random.choice([name for name in hsiviewer.DETECTORS if name != "skad"])
        )

    def rest(self):
        self.analyst.qtbot.wait(self.random.choice([1, 30, 150]))

    def open(self):
        self.window.choosers.open(self.random.choice([*self.files, self.folder / "work.hsiproj"]))

    def dialog(self):
        self.window.commands.actions[self.random.choice(DIALOGS)].trigger()
        self.rest()
        for dialog in self.window.findChildren(QDialog):
            dialog.reject()
        self.window.activateWindow()

    def export(self):
        if self.window.commands.actions["Export"].isEnabled() and self.analyst.runner.result:
            self.analyst.workspace.files.export(
                ExportChoices(self.folder / "out", ["scores", "csv", "report"], "all", True, True)
            )

    def mend(self):
        self.analyst.workspace.mend(
            hsiviewer.Mends(bad_bands=self.random.sample(range(9), self.random.randrange(3)))
        )

    def restore(self):
        if runs := self.analyst.workspace.history.runs:
            self.random.choice(
                [
                    self.analyst.workspace.restore_run,
                    lambda run: self.analyst.workspace.history.delete(run.number),
                ]
            )(self.random.choice(runs))

    def undo_everything(self):
        self.analyst.document.history.setIndex(0)

    def select(self):
        if regions := self.analyst.document.regions:
            self.analyst.document.select(self.random.randrange(len(regions)))


@pytest.mark.parametrize("seed", SEEDS)
def test_random_actions_leave_no_exception_stale_result_or_thread(launch, answers, tmp_path, seed):
    analyst = launch()
    monkey = Monkey(analyst, tmp_path, seed)
    answers.file = tmp_path / "work.hsiproj"
    answers.reply = QMessageBox.StandardButton.Discard
    analyst.open(monkey.files[0])
    for _ in range(3):
        analyst.press("Ctrl+R")
        for _ in range(45):
            monkey.random.choice(monkey.moves)()
        analyst.settle()
        runner = analyst.runner
        document = analyst.document
        assert not runner.previewing
        if runner.result is None or runner.stale:
            analyst.run()
        if runner.problem:  # the moves left settings that cannot run, which Python must refuse too
            with pytest.raises(hsiviewer.InputError):
                hsiviewer.detect(document.cube, document.recipe)
            analyst.workspace.adopt("Start again", hsiviewer.Recipe())
            analyst.settle()
            analyst.run()
        fresh = hsiviewer.detect(document.cube, document.recipe)
        assert not runner.stale
        np.testing.assert_array_equal(runner.overlay.image.scores, fresh.scores)
        assert runner.overlay.threshold == fresh.threshold
        assert len(runner.lister.detections) == len(fresh.detections)
    monkey.export()
    assert analyst.window.close()
    assert not list(tmp_path.glob("out/.writing*"))


class CampaignMonkey(Monkey):
    """Reviews overlapping scenes. Its `edits` may change findings, and its other `moves` must not."""

    def __init__(self, analyst, folder, seed):
        super().__init__(analyst, folder, seed)
        self.workspace = analyst.workspace
        self.editor = self.window.review.editor
        self.edits = [self.judge] * 5 + [self.write, self.reshape] * 2 + [self.add]
        self.moves = [self.look] * 5 + [self.rest, self.analyst.settle, self.run] * 2
        self.moves += [self.slide, self.detector, self.search, self.mask, self.mend, self.save, self.reopen]

    def findings(self):
        scenes = self.analyst.document.findings
        return {(key, review.id): review for key, reviews in scenes.items() for review in reviews}

    def selected(self):
        """The identities of the selected findings, and of their sightings in other scenes."""
        reviewer = self.analyst.reviewer
        queue = reviewer.queue
        items = {*reviewer.lineup.selected, reviewer.lineup.hand} - {None}
        for item in list(items):
            row, col = (int(queue.items[axis][item]) for axis in ("row", "col"))
            items |= {queue.find(*seen) for seen in reviewer.campaign.sightings(queue.key(item), row, col)}
        return {queue.findings[item].id for item in items & queue.findings.keys()}

    def judge(self):
        self.analyst.press(self.random.choice([*"GGGBBBLUJ", "Shift+Del"]))

    def write(self):
        self.random.choice([self.editor.write_note, self.editor.classify])(self.random.choice(TEXTS))

    def reshape(self):
        if chosen := self.analyst.reviewer.chosen:
            top = chosen.row
            left = chosen.col
            if self.random.random() < 0.5:
                self.editor.split([(top - 9, left + 1), (top + 9, left + 1)])
            else:
                self.editor.redraw(Pixels.of(np.ones((3, 4), bool)).moved(top - 1, left - 1))

    def add(self):
        row, col = (self.random.randrange(side) for side in self.analyst.document.cube.shape[:2])
        if self.analyst.reviewer.item_at(row, col) is None:
            self.editor.add(row, col)

    def look(self):
        keys = ["Down", "Down", "Up", "M", "T", "Ctrl+PgDown", "Ctrl+PgUp", "Ctrl+Shift+A", "Ctrl+Shift+A"]
        self.analyst.press(self.random.choice(keys))
        if self.random.random() < 0.3:
            self.analyst.reviewer.step(1, extend=True)

    def run(self):
        self.analyst.press(self.random.choice(["Ctrl+R", "Ctrl+Shift+R"]))

    def detector(self):
        self.analyst.document.choose_detector(self.random.choice(["rx", "auto", "local-rx"]))

    def search(self):
        actions = self.window.commands.actions
        actions["End Search" if actions["End Search"].isEnabled() else "Find More Like This"].trigger()

    def mask(self):
        if self.random.random() < 0.5:
            self.analyst.document.edit("Set mask", mask=self.random.choice([None, "B3 > 1.1 * median(B3)"]))
        else:
            area = Pixels.of(np.ones((20, 20), bool)).moved(*self.random.sample(range(30), 2))
            self.analyst.document.add_region(area, self.random.choice(["ignore", "search", "exclude"]))

    def save(self):
        self.analyst.press("Ctrl+S")

    def reopen(self):
        self.save()
        self.analyst.open(self.workspace.autosave.path)

    def undo_and_redo(self):
        history = self.analyst.document.history
        index = history.index()
        history.setIndex(self.random.randint(0, index))
        history.setIndex(index)

    def play(self):
        move = self.random.choice([*self.edits, *self.moves, self.undo_and_redo])
        before = self.findings()
        may_change = self.selected() if move in self.edits else set()
        move()
        after = self.findings()
        changed = {name for (key, name), review in before.items() if after.get((key, name)) != review}
        print(move.__name__)  # shown when the test fails
        assert changed <= may_change


def exported(folder):
    with (folder / "detections.csv").open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    return Counter((row["scene"], int(row["row"]), int(row["col"]), row["verdict"]) for row in rows)


def in_gallery(reviewer):
    """The listed objects and the findings of all scenes, as `exported` gives them."""
    reviewer.arrange(scene=None, showing="listed")
    queue = reviewer.queue
    verdicts = {item: review.verdict for item, review in queue.findings.items()}
    places = queue.items[["row", "col"]].tolist()
    shown = reviewer.lineup.shown.tolist()
    return Counter((queue.scenes[queue.key(i)].name, *places[i], verdicts.get(i, "")) for i in shown)


@pytest.mark.parametrize("seed", SEEDS)
def test_random_actions_on_a_campaign_lose_no_finding(launch, tmp_path, seed):
    (lines := tmp_path / "lines").mkdir()
    flight(lines, "north", 0, [(45, 10), (10, 30), (44, 50)], [(20, 20)])
    flight(lines, "south", 40, [(45, 10), (80, 20)], [(60, 40)])
    hsiviewer.run_batch([lines], hsiviewer.Recipe().changed(detector="rx"), tmp_path / "batch", kinds=["csv"])
    analyst = launch()
    analyst.open(project := tmp_path / "batch/campaign.hsiproj")
    monkey = CampaignMonkey(analyst, tmp_path, seed)
    for _ in range(60):
        monkey.play()
    analyst.settle()
    analyst.workspace.scene_runs.start()
    analyst.settle()
    monkey.save()
    analyst.settle()
    saved = hsiviewer.Project.load(project)
    assert {(each.id, one.id): one for each in saved.scenes for one in each.reviews} == monkey.findings()
    hsiviewer.export_project(project, tmp_path / "out", kinds=["csv", "gpkg", "kml", "report"])
    assert exported(tmp_path / "out") == in_gallery(analyst.reviewer)


HOSTILE = {
    "one pixel": blend(1, 1, 30),
    "one line": plant(blend(1, 300, 10), (0, 9)),
    "one column": plant(blend(300, 1, 10), (9, 0)),
    "one band": plant(blend(20, 30, 1), (9, 9)),
    "2000 bands": plant(blend(12, 12, 2000), (9, 9)),
    "all no-data": np.full((9, 9, 5), np.nan),
    "constant": np.full((9, 9, 5), 7.0),
}


@pytest.mark.parametrize("name", HOSTILE)
def test_a_hostile_cube_shows_and_either_runs_or_says_why_not(launch, tmp_path, name):
    analyst = launch()
    analyst.open(write_envi(tmp_path, HOSTILE[name]))
    analyst.click((0, 0))
    analyst.menu("File Information")
    analyst.dialog.reject()
    analyst.choose(analyst.window.bands.preset, "Principal components")
    analyst.runner.run()
    analyst.settle()
    if name in ("one pixel", "all no-data", "constant"):
        assert analyst.runner.result is None
        assert ";" in analyst.window.detector.notice.text()
        return
    analyst.reviewer.step(1)
    analyst.workspace.files.export(
        ExportChoices(tmp_path / "out", ["scores", "overlay", "spectra", "report"], "all", True, False)
    )
    analyst.settle()
    assert analyst.workspace.reviewer.explanation
    assert (tmp_path / "out/report.html").exists()


@pytest.mark.skipif(os.name == "nt", reason="Windows itself protects a mapped file")
@pytest.mark.parametrize("harm", [os.unlink, lambda file: os.truncate(file, 100)])
def test_a_source_file_that_vanishes_is_reported_and_the_work_can_be_saved(
    analyst, answers, scene, tmp_path, harm
):
    analyst.press("R")
    analyst.drag((2, 3), (35, 70))
    result = analyst.run()
    harm(scene.with_suffix(".img"))
    analyst.press("V", "Down", "G")
    analyst.click((5, 5))
    analyst.display.set_band(0, 9)
    analyst.document.choose_detector("svdd")
    analyst.settle()
    assert "scene.img has been moved" in analyst.window.detector.notice.text()
    assert analyst.runner.result is result
    answers.file = tmp_path / "work.hsiproj"
    analyst.press("Ctrl+S")
    assert hsiviewer.Project.load(answers.file).reviews[0].verdict == "confirmed"


def test_a_read_only_folder_is_named_and_the_work_stays_safe(analyst, answers, read_only, tmp_path):
    analyst.press("R")
    analyst.drag((2, 3), (35, 70))
    analyst.run()
    analyst.press("Ctrl+E")
    analyst.dialog.folder.box.setText(str(read_only))
    analyst.click(analyst.dialog.start)
    assert f"Cannot write to {read_only}" in analyst.dialog.notice.text()
    analyst.dialog.reject()
    answers.file = read_only / "work.hsiproj"
    answers.reply = QMessageBox.StandardButton.Save
    assert not analyst.window.close()
    assert "Permission denied" in analyst.window.banner.text()
    analyst.qtbot.waitUntil(lambda: any(tmp_path.glob("memory/*.hsiproj")))
    assert not list(read_only.iterdir())


INTERRUPTED = """
import signal, sys
from PyQt6.QtCore import QStandardPaths, QTimer
from hsiviewer.cli import main
from hsiviewer.gui.shell.window import MainWindow

def interrupt_a_run(window):
    if window.workspace.document.cube is None:
        return QTimer.singleShot(20, lambda: interrupt_a_run(window))
    window.workspace.document.choose_detector("skad")
    window.workspace.runner.run()
    signal.raise_signal(signal.SIGINT)

QStandardPaths.writableLocation = lambda _: sys.argv[2]
MainWindow.showEvent = lambda window, _: interrupt_a_run(window)
main([sys.argv[1]])
"""


def test_ctrl_c_during_a_run_closes_the_window_and_keeps_the_work(scene, tmp_path):
    command = [sys.executable, "-c", INTERRUPTED, scene, tmp_path]
    home = {"XDG_CONFIG_HOME": str(tmp_path)}
    ended = subprocess.run(command, env=os.environ | home, capture_output=True, text=True, timeout=120)
    assert ended.returncode == 0
    assert "Traceback" not in ended.stderr
    [kept] = tmp_path.glob("*/*.hsiproj")
    assert hsiviewer.Project.load(kept).recipe.method.detector.name == "skad"


def lasting_objects(window):
    """Qt's animations come and go, and a label makes its text engine once, when it first needs it."""
    inside_labels = {part for label in window.findChildren(QLabel) for part in label.findChildren(QObject)}
    return {*window.findChildren(QObject)} - inside_labels - {*window.findChildren(QAbstractAnimation)}


def test_closed_cubes_are_released(launch, tmp_path):
    analyst = launch()
    cubes = []
    widgets = []
    for index in range(50):
        analyst.open(write_envi(tmp_path, plant(blend(20, 20, 6, index), (9, 9)), name=f"cube{index}.img"))
        cubes.append(weakref.ref(analyst.document.cube))
        analyst.run()
        analyst.press("Down")
        analyst.settle()
        widgets.append(len(lasting_objects(analyst.window)))
    gc.collect()
    assert [cube() is not None for cube in cubes] == [False] * 49 + [True]
    assert widgets[-1] <= widgets[5]
