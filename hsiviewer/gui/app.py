"""Starting the window."""

import gc
import os
import signal
import sys
import traceback
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from types import TracebackType

from PyQt6.QtCore import (
    QEventLoop,
    QMessageLogContext,
    QSettings,
    QStandardPaths,
    Qt,
    QThread,
    QTimer,
    QtMsgType,
    qInstallMessageHandler,
)
from PyQt6.QtWidgets import QApplication
from pyqtgraph.util.garbage_collector import GarbageCollector

from hsiviewer.gui.shell.theme import THEMES, apply_theme
from hsiviewer.gui.shell.window import MainWindow
from hsiviewer.gui.state.workspace import Workspace


def run(start: Callable[[Workspace], object], no_display_message: str) -> int:
    """Shows a window until it is closed. `start` opens something in it. A script may call this many times."""
    app = QApplication.instance() or _start_qt(no_display_message)
    app.setOrganizationName("hsiviewer")
    app.setApplicationName("hsiviewer")
    settings = QSettings()
    data = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.AppDataLocation)
    with ExitStack() as restore:
        restore.callback(sys.setswitchinterval, sys.getswitchinterval())
        restore.callback(gc.unfreeze)
        if gc.isenabled():
            restore.callback(gc.enable)
        restore.callback(prepare(settings.value("theme", THEMES[0])).timer.stop)
        workspace = Workspace(settings, Path(data, "recipes"))
        start(workspace)
        return _show(MainWindow(workspace), restore)


def _show(window: MainWindow, restore: ExitStack) -> int:
    def show_fault(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        traceback.print_exception(kind, error, trace)
        window.banner.say(
            f"HSI Viewer met a fault of its own ({kind.__name__}: {error}). Your work is kept.", "error"
        )

    restore.callback(setattr, sys, "excepthook", sys.excepthook)
    sys.excepthook = show_fault
    for interruption in (signal.SIGINT, signal.SIGTERM):
        earlier = signal.signal(interruption, lambda *_: QTimer.singleShot(0, window.interrupt))
        restore.callback(signal.signal, interruption, earlier)
    window.show()
    # A notebook may be running Qt's loop already, and may have other windows that must stay open.
    thread = QThread.currentThread()
    loop = QEventLoop() if thread and thread.loopLevel() else QApplication
    window.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    window.destroyed.connect(lambda: loop.exit(0))
    return loop.exec()


def prepare(theme: str) -> GarbageCollector:
    """Set the process up to hold a window."""
    apply_theme(theme)
    sys.setswitchinterval(0.0005)  # a repaint takes the interpreter back from the workers many times
    gc.freeze()  # or each full collection would walk every imported module
    # Qt objects must die on this thread. The collector's timer also lets Python see signals.
    return GarbageCollector(interval=0.5)


@cache  # the application must outlive every window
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
