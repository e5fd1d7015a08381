"""Background work whose answers arrive on the window's thread."""

import os
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

from PyQt6.QtCore import QObject, pyqtSignal

from hsiviewer.errors import OUT_OF_MEMORY, Cancelled, InputError
from hsiviewer.work import Work, submit

Answer = TypeVar("Answer")
Post = Callable[[Callable[[], object]], None]
PROGRESS_INTERVAL = 0.15  # seconds; each report repaints, and so takes a core from the job
NICENESS = 10


def _give_way() -> None:
    """Lets the window's thread go first when the cores are full, as Windows and macOS do by themselves."""
    if sys.platform == "linux":  # where it applies to this thread, and to those that it starts
        os.nice(NICENESS)


class JobQueue(QObject):
    """Runs one job at a time. A new job cancels the one before, whose late answers are dropped."""

    changed = pyqtSignal()  # `busy` or `progress`
    _posted = pyqtSignal(object, object)

    def __init__(self, parent: QObject, label: str = "") -> None:
        super().__init__(parent)
        self.label = label
        self.progress = 0.0
        self._executor = ThreadPoolExecutor(1, "hsiviewer-job", _give_way)
        self._current: threading.Event | None = None  # the running job's cancel flag, and its identity
        self._closed = False
        self._posted.connect(self._deliver)

    @property
    def busy(self) -> bool:
        return self._current is not None

    def start(
        self,
        job: Callable[[Work, Post], Answer],
        done: Callable[[Answer], object],
        failed: Callable[[Exception], object],
    ) -> None:
        """`job` may `post` a function to run on the window's thread. `failed` hears of bad input."""
        if self._closed:
            return
        if self._current:
            self._current.set()
        cancel = self._current = threading.Event()
        post = partial(self._posted.emit, cancel)
        reported = 0.0
        due = 0.0

        def report(fraction: float) -> None:
            nonlocal reported, due
            if fraction >= reported + 0.01 and time.monotonic() >= due:
                reported = fraction
                due = time.monotonic() + PROGRESS_INTERVAL
                post(partial(self._advance, fraction))

        def work() -> None:
            outcome: Callable[[], object]
            try:
                if cancel.is_set():
                    return
                outcome = partial(done, job(Work(report, cancel), post))
            except Cancelled:
                return
            except (InputError, MemoryError) as error:
                outcome = partial(
                    failed, error if isinstance(error, InputError) else InputError(OUT_OF_MEMORY)
                )
            except Exception as error:
                outcome = partial(sys.excepthook, type(error), error, error.__traceback__)
            post(partial(self._finish, outcome))

        self._advance(0.0)
        try:
            submit(self._executor, work)
        except MemoryError:
            cancel.set()  # it stays in the executor's queue
            self._finish(partial(failed, InputError(OUT_OF_MEMORY)))

    def cancel(self) -> None:
        if self._current:
            self._current.set()
            self._finish(lambda: None)

    def close(self, wait_for_job: bool = False) -> None:
        self._closed = True
        if not wait_for_job:
            self.cancel()
        self._executor.shutdown()

    def _deliver(self, job: threading.Event, action: Callable[[], object]) -> None:
        if job is self._current:
            action()

    def _advance(self, fraction: float) -> None:
        self.progress = fraction
        self.changed.emit()

    def _finish(self, outcome: Callable[[], object]) -> None:
        self._current = None
        outcome()
        self.changed.emit()
