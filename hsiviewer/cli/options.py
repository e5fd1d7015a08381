"""The values of command-line options: areas, lists of bands, and kinds of export."""

from collections.abc import Iterable
from pathlib import Path

import click

from hsiviewer.analysis.export.kinds import EXPORTS, named_kinds
from hsiviewer.errors import InputError
from hsiviewer.formats.regions.files import read_regions
from hsiviewer.imaging.cube import Cube
from hsiviewer.imaging.notation import RECTANGLE, parse_bands, parse_rectangle
from hsiviewer.imaging.region import Region, Role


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
force_option = click.option(
    "--force",
    is_flag=True,
    help="Write even where your own files or exported verdicts are in the way. They move to a subfolder.",
)


def area_regions(text: str, cube: Cube, role: Role) -> tuple[list[Region], list[str]]:
    """The regions of a rectangle or a file, and notes."""
    if box := parse_rectangle(text, cube.shape):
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
    return None if text is None else parse_bands(text)
