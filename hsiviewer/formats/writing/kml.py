"""Objects as KML, for Google Earth."""

import html
import re
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ElementTree, SubElement

import shapely

from hsiviewer.formats.georeferencing import reprojected
from hsiviewer.formats.vectors import LONGITUDE_LATITUDE, Layer

COLOURS = {"": "21f9f0", "confirmed": "6ee03d", "rejected": "5c5cff"}  # blue, green, red, as KML has them
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def write_kml(path: Path, title: str, layer: Layer) -> None:
    """Each row is a placemark, coloured by its verdict. It has a pin too, since an outline may be tiny."""
    root = Element("kml", xmlns="http://www.opengis.net/kml/2.2")
    document = SubElement(root, "Document")
    _add(document, "name", title)
    for verdict, colour in COLOURS.items():
        style = SubElement(document, "Style", id=verdict or "unreviewed")
        _add(style, "IconStyle/color", f"ff{colour}")
        _add(style, "LineStyle/color", f"ff{colour}")
        _add(style[-1], "width", "2")
        _add(style, "PolyStyle/color", f"30{colour}")
        _add(style, "BalloonStyle/text", "$[description]")  # or the data would be shown too, as HTML
    outlines = shapely.orient_polygons(reprojected(layer.outlines, layer.crs, LONGITUDE_LATITUDE))
    for outline, *cells in zip(outlines, *layer.columns.values(), strict=True):
        row = {name: str(cell) for name, cell in zip(layer.columns, cells, strict=True) if cell == cell}
        _add_placemark(document, outline, {name: text for name, text in row.items() if text})
    ElementTree(root).write(path, "utf-8", xml_declaration=True)


def _add_placemark(document: Element, outline: Any, row: dict[str, str]) -> None:
    placemark = SubElement(document, "Placemark")
    rank = "Added" if row["rank"] == "0" else row["rank"]
    _add(placemark, "name", f"{rank} {row.get('class', '')}".strip())
    lines = (f"<b>{name}:</b> {html.escape(text)}" for name, text in row.items())
    _add(placemark, "description", "<br>".join(lines))
    _add(placemark, "styleUrl", f"#{row.get('verdict', 'unreviewed')}")
    data = SubElement(placemark, "ExtendedData")
    for name, text in row.items():
        _add(SubElement(data, "Data", name=name), "value", text)
    geometry = SubElement(placemark, "MultiGeometry")
    if "longitude" in row:
        _add(geometry, "Point/coordinates", _position(float(row["longitude"]), float(row["latitude"])))
    for part in shapely.get_parts(outline):
        polygon = SubElement(geometry, "Polygon")
        for number, ring in enumerate(shapely.get_rings(part)):
            corners = " ".join(_position(*corner) for corner in ring.coords)
            _add(polygon, f"{'inner' if number else 'outer'}BoundaryIs/LinearRing/coordinates", corners)


def _position(longitude: float, latitude: float) -> str:
    """Some maps count longitude up to 360°, and KML stops at 180°."""
    return f"{(longitude + 180) % 360 - 180:.9f},{latitude:.9f}"


def _add(parent: Element, path: str, text: str) -> None:
    for tag in path.split("/"):
        parent = SubElement(parent, tag)
    parent.text = NOT_XML.sub("\ufffd", text)
