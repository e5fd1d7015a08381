from pathlib import Path
from typing import Any, get_args

import click

from hsiviewer.algorithms.detectors import DEFAULT_DETECTOR, DETECTORS, make_detector
from hsiviewer.analysis.assessment.evaluation import EVALUATION_LABELS
from hsiviewer.analysis.detection import run
from hsiviewer.analysis.detection.result import FIGURE_LABELS, Result, readable
from hsiviewer.analysis.export.export import export, export_plan
from hsiviewer.analysis.export.kinds import skipped_notes
from hsiviewer.analysis.export.report import evaluation_of
from hsiviewer.analysis.recipe.adaptation import open_for
from hsiviewer.analysis.recipe.method import Rule
from hsiviewer.analysis.recipe.recipe import Recipe
from hsiviewer.cli.mends import MendOptions, mend_options
from hsiviewer.cli.options import (
    area_files,
    area_regions,
    band_indexes,
    export_option,
    force_option,
    out_option,
)
from hsiviewer.cli.parameters import parameter_options
from hsiviewer.cli.spectra import chosen_spectra, spectra_options
from hsiviewer.cli.terminal import json_option, print_facts, print_json, progress_bar, variable_option
from hsiviewer.formats import open_cube
from hsiviewer.formats.regions.files import read_area, read_regions
from hsiviewer.formats.spectra.library import library_files
from hsiviewer.imaging.cube import Cube, band_ranges
from hsiviewer.imaging.demo.scene import DEMO_REGIONS, demo_cube
from hsiviewer.imaging.region import Region, Role

AREA_HELP = "A region file, a mask image, or rows and columns from 0 such as 0:40,10:90. May be repeated."


