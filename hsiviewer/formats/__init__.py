"""Reading cubes and writing results, one module a format."""

import os
from pathlib import Path
from types import ModuleType

from hsiviewer.errors import InputError
from hsiviewer.formats import lan, matlab, npy
from hsiviewer.formats.envi import reader as envi
from hsiviewer.formats.envi.header import Header
from hsiviewer.formats.hdf5 import reader as hdf5
from hsiviewer.formats.reading import damaged, first_bytes, readable
from hsiviewer.formats.sensors import enmap
from hsiviewer.formats.tiff import reader as tiff
from hsiviewer.formats.variables import SeveralCubes
from hsiviewer.imaging.cube import Cube
from hsiviewer.imaging.mends import Mends
from hsiviewer.imaging.sources import Source

__all__ = ["FILE_PATTERNS", "SeveralCubes", "open_cube", "open_file"]

READERS = (tiff, matlab, hdf5, npy, lan)  # ENVI data has no signature, so it is whatever is left
SUFFIXES = (".hdr", *envi.DATA_SUFFIXES, *(suffix for reader in READERS for suffix in reader.SUFFIXES))
FILE_PATTERNS = (*(f"*{suffix}" for suffix in SUFFIXES if suffix not in ("", ".sli")), "*-METADATA.XML")
COMPANIONS = (".aux.xml", ".ovr", ".msk", ".tfw", ".tifw", ".prj", ".sta", ".enp")
FOREIGN = {
    (b"PK\3\4", b"\x1f\x8b\x08"): "an archive; unpack it and open the cube inside",
    (b"\x0e\x03\x13\x01",): "an HDF4 file, which cannot be read; convert it to GeoTIFF or HDF5",
    (b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"BM"): "an ordinary picture; choose the cube's own file",
    (b"\0\0\0\x0cjP",): "a JPEG 2000 file, which cannot be read; convert it to GeoTIFF",
}


def open_cube(path: str | os.PathLike[str], variable: str | None = None, mends: Mends | None = None) -> Cube:
    """Open a cube, read-only. Any file of a product will do.

    `variable` chooses among several cubes in one file. `mends` adds what the file leaves out.
    """
    with readable(path) as file:
        picked = Source(file)
        if product := enmap.product_of(file):
            image = product.image(file, variable)
            cube = product.described(open_file(image))
        else:
            cube = open_file(hdf5.main_file(_accompanied(file)), variable)
        if cube.format != matlab.IN_MEMORY:
            cube.sources = tuple(map(Source, cube.files))
        picked.check()
    cube.variable = variable
    return cube.mended(mends or Mends())


def open_file(path: str | os.PathLike[str], variable: str | None = None) -> Cube:
    """The image in this very file, even if it is only a mask or a preview of some product."""
    with readable(path) as file:
        header = Header(file) if file.suffix.lower() == ".hdr" else None
        data = envi.data_of(header) if header else file
        reader = _reader_of(data, header is not None or envi.describes(data))
        if reader is None:
            return envi.read(file)
        cube: Cube = reader.read(data, variable)
        return envi.with_header(cube, header) if reader in (tiff, lan, npy) else cube


def _reader_of(data: Path, has_header: bool) -> ModuleType | None:
    """By what the file holds, or failing that by its name. None is ENVI."""
    start = first_bytes(data, 8)
    reader = next((reader for reader in READERS if start.startswith(reader.SIGNATURES)), None)
    if reader or has_header:
        return reader
    for signatures, fault in FOREIGN.items():
        if start.startswith(signatures):
            raise InputError(f"{data.name} is {fault}.")
    reader = next((reader for reader in READERS if data.suffix.lower() in reader.SUFFIXES), None)
    if reader and reader not in (hdf5, matlab):  # these two may start with anything
        raise damaged(data, reader.NAME)
    return reader


def _accompanied(file: Path) -> Path:
    """The cube beside a file that a GIS has added to it."""
    suffix = next((suffix for suffix in COMPANIONS if file.name.lower().endswith(suffix)), None)
    if suffix is None:
        return file
    stem = file.name[: -len(suffix)].lower()
    beside = {other.name.lower(): other for other in file.parent.iterdir() if other.is_file()}
    endings = ("", *tiff.SUFFIXES) if "fw" in suffix else ("", *SUFFIXES)
    return next((beside[stem + ending] for ending in endings if stem + ending in beside), file)
