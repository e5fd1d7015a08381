"""One recipe run on many files."""

import math
import os
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import closing
from itertools import chain, count
from pathlib import Path

from hsiviewer.analysis.batch.campaign import CAMPAIGN, update_campaign
from hsiviewer.analysis.batch.cluster import run_on_cluster
from hsiviewer.analysis.batch.files import cube_files
from hsiviewer.analysis.batch.job import Job, forget_model
from hsiviewer.analysis.batch.receipt import Outcome, Receipt, stamp
from hsiviewer.analysis.batch.summary import MERGED, SUMMARY, check_summary, write_summary
from hsiviewer.analysis.detection.run import check_reusable, open_scene
from hsiviewer.analysis.export.kinds import named_kinds
from hsiviewer.analysis.project.project import Project
from hsiviewer.analysis.project.store import store_of
from hsiviewer.analysis.recipe.recipe import Recipe
from hsiviewer.analysis.recipe.scene import found_path, real_path
from hsiviewer.errors import InputError
from hsiviewer.formats.references import is_reference
from hsiviewer.formats.writing.files import check_writable, locked, protect
from hsiviewer.formats.writing.locks import Busy
from hsiviewer.work import Work

__all__ = ["CAMPAIGN", "MERGED", "SUMMARY", "Outcome", "run_batch"]


def run_batch(
    files: Iterable[str | os.PathLike[str]],
    recipe: Recipe,
    out: str | os.PathLike[str],
    *,
    reuse_model: bool = False,
    scheduler: str | None = None,
    kinds: Iterable[str] | None = None,
    inputs: Iterable[Path] = (),
    force: bool = False,
    work: Work | None = None,
    on_file: Callable[[Outcome], object] | None = None,
    on_wait: Callable[[], object] = lambda: None,
) -> list[Outcome]:
    """Runs a recipe on many cubes, and gathers them in `out` as a summary and as `campaign.hsiproj`.

    Each file's result is exported to a folder of its own. A file that fails does not stop the rest, and one
    that an earlier call finished is not redone. No verdict in `out` is ever erased.

    Args:
        files: Cubes, folders of cubes, or patterns such as "lines/*.hdr".
        reuse_model: Whether to fit once, on the recipe's own scene, and not on each file.
        scheduler: The address of a dask.distributed scheduler, whose workers then run the files.
        kinds: Names from EXPORTS. The GeoPackage is always among them.
        inputs: Further files that must not be overwritten.
        force: Whether to move files that you made or edited to a subfolder, if they are in the way.
        on_file: Hears each outcome, on the caller's thread.
        on_wait: Is called if another batch is at work in `out`. This one then waits for its turn.

    Example:
        outcomes = hsiviewer.run_batch(["scene.hdr"], hsiviewer.Recipe(), "campaign")
        project = hsiviewer.Project.load("campaign/campaign.hsiproj")
    """
    out = Path(out)
    work = work or Work()
    has_references = bool(recipe.setup.mends.references)
    paths = [path for path in cube_files(files, work) if not (has_references and is_reference(path))]
    if not paths:
        raise InputError("There are no cubes to run; choose at least one file, or a folder that holds some.")
    job = _job(recipe.reusing_model() if reuse_model else recipe, kinds, inputs, force)
    protect([out / SUMMARY, out / MERGED, out / CAMPAIGN], [*paths, *job.inputs])
    check_writable(out)
    out.mkdir(parents=True, exist_ok=True)
    try:
        with locked(out, patience=0):
            pass
    except Busy:
        on_wait()
    with locked(out, patience=math.inf, work=work):
        if not force:
            check_summary(out)
        receipts = {folder: receipt for folder in sorted(out.glob("*/")) if (receipt := Receipt.of(folder))}
        folders = _folders(paths, out, receipts)
        outcomes: dict[Path, Outcome] = {}
        try:
            with closing(_outcomes(job, folders, scheduler, work.part(0, 0.98))) as coming:
                for outcome in coming:
                    outcomes[outcome.file] = outcome
                    if on_file:
                        on_file(outcome)
        finally:  # what a cancelled batch has finished can be reviewed
            if ordered := [outcomes[path] for path in paths if path in outcomes]:
                project = update_campaign(out, job.recipe, ordered)
        others = {folder: receipt for folder, receipt in receipts.items() if folder not in folders.values()}
        write_summary([*_earlier_outcomes(others, job, project), *ordered], out, force)
    work.report(1.0)
    return ordered


def _job(recipe: Recipe, kinds: Iterable[str] | None, inputs: Iterable[Path], force: bool) -> Job:
    recipe.check_rule()
    check_reusable(recipe)
    model_files = open_scene(recipe.fitted_on).files if recipe.fitted_on else ()
    chosen = named_kinds([*named_kinds(kinds), "gpkg"])  # the merged GeoPackage is made of each file's
    protected = (*map(real_path, inputs), *model_files)
    return Job(recipe, tuple(chosen), protected, tuple(map(stamp, model_files)), force)


def _outcomes(
    job: Job, folders: Mapping[Path, Path], scheduler: str | None, work: Work
) -> Generator[Outcome, None, None]:
    pending = {}
    for file, folder in folders.items():
        work.check()
        if earlier := job.finished(file, folder):
            yield earlier
        else:
            pending[file] = folder
    if not pending:
        return
    work = work.part(1 - len(pending) / len(folders), 1)
    if scheduler:
        yield from run_on_cluster(scheduler, job, pending, work)
        return
    try:
        if job.recipe.fitted_on:
            job.fitted(work.part(0, 0))  # if this fails, every file would
        for done, (file, folder) in enumerate(pending.items()):
            work.check()
            yield job.run(file, folder, work.part(done / len(pending), (done + 1) / len(pending)))
    finally:
        forget_model()


def _earlier_outcomes(receipts: Mapping[Path, Receipt], job: Job, project: Project) -> Iterator[Outcome]:
    """The summary also covers the files that other batches ran into this folder."""
    problems = {scene.cube: scene.problem for scene in project.scenes}
    for folder, receipt in receipts.items():
        file = found_path(receipt.file, folder)
        if problem := problems.get(receipt.scene.found_from(folder).cube if receipt.scene else file):
            yield Outcome(file, folder, "failed", message=problem)
            continue
        if receipt.job != job.digest:
            note = f"An earlier batch ran it, with other settings. {receipt.message}"
            receipt = receipt.model_copy(update={"message": note.strip()})
        yield receipt.outcome(file, folder, "resumed")


def _folders(files: list[Path], out: Path, receipts: Mapping[Path, Receipt]) -> dict[Path, Path]:
    """A file keeps the folder that it had before, whatever other files of its name join the campaign."""
    earlier = {found_path(receipt.file, folder): folder for folder, receipt in receipts.items()}
    # Some file systems ignore case.
    taken = {SUMMARY, MERGED, CAMPAIGN, store_of(Path(CAMPAIGN)).name}
    taken |= {folder.name.casefold() for folder in receipts}
    namesakes = Counter(file.stem.casefold() for file in files)
    folders = {}
    for file in files:
        if (folder := earlier.get(real_path(file))) is None:
            names = _names(real_path(file), namesakes[file.stem.casefold()] == 1)
            folder = out / next(name for name in names if name.casefold() not in taken)
            taken.add(folder.name.casefold())
        folders[file] = folder
    return folders


def _names(file: Path, unique: bool) -> Iterator[str]:
    stem = file.stem.strip(". ") or "file"
    longer = f"{file.parent.name}-{stem}"
    return chain([stem] if unique else [], [longer], (f"{longer}-{number}" for number in count(2)))
