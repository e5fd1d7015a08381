"""Region files, in and out."""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.errors import InputError
from hsiviewer.formats.reading import readable
from hsiviewer.formats.regions import clouds, kml
from hsiviewer.formats.regions import masks as region_masks
from hsiviewer.formats.regions import roi_xml as region_xml
from hsiviewer.formats.regions import vectors as region_vectors
from hsiviewer.formats.regions.features import Unread, listed
from hsiviewer.formats.vectors import DRIVERS
from hsiviewer.formats.writing.files import protect, staged
from hsiviewer.imaging.cube import Cube
from hsiviewer.imaging.region import Region, Role

REGION_FORMATS: dict[str, tuple[str, ...]] = {
    "GeoPackage": (".gpkg",),
    "GeoJSON": (".geojson", ".json"),
    "Shapefile": (".shp",),
    "ENVI ROI": (".xml",),
    "Mask image": (".tif", ".tiff", ".png"),
}
IMPORTED_FORMATS = REGION_FORMATS | {"KML": kml.SUFFIXES}
SHAPEFILE_PARTS = (".shp", ".shx", ".dbf", ".prj", ".cpg", ".qix", ".sbn", ".sbx")

Reader = Callable[[Path, Cube], tuple[list[Region], list[str]]]
Writer = Callable[[Path, Sequence[Region], Cube], None]


def read_regions(
    path: str | os.PathLike[str], cube: Cube, role: Role | None = None
) -> tuple[list[Region], list[str]]:
    """Reads regions from a file, and places them on the cube's pixels.

    Args:
        path: A GeoPackage, GeoJSON, shapefile, KML, KMZ, ENVI ROI XML or mask image.
        cube: The scene to place them on.
        role: A role for all of them. Otherwise they keep the roles in the file, or are background.

    Returns:
        The regions, and notes on anything that was skipped.

    Example:
        regions, notes = hsiviewer.read_regions("clouds.tif", cube, "exclude")
    """
    with readable(path) as file:
        regions, notes = _reader(file)(file, cube)
    if role is None:
        return regions, notes
    if recast := [each.name for each in regions if "role" in each.model_fields_set and each.role != role]:
        notes.append(f"Used as {role}, though {file.name} gives another role: {listed(recast)}.")
    return [region.changed(role=role) for region in regions], notes


def read_area(path: str | os.PathLike[str], cube: Cube) -> Array:
    """Returns a (rows, cols) mask of everything that a region file or a mask image marks on the cube.

    EMIT's mask product and a Tanager product give their cloud and cirrus. A file that can be read only in
    part is refused, since an incomplete truth or cloud mask would mislead.

    Example:
        cloud = hsiviewer.read_area("clouds.tif", cube)
    """
    regions, notes = read_regions(path, cube)
    area = np.zeros(cube.shape[:2], bool)
    if unread := [note for note in notes if isinstance(note, Unread)]:
        raise InputError(f"{unread[0]} The mask would be incomplete; save it as polygons or as an image.")
    for region in regions:
        area |= region.mask(cube.shape)
    return area


def write_regions(path: str | os.PathLike[str], regions: Iterable[Region], cube: Cube) -> None:
    """Writes the cube's regions in the format of the suffix: .gpkg, .geojson, .shp, .xml, .tif or .png.

    Example:
        field = hsiviewer.Region(shapes=[hsiviewer.Rectangle(top=0, left=0, bottom=10, right=10)])
        hsiviewer.write_regions("field.gpkg", [field], cube)
    """
    file = Path(path).expanduser()
    suffixes = [suffix for group in REGION_FORMATS.values() for suffix in group]
    if file.suffix.lower() not in suffixes:
        raise InputError(f"{file.name} names no format for regions; end it in one of {', '.join(suffixes)}.")
    # An earlier shapefile's projection or index would pass for the new one's.
    parts = [file.with_suffix(suffix) for suffix in SHAPEFILE_PARTS] if file.suffix.lower() == ".shp" else []
    protect([file, *parts], cube.files)
    with staged(file.parent, remove=parts if file.exists() else ()) as scratch:
        _codec(file)[1](scratch / (parts[0] if parts else file).name, list(regions), cube)


def _reader(file: Path) -> Reader:
    module = next((module for module in (kml, clouds) if file.suffix.lower() in module.SUFFIXES), None)
    return module.read if module else _codec(file)[0]


def _codec(file: Path) -> tuple[Reader, Writer]:
    suffix = file.suffix.lower()
    module = region_vectors if suffix in DRIVERS else region_xml if suffix == ".xml" else region_masks
    return module.read, module.write
