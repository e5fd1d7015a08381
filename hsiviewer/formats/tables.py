"""Tables of detections, as CSV and as GeoPackage."""

import csv
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import shapely

from hsiviewer.algorithms.arrays import Array
from hsiviewer.imaging.georeference import Georeference
from hsiviewer.imaging.shapes import traced


def write_csv(path: Path, columns: Mapping[str, Array]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(columns)
        writer.writerows(zip(*(column.astype(str).tolist() for column in columns.values()), strict=True))


def write_geopackage(
    path: Path, columns: Mapping[str, Array], ranks: Array, georeference: Georeference
) -> None:
    """One feature for each row, outlined by the pixels that hold its rank in `ranks`."""
    from pyogrio.raw import write

    pieces = sorted(traced(ranks), key=lambda piece: piece[1])
    outlines = np.empty(0, object)
    if pieces:
        outlines = shapely.multipolygons(
            [polygon for polygon, _ in pieces], indices=[rank - 1 for _, rank in pieces]
        )
    on_map = shapely.transform(
        outlines, lambda x, y: georeference.position(y - 0.5, x - 0.5), interleaved=False
    )
    write(
        str(path),
        shapely.to_wkb(on_map),
        list(columns.values()),
        list(columns),
        layer="detections",
        driver="GPKG",
        geometry_type="MultiPolygon",
        crs=georeference.crs,
    )
