"""The map position in an ENVI header."""

import math
import re
import tempfile
from pathlib import Path
from typing import Any

from hsiviewer.formats.conventions import georeference
from hsiviewer.formats.envi.header import Header
from hsiviewer.imaging.georeference import Georeference

NOT_UNDERSTOOD = "The file's 'map info' could not be understood, so the scene has no map position."


def read_georeference(header: Header) -> Georeference | None:
    """Raises ValueError if `map info` is there but makes no sense."""
    if not (info := header.text("map info")):
        return None
    items = [" ".join(item.split()) for item in info.split(",")]
    return georeference(geotransform_in(info), _crs(header, items))


def geotransform_in(info: str) -> tuple[float, ...]:
    tie_col, tie_row, x, y, width, height = numbers = [float(item) for item in info.split(",")[1:7]]
    # NEON puts the angle last, without its name.
    rotation = re.search(
        r"(?:rotation\W*?|units\W+\w+\s*,\s*)([-+]?[\d.]+(?:e[-+]?\d+)?)", info, re.IGNORECASE
    )
    turn = math.radians(float(rotation[1])) if rotation else 0.0
    if not (all(map(math.isfinite, numbers)) and width and height):
        raise ValueError(info)
    x_per_col, x_per_row = width * math.cos(turn), height * math.sin(turn)
    y_per_col, y_per_row = width * math.sin(turn), -height * math.cos(turn)
    if abs(turn) == math.pi:  # this is how GDAL writes a grid whose rows run north
        x_per_col, x_per_row, y_per_col = width, 0, 0
    x -= (tie_col - 1) * x_per_col + (tie_row - 1) * x_per_row
    y -= (tie_col - 1) * y_per_col + (tie_row - 1) * y_per_row
    return x, x_per_col, x_per_row, y, y_per_col, y_per_row


def _crs(header: Header, items: list[str]) -> Any:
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
        try:
            with rasterio.open(Path(folder, "stub"), driver="ENVI") as dataset:
                return dataset.crs
        except rasterio.errors.RasterioError:
            return None
