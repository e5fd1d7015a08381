"""Reading cubes and writing results, one module a format."""

import os
from pathlib import Path
from types import ModuleType

import numpy as np

from hsiviewer.errors import InputError
from hsiviewer.formats import matlab, references
from hsiviewer.formats.envi import reader as envi
from hsiviewer.formats.envi.header import Header
from hsiviewer.formats.hdf5 import reader as hdf5
from hsiviewer.formats.raw import esri, lan, npy, pds
from hsiviewer.formats.reading import damaged, first_bytes, readable
from hsiviewer.formats.sensors import dlr, emit, hyperion
from hsiviewer.formats.tiff import reader as tiff
from hsiviewer.formats.variables import SeveralCubes
from hsiviewer.imaging.cube import Cube
from hsiviewer.imaging.mends import Mends
from hsiviewer.imaging.sources import Source

__all__ = ["FILE_PATTERNS", "SeveralCubes", "open_cube", "open_file"]

READERS = (tiff, matlab, hdf5, npy, lan)  # ENVI data has no signature, so it is whatever is left
SUFFIXES = (
    ".hdr",
    *envi.DATA_SUFFIXES,
    *(suffix for reader in (*READERS, pds) for suffix in reader.SUFFIXES),
)
FILE_PATTERNS = (
    *(f"*{suffix}" for suffix in SUFFIXES if suffix not in ("", ".sli")),
    "*-METADATA.XML",
    "*_MTL*.TXT",
)
COMPANIONS = (".aux.xml", ".ovr", ".msk", ".tfw", ".tifw", ".prj", ".sta", ".enp", ".stx", ".blw")
FOREIGN = {
    (b"PK\3\4", b"\x1f\x8b\x08"): "an archive; unpack it and open the cube inside",
    (b"\x0e\x03\x13\x01",): "an HDF4 file, which cannot be read; convert it to GeoTIFF or HDF5",
    (b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"BM"): "an ordinary picture; choose the cube's own file",
    (b"\0\0\0\x0cjP",): "a JPEG 2000 file, which cannot be read; convert it to GeoTIFF",
}


def open_cube(
    path: str | os.PathLike[str],
    variable: str | None = None,
    mends: Mends | None = None,
    *,
    white: str | os.PathLike[str] | None = None,
    dark: str | os.PathLike[str] | None = None,
) -> Cube:
    """Opens a cube, read-only. The samples stay on disk until they are needed.

    Args:
        path: Any file of the product, such as its header, its data or its metadata.
        variable: The name of the cube, in a file that holds several.
        mends: Corrections that add what the file leaves out.
        white: A white reference with the cube's columns and bands, and any number of lines.
        dark: A dark reference of the same form. The values become (raw − dark) / (white − dark).

    Raises:
        InputError: The file is damaged or ambiguous. The message names the cause and the way out.

    Example:
        cube = hsiviewer.open_cube("scene.hdr")
        rows, cols, bands = cube.shape
    """
    with readable(path) as file:
        picked = Source(file)
        cube = _open_product(file, variable)
        if cube.format != matlab.IN_MEMORY:
            cube.sources = tuple(map(Source, cube.files))
        picked.check()
    cube.variable = variable
    references.attach(cube, open_cube)
    return cube.mended(references.with_references(mends or Mends(), white, dark))


def _open_product(file: Path, variable: str | None) -> Cube:
    if product := dlr.product_of(file):
        return product.described(open_file(product.image(file, variable)))
    return hyperion.read(file) or open_file(emit.main_file(_accompanied(file)), variable)


def open_file(path: str | os.PathLike[str], variable: str | None = None) -> Cube:
    """Returns the image in this very file, even if it is only a mask or a preview of some product."""
    with readable(path) as file:
        is_header = file.suffix.lower() == ".hdr"
        if is_header and esri.Header(file).is_esri:
            return esri.read(esri.Header(file), envi.only_data(file, envi.namesakes(file)))
        header = Header(file) if is_header else None
        data = envi.data_of(header) if header else file
        reader = _reader_of(data, header is not None or envi.describes(data))
        if reader is None:
            return _open_raw(file, data, header)
        cube: Cube = reader.read(data, variable)
        return envi.with_header(cube, header) if reader in (tiff, lan, npy) else cube


def _open_raw(picked: Path, data: Path, header: Header | None) -> Cube:
    """Opens samples that have no signature, by whichever kind of header describes them."""
    if label := pds.label_of(data):
        return _with_agreeing_header(pds.read(label), header)
    if envi.describes(data) and (found := envi.header_beside(data)) and esri.Header(found).is_esri:
        return esri.read(esri.Header(found), data)
    return envi.read(picked)


def _with_agreeing_header(labelled: Cube, header: Header | None) -> Cube:
    """A cube that was saved again from ENVI may have a stale label beside it."""
    try:
        other = envi.read(labelled.files[0])
    except InputError:
        other = labelled
    layouts = {
        (cube.shape, cube.samples.dtype, np.asarray(cube.samples).strides) for cube in (labelled, other)
    }
    if len(layouts) > 1:
        raise InputError(
            f"{labelled.files[-1].name} and {other.files[-1].name} give different layouts for "
            f"{labelled.name}; move the wrong one out of the folder."
        )
    return envi.with_header(labelled, header)


def _reader_of(data: Path, has_header: bool) -> ModuleType | None:
    """Returns the reader for what the file holds, or failing that for its name. None means raw samples."""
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
    """Returns the cube that a GIS has added this file to, or else the file itself."""
    suffix = next((suffix for suffix in COMPANIONS if file.name.lower().endswith(suffix)), None)
    if suffix is None:
        return file
    stem = file.name[: -len(suffix)].lower()
    beside = {other.name.lower(): other for other in file.parent.iterdir() if other.is_file()}
    endings = ("", *tiff.SUFFIXES) if "fw" in suffix else ("", *SUFFIXES)
    return next((beside[stem + ending] for ending in endings if stem + ending in beside), file)
