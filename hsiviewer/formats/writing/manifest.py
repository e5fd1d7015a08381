"""A hidden list of what was written to a folder, by which our files are told from the user's."""

import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from hsiviewer.errors import InputError
from hsiviewer.formats.writing.files import Departures, is_among, staged

CHECKSUMS = TypeAdapter(dict[str, int | None])
CHUNK = 1 << 20  # bytes
CURE = "choose another folder, or force the write, which moves {} to a subfolder"


class WouldLoseWork(InputError):
    """Writing would destroy something of the user's. `reason` says what, without the cure."""

    def __init__(self, reason: str, pronoun: str = "them") -> None:
        super().__init__(f"{reason}; {CURE.format(pronoun)}.")
        self.reason = reason


@dataclass(frozen=True)
class Manifest:
    """The checksums of one set of files, such as an export, kept beside them in a file of this `name`."""

    name: str

    def read(self, folder: Path) -> dict[str, int | None]:
        """Returns the checksum of each file by its name. A name that leads to another folder is ignored."""
        try:
            checksums = CHECKSUMS.validate_json((folder / self.name).read_bytes())
        except (OSError, ValidationError):
            return {}
        return {name: value for name, value in checksums.items() if Path(name).name == name}

    def untouched(self, folder: Path, names: Iterable[str]) -> list[Path]:
        """Returns those of these files that we wrote, and that nobody has changed since."""
        checksums = self.read(folder)
        listed = [folder / name for name in names if checksums.get(name) is not None]
        return [file for file in listed if _checksum(file) == checksums[file.name]]

    def foreign(self, folder: Path, names: Collection[str]) -> list[Path]:
        """Returns those of these files that exist, and that we did not write or somebody has changed."""
        ours = self.untouched(folder, names)
        return [file for name in names if (file := folder / name).is_file() and file not in ours]

    def check(self, folder: Path, names: Collection[str]) -> None:
        """Raises WouldLoseWork if writing these files would overwrite a foreign one."""
        _refuse(self.foreign(folder, names))

    @contextmanager
    def replacing(
        self,
        folder: Path,
        family: Collection[str],
        *,
        force: bool = False,
        inputs: Collection[Path] = (),
        precious: Callable[[], None] = lambda: None,
    ) -> Iterator[Path]:
        """Works as `staged` does, but replaces only what we wrote and nobody has changed.

        Args:
            family: Every name that such a set may hold. Untouched earlier files of these names are removed
                if the new set lacks them, unless they are among `inputs`.
            force: Whether to move what is in the way to a dated subfolder, and not raise WouldLoseWork.
            precious: Raises WouldLoseWork if even the untouched earlier files must not be lost.
        """
        checksums: dict[str, int | None] = {}

        def make_room() -> Departures:
            earlier = self.untouched(folder, {*family, *checksums})
            earlier = [file for file in earlier if not is_among(file, inputs)]
            kept = [
                file for file in self.foreign(folder, checksums) if _checksum(file) != checksums[file.name]
            ]
            if not force:
                _refuse(kept)
            try:
                precious()
            except WouldLoseWork:
                if not force:
                    raise
                kept += earlier
            shelf = _new_shelf(folder)
            return {**dict.fromkeys(earlier), **{file: shelf / file.name for file in kept}}

        with staged(folder, make_room=make_room) as scratch:
            yield scratch
            checksums |= {file.name: _checksum(file) for file in sorted(scratch.iterdir())}
            (scratch / self.name).write_bytes(CHECKSUMS.dump_json(checksums))


def _refuse(files: list[Path]) -> None:
    if not files:
        return
    names = ", ".join(file.name for file in files)
    reason = f"{files[0].parent} holds {names}, which you or another program made or edited"
    raise WouldLoseWork(reason, "it" if len(files) == 1 else "them")


def _new_shelf(folder: Path) -> Path:
    name = datetime.now().strftime("replaced-%Y-%m-%d")
    shelves = (folder / (f"{name}-{number}" if number > 1 else name) for number in count(1))
    return next(shelf for shelf in shelves if not shelf.exists())


def _checksum(file: Path) -> int | None:
    checksum = 0
    try:
        with file.open("rb") as stream:
            while chunk := stream.read(CHUNK):
                checksum = zlib.crc32(chunk, checksum)
    except OSError:
        return None
    return checksum
