"""Each feature through the window, until its answer is on screen, with the event loop's longest stall."""

import os
import subprocess
import sys
import time
from functools import partial

from PyQt6.QtCore import QEventLoop, Qt, QTimer, qInstallMessageHandler
from PyQt6.QtWidgets import QApplication

import hsiviewer
from benchmarks.api import regions
from hsiviewer.algorithms.memory import Memory
from hsiviewer.gui.app import prepare
from hsiviewer.gui.state.files import ExportChoices
from tests.gui.conftest import Analyst
from tests.gui.plain_bot import PlainBot

TUNED = {  # detector, parameter: the values tried, as multiples of the first run's
    ("kernel-rx", "sigma"): (1.2, 0.8, 1.5),
    ("kernel-rx", "eigen_floor"): (3, 10, 30),
    ("svdd", "sigma"): (1.2, 0.8, 1.5),
    ("svdd", "C"): (2, 0.5, 4),
    ("skad", "budget"): (0.8, 0.6, 1.2),
    ("osklad", "budget"): (0.8, 0.6, 1.2),
}
LAUNCH = """
import os
from PyQt6.QtWidgets import QMainWindow
from hsiviewer.cli import main
QMainWindow.paintEvent = lambda *_: os._exit(0)
main([])
"""


class Stalls:
    """A timer that should fire every 2 ms. The longest gap is how long the window kept the user waiting."""

    def __init__(self):
        self.timer = QTimer(timerType=Qt.TimerType.PreciseTimer, timeout=self._tick)
        self.timer.start(2)
        self.reset()

    def reset(self):
        self.last = time.perf_counter()
        self.longest = 0

    def _tick(self):
        now = time.perf_counter()
        self.last, self.longest = now, max(self.longest, now - self.last)


def until(done):
    """In a real event loop, which lets go of the interpreter while it waits."""
    loop = QEventLoop()
    timer = QTimer(timerType=Qt.TimerType.PreciseTimer, timeout=lambda: done() and loop.quit())
    timer.start(2)
    loop.exec()
    timer.stop()


def through_window(file, scratch, timed):
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    homes = dict.fromkeys(("XDG_CONFIG_HOME", "XDG_DATA_HOME"), str(scratch))
    timed(
        "launch",
        partial(
            subprocess.run,
            [sys.executable, "-c", LAUNCH],
            env=os.environ | homes,
            capture_output=True,
            check=True,
        ),
    )
    qInstallMessageHandler(lambda *_: None)  # the offscreen platform is chatty
    through_window.app = QApplication.instance() or QApplication([])
    collector = prepare("Dark")
    analyst = Analyst(PlainBot(), scratch)
    stalls = Stalls()
    analyst.window.resize(1920, 1050)
    workspace = analyst.workspace
    document = analyst.document
    runner = analyst.runner
    queues = analyst.workspace.queues
    PlainBot.wait(1500)  # as long as choosing a file would take

    def idle():
        return not runner.live.pending and not any(queue.busy for queue in queues)

    def step(name, action, done=idle, needed=False):
        def job():
            stalls.reset()
            action()
            until(done)

        timed(name, job, needed, lambda: stalls.longest)
        until(idle)

    def run(name, drawn=()):
        runner.live.switch(False)
        document.choose_detector(name)
        document.set(regions=drawn)
        runner._memory = Memory()  # or one detector would gain from the work of another
        runner.run()

    previews = []
    drawing = analyst.display.drawing
    workspace.previewed.connect(previews.append)
    timed(
        "first picture",
        lambda: (
            workspace.open(file),
            until(lambda: previews or analyst.display.image is not None),
            workspace.opening.cancel(),
        ),
    )
    step("open", partial(workspace.open, file), lambda: not (workspace.opening.busy or drawing.busy), True)
    drawn = regions(document.cube.shape)
    step("composite", partial(analyst.display.set_composite, bands=(30, 60, 90)))
    step("stretch", partial(analyst.display.set_composite, stretch="equalized"))
    step("mnf", partial(analyst.display.set_composite, bands=(), transform="mnf"))
    step("spectrum", partial(analyst.display.probe, 50, 60))
    step("region mask", partial(document.set, regions=drawn))
    step("first objects", partial(run, "auto"), lambda: runner.lister.candidates is not None)
    for name, kind in hsiviewer.DETECTORS.items():
        step(name, partial(run, name, drawn if kind.needs_targets else ()))
    for (name, parameter), factors in TUNED.items():
        if timed.wants(label := f"live {name} {parameter}"):
            _tune(analyst, partial(run, name), parameter, factors, idle, partial(timed.record, label), stalls)
    step("rx", partial(run, "rx"), needed=True)
    step("pan and zoom in a run", partial(_roam, analyst, partial(run, "kernel-mean")))
    step("threshold", partial(document.set, sensitivity=60), lambda: True)
    step("grouping", partial(document.set, sensitivity=70))
    step("why", partial(analyst.reviewer.step, 1))
    step("verdict", partial(analyst.press, "G"), lambda: True)
    step("add an object", partial(analyst.window.review.editor.add, 30, 30))
    step("grow", lambda: (analyst.press("W"), analyst.click((50, 50)), analyst.press("V")))
    document.set(regions=())
    if document.cube.wavelengths is not None:
        step("band math", partial(workspace.masking.try_out, "(R860 - R650) / (R860 + R650) > 0.1"))
        workspace.masking.clear()
    step("find more", partial(workspace.searcher.like_pixel, 9, 63), needed=timed.wants("second search"))
    shown = []
    runner.overlay_changed.connect(lambda: shown.append(True))
    step("second search", lambda: (workspace.searcher.like_pixel(46, 22), shown.clear()), lambda: shown)
    for name, kind in hsiviewer.EXPORTS.items():
        if kind.applies(document.cube):
            choices = ExportChoices(scratch / name, [name], "all", legend=False, force=False)
            step(f"export {name}", partial(workspace.files.export, choices))
    step("rx", partial(run, "rx"), needed=True)
    step("project save", partial(workspace.save, scratch / "work.hsiproj"), needed=True)
    step("project load", partial(workspace.open, scratch / "work.hsiproj"))
    analyst.window.interrupt()
    analyst.window.deleteLater()
    stalls.timer.stop()
    collector.timer.stop()


def _tune(analyst, run, parameter, factors, idle, record, stalls):
    """From a change to the first new overlay: the slowest of three."""
    runner = analyst.runner
    shown = []
    delays = []
    run()
    until(idle)
    start = runner.result.settings[parameter]
    runner.live.switch(True)
    runner.overlay_changed.connect(note := lambda: shown.append(time.perf_counter()))
    stalls.reset()
    for factor in factors:
        shown.clear()
        began = time.perf_counter()
        analyst.document.set_parameter(parameter, type(start)(start * factor))
        until(lambda: shown)
        delays.append(shown[0] - began)
        until(idle)
    runner.overlay_changed.disconnect(note)
    analyst.document.set_parameter(
        parameter, type(analyst.document.recipe.method.detector).model_fields[parameter].default
    )
    runner.cancel()
    record(max(delays), stalls.longest)


def _roam(analyst, run):
    run()
    for move in range(60):
        if not analyst.runner.scoring.busy:
            break
        analyst.canvas.zoom_by(1.25 if move // 15 % 2 == 0 else 0.8)
        analyst.canvas.pan_by(0.05, 0)
        analyst.display.probe(move, move)
        due = time.perf_counter() + 0.03
        until(lambda due=due: time.perf_counter() > due)
    analyst.canvas.fit()
