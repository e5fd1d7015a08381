"""The cloud masks that EMIT and Tanager deliver, as regions."""

from pathlib import Path

from hsiviewer.errors import InputError
from hsiviewer.formats.hdf5 import reader as hdf5
from hsiviewer.formats.regions.features import described
from hsiviewer.formats.sensors import emit, tanager
from hsiviewer.imaging.cube import Cube
from hsiviewer.imaging.region import Region
from hsiviewer.imaging.shapes import Pixels

SUFFIXES = hdf5.SUFFIXES


def read(path: Path, cube: Cube) -> tuple[list[Region], list[str]]:
    variables, _ = hdf5.contents(path)
    masks = emit.clouds(variables) or tanager.clouds(variables)
    if not masks:
        raise InputError(
            f"{path.name} is neither an EMIT mask product nor a Tanager product; save the mask as a GeoTIFF."
        )
    other_size = any(mask.shape != cube.shape[:2] for mask in masks.values())
    if other_size or emit.are_of_two_granules(path.name, cube.name):
        raise InputError(
            f"{path.name} is the mask of another scene; choose the one that came with {cube.name}."
        )
    regions = [
        Region(**described({"role": "exclude"}, name, number), shapes=(Pixels.of(mask),))
        for number, (name, mask) in enumerate(masks.items())
    ]
    return regions, []
