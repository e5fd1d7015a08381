"""Regions in KML and KMZ. They are parsed here, since GDAL would follow a file's links to other places."""

import re
import zipfile
import zlib
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
import shapely

from hsiviewer.algorithms.arrays import Array
from hsiviewer.errors import InputError
from hsiviewer.formats.georeferencing import unwrapped
from hsiviewer.formats.regions.features import Feature, Unread, as_regions
from hsiviewer.formats.vectors import LONGITUDE_LATITUDE
from hsiviewer.imaging.cube import Cube
from hsiviewer.imaging.region import Region

SUFFIXES = (".kml", ".kmz")
LARGEST = 100 << 20  # bytes of KML


def read(path: Path, cube: Cube) -> tuple[list[Region], list[str]]:
    try:
        root = ElementTree.fromstring(_document(path).lstrip())
        styles = {f"#{element.get('id')}": element for element in root.iter() if element.get("id")}
        features = [_feature(placemark, styles) for placemark in root.iterfind(".//{*}Placemark")]
    except InputError:
        raise
    except (ElementTree.ParseError, ValueError, LookupError, zipfile.BadZipFile, zlib.error, RuntimeError):
        raise InputError(f"{path.name} is not valid KML or KMZ; save it again.") from None
    regions, notes = as_regions(path, features, cube)
    if root.find(".//{*}NetworkLink") is not None:
        notes.append(Unread(f"The network links in {path.name} were not followed."))
    return regions, notes


def _document(path: Path) -> bytes:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            names = [name for name in archive.namelist() if name.lower().endswith(".kml")]
            with archive.open(min(names, key=lambda name: (name != "doc.kml", name.count("/")))) as file:
                text = file.read(LARGEST + 1)
    else:
        with path.open("rb") as file:
            text = file.read(LARGEST + 1)
    if len(text) > LARGEST:
        raise InputError(f"{path.name} holds over {LARGEST >> 20} MiB of KML; save it as a GeoPackage.")
    return text


def _feature(placemark: Element, styles: dict[str, Element]) -> Feature:
    shapes: list[Any] = [
        shapely.Polygon(_rings(polygon, "outerBoundaryIs")[0], _rings(polygon, "innerBoundaryIs"))
        for polygon in placemark.iterfind(".//{*}Polygon")
    ]
    shapes += [shapely.MultiPoint(points) for points in _rings(placemark, "Point")]
    shapes += [shapely.LineString(points[[0, -1]]) for points in _rings(placemark, "LineString")]
    attributes = {"name": placemark.findtext("{*}name", "").strip(), "colour": _colour(placemark, styles)}
    return Feature(
        unwrapped(shapely.GeometryCollection(shapes)) if shapes else None, attributes, LONGITUDE_LATITUDE
    )


def _rings(element: Element, tag: str) -> list[Array]:
    """Returns the (n, 2) longitudes and latitudes of each list of coordinates under this tag."""
    lists = element.iterfind(f".//{{*}}{tag}//{{*}}coordinates")
    triples = [re.sub(r"\s*,\s*", ",", found.text or "").split() for found in lists]
    return [np.array([triple.split(",")[:2] for triple in ring], float).reshape(-1, 2) for ring in triples]


def _colour(placemark: Element, styles: dict[str, Element]) -> str:
    style: Element | None = placemark
    for _ in range(3):  # the placemark, a map of styles, and a style
        if style is None:
            break
        given = style.findtext(".//{*}PolyStyle/{*}color") or style.findtext(".//{*}LineStyle/{*}color")
        if given and len(digits := given.strip().lstrip("#")) == 8:
            return f"#{digits[6:]}{digits[4:6]}{digits[2:4]}"  # KML has opacity, blue, green, red
        style = styles.get(style.findtext(".//{*}styleUrl", "").strip())
    return ""
