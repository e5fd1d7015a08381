"""ENVI cubes: a text header beside raw samples, which are mapped from disk."""

import math
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.errors import InputError
from hsiviewer.formats import conventions
from hsiviewer.formats.conventions import Fields
from hsiviewer.formats.envi.header import Header
from hsiviewer.formats.envi.map_info import read_georeference
from hsiviewer.formats.reading import check_size, mapped
from hsiviewer.imaging.cube import Cube
from hsiviewer.imaging.decompression import DecompressedCache

AXES = {"bsq": (2, 0, 1), "bil": (0, 2, 1), "bip": (0, 1, 2)}  # of rows, cols, bands, as stored
DATA_SUFFIXES = ("", ".img", ".dat", ".raw", ".bin", ".bsq", ".bil", ".bip", ".flt", ".sli")
SIDECARS = re.compile(
    r"\.(hdr|xml|sta|enp|ovr|prj|tfw|aux|qml|txt|csv|log|json|png|jpe?g|bmp|mat|lbl|stx|clr|wld|b[lpq]w|b(il|ip|sq)w|km[lz])",
    re.IGNORECASE,
)


def read(path: Path) -> Cube:
    header = header_of(path)
    if is_library(header):
        raise header.fault("is a spectral library, not an image", "choose a cube")
    shape = shape_in(header)
    data, samples, notes = raw_samples(path, header, shape)
    order = "big-endian" if header.integer("byte order", 0) else "little-endian"
    assumed = "" if header.text("byte order") else " (assumed, since the header gives no byte order)"
    cube = Cube(
        samples,
        name=data.name,
        files=(data, header.path),
        format=f"ENVI, {_interleave(header, shape[2]).upper()}, {order}{assumed}",
    )
    return replace(cube, **description(header, shape[2], notes), reader_notes=tuple(notes))


def with_header(cube: Cube, picked: Header | None) -> Cube:
    """Adds what ENVI keeps in a header beside a file of another format. The file's own map stands."""
    data = cube.files[0]
    notes = list(cube.reader_notes)
    try:
        header = picked or ((found := header_beside(data)) and Header(found))
        if not header or data_of(header) != data:
            return cube
        if shape_in(header) != cube.shape:
            raise header.fault("describes an image of another size", "correct it")
        fields = description(header, cube.shape[2], notes)
    except InputError as error:
        return replace(cube, reader_notes=(*notes, f"The ENVI header was ignored: {error}"))
    fields["no_data"] = cube.no_data.with_value(header.number("data ignore value"))
    if "gains" in fields:
        fields.setdefault("offsets", None)
    if cube.georeference and (cube.crs or "georeference" not in fields):
        fields["georeference"] = cube.georeference
    return replace(cube, files=(*cube.files, header.path), reader_notes=tuple(notes), **fields)


def describes(data: Path) -> bool:
    """Whether a header beside this file may be its own."""
    return header_beside(data) is not None and not SIDECARS.fullmatch(data.suffix)


def is_library(header: Header) -> bool:
    return "spectral library" in " ".join(header.text("file type").lower().split())


def shape_in(header: Header) -> tuple[int, ...]:
    return tuple(header.integer(key, least=1) for key in ("lines", "samples", "bands"))


def raw_samples(
    path: Path, header: Header, shape: tuple[int, ...]
) -> tuple[Path, Array | DecompressedCache, list[str]]:
    """The data file of the pair that `path` belongs to, its samples, and notes about them."""
    dtype = _sample_type(header)
    offset = header.integer("header offset", 0)
    axes = AXES[_interleave(header, shape[2])]
    if header.integer("file compression", 0) or any(
        header.numbers(f"{k} frame offsets").any() for k in ("major", "minor")
    ):
        raise header.fault("describes compressed or padded samples", "save the cube as plain ENVI")
    data = data_of(header) if path == header.path else path
    notes = check_size(data, shape, dtype, offset)
    return data, mapped(data, dtype, offset, shape, axes), notes


def description(header: Header, bands: int, notes: list[str]) -> Fields:
    """What a header says about its samples, wherever they are kept."""
    fields = (
        _wavelengths(header, bands, notes)
        | conventions.flagged_bands(header.numbers("bbl"), bands, notes)
        | conventions.calibration(
            header.path.name,
            header.numbers("data gain values"),
            header.numbers("data offset values"),
            header.number("reflectance scale factor") or 1,
            bands,
        )
    )
    with suppress(InputError):  # the cube is usable without its widths
        fields |= conventions.band_widths(header.numbers("fwhm"), fields, header.text("wavelength units"))
    reflectance = "reflectance" if header.text("reflectance scale factor") else ""
    optional = {
        "no_data": conventions.no_data([header.number("data ignore value")], bands),
        "georeference": read_georeference(header, notes),
        "default_bands": _default_bands(header, bands),
        "units": header.text("data units") or reflectance,
    }
    return fields | {name: value for name, value in optional.items() if value}


