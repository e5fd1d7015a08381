"""Exporting a project: one of its scenes in full, or the objects of all of them."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from hsiviewer.analysis.detection.run import run
from hsiviewer.analysis.export.campaign import Campaign, marked_truth
from hsiviewer.analysis.export.campaign_files import CAMPAIGN_KINDS, CampaignFiles
from hsiviewer.analysis.export.export import export, export_plan
from hsiviewer.analysis.export.folder import Plan
from hsiviewer.analysis.export.kinds import EXPORTS, named_kinds, skipped_notes
from hsiviewer.analysis.export.objects import Include, included
from hsiviewer.analysis.project.project import Project
from hsiviewer.analysis.project.scene import ProjectScene
from hsiviewer.analysis.project.scoring import recipe_on
from hsiviewer.analysis.project.unavailable import UnavailableDetector
from hsiviewer.errors import InputError
from hsiviewer.formats.regions.features import listed
from hsiviewer.imaging.cube import Cube
from hsiviewer.work import Work

RESCORED = (
    "The settings have changed since this scene's candidates were stored, so it was scored again. "
    "Its findings are as you left them, but its other detections may differ from those in the gallery."
)


class Exported(NamedTuple):
    files: list[Path]
    notes: list[str]  # sentences on what was left out, and why


def export_project(
    project: Project | str | os.PathLike[str],
    folder: str | os.PathLike[str],
    *,
    scene: str | None = None,
    include: Include = "all",
    kinds: Iterable[str] | None = None,
    legend: bool = False,
    force: bool = False,
    work: Work | None = None,
) -> Exported:
    """Exports a project with its findings, and returns the `files` and some `notes`.

    One scene is scored again, and gives every kind of file. The scenes of a campaign are not: their stored
    detections and their findings go into one table, and each gets a mask and a figure. Findings are exported
    even if their cube is gone. The other arguments are those of `export`.

    Args:
        project: A Project, or its file.
        scene: The name of one scene to export by itself. The default is all of them.

    Example:
        hsiviewer.run_batch(["lines/first.hdr", "lines/second.hdr"], result.recipe, "campaign")
        files, notes = hsiviewer.export_project("campaign/campaign.hsiproj", "found", include="not-rejected")
    """
    work = work or Work()
    folder = Path(folder)
    project = project if isinstance(project, Project) else Project.load(project)
    scenes = project.scenes if scene is None else [_named(project, scene)]
    kinds = named_kinds(kinds)
    if len(scenes) > 1:
        return _export_stored(project, scenes, folder, include, kinds, force, work)
    [only] = scenes
    try:
        cube = _runnable_cube(project, only)
    except InputError as error:
        if not (only.reviews or only.candidates):
            raise
        files, notes = _export_stored(project, scenes, folder, include, kinds, force, work)
        return Exported(files, [f"The scene could not be scored again. {error}", *notes])
    export_plan(folder, kinds, cube, included(only.reviews, include)).check(force)
    result = run(cube, recipe_on(project, only, cube), work.part(0, 0.9))
    files = export(
        result,
        folder,
        kinds=kinds,
        reviews=only.reviews,
        include=include,
        truth=marked_truth(only, cube.shape),
        legend=legend,
        force=force,
        composite=only.view.composite,
        style=only.view.style,
        work=work.part(0.9, 1),
    )
    rescored = [RESCORED] if only.is_stale(project.method_digest) else []
    return Exported(files, [*rescored, *skipped_notes(kinds, cube), *result.notes])


def _named(project: Project, name: str) -> ProjectScene:
    names = project.names
    for scene in project.scenes:
        if name in (names[scene.id], scene.id):
            return scene
    raise InputError(f"The project has no scene named {name!r}; choose among {listed(list(names.values()))}.")


def _runnable_cube(project: Project, scene: ProjectScene) -> Cube:
    if isinstance(project.method.detector, UnavailableDetector):
        raise InputError(project.method.detector.refusal)
    return scene.open_cube()


def _export_stored(
    project: Project,
    scenes: Sequence[ProjectScene],
    folder: Path,
    include: str,
    kinds: list[str],
    force: bool,
    work: Work,
) -> Exported:
    if not set(kinds) & set(CAMPAIGN_KINDS):
        raise InputError(f"Those kinds need one scene's scores; choose among {', '.join(CAMPAIGN_KINDS)}.")
    campaign = Campaign(project, scenes, include, work.part(0, 0.2))
    files = CampaignFiles(campaign, kinds, replace(work, progress=None))
    reviews = included([review for scene in scenes for review in scene.reviews], include)
    plan = Plan(folder, list(files.writers), reviews, [scene.cube for scene in project.scenes if scene.cube])
    plan.check(force)
    with plan.writing(force) as scratch:
        for done, (name, write) in enumerate(files.writers.items()):
            work.report(0.2 + 0.8 * done / len(files.writers))
            write(scratch / name)
        work.report(1.0)
    lacking = [kind for kind in kinds if kind not in CAMPAIGN_KINDS and not EXPORTS[kind].default]
    notes = [f"These kinds need one scene's scores, and are not written: {', '.join(lacking)}."]
    return Exported(plan.files, files.notes + (notes if lacking else []))
