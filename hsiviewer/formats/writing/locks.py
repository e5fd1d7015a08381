"""Locks by which programs take turns to write. The system releases a lock when its holder dies."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hsiviewer.errors import InputError
from hsiviewer.work import Work

PATIENCE = 30.0  # seconds
POLL = 0.02  # seconds


class Busy(InputError):
    """Another program or thread holds the lock."""


@contextmanager
def holding(
    lock_file: Path, guarded: Path, patience: float = PATIENCE, work: Work | None = None
) -> Iterator[None]:
    """Holds the lock, and leaves no file behind. Raises Busy, naming `guarded`, after `patience` seconds."""
    from filelock import FileLock, Timeout

    lock = FileLock(lock_file)
    deadline = time.monotonic() + patience
    while not lock.is_locked:
        if work:
            work.check()
        try:
            lock.acquire(timeout=0)
        except Timeout:
            if time.monotonic() >= deadline:
                raise Busy(
                    f"Another program is writing to {guarded}; wait for it to finish, and try again."
                ) from None
            time.sleep(POLL)
    try:
        yield
    finally:
        # It is safe to remove only while it is held. Windows forbids that, and there filelock removes it.
        with suppress(OSError):
            lock_file.unlink()
        lock.release()
