"""Writing files so that a failure never leaves half of one, or harms an input."""

import secrets
import shutil
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from hsiviewer.errors import InputError
from hsiviewer.formats.windows import cause_of, check_name
from hsiviewer.formats.writing.locks import PATIENCE, Busy, holding
from hsiviewer.work import Work

SCRATCH = ".writing-"
IN_USE = "in-use.lock"  # in a scratch folder, held for as long as its writer lives
TURN = ".writing.lock"  # held briefly, to make or clear scratch folders and to move files into place
RETRIES = (0.02, 0.1, 0.3)  # seconds; on Windows, a virus scanner holds each new file for a moment

Departures = Mapping[Path, Path | None]  # each file that must leave, and where it goes; None deletes it


@contextmanager
def staged(
    folder: Path, remove: Iterable[Path] = (), make_room: Callable[[], Departures] = dict
) -> Iterator[Path]:
    """Gives an empty folder to write in, whose files all move into `folder` when the block ends.

    The files of `remove` are deleted at that moment. `make_room` is called just before, while other writers
    wait. It may raise to call the whole write off. Scratch folders of killed writers are cleared.
    """
    with _existing(folder), _scratch(folder) as scratch:
        arrivals = scratch / "new"
        arrivals.mkdir()
        yield arrivals
        with holding(folder / TURN, folder):
            _swap(arrivals, folder, {**dict.fromkeys(remove), **make_room()})


@contextmanager
def locked(path: Path, *, patience: float = PATIENCE, work: Work | None = None) -> Iterator[None]:
    """Keeps out everyone else who locks this file or existing folder. It is not re-entrant.

    It waits up to `patience` seconds, or until `work` is cancelled, and then raises InputError. Writing
    through `staged` needs no lock, and is not held up by one.
    """
    lock_file = path / ".folder.lock" if path.is_dir() else path.with_name(f".{path.name}.lock")
    check_writable(lock_file.parent)
    with ExitStack() as stack:
        with _explained(lock_file.parent):
            stack.enter_context(holding(lock_file, path, patience, work))
        yield


def check_writable(folder: Path) -> None:
    """Raises InputError unless files can be made in the folder, or the folder itself can be made."""
    check_name(folder)
    with _explained(folder):
        nearest = next((path for path in (folder, *folder.absolute().parents) if path.exists()), folder)
        probe = _new_scratch(nearest)
        with suppress(OSError):  # another writer may have cleared it already
            probe.rmdir()


def is_among(path: Path, files: Iterable[Path]) -> bool:
    return path.exists() and any(file.exists() and path.samefile(file) for file in files)


def protect(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Raises InputError if an output is one of the inputs, or has a name that the system reserves."""
    inputs = list(inputs)
    for output in outputs:
        check_name(output)
        if is_among(output, inputs):
            raise InputError(f"{output} is an input and would be overwritten; choose another folder.")


@contextmanager
def _explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write to {folder} ({cause_of(error)}); choose another folder.") from None


@contextmanager
def _existing(folder: Path) -> Iterator[None]:
    """Makes the folder if need be, and removes it again if nothing arrives."""
    check_name(folder)
    with _explained(folder):
        is_new = not folder.exists()
        folder.mkdir(parents=True, exist_ok=True)
        try:
            yield
        finally:
            if is_new:
                with suppress(OSError):
                    folder.rmdir()


def _new_scratch(folder: Path) -> Path:
    # On Windows, tempfile would retry without end in a read-only folder. It would also make the folder
    # private, and the files moved out of it would stay so.
    scratch = folder / f"{SCRATCH}{secrets.token_hex(6)}"
    scratch.mkdir()
    return scratch


@contextmanager
def _scratch(folder: Path) -> Iterator[Path]:
    check_writable(folder)  # on Windows, a lock that cannot be made looks like one that is held
    with ExitStack() as stack:
        with holding(folder / TURN, folder):
            _clear_abandoned(folder)
            scratch = _new_scratch(folder)
            stack.callback(shutil.rmtree, scratch, ignore_errors=True)
            stack.enter_context(holding(scratch / IN_USE, folder))
        yield scratch


def _clear_abandoned(folder: Path) -> None:
    for scratch in folder.glob(f"{SCRATCH}*/"):
        with suppress(Busy, OSError):
            if (scratch / IN_USE).exists():
                with holding(scratch / IN_USE, folder, patience=0):
                    pass
            shutil.rmtree(scratch)


def _swap(arrivals: Path, folder: Path, departures: Departures) -> None:
    """Moves all or nothing, so that a file which another program holds open cannot mix old and new."""
    # A hidden manifest arrives first and leaves last. After a kill it thus describes whichever files remain.
    names = sorted(file.name for file in arrivals.iterdir())
    leaving = {**dict.fromkeys(folder / name for name in names), **departures}
    if len(names) == 1 and not departures:
        leaving = {}  # one rename replaces it, so that not even a crash finds it missing
    with ExitStack() as undo:
        for number, path in enumerate(sorted(filter(Path.is_file, leaving), reverse=True)):
            aside = leaving[path] or arrivals.with_name(f"old-{number}")
            aside.parent.mkdir(exist_ok=True)
            undo.callback(_move_back, aside, path)
            _move(path, aside, path)
        for name in names:
            path = folder / name
            if not path.exists():
                undo.callback(_move_back, path, arrivals / name)
            _move(arrivals / name, path, path)
        undo.pop_all()


def _move(source: Path, target: Path, named: Path) -> None:
    for wait in (0, *RETRIES):
        time.sleep(wait)
        with suppress(PermissionError):
            source.replace(target)
            return
    raise InputError(
        f"{named} is open in another program, or is protected; close it there, or choose another folder."
    )


def _move_back(moved: Path, origin: Path) -> None:
    if moved.exists():  # or else it had not moved yet
        moved.replace(origin)
