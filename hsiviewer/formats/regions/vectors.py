"""Regions in GeoJSON, GeoPackage and shapefiles."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from hsiviewer.errors import InputError
from hsiviewer.formats.regions.features import Feature, as_regions, pixel_edges
from hsiviewer.formats.vectors import LONGITUDE_LATITUDE, SIGNATURES, Layer, read_layers, write_layer
from hsiviewer.imaging.cube import Cube
from hsiviewer.imaging.region import Region


def read(path: Path, cube: Cube) -> tuple[list[Region], list[str]]:
    if path.suffix.lower() not in SIGNATURES:
        return as_regions(path, _geojson_features(path), cube)
    features = [
        Feature(
            _flipped(outline) if layer.crs is None and cube.georeference is None else outline,
            {name: column[index] for name, column in layer.columns.items() if column.dtype == object},
            layer.crs,
        )
        for layer in read_layers(path)
        for index, outline in enumerate(layer.outlines)
    ]
    return as_regions(path, features, cube)


def write(path: Path, regions: Sequence[Region], cube: Cube) -> None:
    edges = pixel_edges(regions, cube, cube.georeference)
    columns = {
        field: np.array([getattr(region, field) for region in regions], object)
        for field in ("name", "colour", "role")
    }
    write_layer(path, "regions", Layer(edges if cube.georeference else _flipped(edges), columns, cube.crs))


def _flipped(geometry: Any) -> Any:
    """A GIS draws an image without a map downward from the origin, so y is minus the row."""
    return shapely.transform(geometry, lambda points: points * [1, -1])


def _geojson_features(path: Path) -> list[Feature]:
    """Parsed here, since GDAL would fetch a coordinate system that the file gives as a link."""
    try:
        root = json.loads(path.read_text("utf-8-sig", errors="replace"))
        items = root["features"] if root["type"] == "FeatureCollection" else [root]
        found = [
            (item["geometry"], dict(item.get("properties") or {})) if "geometry" in item else (item, {})
            for item in items
        ]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise InputError(f"{path.name} is not valid GeoJSON; save it again from your GIS.") from None
    geometries = [shapely.from_geojson(json.dumps(geometry), "ignore") for geometry, _ in found]
    # Before 2016 a file could name its own system, and GDAL still writes those.
    named = json.dumps(root.get("crs") or "CRS84")
    code = re.search(r"EPSG\D+(?:[\d.]+[:/])?(\d+)", named)
    if not code and "CRS84" not in named:
        raise InputError(
            f"{path.name} names an unknown coordinate system; save it in longitude and latitude."
        )
    if not code and (np.abs(shapely.get_coordinates(geometries)) > [360, 90]).any():
        raise InputError(
            f"{path.name} is not in longitude and latitude, as GeoJSON must be; save it as a GeoPackage."
        )
    crs = f"EPSG:{code[1]}" if code else LONGITUDE_LATITUDE
    return [Feature(shape, attributes, crs) for shape, (_, attributes) in zip(geometries, found, strict=True)]
