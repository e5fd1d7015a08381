"""Raw samples with an ESRI header of `KEY value` lines, as GIS programs and some cameras write them."""

import math
import re
from contextlib import suppress
from pathlib import Path

import numpy as np

from hsiviewer.errors import InputError
from hsiviewer.formats import conventions
from hsiviewer.formats.reading import beside, check_length, check_size, first_bytes, strided
from hsiviewer.imaging.cube import Cube
from hsiviewer.imaging.maps.georeference import Georeference

NAME = "ESRI"
LARGEST = 1 << 20  # bytes of header
FIELD = re.compile(r"^[ \t]*([A-Z_]+)[ \t]+=?[ \t]*(\S+)", re.MULTILINE)
WAVELENGTHS = re.compile(r"^\s*WAVELENGTHS\s(.*?)WAVELENGTHS_END", re.MULTILINE | re.DOTALL)
BYTE_ORDERS = {"I": "<", "L": "<", "M": ">"}  # Intel or LSBFIRST, and Motorola or MSBFIRST
KINDS = {"UNSIGNEDINT": "u", "SIGNEDINT": "i", "FLOAT": "f"}


class Header:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.text = first_bytes(path, LARGEST).decode("utf-8-sig", errors="replace").upper()
        self.fields = dict(FIELD.findall(self.text))

    @property
    def is_esri(self) -> bool:
        return {"NROWS", "NCOLS"} <= self.fields.keys() and not self.text.lstrip().startswith("ENVI")

    def fault(self, key: str) -> InputError:
        return InputError(
            f"{self.path.name} gives {key} as {self.fields.get(key)!r:.40}; correct the header."
        )

    def number(self, key: str, default: float = math.nan) -> float:
        try:
            return float(self.fields.get(key, default))
        except ValueError:
            raise self.fault(key) from None

    def count(self, key: str, default: int = 1, least: int = 1) -> int:
        if not (least <= (number := self.number(key, default)) < 2**62 and number.is_integer()):
            raise self.fault(key)
        return int(number)


def read(header: Header, data: Path) -> Cube:
    shape = header.count("NROWS"), header.count("NCOLS"), header.count("NBANDS")
    named = data.suffix[1:].upper()
    layout = header.fields.get("LAYOUT", named if named in ("BIP", "BSQ") else "BIL")
    dtype = _sample_type(header, data)
    offset = header.count("SKIPBYTES", 0, least=0)
    strides = _strides(header, layout, shape, dtype.itemsize)
    check_length(data, offset + math.prod(shape) * dtype.itemsize)
    padded = max(np.multiply(shape, strides)) > math.prod(shape) * dtype.itemsize
    notes = [] if padded else check_size(data, shape, dtype, offset)
    listed = WAVELENGTHS.search(header.text)
    missing = [header.number(key) for key in ("NODATA", "NODATA_VALUE") if key in header.fields]
    return Cube(
        strided(data, dtype, offset, shape, strides),
        name=data.name,
        files=(data, header.path),
        format=f"{NAME}, {layout}, {'big' if dtype.str[0] == '>' else 'little'}-endian",
        no_data=conventions.no_data(missing, shape[2]),
        georeference=_map_position(header, data, shape[0], notes),
        **conventions.listed_wavelengths(
            conventions.numbers_in(listed[1] if listed else ""), "", shape[2], notes
        ),
        reader_notes=tuple(notes),
    )


def _sample_type(header: Header, data: Path) -> np.dtype:
    floats = data.suffix.lower() == ".flt"
    kind = KINDS.get(header.fields.get("PIXELTYPE", "FLOAT" if floats else "UNSIGNEDINT"))
    if kind is None:
        raise header.fault("PIXELTYPE")
    bits = header.count("NBITS", 32 if kind == "f" else 8)
    if bits not in ((32, 64) if kind == "f" else (8, 16, 32, 64)):
        raise header.fault("NBITS")
    order = BYTE_ORDERS.get(header.fields.get("BYTEORDER", "I")[0])
    if order is None:
        raise header.fault("BYTEORDER")
    return np.dtype(f"{order}{kind}{bits // 8}")


def _strides(header: Header, layout: str, shape: tuple[int, ...], size: int) -> tuple[int, int, int]:
    """Returns the bytes from one row, column and band to the next. Rows and bands may be padded."""
    rows, cols, bands = shape

    def at_least(key: str, needed: int) -> int:
        return max(needed, header.count(key, 0, least=0))

    if layout == "BIL":
        band_row = at_least("BANDROWBYTES", cols * size)
        return at_least("TOTALROWBYTES", bands * band_row), size, band_row
    if layout == "BIP":
        return at_least("TOTALROWBYTES", cols * bands * size), bands * size, size
    if layout == "BSQ":
        return cols * size, size, rows * cols * size + at_least("BANDGAPBYTES", 0)
    raise header.fault("LAYOUT")


def _map_position(header: Header, data: Path, rows: int, notes: list[str]) -> Georeference | None:
    from rasterio import Env
    from rasterio.crs import CRS

    width = header.number("XDIM", header.number("CELLSIZE", 1))
    height = header.number("YDIM", header.number("CELLSIZE", 1))
    if "ULXMAP" in header.fields:  # the centre of the first pixel
        left = header.number("ULXMAP") - width / 2
        top = header.number("ULYMAP") + height / 2
    else:
        left = header.number("XLLCORNER", header.number("XLLCENTER") - width / 2)
        top = header.number("YLLCORNER", header.number("YLLCENTER") - height / 2) + rows * height
    geotransform = (left, width, 0, top, 0, -height) if math.isfinite(left) else _world_file(data)
    crs = None
    if geotransform and (projection := beside(data, f"{data.stem}.prj")):
        with suppress(ValueError), Env():
            crs = CRS.from_wkt(projection.read_text("utf-8-sig", errors="replace"))
        if crs is None:
            notes.append(f"{projection.name} could not be understood, so the map has no coordinate system.")
    return conventions.georeference(geotransform, crs, notes)


def _world_file(data: Path) -> tuple[float, ...]:
    from affine import loadsw

    for suffix in (f"{data.suffix[:2]}{data.suffix[-1:]}w", f"{data.suffix}w", ".wld"):
        if file := beside(data, data.stem + suffix):
            with suppress(ValueError):
                return tuple(loadsw(file.read_text("utf-8-sig")).to_gdal())
    return ()
