from pathlib import Path
from typing import Any

import click

from hsiviewer.cli.mends import MendOptions, mend_options
from hsiviewer.cli.options import band_indexes
from hsiviewer.cli.terminal import progress_bar, variable_option
from hsiviewer.formats import open_cube
from hsiviewer.formats.writing.files import protect
from hsiviewer.formats.writing.subsets import parse_area, subset_files, write_subset


@click.command()
@click.argument("file", type=Path)
@click.option("--out", type=Path, required=True, metavar="FILE", help="NAME.img for ENVI, or NAME.tif.")
@click.option("--area", default=":,:", metavar="ROWS,COLS", help="From 0, such as 0:40,10:90. [default: all]")
@click.option("--bands", metavar="LIST", help="Band numbers from 1, such as 5-100,120. [default: all]")
@variable_option
@mend_options
@click.option("--overwrite", is_flag=True, help="Replace a file of that name.")
def subset(
    file: Path, out: Path, area: str, bands: str | None, variable: str | None, overwrite: bool, **options: Any
) -> None:
    """Save part of a cube as ENVI or GeoTIFF, with its map and wavelengths."""
    corrections = MendOptions.taken_from(options)
    protect(subset_files(out), corrections.files)
    cube = open_cube(file, variable)
    cube = cube.mended(corrections.mends(cube))
    rows, cols = parse_area(area, cube)
    chosen = band_indexes(bands) or slice(None)
    with progress_bar("Saving") as work:
        written = write_subset(out, cube, rows, cols, chosen, overwrite=overwrite, work=work)
    click.echo(f"Wrote {' and '.join(map(str, written))}.")
