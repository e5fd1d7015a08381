"""One-band ENVI images."""

import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.imaging.georeference import Georeference


def write_envi(
    path: Path, band: Array, no_data: float, place: Georeference | None, fields: Mapping[str, Any]
) -> None:
    """The samples go to `path`, and the header, with these further `fields`, beside it."""
    from spectral.io import envi

    band = place.on_grid(band, no_data) if place else band
    layout = {
        "samples": band.shape[1],
        "lines": band.shape[0],
        "bands": 1,
        "header offset": 0,
        "file type": "ENVI Standard",
        "data type": envi.dtype_to_envi[band.dtype.char],
        "interleave": "bsq",
        "byte order": 0,
        "data ignore value": no_data,
    }
    path.write_bytes(band.astype(band.dtype.newbyteorder("<")).tobytes())
    envi.write_envi_header(path.with_suffix(".hdr"), {**layout, **_map_fields(place), **fields})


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
    height, turn = -y_per_row, []
    if abs(y_per_col) > 1e-12 * abs(width):  # GDAL would take a half turn for a flip
        turn = [f"rotation={math.degrees(math.atan2(y_per_col, width))!r}"]
        width = height = math.hypot(width, y_per_col)
    fields, name, datum = {}, "Arbitrary", []
    if place.crs:
        crs = CRS.from_user_input(place.crs)
        wkt = crs.to_wkt(version="WKT1_ESRI")
        # Given as one string in braces, or spectral would take its commas for a list.
        fields["coordinate system string"] = f"{{{wkt}}}"
        name = "Geographic Lat/Lon" if crs.is_geographic else re.sub(r"\W", "_", wkt.split('"')[1])
        if utm := re.fullmatch(r"EPSG:32([67])([0-5]\d|60)", place.crs):
            name, datum = "UTM", [int(utm[2]), "North" if utm[1] == "6" else "South", "WGS-84"]
    items = [name, 1, 1, x, y, width, height, *datum, *turn]
    return {"map info": f"{{{', '.join(map(str, items))}}}"} | fields