@click.command()
@click.argument("file", type=Path, required=False)
@out_option
@click.option("--demo", is_flag=True, help="Use the synthetic scene and its regions in place of FILE.")
@variable_option
@click.option(
    "--detector", metavar="NAME", help=f"One of {', '.join(DETECTORS)}. [default: {DEFAULT_DETECTOR}]"
)
@click.option(
    "--recipe", "recipe_file", type=Path, metavar="FILE", help="A saved recipe, which other options amend."
)
@click.option("--background", multiple=True, metavar="AREA", help=f"Ground to learn from. {AREA_HELP}")
@click.option("--target", multiple=True, metavar="AREA", help="Examples to search for, or for the SVM.")
@spectra_options
@click.option("--search", multiple=True, metavar="AREA", help="Search only here.")
@click.option("--ignore", multiple=True, metavar="AREA", help="Ignore this area: neither list nor learn it.")
@click.option("--exclude", multiple=True, metavar="AREA", help="Search this area, but do not learn from it.")
@click.option(
    "--mask",
    metavar="TEXT",
    help='Leave out the pixels where this band math is true, such as "R860 / R650 > 3". '
    "Ready-made ones are vegetation, water, shadow and cloud.",
)
@click.option("--learnt", multiple=True, metavar="AREA", help="False alarms to weigh heavily as background.")
@click.option(
    "--regions", "region_file", type=Path, metavar="FILE", help="Regions, with the roles that the file gives."
)
@click.option(
    "--bands", metavar="LIST", help="Band numbers from 1, such as 5-100,120. [default: all good bands]"
)
@mend_options
@click.option(
    "--sensor-corrections/--no-sensor-corrections",
    default=None,
    help="Correct hot samples, stripes, dropped lines and noise bands. [default: on for auto and similar]",
)
@click.option("--local-tile", type=int, metavar="PIXELS", help="Train locally, on tiles this wide.")
@click.option(
    "--rule", type=click.Choice(get_args(Rule)), help="How the threshold is set. [default: objects]"
)
@click.option("--sensitivity", type=float, metavar="0-100", help="From fewer objects to more. [default: 50]")
@click.option(
    "--rate",
    type=float,
    help="Instead, flag this share of the background regions, or of the scene if it has none.",
)
@click.option("--delta", type=float, help="The chance δ that the rate or bound fails. [default: 0.05]")
@click.option("--threshold", type=float, help="A score, for the manual rule.")
@click.option("--min-pixels", type=int, metavar="COUNT", help="List no smaller objects. [default: 1]")
@click.option("--max-pixels", type=int, metavar="COUNT", help="List no larger objects.")
@click.option("--seed", type=int, help="For thinning and random subsets. [default: 0]")
@click.option(
    "--truth",
    "truth_file",
    type=Path,
    metavar="FILE",
    help="The real anomalies, to evaluate against. [default: the cube's own, if any]",
)
@export_option
@click.option("--legend", is_flag=True, help="Put a legend under overlay.png.")
@force_option
@json_option
def detect(
    file: Path | None,
    out: Path,
    demo: bool,
    variable: str | None,
    detector: str | None,
    recipe_file: Path | None,
    region_file: Path | None,
    library_file: Path | None,
    materials: tuple[str, ...],
    bands: str | None,
    truth_file: Path | None,
    kinds: list[str],
    legend: bool,
    force: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Score a cube, and write the results to a folder."""
    if demo == bool(file):
        raise click.UsageError("Give either a FILE or --demo.")
    recipe = (
        Recipe.load(recipe_file) if recipe_file else Recipe().changed(regions=DEMO_REGIONS if demo else ())
    )
    if detector and detector != recipe.method.detector.name:
        recipe = recipe.with_detector(make_detector(detector))
    library = chosen_spectra(library_file, materials)
    if library and detector and not recipe.method.detector.takes_spectra:
        raise click.UsageError(
            f"{detector} takes no spectra; leave --detector out, or choose one that searches."
        )
    cube = (
        demo_cube()
        if file is None
        else open_cube(file, variable)
        if variable
        else open_for(recipe.setup, file)
    )
    mending = MendOptions.taken_from(options)
    areas = {role: options.pop(role) for role in get_args(Role)}
    inputs = [*mending.files, *filter(None, [recipe_file, region_file, truth_file])]
    inputs += library_files(library_file) if library_file else []
    inputs += area_files(area for given in areas.values() for area in given)
    export_plan(out, kinds, cube, inputs=inputs).check(force)

    notes = skipped_notes(kinds, cube)
    regions = _regions(cube, region_file, areas, notes)
    truth = read_area(truth_file, cube) if truth_file else None
    drawn: dict[str, Any] = {}
    for region in regions:
        drawn.setdefault(region.role, []).append(region)
    kept = any(region.role not in drawn for region in recipe.setup.regions)
    if recipe_file and recipe.setup.scene is None and (kept or recipe.setup.mends.masked):
        notes.append("The recipe does not name its scene, so its areas were applied pixel for pixel.")
    given = {
        name: None if value == "auto" and name != "rule" else value
        for name, value in options.items()
        if value is not None
    }
    with progress_bar("Detecting") as work:
        result = run.detect(
            cube,
            recipe,
            spectra=library,
            mends=mending.mends(cube),
            bands=band_indexes(bands),
            progress=work.part(0, 0.9).report,
            **drawn,
            **given,
        )
        evaluation = evaluation_of(result, truth)
        written = export(
            result,
            out,
            kinds=kinds,
            legend=legend,
            truth=truth,
            inputs=inputs,
            force=force,
            work=work.part(0.9, 1),
        )
    notes = result.cube.notes + notes + result.notes
    figures = evaluation and evaluation.figures()
    if as_json:
        print_json(
            result.summary() | {"evaluation": figures, "notes": notes, "files": list(map(str, written))}
        )
        return
    facts = _facts(result) | {EVALUATION_LABELS[name]: value for name, value in (figures or {}).items()}
    print_facts(facts | {"Written": f"{out}: {', '.join(path.name for path in written)}"}, notes)


detect.params += parameter_options()


def _regions(cube: Cube, file: Path | None, areas: dict[Role, list[str]], notes: list[str]) -> list[Region]:
    found = [read_regions(file, cube)] if file else []
    found += [area_regions(area, cube, role) for role, given in areas.items() for area in given]
    notes += [note for _, said in found for note in said]
    return [region for regions, _ in found for region in regions]


def _facts(result: Result) -> dict[str, object]:
    settings = ", ".join(
        f"{name} {readable('auto' if value is None else value)}" for name, value in result.settings.items()
    )
    facts: dict[str, object] = {
        "Detector": f"{result.method.detector.name} ({settings})",
        "Bands": len(result.bands),
    }
    facts |= {FIGURE_LABELS[name]: value for name, value in result.figures().items()}
    if result.band_weights is not None:
        facts["Chosen bands"] = band_ranges(result.chosen_bands)
    return facts | {
        "Threshold": f"{result.threshold:.6g} ({result.recipe.resolved_rule})",
        "Flagged pixels": result.flagged,
        "Detections": len(result.detections) or result.empty_list_advice,
    }
