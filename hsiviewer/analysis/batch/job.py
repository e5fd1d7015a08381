"""What a batch does with one file, here or on another machine."""

import hashlib
import threading
from dataclasses import dataclass
from pathlib import Path

from hsiviewer.algorithms.memory import Memory
from hsiviewer.analysis.batch.campaign import campaign_method
from hsiviewer.analysis.batch.receipt import RECEIPT, Outcome, Receipt, Stamp, failure, stamp
from hsiviewer.analysis.batch.summary import DETECTIONS, is_damaged
from hsiviewer.analysis.detection.run import reused_model, run
from hsiviewer.analysis.export.export import RECIPE, export, export_plan
from hsiviewer.analysis.export.folder import MANIFEST
from hsiviewer.analysis.export.record import exported_reviews
from hsiviewer.analysis.project.project import Project
from hsiviewer.analysis.project.scoring import with_candidates
from hsiviewer.analysis.recipe.adaptation import adapt, open_for
from hsiviewer.analysis.recipe.recipe import Recipe
from hsiviewer.analysis.recipe.scene import relative_path
from hsiviewer.analysis.review.review import Review
from hsiviewer.errors import Cancelled, InputError
from hsiviewer.formats.writing.files import staged
from hsiviewer.formats.writing.json_text import json_text
from hsiviewer.imaging.cube import Cube
from hsiviewer.version import __version__
from hsiviewer.work import Work

CANDIDATES = ".candidates.dat"
_fitting = threading.Lock()
_fitted: dict[str, Memory] = {}  # the latest only


@dataclass(frozen=True)
class Job:
    recipe: Recipe
    kinds: tuple[str, ...]
    inputs: tuple[Path, ...]  # further files that must not be overwritten
    model_stamps: tuple[Stamp, ...] = ()  # of the files of a reused model's scene
    force: bool = False  # whether the user's own files may be moved out of the way

    @property
    def digest(self) -> str:
        """Changes with anything but the file itself that could change its results."""
        parts = __version__, self.recipe.to_json(), self.kinds, self.model_stamps
        return hashlib.sha256(repr(parts).encode()).hexdigest()

    def finished(self, file: Path, folder: Path) -> Outcome | None:
        """Returns the earlier outcome, if the job, its inputs and its outputs are all as they were."""
        receipt = Receipt.of(folder)
        if receipt is None or (receipt.file, receipt.job) != (relative_path(file, folder), self.digest):
            return None
        if any(stamp(folder.resolve() / name) != found for name, found in receipt.stamps):
            return None
        if MANIFEST.read(folder) != receipt.exported or is_damaged(folder / DETECTIONS):
            return None
        is_complete = all((folder / name).is_file() for name in (*receipt.exported, CANDIDATES))
        return receipt.outcome(file, folder, "resumed") if is_complete else None

    def run(self, file: Path, folder: Path, work: Work) -> Outcome:
        """A failure is an outcome too, so that one file cannot end a batch."""
        try:
            # A failure abandons its own work, and must not abandon that of the other files.
            return self._run(file, folder, Work(work.progress, work.cancel)).outcome(file, folder, "done")
        except Cancelled:
            raise
        except Exception as error:
            return failure(file, folder, error)

    def _run(self, file: Path, folder: Path, work: Work) -> Receipt:
        cube = open_for(self.recipe.setup, file)
        stamps = [(relative_path(path, folder), stamp(path)) for path in cube.files]  # before they are read
        self._check_folder(folder, cube)
        cube.scan(work.part(0, 0.1))  # or `adapt` would, where it cannot be cancelled
        recipe, notes = adapt(self.recipe, cube, among_many=True)
        if recipe.method.needs_target_regions and not recipe.training_setup.has("target"):
            raise InputError("The recipe has no target regions on this scene; reuse its model instead.")
        memory = self.fitted(work.part(0.1, 0.1)) if recipe.fitted_on else None
        result = run(cube, recipe, work.part(0.1, 0.85), memory=memory).with_notes(notes)
        references = result.cube.files[len(cube.files) :]  # their data files as well as their headers
        stamps += [(relative_path(path, folder), stamp(path)) for path in references]
        project = Project.of(
            result.cube, self.recipe.changed(method=campaign_method(self.recipe), setup=result.setup)
        )
        with staged(folder) as scratch:
            scene = with_candidates(
                project, project.scene, result, scratch / CANDIDATES, work.part(0.85, 0.9)
            )
            self._check_folder(folder, cube)
            # What is left to force aside is a damaged GeoPackage, or verdicts on a cube that has changed.
            export(
                result,
                folder,
                kinds=self.kinds,
                reviews=_verdicts_on(cube, folder),
                inputs=self.inputs,
                force=True,
                work=work.part(0.9, 1),
            )
            assert scene.candidates
            scene = scene.changed(candidates=scene.candidates.changed(path=folder / CANDIDATES))
            receipt = Receipt(
                file=relative_path(file, folder),
                job=self.digest,
                exported=MANIFEST.read(folder),
                detections=len(result.detections),
                message=" ".join(result.notes),
                flagged_pixels=result.flagged,
                threshold=result.summary()["threshold"],
                stamps=stamps,
                has_map=cube.crs is not None,
                scene=scene.relative_to(folder),
            )
            (scratch / RECEIPT).write_text(json_text(receipt, indent=None), "utf-8")
        return receipt

    def _check_folder(self, folder: Path, cube: Cube) -> None:
        """Raises InputError if the export would replace a file that the user has made or edited."""
        if not self.force:
            files = export_plan(folder, self.kinds, cube).files
            MANIFEST.check(folder, [file.name for file in files if not is_damaged(file)])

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


def _verdicts_on(cube: Cube, folder: Path) -> tuple[Review, ...]:
    """Returns the findings that were exported into this folder, if they were made on this cube."""
    try:
        scene = Recipe.load(folder / RECIPE).setup.scene
    except InputError:
        return ()
    return exported_reviews(folder) if scene and scene.is_of(cube) else ()
