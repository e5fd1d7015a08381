from pathlib import Path

import click

from hsiviewer.cli.terminal import json_option, print_facts, print_json, progress_bar, variable_option
from hsiviewer.formats import open_cube
from hsiviewer.imaging.cube import band_ranges


@click.command()
@click.argument("file", type=Path)
@variable_option
@json_option
def info(file: Path, variable: str | None, as_json: bool) -> None:
    """Describe a cube as it will be read."""
    cube = open_cube(file, variable)
    with progress_bar("Reading") as work:
        cube.survey(work)
    (rows, cols, bands), wavelengths = cube.shape, cube.wavelengths
    valid, truth = int(cube.valid_mask().sum()), None if cube.truth is None else int(cube.truth.sum())
    if as_json:
        print_json(
            {
                "files": [str(path) for path in cube.files],
                "shape": cube.shape,
                "dtype": cube.samples.dtype.name,
                "wavelengths": None if wavelengths is None else wavelengths.tolist(),
                "bad_bands": cube.bad_bands,
                "valid_pixels": valid,
                "crs": cube.crs,
                "geotransform": cube.geotransform,
                "truth_pixels": truth,
                "notes": cube.notes,
            }
        )
        return
    facts: dict[str, object] = {
        "File": cube.name,
        "Size": f"{rows} rows × {cols} columns × {bands} bands, {cube.samples.dtype.name}",
        "Wavelengths": "not given"
        if wavelengths is None
        else f"{wavelengths.min():.1f} to {wavelengths.max():.1f} nm",
        "Bad bands": band_ranges(cube.bad_bands) or "none",
        "Valid pixels": valid,
        "Map": cube.crs or ("unknown coordinate system" if cube.geotransform else "none"),
    }
    if cube.geotransform:
        facts["Geotransform"] = ", ".join(f"{number + 0:.12g}" for number in cube.geotransform)
    if truth is not None:
        facts["Truth pixels"] = truth
    print_facts(facts, cube.notes)
