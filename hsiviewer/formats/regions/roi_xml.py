"""Regions in ENVI's ROI XML."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np
import shapely

from hsiviewer.errors import InputError
from hsiviewer.formats.georeferencing import is_swath
from hsiviewer.formats.regions.features import Feature, Unread, as_regions, listed, pixel_edges
from hsiviewer.imaging.cube import Cube
from hsiviewer.imaging.region import Region

ROLE = "role: "  # in a comment, since ENVI has no such attribute


def read(path: Path, cube: Cube) -> tuple[list[Region], list[str]]:
    parser = ElementTree.XMLParser(target=ElementTree.TreeBuilder(insert_comments=True))
    features: list[Feature] = []
    skipped = []
    try:
        for region in ElementTree.fromstring(path.read_bytes(), parser).iterfind("Region"):
            features += _features(region)
            if {part.tag for part in region} - {"GeometryDef", ElementTree.Comment}:
                skipped.append(region.get("name", path.stem))
    except (ElementTree.ParseError, ValueError, LookupError):
        raise InputError(f"{path.name} is not valid ENVI ROI XML; save it again from ENVI.") from None
    regions, notes = as_regions(path, features, cube)
    if skipped:  # sources disagree on the order of the numbers in a list of pixels
        notes.append(Unread(f"Skipped in {path.name}, as pixel lists or thresholds: {listed(skipped)}."))
    return regions, notes


def _features(region: Element) -> Iterator[Feature]:
    attributes = {"name": region.get("name"), "colour": region.get("color")}
    for part in region:
        if not isinstance(part.tag, str) and (part.text or "").startswith(ROLE):
            attributes["role"] = (part.text or "").removeprefix(ROLE)
    for definition in region.iterfind("GeometryDef"):
        crs = _crs(definition.findtext("CoordSysStr", "").strip())
        shapes = [_shape(part) for part in definition if part.tag not in ("CoordSysStr", ElementTree.Comment)]
        yield Feature(shapely.GeometryCollection(shapes), attributes, crs, in_pixels=crs is None)


def _crs(text: str) -> str | None:
    from rasterio import Env
    from rasterio.crs import CRS

    with Env():
        return None if text.lower() in ("", "none") else str(CRS.from_wkt(text).to_wkt())


def _shape(element: Element) -> Any:
    rings = [
        np.array((ring.text or "").split(), float).reshape(-1, 2) for ring in element.iter("Coordinates")
    ]
    if not all(np.isfinite(ring).all() for ring in rings):
        raise ValueError(rings)
    if element.tag == "Polygon":
        return shapely.Polygon(rings[0], rings[1:])
    points = np.concatenate(rings)
    return shapely.MultiPoint(points) if "Point" in element.tag else shapely.LineString(points[[0, -1]])


def write(path: Path, regions: Sequence[Region], cube: Cube) -> None:
    from rasterio.crs import CRS

    place = cube.georeference if cube.crs and not is_swath(cube.georeference) else None
    system = CRS.from_user_input(cube.crs).to_wkt() if place else "none"
    root = Element("RegionsOfInterest", version="1.1")
    for region, edge in zip(regions, pixel_edges(regions, cube, place), strict=True):
        name = re.sub(r"[\0-\x08\x0b\x0c\x0e-\x1f]", " ", region.name)  # XML cannot hold these
        colour = ",".join(map(str, bytes.fromhex(region.colour[1:])))
        element = SubElement(root, "Region", name=name, color=colour)
        element.append(ElementTree.Comment(ROLE + region.role))
        definition = SubElement(element, "GeometryDef")
        SubElement(definition, "CoordSysStr").text = system
        for polygon in edge.geoms:
            holder = SubElement(definition, "Polygon")
            for number, ring in enumerate(shapely.get_rings(polygon)):
                line = SubElement(SubElement(holder, "Interior" if number else "Exterior"), "LinearRing")
                SubElement(line, "Coordinates").text = " ".join(f"{x!r} {y!r}" for x, y in ring.coords)
    ElementTree.indent(root)
    path.write_bytes(ElementTree.tostring(root, "UTF-8", xml_declaration=True))
