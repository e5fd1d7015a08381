"""Starting the window."""

import gc
import os
import signal
import sys
import traceback
from pathlib import Path
from types import TracebackType

from PyQt6.QtCore import (
    QMessageLogContext,
    QSettings,
    QStandardPaths,
    QTimer,
    QtMsgType,
    qInstallMessageHandler,
)
from PyQt6.QtWidgets import QApplication
from pyqtgraph.util.garbage_collector import GarbageCollector

from hsiviewer.gui.shell.theme import THEMES, apply_theme
from hsiviewer.gui.shell.window import MainWindow
from hsiviewer.gui.state.workspace import Workspace


def run(file: Path | None, demo: bool, no_display_message: str) -> int:
    app = _start_qt(no_display_message)
    app.setOrganizationName("hsiviewer")
    app.setApplicationName("hsiviewer")
    settings = QSettings()
    collector = prepare(settings.value("theme", THEMES[0]))
    data = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.AppDataLocation)
    workspace = Workspace(settings, Path(data, "recipes"))
    if file:
        workspace.open(file)
    elif demo:
        workspace.open_demo()
    window = MainWindow(workspace)

    def show_fault(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        traceback.print_exception(kind, error, trace)
        window.banner.say(
            f"HSI Viewer met a fault of its own ({kind.__name__}: {error}). Your work is kept.", "error"
        )

    sys.excepthook = show_fault
    for interruption in (signal.SIGINT, signal.SIGTERM):
        signal.signal(interruption, lambda *_: QTimer.singleShot(0, window.interrupt))
    window.show()
    status = app.exec()
    collector.timer.stop()
    return status


def prepare(theme: str) -> GarbageCollector:
    """Set the process up to hold a window."""
    apply_theme(theme)
    sys.setswitchinterval(0.0005)  # a repaint takes the interpreter back from the workers many times
    gc.freeze()  # or each full collection would walk every imported module
    # Qt objects must die on this thread. The collector's timer also lets Python see signals.
    return GarbageCollector(interval=0.5)


def _start_qt(no_display_message: str) -> QApplication:
    """Qt aborts if it cannot reach the display, so its last words are replaced with ours."""

    def report(kind: QtMsgType, _: QMessageLogContext, text: str | None) -> None:
        fatal = kind == QtMsgType.QtFatalMsg
        print(no_display_message if fatal else text, file=sys.stderr, flush=True)
        if fatal:
            os._exit(1)

    qInstallMessageHandler(report)
    app = QApplication(sys.argv[:1])
    qInstallMessageHandler(None)
    return app
