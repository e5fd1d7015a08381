"""`hsiviewer.view`, in a process of its own as a script has."""

import os
import subprocess
import sys

SCRIPT = """
import gc, signal, sys
import hsiviewer
from PyQt6.QtCore import QTimer
from PyQt6.QtTest import QTest
from hsiviewer.gui import app
from tests.scenes import blend, plant

class Window(app.MainWindow):
    def __init__(self, workspace):
        super().__init__(workspace)
        self.timer = QTimer(self, timeout=self.work, interval=20)
        self.timer.start()

    def work(self):
        workspace = self.workspace
        if workspace.document.cube is None or any(queue.busy for queue in workspace.queues):
            return
        shown.append(workspace.runner.result)
        self.timer.stop()
        if workspace.runner.result:
            self.activateWindow()
            QTest.qWaitForWindowActive(self)
            self.canvas.setFocus()
            QTest.keySequence(self.canvas, "Down")
            QTest.keySequence(self.canvas, "G")
        self.interrupt()

app.MainWindow = Window
shown = []
hook = sys.excepthook
result = hsiviewer.detect(plant(blend(), (12, 7)), "rx", threshold=100)
[review] = hsiviewer.view(result)
assert (review.row, review.col, review.verdict) == (12, 7, "confirmed")
assert shown[0].scores is result.scores
assert hsiviewer.view(blend()) == ()
assert shown[1] is None
assert gc.isenabled()
assert sys.excepthook is hook
"""


def test_a_script_shows_a_result_and_gets_the_verdicts_back(tmp_path):
    home = {f"XDG_{kind}_HOME": str(tmp_path) for kind in ("CONFIG", "DATA", "CACHE")}
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT], env=os.environ | home, capture_output=True, text=True, timeout=90
    )
    assert done.returncode == 0, done.stderr
    assert "Traceback" not in done.stderr
