"""Planet's Tanager products, in HDF-EOS5: a cube on a UTM grid, or a swath with a position for each pixel."""

import re
from collections.abc import Mapping
from pathlib import Path

from hsiviewer.algorithms.arrays import Array
from hsiviewer.formats.conventions import georeference
from hsiviewer.formats.hdf5.samples import attributes_of, opened
from hsiviewer.formats.labels import parse_label
from hsiviewer.formats.variables import Variable, text_of
from hsiviewer.imaging.maps.georeference import Georeference

NAME = "Tanager HDF5"
CUBE = re.compile(r"HDFEOS/(GRIDS|SWATHS)/HYP/Data Fields/(surface_reflectance|toa_radiance)")
AXES = (1, 2, 0)  # the bands come first
STRUCTURE = "HDFEOS INFORMATION/StructMetadata.0"
CLOUD_MASKS = {"beta_cloud_mask": "Cloud", "beta_cirrus_mask": "Cirrus"}


def footprint(variables: Mapping[str, Variable], name: str) -> Array | None:
    found = variables.get(f"{name.rpartition('/')[0]}/nodata_pixels")
    return found.values() == 0 if found and found.shape == variables[name].shape[1:] else None


def clouds(variables: Mapping[str, Variable]) -> dict[str, Array]:
    """Returns the masks of cloud and cirrus, which are 1 where set."""
    return {
        title: found.values() == 1
        for name, found in variables.items()
        if name.startswith("HDFEOS/") and (title := CLOUD_MASKS.get(name.rpartition("/")[2]))
    }


def grid(path: Path, variables: Mapping[str, Variable], name: str, notes: list[str]) -> Georeference | None:
    label = parse_label(text_of(variables[STRUCTURE].values()) if STRUCTURE in variables else "")
    label = next((group for group in label.walk() if group.values.get("GRIDNAME") == '"HYP"'), label)
    corners = label.numbers("UPPERLEFTPOINTMTRS") + label.numbers("LOWERRIGHTMTRS")
    _, rows, cols = variables[name].shape
    if len(corners) != 4 or (label.number("YDIM", rows), label.number("XDIM", cols)) != (rows, cols):
        notes.append("The file's StructMetadata gives no grid that fits the cube, so it has no map position.")
        return None
    with opened(path, NAME) as file:
        code = attributes_of(file["HDFEOS/GRIDS/HYP"]).text("epsg_code").upper().removeprefix("EPSG:")
    zone = label.number("ZONECODE", 0)  # negative in the south
    if not code and 1 <= abs(zone) <= 60:
        code = f"{(32600 if zone > 0 else 32700) + abs(zone):.0f}"
    left, top, right, bottom = corners
    geotransform = left, (right - left) / cols, 0, top, 0, (bottom - top) / rows
    return georeference(geotransform, f"EPSG:{code.removesuffix('.0')}", notes)
