"""ERDAS LAN files: a header of 128 bytes, then samples interleaved by line."""

import math
import struct
from pathlib import Path

import numpy as np

from hsiviewer.errors import InputError
from hsiviewer.formats.conventions import georeference, no_data
from hsiviewer.formats.reading import check_size, damaged, first_bytes, mapped
from hsiviewer.imaging.cube import Cube

NAME = "ERDAS LAN"
SIGNATURES = (b"HEAD74", b"HEADER")
SUFFIXES = (".lan",)
HEADER_BYTES = 128
RECORD_BYTES = 512
SAMPLE_TYPES = {0: "u1", 2: "i2"}
FOUR_BIT = 1


def read(path: Path, variable: str | None = None) -> Cube:
    header = first_bytes(path, HEADER_BYTES)
    readings = [found for order in "<>" if len(header) == HEADER_BYTES and (found := _layout(header, order))]
    if not readings:
        raise damaged(path, NAME)
    # Nothing states the byte order, but the wrong one makes the sizes enormous.
    order, packing, shape = min(readings, key=lambda reading: math.prod(reading[2]))
    if packing == FOUR_BIT:
        raise InputError(
            f"{path.name} holds 4-bit samples, which are not supported; save it with 8 or 16 bits."
        )
    dtype = np.dtype(order + SAMPLE_TYPES[packing])
    size = path.stat().st_size
    whole_records = -(-(HEADER_BYTES + math.prod(shape) * dtype.itemsize) // RECORD_BYTES) * RECORD_BYTES
    notes = [] if size == whole_records else check_size(path, shape, dtype, HEADER_BYTES)
    x, y, width, height = struct.unpack_from(f"{order}4f", header, 112)  # the first pixel's centre
    return Cube(
        mapped(path, dtype, HEADER_BYTES, shape, (0, 2, 1)),
        name=path.name,
        files=(path,),
        format=f"{NAME}, {'big' if order == '>' else 'little'}-endian",
        no_data=no_data([], shape[2]),
        georeference=georeference((x - width / 2, width, 0, y + height / 2, 0, -height), None, notes),
        reader_notes=tuple(notes),
    )


def _layout(header: bytes, order: str) -> tuple[str, int, tuple[int, ...]] | None:
    """None if the header makes no sense in this byte order."""
    sizes = "2i" if header.startswith(b"HEAD74") else "2f"
    packing, bands, cols, rows = struct.unpack_from(f"{order}2h6x{sizes}", header, 6)
    if packing not in (*SAMPLE_TYPES, FOUR_BIT) or not all(1 <= n < 2**31 for n in (rows, cols, bands)):
        return None
    return order, packing, (int(rows), int(cols), bands)
