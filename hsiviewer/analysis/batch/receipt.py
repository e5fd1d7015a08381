"""What became of one file in a batch, and the record by which a later batch knows it."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel

from hsiviewer.analysis.project.scene import ProjectScene
from hsiviewer.errors import OUT_OF_MEMORY, InputError

RECEIPT = ".batch.json"
Stamp = tuple[int, int] | None


@dataclass(frozen=True)
class Outcome:
    """What `run_batch` did with one `file`, whose results are in `folder`.

    `status` is "resumed" if an earlier batch had finished it. `message` says why it failed, or gives the
    notes of its run. The counts and the threshold are None if it failed.

    Example:
        outcomes = hsiviewer.run_batch(["scene.hdr"], hsiviewer.Recipe(), "campaign")
        print([outcome.message for outcome in outcomes if outcome.status == "failed"])
    """

    file: Path
    folder: Path
    status: Literal["done", "resumed", "failed"]
    detections: int | None = None
    message: str = ""
    flagged_pixels: int | None = None
    threshold: float | None = None


class Receipt(BaseModel):
    """Left in a file's folder once it is finished. Paths lead from that folder, so a campaign can move."""

    file: str
    job: str
    exported: dict[str, int | None]
    detections: int
    message: str
    flagged_pixels: int
    threshold: float | None
    # Release 0.2 did not write the rest. Its receipts still say which file a folder belongs to.
    stamps: list[tuple[str, Stamp]] = []
    has_map: bool = True
    scene: ProjectScene | None = None

    @classmethod
    def of(cls, folder: Path) -> Self | None:
        try:
            return cls.model_validate(json.loads((folder / RECEIPT).read_bytes()))
        except (OSError, ValueError):
            return None

    def outcome(self, file: Path, folder: Path, status: Literal["done", "resumed"]) -> Outcome:
        return Outcome(
            file, folder, status, self.detections, self.message, self.flagged_pixels, self.threshold
        )


def failure(file: Path, folder: Path, error: BaseException) -> Outcome:
    return Outcome(file, folder, "failed", message=cause_of(error))


def cause_of(error: BaseException) -> str:
    if isinstance(error, MemoryError):
        return OUT_OF_MEMORY
    return str(error) if isinstance(error, InputError) else f"It failed unexpectedly: {error!r}."


def stamp(file: Path) -> Stamp:
    """Returns the file's size and the time of its last change."""
    try:
        found = file.stat()
    except OSError:
        return None
    return found.st_size, found.st_mtime_ns
