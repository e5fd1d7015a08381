"""Writing files so that a failure never leaves half of one, or harms an input."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from hsiviewer.errors import InputError


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """A scratch folder whose files move into `folder` once all are written."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".writing-", dir=folder) as scratch:
            yield Path(scratch)
            for file in sorted(Path(scratch).iterdir()):
                file.replace(folder / file.name)
    except OSError as error:
        raise InputError(
            f"Cannot write to {folder} ({error.strerror or error}); choose another folder."
        ) from None


def protect(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    present = [source for source in inputs if source.exists()]
    for output in outputs:
        if output.exists() and any(output.samefile(source) for source in present):
            raise InputError(f"{output} is an input and would be overwritten; choose another folder.")
