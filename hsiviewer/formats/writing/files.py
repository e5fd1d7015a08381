"""Writing files so that a failure never leaves half of one, or harms an input."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from hsiviewer.errors import InputError

SCRATCH = ".writing-"


@contextmanager
def staged(folder: Path, remove: Iterable[Path] = ()) -> Iterator[Path]:
    """A scratch folder whose files move into `folder` once all are written, as those of `remove` go."""
    new = False
    try:
        new = not folder.exists()
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=SCRATCH, dir=folder) as scratch:
            yield Path(scratch)
            _swap(Path(scratch), folder, list(remove))
    except OSError as error:
        raise _unwritable(folder, error) from None
    finally:
        if new:
            with suppress(OSError):
                folder.rmdir()  # only if nothing arrived


def check_writable(folder: Path) -> None:
    """For refusing before a long run, and not after it."""
    try:
        nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        tempfile.TemporaryDirectory(prefix=SCRATCH, dir=nearest).cleanup()
    except OSError as error:
        raise _unwritable(folder, error) from None


def _unwritable(folder: Path, error: OSError) -> InputError:
    return InputError(f"Cannot write to {folder} ({error.strerror or error}); choose another folder.")


def _swap(scratch: Path, folder: Path, remove: list[Path]) -> None:
    """All or nothing: a file that another program holds open must not leave old and new ones mixed."""
    arrivals = {file: folder / file.name for file in sorted(scratch.iterdir())}
    leaving = [path for path in dict.fromkeys([*arrivals.values(), *remove]) if path.is_file()]
    if len(arrivals) == 1 and not remove:
        leaving = []  # one rename replaces it, so that not even a crash finds it missing
    with ExitStack() as undo:
        for path in leaving:
            aside = scratch / f"{path.name}.old"
            undo.callback(_move_back, aside, path)
            path.replace(aside)
        for file, path in arrivals.items():
            if not path.exists():
                undo.callback(_move_back, path, file)
            file.replace(path)
        undo.pop_all()


def _move_back(moved: Path, origin: Path) -> None:
    with suppress(FileNotFoundError):  # it had not moved yet
        moved.replace(origin)


def clear_scratch(folder: Path) -> None:
    """Remove what a killed process left. Nothing else may be writing to this folder."""
    for scratch in folder.glob(f"{SCRATCH}*"):
        shutil.rmtree(scratch, ignore_errors=True)


def is_among(path: Path, files: Iterable[Path]) -> bool:
    return path.exists() and any(file.exists() and path.samefile(file) for file in files)


def protect(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    inputs = list(inputs)
    for output in outputs:
        if is_among(output, inputs):
            raise InputError(f"{output} is an input and would be overwritten; choose another folder.")