def header_of(path: Path) -> Header:
    if path.suffix.lower() == ".hdr":
        return Header(path)
    if SIDECARS.fullmatch(path.suffix):
        raise InputError(f"{path.name} is not an image; choose the cube's own file or its .hdr header.")
    if found := header_beside(path):
        return Header(found)
    raise InputError(
        f"No .hdr header was found beside {path.name}, and it is no other kind of cube; "
        "copy its header there too."
    )


def header_beside(data: Path) -> Path | None:
    beside = {file.name.lower(): file for file in data.parent.iterdir() if file.suffix.lower() == ".hdr"}
    for name in (data.name, data.stem):
        if (found := beside.get(f"{name}.hdr".lower())) and found.is_file():
            return exact if (exact := data.with_name(f"{name}.hdr")).is_file() else found
    return None


def data_of(header: Header) -> Path:
    """Returns the file that this header describes."""
    beside = namesakes(header.path)
    exact = [file for file in beside if file.name == header.path.stem]
    tiffs = [file for file in beside if file.suffix.lower() in (".tif", ".tiff", ".geotiff")]
    found = exact or (tiffs if "tif" in header.text("file type").lower() else [])
    if not found and len(beside) > 1:
        needed = (
            header.integer("header offset", 0) + math.prod(shape_in(header)) * _sample_type(header).itemsize
        )
        found = [file for file in beside if file.stat().st_size == needed]
    return only_data(header.path, found or beside)


def namesakes(header: Path) -> list[Path]:
    """Returns the files that a header of this name may describe."""
    stem = header.stem.lower()
    return [
        file
        for file in sorted(header.parent.iterdir())
        if stem in (file.name.lower(), file.stem.lower())
        if not SIDECARS.fullmatch(file.suffix) and file.is_file()
    ]


def only_data(header: Path, files: list[Path]) -> Path:
    """Returns the one data file among these, passing over unusual suffixes."""
    usual = [file for file in files if file.name.lower().removeprefix(header.stem.lower()) in DATA_SUFFIXES]
    found = usual or files
    if not found:
        raise InputError(f"No data file was found beside {header.name}; copy it there too.")
    if len(found) > 1:
        names = " and ".join(file.name for file in found)
        raise InputError(f"{header.name} could describe {names}; open the data file that you mean.")
    return found[0]


def _sample_type(header: Header) -> np.dtype:
    from spectral.io.envi import envi_to_dtype

    code = header.integer("data type")
    order = header.integer("byte order", 0)
    if str(code) not in envi_to_dtype or order > 1:
        raise header.fault(
            f"has data type {code} and byte order {order}, which ENVI does not define", "correct it"
        )
    dtype: np.dtype = np.dtype(envi_to_dtype[str(code)])
    if dtype.kind == "c":
        raise header.fault("holds complex values, which are not supported", "save their magnitude instead")
    return dtype.newbyteorder(">" if order else "<")


def _interleave(header: Header, bands: int) -> str:
    given = header.text("interleave") or "bsq" if bands == 1 else header.required("interleave")
    interleave = given.partition(";")[0].strip(" \t\"'").lower()
    if interleave not in AXES:
        raise header.fault(f"gives the interleave as {interleave!r:.20}", "make it bsq, bil or bip")
    return interleave


def _wavelengths(header: Header, bands: int, notes: list[str]) -> Fields:
    try:
        values = header.numbers("wavelength" if header.text("wavelength") else "wavelengths")
    except InputError:
        notes.append("The header's wavelengths are not all numbers, so they were ignored.")
        return {}
    listed = conventions.listed_wavelengths(values, header.text("wavelength units"), bands, notes)
    return listed if len(values) else conventions.named_wavelengths(header.text("band names"), bands)


def _default_bands(header: Header, bands: int) -> tuple[int, ...]:
    numbers = [int(number) for number in re.findall(r"(\d{1,9})\.?\d*", header.text("default bands"))]
    first = min(1, *numbers) if numbers else 1  # ENVI counts from 1, but some writers count from 0
    return (
        tuple(number - first for number in numbers)
        if len(numbers) in (1, 3) and max(numbers) - first < bands
        else ()
    )
