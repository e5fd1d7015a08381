"""Noticing that a file has changed since a cube was opened from it."""

import os
import zlib
from pathlib import Path

from hsiviewer.errors import InputError

PIECES = 8
PIECE = 16 << 10  # bytes


class Source:
    """A file as it was when it was opened."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._status = path.stat()
        self._checksum = _checksum(path, self._status.st_size)

    def check(self) -> None:
        """Raises InputError if the file may no longer hold what it did."""
        try:
            status = self.path.stat()
            if _marks(status) == _marks(self._status):
                return
            if self._is_intact(status):
                self._status = status
                return
            shortened = status.st_size < self._status.st_size
        except OSError:
            shortened = True
        event = "moved, deleted or cut short" if shortened else "replaced or rewritten"
        raise InputError(f"{self.path.name} has been {event} since it was opened; open the cube again.")

    def _is_intact(self, status: os.stat_result) -> bool:
        """New permissions are harmless. So is a new date, if the checksum covers the whole file."""
        size = self._status.st_size
        rewritten = status.st_mtime_ns != self._status.st_mtime_ns
        if status.st_size != size or (rewritten and size > PIECES * PIECE):
            return False
        return _checksum(self.path, size) == self._checksum


def _marks(status: os.stat_result) -> tuple[int, ...]:
    # A copy can keep the date of its original, but it cannot keep the other two.
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


def _checksum(path: Path, size: int) -> int:
    """Returns a checksum of evenly spaced pieces of the file, which cover all of a small one."""
    checksum = 0
    with path.open("rb") as file:
        for start in range(0, size, max(PIECE, -(-size // PIECES))):
            file.seek(start)
            checksum = zlib.crc32(file.read(PIECE), checksum)
    return checksum
