import math
import os
import subprocess
import sys
import threading

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image
from PyQt6.QtCore import QMimeData, QPointF, Qt, QUrl
from PyQt6.QtGui import QDropEvent
from PyQt6.QtWidgets import QInputDialog
from scipy.io import savemat

import hsiviewer
from hsiviewer.analysis.detection.engine import Engine
from hsiviewer.cli import main
from tests.scenes import area, blend, write_envi


@pytest.fixture
def stalled(monkeypatch):
    """Scoring waits until it is cancelled or let go."""
    release = threading.Event()
    score = Engine.score

    def wait_then_score(engine, model, work, watcher=None):
        while not release.wait(0.005):
            work.report(0.5)
        return score(engine, model, work, watcher)

    monkeypatch.setattr(Engine, "score", wait_then_score)
    return release


def test_draw_run_threshold_and_export_agree_with_the_command_line_and_the_api(analyst, scene, tmp_path):
    analyst.press("R")
    analyst.drag((2, 3), (35, 70))
    analyst.document.set(rule="false-alarm")
    analyst.click(analyst.window.threshold.disclose)
    before = analyst.run()
    assert before.mask[45, 60]
    assert before.mask[52, 12]

    panel = analyst.window.threshold.rules
    middle = float(np.quantile(before.scores, 0.9))
    analyst.drag_in_plot(panel.plot, (panel.line.value(), 1), (math.log10(middle), 1))
    analyst.settle()
    result = analyst.runner.result
    assert result.scores is before.scores
    assert result.flagged > 200
    assert result.recipe.resolved_rule == "false-alarm"
    assert panel.fields["rate"].box.text() == f"{result.method.rate:.4g}"
    assert analyst.window.threshold.count.text() == f"{len(result.detections)} objects"

    analyst.export(tmp_path / "window")
    CliRunner().invoke(
        main,
        [
            "detect",
            str(scene),
            "--recipe",
            str(tmp_path / "window/recipe.json"),
            "--out",
            str(tmp_path / "command"),
        ],
    )
    api = hsiviewer.detect(
        scene, background=area((60, 80), slice(2, 36), slice(3, 71)), rate=result.method.rate
    )
    for folder in ("window", "command"):
        np.testing.assert_array_equal(Image.open(tmp_path / folder / "scores.tif"), api.scores)
        np.testing.assert_array_equal(Image.open(tmp_path / folder / "mask.tif"), api.mask)
    for name in ("overlay.png", "detections.csv", "recipe.json"):
        assert (tmp_path / "window" / name).read_bytes() == (tmp_path / "command" / name).read_bytes()


def test_the_window_stays_live_during_a_run_and_escape_cancels_it(analyst, stalled):
    analyst.press("Ctrl+R")
    analyst.qtbot.waitUntil(lambda: analyst.window.status.bar.value() > 50)
    assert analyst.window.status.bar.isVisible()
    assert analyst.window.detector.run.text() == "Cancel"
    analyst.click((5, 6))
    analyst.qtbot.waitUntil(lambda: bool(analyst.display.spectra()))
    assert analyst.display.probes[-1].col == 6
    analyst.press("Esc")
    stalled.set()
    analyst.qtbot.wait(100)
    assert analyst.runner.result is None
    assert analyst.window.detector.run.text() == "Run"


def test_an_answer_for_the_previous_scene_is_dropped(analyst, stalled, tmp_path):
    analyst.press("Ctrl+R")
    analyst.open(write_envi(tmp_path, blend(), name="other.img"))
    stalled.set()
    analyst.qtbot.wait(100)
    assert analyst.document.cube.name == "other.img"
    assert analyst.runner.result is None


CLOSE_DURING_RUN = """
from PyQt6.QtWidgets import QApplication
from hsiviewer.cli import main
from hsiviewer.gui.state.workspace import Workspace

def run_then_close(self, open_demo=Workspace.open_demo):
    def close_if_running():
        if self.runner.scoring.busy and self.runner.scoring.progress > 0.4:
            print("closing")
            QApplication.closeAllWindows()
    self.runner.scoring.changed.connect(close_if_running)
    self.scene_shown.connect(lambda: self.runner.run())
    open_demo(self)

Workspace.open_demo = run_then_close
main(["--demo"])
"""


def test_closing_during_a_run_exits_cleanly(tmp_path):
    homes = dict.fromkeys(("HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_RUNTIME_DIR"), str(tmp_path))
    done = subprocess.run(
        [sys.executable, "-c", CLOSE_DURING_RUN],
        env=os.environ | homes,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert (done.returncode, done.stdout.strip()) == (0, "closing")
    assert "Traceback" not in done.stderr


def test_a_bad_file_loses_nothing(analyst, tmp_path):
    analyst.press("R")
    analyst.drag((2, 3), (20, 70))
    result = analyst.run()
    short = write_envi(tmp_path, blend(), name="short.img")
    os.truncate(short.with_suffix(".img"), 99)
    for path, cause in ((short, "too short"), (tmp_path / "<b>gone.mat", "<b>gone.mat does not exist")):
        analyst.open(path)
        assert cause in analyst.window.banner.text()
        assert analyst.window.banner.isVisible()
        assert analyst.runner.result is result
        assert len(analyst.document.regions) == 1


def test_an_infeasible_c_and_an_empty_region_lose_nothing(analyst):
    panel = analyst.window.detector
    analyst.choose(panel.choice, "SVDD")
    analyst.press("R")
    analyst.drag((2, 3), (11, 22))
    scores = analyst.run().scores
    analyst.type(panel.parameters.fields["C"], "1e-6")
    analyst.settle()
    assert "raise it to at least 0.005" in panel.notice.text()
    assert analyst.runner.result.scores is scores
    analyst.click(panel.parameters.fields["C"].auto)
    analyst.document.add_region(analyst.document.regions[0].shapes[0], "exclude")
    analyst.settle()
    assert "'Background 1' holds no usable pixel" in panel.notice.text()
    assert analyst.runner.result.scores is scores
    analyst.press("Ctrl+Z")
    analyst.settle()
    assert not panel.notice.isVisible()
    assert not analyst.runner.stale


def test_the_empty_window_offers_the_demo_and_takes_a_dropped_file(launch, tmp_path, monkeypatch):
    analyst = launch()
    analyst.click(analyst.window.welcome.demo)
    analyst.settle()
    assert "synthetic" in analyst.window.windowTitle()
    assert analyst.window.regions.list.topLevelItemCount() == 4
    assert analyst.run().flagged
    assert not analyst.window.threshold.exclude.isVisible()
    savemat(tmp_path / "two.mat", {"a": blend(), "b": blend(9, 9)})
    monkeypatch.setattr(QInputDialog, "getItem", lambda *given, **_: (given[3][1], True))
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(tmp_path / "two.mat"))])
    analyst.window.dropEvent(
        QDropEvent(
            QPointF(),
            Qt.DropAction.CopyAction,
            data,
            Qt.MouseButton.LeftButton,
            Qt.KeyboardModifier.NoModifier,
        )
    )
    analyst.settle()
    assert analyst.document.cube.shape == (9, 9, 20)
