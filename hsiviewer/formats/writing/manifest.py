"""A hidden list of what was written to a folder, by which our files are told from the user's."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

CHECKSUMS = TypeAdapter(dict[str, int | None])


@dataclass(frozen=True)
class Manifest:
    name: str

    def write(self, folder: Path) -> None:
        """Of everything now in the folder."""
        checksums = {file.name: _checksum(file) for file in sorted(folder.iterdir())}
        (folder / self.name).write_bytes(CHECKSUMS.dump_json(checksums))

    def read(self, folder: Path) -> dict[str, int | None]:
        try:
            return CHECKSUMS.validate_json((folder / self.name).read_bytes())
        except (OSError, ValidationError):
            return {}

    def untouched(self, folder: Path, names: Iterable[str]) -> list[Path]:
        """Those of these files that we wrote, and that nobody has changed since."""
        checksums = self.read(folder)
        listed = [folder / name for name in names if name in checksums]
        return [file for file in listed if _checksum(file) == checksums[file.name]]


def _checksum(file: Path) -> int | None:
    try:
        return zlib.crc32(file.read_bytes())
    except OSError:
        return None
