"""A run as text that repeats it: a shell command, or Python."""

import re
import shlex
from pathlib import Path
from typing import Any

from hsiviewer.analysis.detection.result import Result
from hsiviewer.analysis.recipe.recipe import Recipe
from hsiviewer.analysis.recipe.scene import real_path
from hsiviewer.errors import InputError
from hsiviewer.formats import windows
from hsiviewer.imaging.cube import Cube, band_ranges
from hsiviewer.imaging.demo.scene import DEMO_NAME, DEMO_REGIONS
from hsiviewer.imaging.region import Region
from hsiviewer.imaging.shapes import Rectangle

OUT = "results"


def needs_recipe_file(result: Result) -> bool:
    """Whether the text refers to a recipe file, which the caller must then save."""
    recipe = result.recipe
    mends = recipe.setup.mends
    bands = recipe.method.bands
    if (bands and bands.keep_flagged) or recipe.fitted_on or mends.masked or mends.wavelengths:
        return True
    if mends.references or recipe.method.spectra:
        return True
    if _has_demo_regions(result):
        return False
    # The demo scene brings its own regions, which no flag takes away.
    return not result.cube.files or not all(map(_edges, recipe.setup.regions))


def as_command(result: Result, recipe_file: Path) -> str:
    cube = result.cube
    recipe = result.recipe
    words = ["hsiviewer", "detect", _source(cube) or "--demo"]
    flags: list[tuple[str, Any]] = [("variable", cube.variable)] if cube.variable else []
    if needs_recipe_file(result):
        flags.append(("recipe", recipe_file.absolute()))
    else:
        flags += [("detector", recipe.method.detector.name), *_arguments(recipe).items()]
        flags += [(role, "{}:{},{}:{}".format(*edges)) for role, edges in _rectangles(result)]
        lists = {
            "bands": recipe.method.bands and recipe.method.bands.indexes,
            "bad_bands": recipe.setup.mends.bad_bands,
        }
        flags += [
            (name, band_ranges(sorted(set(bands))).replace(" ", "")) for name, bands in lists.items() if bands
        ]
        flags += [] if recipe.setup.mends.no_data is None else [("no_data", recipe.setup.mends.no_data)]
    for name, value in [*flags, ("out", OUT)]:
        if name == "sensor_corrections":
            words.append(flag(name if value else f"no_{name}"))
        else:
            words += [flag(name), "auto" if value is None else str(value)]
    return " ".join(map(_quoted_for_windows if windows.IS_WINDOWS else shlex.quote, words))


def _quoted_for_windows(word: str) -> str:
    """The Command Prompt would act on the > of a mask or the & of a path, and PowerShell on a comma."""
    return word if re.fullmatch(r"[\w.+-]+", word) else f'"{word}"'


def as_python(result: Result, recipe_file: Path) -> str:
    cube = result.cube
    recipe = result.recipe
    opening = [repr(_source(cube)), *([repr(cube.variable)] if cube.variable else [])]
    lines = [
        f"cube = hsiviewer.open_cube({', '.join(opening)})" if cube.files else "cube = hsiviewer.demo_cube()"
    ]
    if needs_recipe_file(result):
        arguments = [f"hsiviewer.Recipe.load({str(recipe_file.absolute())!r})"]
    else:
        if mends := recipe.setup.mends.model_dump(exclude_defaults=True):
            lines.append(f"cube = cube.mended(hsiviewer.Mends({', '.join(_keywords(mends))}))")
        bands = {} if recipe.method.bands is None else {"bands": list(recipe.method.bands.indexes)}
        arguments = [
            repr(recipe.method.detector.name),
            *_keywords(_arguments(recipe) | bands),
            *_areas(result),
        ]
    lines += ["result = hsiviewer.detect(", *(f"    {argument}," for argument in ["cube", *arguments]), ")"]
    return "\n".join(["import hsiviewer", "", *lines, f"hsiviewer.export(result, {OUT!r})", ""])


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _source(cube: Cube) -> str | None:
    """None for the demo scene."""
    if not cube.files and cube.name != DEMO_NAME:
        raise InputError(f"{cube.name} is not in a file, so no text can open it; save the recipe instead.")
    return str(real_path(cube.files[0])) if cube.files else None


def _arguments(recipe: Recipe) -> dict[str, Any]:
    """Those that are not at their defaults."""
    fields = recipe.method.model_dump(exclude={"detector", "bands"}, exclude_defaults=True)
    if recipe.method.rule != "manual":
        fields.pop("threshold", None)  # left from an earlier rule, it would bring that rule back
    if recipe.method.rule == "objects":  # and so would these
        fields = {name: value for name, value in fields.items() if name not in ("rate", "delta")}
    return recipe.method.detector.model_dump(exclude_defaults=True) | fields


def _has_demo_regions(result: Result) -> bool:
    return not result.cube.files and result.setup.regions == DEMO_REGIONS


def _edges(region: Region) -> tuple[int, ...] | None:
    """Top, bottom, left and right, if the region is one rectangle of whole pixels."""
    match region.shapes:
        case [Rectangle(erase=False) as box]:
            edges = box.top, box.bottom, box.left, box.right
            return tuple(map(int, edges)) if all(edge >= 0 and edge == int(edge) for edge in edges) else None
    return None


def _rectangles(result: Result) -> list[tuple[str, tuple[int, ...]]]:
    regions = () if _has_demo_regions(result) else result.setup.regions
    return [(region.role, edges) for region in regions if (edges := _edges(region))]


def _areas(result: Result) -> list[str]:
    if _has_demo_regions(result):
        return ["background=hsiviewer.DEMO_REGIONS"]
    by_role: dict[str, list[str]] = {}
    for role, edges in _rectangles(result):
        box = "hsiviewer.Rectangle(top={}, bottom={}, left={}, right={})".format(*edges)
        by_role.setdefault(role, []).append(f"        hsiviewer.Region(shapes=[{box}]),\n")
    return [f"{role}=[\n{''.join(regions)}    ]" for role, regions in by_role.items()]


def _keywords(values: dict[str, Any]) -> list[str]:
    return [f"{name}={value!r}" for name, value in values.items()]
