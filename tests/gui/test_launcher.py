"""The launcher, in a process that has no standard streams."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.scenes import blend, write_envi

WITHOUT_CONSOLE = """
import os, sys
from pathlib import Path
from PyQt6.QtCore import QSettings, QStandardPaths, QTimer
from hsiviewer.cli import launcher
from hsiviewer.gui.shell.window import MainWindow

def report(window):
    workspace = window.workspace
    shown = window.banner.text() or (workspace.document.cube and workspace.document.cube.name)
    if not shown:
        return QTimer.singleShot(20, lambda: report(window))
    sys.stderr.write("A library may write here.")
    Path("shown.txt").write_text(shown, "utf-8")
    window.interrupt()

sys.stdout = sys.stderr = None
QSettings.setDefaultFormat(QSettings.Format.IniFormat)
QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, os.getcwd())
QStandardPaths.writableLocation = lambda _: os.getcwd()
MainWindow.showEvent = lambda window, _: report(window)
launcher.main()
"""


@pytest.mark.parametrize(
    ("files", "shown"), [(["gone.hdr"], "gone.hdr does not exist"), (["ä.hdr", "ö.hdr"], "ä.img")]
)
def test_the_window_shows_the_files_or_what_is_wrong_with_them(tmp_path, pytestconfig, files, shown):
    write_envi(tmp_path, blend(), name="ä.img")
    write_envi(tmp_path, blend(), name="ö.img")
    windowed = Path(sys.executable).with_name("pythonw.exe")
    command = [windowed if windowed.exists() else sys.executable, "-c", WITHOUT_CONSOLE, *files]
    environment = os.environ | {"PYTHONPATH": str(pytestconfig.rootpath)}
    subprocess.run(command, cwd=tmp_path, env=environment, check=True, timeout=120)
    assert shown in (tmp_path / "shown.txt").read_text("utf-8")
