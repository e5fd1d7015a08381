"""The map position in an ENVI header."""

import math
import re
import tempfile
from pathlib import Path

from hsiviewer.formats.envi_header import Header
from hsiviewer.imaging.georeference import Georeference


def read_georeference(header: Header) -> Georeference | None:
    """Raises ValueError if `map info` is there but makes no sense."""
    if not (info := header.text("map info")):
        return None
    items = [" ".join(item.split()) for item in info.split(",")]
    tie_col, tie_row, x, y, width, height = numbers = [float(item) for item in items[1:7]]
    if not (all(map(math.isfinite, numbers)) and width and height):
        raise ValueError(info)
    rotation = re.search(r"rotation\W*?([-+]?[\d.]+(?:e[-+]?\d+)?)", info, re.IGNORECASE)
    turn = math.radians(float(rotation[1])) if rotation else 0.0
    x_per_col, x_per_row = width * math.cos(turn), height * math.sin(turn)
    y_per_col, y_per_row = width * math.sin(turn), -height * math.cos(turn)
    x -= (tie_col - 1) * x_per_col + (tie_row - 1) * x_per_row
    y -= (tie_col - 1) * y_per_col + (tie_row - 1) * y_per_row
    return Georeference((x, x_per_col, x_per_row, y, y_per_col, y_per_row), _crs(header, items))


def _crs(header: Header, items: list[str]) -> str | None:
    """GDAL knows ENVI's names for projections and datums, but misreads much else, so it gets only those."""
    import rasterio

    if items[0].upper() == "UTM" and len(items) > 8 and len(items[8]) == 1:
        # Some cameras write the latitude band. S is both a northern band and short for South.
        items[8] = "North" if items[8].upper() >= "N" and items[8].upper() != "S" else "South"
    named = [
        re.sub(r"(?i)^units\W+", "units=", item) for item in items if not item.lower().startswith("rotation")
    ]
    fields = {"map info": ", ".join(named)}
    fields |= {
        key: " ".join(header.text(key).split()) for key in ("projection info", "coordinate system string")
    }
    stub = "ENVI\nsamples = 1\nlines = 1\nbands = 1\ndata type = 1\ninterleave = bsq\n"
    with tempfile.TemporaryDirectory() as folder, rasterio.Env():
        Path(folder, "stub.hdr").write_text(
            stub + "".join(f"{k} = {{{v}}}\n" for k, v in fields.items() if v), "utf-8"
        )
        Path(folder, "stub").write_bytes(bytes(2))
        with rasterio.open(Path(folder, "stub"), driver="ENVI") as dataset:
            crs = dataset.crs
        if not crs or not (crs.is_projected or crs.is_geographic):
            return None
        code = crs.to_epsg()
        return f"EPSG:{code}" if code else str(crs.to_wkt())
