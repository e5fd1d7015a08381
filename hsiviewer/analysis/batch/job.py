"""What a campaign does with one file, here or on another machine."""

import hashlib
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from hsiviewer.algorithms.memory import Memory
from hsiviewer.analysis.detection.run import reused_model, run
from hsiviewer.analysis.export.export import MANIFEST, export
from hsiviewer.analysis.recipe.adaptation import adapt, open_for
from hsiviewer.analysis.recipe.recipe import Recipe
from hsiviewer.analysis.recipe.scene import relative_path
from hsiviewer.errors import OUT_OF_MEMORY, Cancelled, InputError
from hsiviewer.formats.writing.files import staged
from hsiviewer.version import __version__
from hsiviewer.work import Work

RECEIPT = ".batch.json"
_fitting = threading.Lock()
_fitted: dict[str, Memory] = {}  # the latest only


@dataclass(frozen=True)
class Outcome:
    file: Path
    folder: Path
    status: Literal["done", "resumed", "failed"]
    detections: int | None = None
    message: str = ""  # why it failed, or the run's notes
    flagged_pixels: int | None = None
    threshold: float | None = None


class Receipt(BaseModel):
    """Left in a file's folder once it is finished. Paths lead from that folder, so a campaign can move."""

    file: str
    job: str
    inputs: dict[str, tuple[int, int] | None]
    exported: dict[str, int | None]
    detections: int
    message: str
    flagged_pixels: int
    threshold: float | None

    @classmethod
    def of(cls, folder: Path) -> "Receipt | None":
        try:
            return cls.model_validate_json((folder / RECEIPT).read_bytes())
        except (OSError, ValidationError):
            return None

    def outcome(self, file: Path, folder: Path, status: Literal["done", "resumed"]) -> Outcome:
        return Outcome(
            file, folder, status, self.detections, self.message, self.flagged_pixels, self.threshold
        )


@dataclass(frozen=True)
class Job:
    recipe: Recipe
    kinds: tuple[str, ...]
    inputs: tuple[Path, ...]  # further files that must not be overwritten
    model_stamps: tuple[tuple[int, int] | None, ...] = ()  # of the files of a reused model's scene

    @property
    def digest(self) -> str:
        """Changes with anything but the file itself that could change its results."""
        parts = __version__, self.recipe.to_json(), self.kinds, self.model_stamps
        return hashlib.sha256(repr(parts).encode()).hexdigest()

    def finished(self, file: Path, folder: Path) -> Outcome | None:
        """The earlier outcome, if job, inputs and outputs are all as they were."""
        receipt = Receipt.of(folder)
        if receipt is None or (receipt.file, receipt.job) != (relative_path(file, folder), self.digest):
            return None
        unchanged = all(stamp(folder.resolve() / name) == found for name, found in receipt.inputs.items())
        intact = MANIFEST.read(folder) == receipt.exported and all(
            (folder / name).is_file() for name in receipt.exported
        )
        return receipt.outcome(file, folder, "resumed") if unchanged and intact else None

    def run(self, file: Path, folder: Path, work: Work | None = None) -> Outcome:
        """A failure is an outcome too, so that one file cannot end a campaign."""
        try:
            return self._run(file, folder, work or Work()).outcome(file, folder, "done")
        except Cancelled:
            raise
        except Exception as error:
            return failure(file, folder, error)

    def _run(self, file: Path, folder: Path, work: Work) -> Receipt:
        cube = open_for(self.recipe.setup, file)
        inputs = {relative_path(path, folder): stamp(path) for path in cube.files}  # before they are read
        recipe, notes = adapt(self.recipe, cube, among_many=True)
        if recipe.method.needs_target_regions and not recipe.training_setup.has("target"):
            raise InputError("The recipe has no target regions on this scene; reuse its model instead.")
        memory = self.fitted(work.part(0, 0)) if recipe.fitted_on else None
        result = run(cube, recipe, work.part(0, 0.9), memory=memory).with_notes(notes)
        export(result, folder, kinds=self.kinds, inputs=self.inputs, work=work.part(0.9, 1))
        receipt = Receipt(
            file=relative_path(file, folder),
            job=self.digest,
            inputs=inputs,
            exported=MANIFEST.read(folder),
            detections=len(result.detections),
            message=" ".join(result.notes),
            flagged_pixels=result.flagged,
            threshold=result.summary()["threshold"],
        )
        with staged(folder) as scratch:
            (scratch / RECEIPT).write_text(receipt.model_dump_json(), "utf-8")
        return receipt

    def fitted(self, work: Work) -> Memory:
        """Returns a memory of the reused model. A model cannot travel, so each process fits it once."""
        with _fitting:
            if self.digest not in _fitted:
                forget_model()
            memory = _fitted.setdefault(self.digest, Memory())
            reused_model(self.recipe, work, memory).own_result(work)
            return memory


def forget_model() -> None:
    _fitted.clear()


def failure(file: Path, folder: Path, error: BaseException) -> Outcome:
    message = str(error) if isinstance(error, InputError) else f"It failed unexpectedly: {error!r}."
    return Outcome(
        file, folder, "failed", message=OUT_OF_MEMORY if isinstance(error, MemoryError) else message
    )


def stamp(file: Path) -> tuple[int, int] | None:
    """Its size and the time of its last change."""
    try:
        found = file.stat()
    except OSError:
        return None
    return found.st_size, found.st_mtime_ns
