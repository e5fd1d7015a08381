"""The values of command-line options: areas, lists of bands, and kinds of export."""

import re
from collections.abc import Iterable
from pathlib import Path

import click

from hsiviewer.analysis.export import EXPORTS, named_kinds
from hsiviewer.errors import InputError
from hsiviewer.formats.regions import read_regions
from hsiviewer.imaging.cube import MOST_BANDS, Cube
from hsiviewer.imaging.region import Region, Role
from hsiviewer.imaging.shapes import Rectangle

RECTANGLE = re.compile(r"(\d*):(\d*),\s*(\d*):(\d*)")


def _kinds(_context: click.Context, _option: click.Parameter, names: tuple[str, ...]) -> list[str]:
    groups = {"all": list(EXPORTS), "default": named_kinds(None)}
    return named_kinds(kind for name in names or ["default"] for kind in groups.get(name, [name]))


export_option = click.option(
    "--export",
    "kinds",
    multiple=True,
    type=click.Choice([*EXPORTS, "default", "all"]),
    metavar="KIND",
    callback=_kinds,
    help=f"What to write: {', '.join(EXPORTS)}, default or all. May be repeated. "
    f"[default: {', '.join(named_kinds(None))}]",
)
out_option = click.option("--out", type=Path, required=True, metavar="DIR", help="The folder to write to.")


def area_regions(text: str, cube: Cube, role: Role) -> tuple[list[Region], list[str]]:
    """The regions of a rectangle or a file, and notes."""
    if found := RECTANGLE.fullmatch(text):
        whole = (0, cube.shape[0], 0, cube.shape[1])
        top, bottom, left, right = (
            int(edge or default) for edge, default in zip(found.groups(), whole, strict=True)
        )
        box = Rectangle(top=top, left=left, bottom=bottom, right=right)
        return [Region(name=text, role=role, shapes=(box,))], []
    if not Path(text).is_file():
        raise InputError(
            f"{text} is neither a file nor a rectangle; give a region file, a mask image, "
            "or rows and columns such as 0:40,10:90."
        )
    return read_regions(text, cube, role)


def area_files(areas: Iterable[str]) -> list[Path]:
    return [Path(area) for area in areas if not RECTANGLE.fullmatch(area)]


def band_indexes(text: str | None) -> list[int] | None:
    if text is None:
        return None
    bands: list[int] = []
    for part in text.split(","):
        found = re.fullmatch(r"\s*(\d+)(?:\s*-\s*(\d+))?\s*", part)
        if not found or not 1 <= int(found[1]) <= int(found[2] or found[1]) <= MOST_BANDS:
            raise InputError(f"'{part}' is not a band or a range of bands; count from 1, as in 5-100,120.")
        bands += range(int(found[1]) - 1, int(found[2] or found[1]))
    return bands
