"""Draws the README's picture of the window: `make screenshot`."""

import os
import tempfile
from pathlib import Path

from PyQt6.QtCore import QSettings, qInstallMessageHandler
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QApplication

from hsiviewer.gui.theme import apply_theme
from hsiviewer.gui.window import MainWindow
from hsiviewer.gui.workspace import Workspace


def settle(workspace: Workspace) -> None:
    while any(lane.busy for lane in workspace.lanes):
        QTest.qWait(50)
    QTest.qWait(200)


os.environ["QT_QPA_PLATFORM"] = "offscreen"
qInstallMessageHandler(lambda *_: None)  # the offscreen platform is chatty
app = QApplication([])
apply_theme("Dark")
with tempfile.TemporaryDirectory() as folder:
    workspace = Workspace(QSettings(f"{folder}/settings.ini", QSettings.Format.IniFormat), Path(folder))
    window = MainWindow(workspace)
    window.showNormal()
    window.resize(1366, 768)
    workspace.open_demo()
    settle(workspace)
    window.banner.say("")
    workspace.runner.run()
    settle(workspace)
    strongest = workspace.runner.detections[0]
    workspace.display.probe(strongest.row, strongest.col, pin=True)
    settle(workspace)
    window.grab().save(str(Path(__file__).parents[1] / "docs" / "window.png"))
    window.close()
