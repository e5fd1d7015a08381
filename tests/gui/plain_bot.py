"""As much of pytest-qt's `qtbot` as `Analyst` needs, for processes that pytest did not start."""

import time
from contextlib import contextmanager

from PyQt6.QtTest import QTest


class PlainBot:
    wait = staticmethod(QTest.qWait)

    def waitUntil(self, done, timeout=60_000):
        end = time.monotonic() + timeout / 1000
        while not done():
            assert time.monotonic() < end
            QTest.qWait(2)

    @contextmanager
    def waitActive(self, window):
        yield
        QTest.qWaitForWindowActive(window)
