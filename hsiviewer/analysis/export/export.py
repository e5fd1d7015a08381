"""Writing a result to a folder."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from hsiviewer.algorithms.arrays import Array
from hsiviewer.analysis.detection.result import Result
from hsiviewer.analysis.export.contents import Contents
from hsiviewer.analysis.export.folder import Plan
from hsiviewer.analysis.export.kinds import EXPORTS, Export, named_kinds
from hsiviewer.analysis.export.objects import Include, included
from hsiviewer.analysis.review.review import Review
from hsiviewer.imaging.cube import Cube
from hsiviewer.imaging.pictures.composite import Composite
from hsiviewer.imaging.pictures.overlay import OverlayStyle
from hsiviewer.work import Work

RECIPE = "recipe.json"


def export(
    result: Result,
    folder: str | os.PathLike[str],
    *,
    kinds: Iterable[str] | None = None,
    reviews: Sequence[Review] = (),
    include: Include = "all",
    truth: Array | None = None,
    legend: bool = False,
    force: bool = False,
    composite: Composite | None = None,
    style: OverlayStyle | None = None,
    spectra: Mapping[str, Array] | None = None,
    inputs: Iterable[Path] = (),
    work: Work | None = None,
) -> list[Path]:
    """Writes a result and its recipe to a folder, and returns the files.

    An untouched earlier export is replaced once all new files are ready. InputError is raised, and nothing
    changes, if that would overwrite a file of your own or erase verdicts that the new export lacks.

    Args:
        kinds: Names from EXPORTS. Those that do not apply to the cube are skipped.
        reviews: Findings. Each is exported with its own outline, whatever the threshold.
        include: Which objects the files hold: "all", "not-rejected" or "confirmed".
        truth: A (rows, cols) mask of the real anomalies, for the report. The default is the cube's own.
        legend: Whether to put a colour bar under overlay.png.
        force: Whether to move what is in the way to a subfolder, and write all the same.
        composite, style: How the scene and the scores are drawn.
        spectra: More named (bands,) spectra for spectra.csv.
        inputs: Files that must never be overwritten, besides the cube's.

    Example:
        van = hsiviewer.Review(row=41, col=18, verdict="confirmed", category="vehicle")
        hsiviewer.export(result, "vans", kinds=["csv", "figure"], reviews=[van], include="confirmed")
    """
    work = work or Work()
    kinds = named_kinds(kinds)
    reviews = tuple(reviews)
    plan = export_plan(Path(folder), kinds, result.cube, included(reviews, include), inputs)
    contents = Contents(
        result,
        reviews,
        include,
        composite,
        style or OverlayStyle(),
        legend,
        truth,
        spectra or {},
        replace(work, progress=None),
    )
    chosen = _applicable(kinds, result.cube)
    with plan.writing(force) as scratch:
        for done, kind in enumerate(chosen):
            work.report(done / len(chosen))
            kind.write(scratch / kind.files[0], contents)
        (scratch / RECIPE).write_text(result.recipe.to_json(plan.folder), "utf-8")
        work.report(1.0)
    return plan.files


def export_plan(
    folder: Path,
    kinds: Iterable[str] | None,
    cube: Cube,
    reviews: Sequence[Review] = (),
    inputs: Iterable[Path] = (),
) -> Plan:
    """Returns what an export of this cube would write. `reviews` are the findings that it would hold."""
    names = [name for kind in _applicable(kinds, cube) for name in kind.files]
    return Plan(folder, [*names, RECIPE], reviews, [*cube.files, *inputs])


def _applicable(kinds: Iterable[str] | None, cube: Cube) -> list[Export]:
    return [EXPORTS[name] for name in named_kinds(kinds) if EXPORTS[name].applies(cube)]
