"""Campaigns: one recipe over many files."""

import os
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import closing, suppress
from itertools import chain, count
from pathlib import Path

from hsiviewer.analysis.batch.cluster import run_on_cluster
from hsiviewer.analysis.batch.job import Job, Outcome, Receipt, forget_model, stamp
from hsiviewer.analysis.batch.summary import MERGED, SUMMARY, write_summary
from hsiviewer.analysis.detection.run import check_reusable, open_scene
from hsiviewer.analysis.export.export import named_kinds
from hsiviewer.analysis.recipe.recipe import Recipe
from hsiviewer.analysis.recipe.scene import found_path, real_path
from hsiviewer.errors import InputError
from hsiviewer.formats import open_cube
from hsiviewer.formats.writing.files import protect, staged
from hsiviewer.work import Work

__all__ = ["MERGED", "SUMMARY", "Outcome", "run_batch"]


def run_batch(
    files: Iterable[str | os.PathLike[str]],
    recipe: Recipe,
    out: str | os.PathLike[str],
    *,
    reuse_model: bool = False,
    scheduler: str | None = None,
    kinds: Iterable[str] | None = None,
    inputs: Iterable[Path] = (),
    work: Work | None = None,
    on_file: Callable[[Outcome], object] | None = None,
) -> list[Outcome]:
    """Export each file's result to a folder of its own in `out`, and then sum them up there.

    A file that fails does not stop the rest, and one that an earlier call finished is not redone.
    `on_file` hears each outcome, on the caller's thread. `inputs` are never overwritten.
    """
    out, work, paths, inputs = Path(out), work or Work(), _distinct(files), tuple(map(real_path, inputs))
    if not paths:
        raise InputError("There are no files to run; choose at least one.")
    recipe = recipe.reusing_model() if reuse_model else recipe
    recipe.check_rule()
    check_reusable(recipe)
    model_files = open_scene(recipe.fitted_on).files if recipe.fitted_on else ()
    chosen = named_kinds([*named_kinds(kinds), "gpkg"])  # the merged GeoPackage is made of each file's
    job = Job(recipe, tuple(chosen), (*inputs, *model_files), tuple(map(stamp, model_files)))
    protect([out / SUMMARY, out / MERGED], [*paths, *inputs])
    with staged(out):
        pass  # a folder that cannot be written is better found now than after the first run
    folders, outcomes = _folders(paths, out), {}
    with closing(_outcomes(job, folders, scheduler, work.part(0, 0.98))) as coming:
        for outcome in coming:
            outcomes[outcome.file] = outcome
            if on_file:
                on_file(outcome)
    ordered = [outcomes[path] for path in paths]
    write_summary(ordered, out)
    work.report(1.0)
    return ordered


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
            yield job.run(file, folder, work.part(done / len(pending), (done + 1) / len(pending)))
    finally:
        forget_model()


def _distinct(files: Iterable[str | os.PathLike[str]]) -> list[Path]:
    """Each cube once, though a pattern such as `line*` names both a header and its data."""
    paths: dict[Path, Path] = {}
    for file in (Path(file).expanduser() for file in files):
        paths.setdefault(real_path(file), file)
    for header in [path for path in paths if path.suffix.lower() in (".hdr", ".xml")]:
        if header not in paths:  # it went as another's companion
            continue
        with suppress(Exception):  # a bad file is reported in its turn
            for companion in {*map(real_path, open_cube(header).files)} - {header}:
                paths.pop(companion, None)
    return list(paths.values())


def _folders(files: list[Path], out: Path) -> dict[Path, Path]:
    """A file keeps the folder that it had before, whatever other files of its name join the campaign."""
    owners = {
        folder: found_path(receipt.file, folder)
        for folder in sorted(out.glob("*/"))
        if (receipt := Receipt.of(folder))
    }
    earlier = {file: folder for folder, file in owners.items()}
    # Some file systems ignore case.
    taken = {SUMMARY, MERGED, *(folder.name.casefold() for folder in owners)}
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
