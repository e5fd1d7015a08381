"""Writing ENVI images and headers."""

import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.imaging.maps.georeference import Georeference


def write_envi(
    path: Path, band: Array, no_data: float, place: Georeference | None, fields: Mapping[str, Any]
) -> None:
    """Writes one band to `path`, and beside it a header with these further `fields`."""
    band = place.on_grid(band, no_data) if place else band
    path.write_bytes(band.astype(band.dtype.newbyteorder("<")).tobytes())
    write_header(path, (*band.shape, 1), band.dtype, no_data, place, fields)


def write_header(
    data: Path,
    shape: tuple[int, ...],
    dtype: np.dtype,
    no_data: float | None,
    place: Georeference | None,
    fields: Mapping[str, Any],
) -> None:
    """Writes the header of a file of little-endian samples in the order (rows, cols, bands)."""
    from spectral.io import envi

    rows, cols, bands = shape
    layout = {
        "samples": cols,
        "lines": rows,
        "bands": bands,
        "header offset": 0,
        "file type": "ENVI Standard",
        "data type": envi.dtype_to_envi[dtype.char],
        "interleave": "bsq" if bands == 1 else "bip",
        "byte order": 0,
    }
    if no_data is not None:
        layout["data ignore value"] = no_data
    envi.write_envi_header(data.with_suffix(".hdr"), {**layout, **_map_fields(place), **fields})


def holds_grid(place: Georeference | None) -> bool:
    """A header cannot say shear, and programs disagree on how it turns pixels that are not square."""
    if place is None:
        return True
    _, x_per_col, x_per_row, _, y_per_col, y_per_row = place.geotransform
    slack = 1e-7 * math.hypot(x_per_col, y_per_col)
    square = np.allclose([x_per_col, x_per_row], [-y_per_row, y_per_col], rtol=0, atol=slack)
    return square or not (x_per_row or y_per_col)


def _map_fields(place: Georeference | None) -> dict[str, str]:
    from rasterio.crs import CRS

    if place is None:
        return {}
    x, width, _, y, y_per_col, y_per_row = place.geotransform
    height = -y_per_row
    turn = []
    if abs(y_per_col) > 1e-12 * abs(width):  # GDAL would take a half turn for a flip
        turn = [f"rotation={math.degrees(math.atan2(y_per_col, width))!r}"]
        width = height = math.hypot(width, y_per_col)
    fields = {}
    name = "Arbitrary"
    datum = []
    if place.crs:
        crs = CRS.from_user_input(place.crs)
        wkt = crs.to_wkt(version="WKT1_ESRI")
        # Given as one string in braces, or spectral would take its commas for a list.
        fields["coordinate system string"] = f"{{{wkt}}}"
        name = "Geographic Lat/Lon" if crs.is_geographic else re.sub(r"\W", "_", wkt.split('"')[1])
        if utm := re.fullmatch(r"EPSG:32([67])([0-5]\d|60)", place.crs):
            name = "UTM"
            datum = [int(utm[2]), "North" if utm[1] == "6" else "South", "WGS-84"]
    items = [name, 1, 1, x, y, width, height, *datum, *turn]
    return {"map info": f"{{{', '.join(map(str, items))}}}"} | fields
