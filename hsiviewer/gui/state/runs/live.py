"""Running again whenever a setting changes."""

import time
from collections.abc import Callable

from PyQt6.QtCore import QObject, Qt, QTimer, pyqtSignal

DELAY_MS = 5
PATIENCE = 0.6  # seconds that a run may take to show something before a newer change cancels it


class LiveRerun(QObject):
    """`outdated` says whether the settings have changed since the last run was asked for."""

    due = pyqtSignal()
    switched = pyqtSignal()

    def __init__(self, parent: QObject, outdated: Callable[[], bool]) -> None:
        super().__init__(parent)
        self.on = True
        self._outdated = outdated
        self._wait_until = 0.0
        self._timer = QTimer(self)
        self._timer.setSingleShot(True)
        self._timer.setTimerType(Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._fire)

    @property
    def pending(self) -> bool:
        return self._timer.isActive()

    def switch(self, on: bool) -> None:
        self.on = on
        self.schedule()
        self.switched.emit()

    def schedule(self) -> None:
        if self.on and not self.pending and self._outdated():
            self._timer.start(DELAY_MS)

    def stop(self) -> None:
        self._timer.stop()

    def run_started(self) -> None:
        self.stop()
        self._wait_until = time.monotonic() + PATIENCE

    def run_answered(self) -> None:
        self._wait_until = 0.0

    def _fire(self) -> None:
        # Cancelling at every tick of a slider would never let an answer through.
        if time.monotonic() < self._wait_until:
            self._timer.start(DELAY_MS)
        elif self._outdated():
            self.due.emit()
