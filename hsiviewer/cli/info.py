from pathlib import Path
from typing import Any

import click

from hsiviewer.cli.mends import MendOptions, mend_options
from hsiviewer.cli.terminal import json_option, print_facts, print_json, progress_bar, variable_option
from hsiviewer.formats import open_cube
from hsiviewer.imaging.facts import facts


@click.command()
@click.argument("file", type=Path)
@variable_option
@mend_options
@json_option
def info(file: Path, variable: str | None, as_json: bool, **options: Any) -> None:
    """Describe a cube as it will be read."""
    cube = open_cube(file, variable)
    cube = cube.mended(MendOptions.taken_from(options).mends(cube))
    with progress_bar("Reading") as work:
        cube.scan(work)
    if as_json:
        print_json(
            {
                "files": [str(path) for path in cube.files],
                "format": cube.format,
                "shape": cube.shape,
                "dtype": cube.samples.dtype.name,
                "wavelengths": None if cube.wavelengths is None else cube.wavelengths.tolist(),
                "band_widths": None if cube.band_widths is None else cube.band_widths.tolist(),
                "bad_bands": cube.bad_bands,
                "valid_pixels": int(cube.valid_mask().sum()),
                "crs": cube.crs,
                "geotransform": cube.geotransform,
                "truth_pixels": None if cube.truth is None else int(cube.truth.sum()),
                "notes": cube.notes,
            }
        )
        return
    print_facts(facts(cube), cube.notes)
