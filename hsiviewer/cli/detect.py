import re
from pathlib import Path
from typing import Any, get_args

import click

from hsiviewer.algorithms.detectors import DEFAULT_DETECTOR, DETECTORS, make_detector
from hsiviewer.algorithms.detectors.parameters import declared
from hsiviewer.analysis import run
from hsiviewer.analysis.export import EXPORTS, export
from hsiviewer.analysis.recipe import Recipe, Rule
from hsiviewer.analysis.result import FIGURE_LABELS, Result
from hsiviewer.cli.detectors import flag
from hsiviewer.cli.terminal import (
    json_option,
    print_facts,
    print_json,
    progress_bar,
    readable,
    variable_option,
)
from hsiviewer.errors import InputError
from hsiviewer.formats import open_cube
from hsiviewer.formats.files import protect
from hsiviewer.formats.rasters import read_mask
from hsiviewer.imaging.cube import MOST_BANDS, Cube, band_ranges
from hsiviewer.imaging.demo import DEMO_REGIONS, demo_cube
from hsiviewer.imaging.region import Region
from hsiviewer.imaging.shapes import Rectangle

ROLES = ("background", "target", "exclude")
RECTANGLE = re.compile(r"(\d*):(\d*),\s*(\d*):(\d*)")
AREA_HELP = "A mask image, or rows and columns from 0 such as 0:40,10:90. May be repeated."


@click.command()
@click.argument("file", type=Path, required=False)
@click.option("--out", type=Path, required=True, metavar="DIR", help="The folder to write to.")
@click.option("--demo", is_flag=True, help="Use the synthetic scene and its regions in place of FILE.")
@variable_option
@click.option(
    "--detector", metavar="NAME", help=f"One of {', '.join(DETECTORS)}. [default: {DEFAULT_DETECTOR}]"
)
@click.option(
    "--recipe", "recipe_file", type=Path, metavar="FILE", help="A saved recipe, which other options amend."
)
@click.option("--background", multiple=True, metavar="AREA", help=f"Ground to learn from. {AREA_HELP}")
@click.option("--target", multiple=True, metavar="AREA", help="Examples for the SVM.")
@click.option("--exclude", multiple=True, metavar="AREA", help="Ground never to learn from.")
@click.option(
    "--bands", metavar="LIST", help="Band numbers from 1, such as 5-100,120. [default: all good bands]"
)
@click.option("--local-tile", type=int, metavar="PIXELS", help="Train locally, on tiles this wide.")
@click.option("--rule", type=click.Choice(get_args(Rule)), help="How the threshold is set. [default: auto]")
@click.option("--rate", type=float, help="The false-alarm rate, or the top share. [default: 0.001]")
@click.option("--delta", type=float, help="The chance δ that the rate or bound fails. [default: 0.05]")
@click.option("--threshold", type=float, help="A score, for the manual rule.")
@click.option("--seed", type=int, help="For thinning and random subsets. [default: 0]")
@json_option
def detect(
    file: Path | None,
    out: Path,
    demo: bool,
    variable: str | None,
    detector: str | None,
    recipe_file: Path | None,
    bands: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Score a cube, and write the scores, mask, overlay, detections and recipe."""
    if demo == bool(file):
        raise click.UsageError("Give either a FILE or --demo.")
    recipe = Recipe.load(recipe_file) if recipe_file else Recipe(regions=DEMO_REGIONS if demo else ())
    if detector and detector != recipe.detector.name:
        recipe = recipe.with_detector(make_detector(detector))
    cube = open_cube(file, variable) if file else demo_cube()
    inputs = [
        *cube.files,
        *(Path(area) for role in ROLES for area in options[role] if not RECTANGLE.fullmatch(area)),
    ]
    protect([out / name for name in EXPORTS], [*inputs, recipe_file] if recipe_file else inputs)
    options |= {role: [_area(text, cube) for text in options[role]] or None for role in ROLES}
    given = {
        name: None if value == "auto" and name != "rule" else value
        for name, value in options.items()
        if value is not None
    }
    with progress_bar("Detecting") as work:
        result = run.detect(cube, recipe, bands=_bands(bands), progress=work.part(0, 0.9).report, **given)
        written = export(result, out, work=work.part(0.9, 1))
    notes = cube.notes + result.notes
    if as_json:
        print_json(result.summary() | {"notes": notes, "files": [str(path) for path in written]})
    else:
        print_facts(_facts(result) | {"Written": f"{out}: {', '.join(path.name for path in written)}"}, notes)


detect.params += [
    click.Option([flag(name), name], metavar="|".join(parameter.choices) or "NUMBER", help=parameter.help)
    for name, parameter in {
        p.name: p for kind in reversed(DETECTORS.values()) for p in declared(kind)
    }.items()
]


def _area(text: str, cube: Cube) -> Region:
    if found := RECTANGLE.fullmatch(text):
        whole = (0, cube.shape[0], 0, cube.shape[1])
        top, bottom, left, right = (
            int(edge or default) for edge, default in zip(found.groups(), whole, strict=True)
        )
        return Region(name=text, shapes=(Rectangle(top=top, left=left, bottom=bottom, right=right),))
    if not Path(text).is_file():
        raise InputError(
            f"{text} is neither a file nor a rectangle; give a mask image, "
            "or rows and columns such as 0:40,10:90."
        )
    mask = read_mask(Path(text))
    if mask.shape != cube.shape[:2]:
        raise InputError(
            f"{text} has {mask.shape[0]} × {mask.shape[1]} pixels; give a mask of the cube's size, "
            f"{cube.shape[0]} × {cube.shape[1]}."
        )
    return Region.from_mask(mask).changed(name=Path(text).name)


def _bands(text: str | None) -> list[int] | None:
    if text is None:
        return None
    bands: list[int] = []
    for part in text.split(","):
        found = re.fullmatch(r"\s*(\d+)(?:\s*-\s*(\d+))?\s*", part)
        if not found or not 1 <= int(found[1]) <= int(found[2] or found[1]) <= MOST_BANDS:
            raise InputError(f"'{part}' is not a band or a range of bands; count from 1, as in 5-100,120.")
        bands += range(int(found[1]) - 1, int(found[2] or found[1]))
    return bands


def _facts(result: Result) -> dict[str, object]:
    settings = ", ".join(
        f"{name} {readable('auto' if value is None else value)}" for name, value in result.settings.items()
    )
    facts: dict[str, object] = {
        "Detector": f"{result.recipe.detector.name} ({settings})",
        "Bands": len(result.bands),
    }
    facts |= {FIGURE_LABELS[name]: value for name, value in result.figures().items()}
    if result.band_weights is not None:
        facts["Chosen bands"] = band_ranges(result.chosen_bands)
    return facts | {
        "Threshold": f"{result.threshold:.6g} ({result.recipe.resolved_rule})",
        "Flagged pixels": result.flagged,
        "Detections": len(result.detections),
    }
