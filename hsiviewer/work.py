"""Threads, progress and cancellation for every long job."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from hsiviewer.errors import Cancelled

Item = TypeVar("Item")
Answer = TypeVar("Answer")

_thread = threading.local()

# Once it has freed one large array, glibc keeps blocks of that size for reuse. Otherwise
# each block's temporaries go back to the kernel, and page faults cost a tenth of a run.
np.empty(31 << 20, np.uint8)


def core_count() -> int:
    """The cores that this process may use."""
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


class _SerialBlas:
    """Holds BLAS to one thread while any job runs, since jobs fill the cores themselves.

    The limit is process-wide and jobs overlap, so the last one to leave lifts it.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0
        self._limit = ExitStack()
        self._controller = cache(ThreadpoolController)

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._holders:
                self._limit.enter_context(self._controller().limit(limits=1, user_api="blas"))
            self._holders += 1
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                if not self._holders:
                    self._limit.close()


serial_blas = _SerialBlas()


def submit(pool: ThreadPoolExecutor, job: Callable[[], Answer]) -> Future[Answer]:
    """Starts a job in the pool. Raises MemoryError if the system has no room for its thread."""
    try:
        return pool.submit(job)
    except RuntimeError as error:
        raise MemoryError from error


def _in_worker() -> bool:
    return getattr(_thread, "is_worker", False)


@dataclass(frozen=True)
class Work:
    """One job's link to its caller. `progress` hears a fraction, on the caller's thread only."""

    progress: Callable[[float], object] | None = None
    cancel: threading.Event | None = None
    _abandoned: threading.Event = field(default_factory=threading.Event)

    def check(self) -> None:
        if self._abandoned.is_set() or (self.cancel and self.cancel.is_set()):
            raise Cancelled

    def report(self, fraction: float) -> None:
        if self.progress and not _in_worker():
            self.progress(fraction)
        self.check()

    def part(self, start: float, end: float) -> "Work":
        """The same job, for a stage that spans this range of its progress."""
        return replace(self, progress=lambda done: self.report(min(end, start + done * (end - start))))

    def map(self, job: Callable[[Item], Answer], items: Sequence[Item]) -> list[Answer]:
        """Run independent pieces of one step on all cores."""
        return list(replace(self, progress=None).stream(job, items))

    def stream(self, job: Callable[[Item], Answer], items: Sequence[Item]) -> Iterator[Answer]:
        """Yield the answers in order, with progress, holding only a few at a time."""

        def checked(item: Item) -> Answer:
            self.check()
            return job(item)

        inline = len(items) < 2 or _in_worker()
        answers = map(checked, items) if inline else self._threaded(checked, items)
        for done, answer in enumerate(answers, 1):
            yield answer
            self.report(done / len(items))

    def _threaded(self, job: Callable[[Item], Answer], items: Sequence[Item]) -> Iterator[Answer]:
        threads = core_count()
        pending: deque[Future[Answer]] = deque()
        mark = (_thread, "is_worker", True)
        with serial_blas(), ThreadPoolExecutor(threads, "hsiviewer", setattr, mark) as pool:
            try:
                for item in items:
                    pending.append(submit(pool, partial(job, item)))
                    if len(pending) > 4 * threads:
                        yield pending.popleft().result()
                while pending:
                    yield pending.popleft().result()
            except BaseException:
                self._abandoned.set()  # or the pool would finish its queue before letting go
                raise
