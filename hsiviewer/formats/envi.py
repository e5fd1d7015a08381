"""ENVI cubes: a text header beside raw samples, which are mapped from disk."""

import math
import re
from pathlib import Path

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.errors import InputError
from hsiviewer.formats.conventions import nanometres, no_data
from hsiviewer.formats.envi_header import Header
from hsiviewer.formats.envi_map import read_georeference
from hsiviewer.imaging.cube import Cube

AXES = {"bsq": (2, 0, 1), "bil": (0, 2, 1), "bip": (0, 1, 2)}  # of rows, cols, bands, as stored
DATA_SUFFIXES = ("", ".img", ".dat", ".raw", ".bin", ".bsq", ".bil", ".bip")
SIDECARS = (
    ".hdr",
    ".xml",
    ".sta",
    ".enp",
    ".ovr",
    ".prj",
    ".txt",
    ".log",
    ".json",
    ".png",
    ".jpg",
    ".bmp",
    ".mat",
)
OTHER_FORMATS = {b"II*\0": "TIFF", b"MM\0*": "TIFF", b"II+\0": "TIFF", b"\x89HDF": "HDF5 or NetCDF"}


def read(path: Path) -> Cube:
    picked_header = path.suffix.lower() == ".hdr"
    header = Header(path if picked_header else _header_beside(path))
    if "spectral library" in header.text("file type").lower():
        raise header.fault("is a spectral library, not an image", "choose a cube")
    shape = (
        header.integer("lines", least=1),
        header.integer("samples", least=1),
        header.integer("bands", least=1),
    )
    dtype, offset = _sample_type(header), header.integer("header offset", 0)
    interleave = (
        header.text("interleave") or "bsq" if shape[2] == 1 else header.required("interleave")
    ).lower()
    if interleave not in AXES:
        raise header.fault(f"gives the interleave as {interleave!r:.20}", "make it bsq, bil or bip")
    if header.integer("file compression", 0) or any(
        header.numbers(f"{k} frame offsets").any() for k in ("major", "minor")
    ):
        raise header.fault("describes compressed or padded samples", "save the cube as plain ENVI")
    needed = offset + math.prod(shape) * dtype.itemsize
    data = _data_beside(path, needed) if picked_header else path
    notes = _check_size(data, needed, offset, max(shape))
    axes = AXES[interleave]
    samples = np.memmap(data, dtype, "r", offset, tuple(shape[axis] for axis in axes)).transpose(
        np.argsort(axes)
    )
    try:
        georeference = read_georeference(header)
    except ValueError:
        georeference = None
        notes.append("The header's 'map info' could not be understood, so the scene has no map position.")
    gains, offsets = _calibration(header, shape[2])
    return Cube(
        samples,
        name=data.name,
        files=(data, header.path),
        wavelengths=_wavelengths(header, shape[2], notes),
        flagged_bands=_flagged(header, shape[2], notes),
        no_data=no_data(header.number("data ignore value"), shape[2]),
        gains=gains,
        offsets=offsets,
        georeference=georeference,
        default_bands=_default_bands(header, shape[2]),
        reader_notes=tuple(notes),
    )


def _header_beside(data: Path) -> Path:
    beside = {file.name.lower(): file for file in data.parent.iterdir() if file.suffix.lower() == ".hdr"}
    for name in (data.name, data.stem):
        if (exact := data.with_name(f"{name}.hdr")).is_file():
            return exact
        if found := beside.get(f"{name}.hdr".lower()):
            return found
    _refuse_other_formats(data)
    raise InputError(
        f"No .hdr header was found beside {data.name}; copy it there too, or choose a .mat file."
    )


def _data_beside(header: Path, needed: int) -> Path:
    stem = header.stem.lower()
    beside = [
        file
        for file in sorted(header.parent.iterdir())
        if stem in (file.name.lower(), file.stem.lower())
        and file.suffix.lower() not in SIDECARS
        and file.is_file()
    ]
    fitting = [file for file in beside if file.stat().st_size == needed]
    usual = [file for file in beside if file.name.lower().removeprefix(stem) in DATA_SUFFIXES]
    found = [file for file in beside if file.name == header.stem] or fitting or usual or beside
    if not found:
        raise InputError(f"No data file was found beside {header.name}; copy it there too.")
    if len(found) > 1:
        names = " and ".join(file.name for file in found)
        raise InputError(f"{header.name} could describe {names}; open the data file that you mean.")
    return found[0]


def _refuse_other_formats(data: Path) -> None:
    with data.open("rb") as file:
        if kind := OTHER_FORMATS.get(file.read(4)):
            raise InputError(
                f"{data.name} is a {kind} file, which cannot be read; convert it to ENVI or MATLAB."
            )


def _check_size(data: Path, needed: int, offset: int, longest_axis: int) -> list[str]:
    """A wrong size means a wrong header, and a wrong header gives a plausible but wrong picture."""
    size = data.stat().st_size
    if size != needed:
        _refuse_other_formats(data)
    if size < needed:
        raise InputError(
            f"{data.name} is too short: it has {size:,} bytes and its header needs {needed:,}; "
            "copy the file again, or correct the header."
        )
    # Anything less than one more line, sample or band is padding.
    if size - needed >= (needed - offset) / longest_axis:
        raise InputError(
            f"{data.name} is {(size - offset) / (needed - offset):.3g} times the size that its header states "
            f"({size:,} bytes, not {needed:,}); check the header's data type, size and offset."
        )
    return (
        [f"The last {size - needed:,} bytes of {data.name} are not part of the image."]
        if size > needed
        else []
    )


def _sample_type(header: Header) -> np.dtype:
    from spectral.io.envi import envi_to_dtype

    code, order = header.integer("data type"), header.integer("byte order", 0)
    if str(code) not in envi_to_dtype or order > 1:
        raise header.fault(
            f"has data type {code} and byte order {order}, which ENVI does not define", "correct it"
        )
    dtype: np.dtype = np.dtype(envi_to_dtype[str(code)])
    if dtype.kind == "c":
        raise header.fault("holds complex values, which are not supported", "save their magnitude instead")
    return dtype.newbyteorder(">" if order else "<")


def _wavelengths(header: Header, bands: int, notes: list[str]) -> Array | None:
    try:
        values, units = header.numbers("wavelength"), header.text("wavelength units")
    except InputError:
        notes.append("The header's wavelengths are not all numbers, so they were ignored.")
        return None
    if not len(values):
        named = re.findall(
            r"(?<![\d.])(\d+\.?\d*)\s*(nm|nanomet|micro|um\b|µm)", header.text("band names"), re.IGNORECASE
        )
        if len(named) != bands:
            return None
        values, units = np.array([float(value) for value, _ in named]), named[0][1]
    if len(values) != bands:
        notes.append(f"The header lists {len(values)} wavelengths for {bands} bands, so they were ignored.")
        return None
    return nanometres(values, units)


def _flagged(header: Header, bands: int, notes: list[str]) -> tuple[int, ...]:
    good = header.numbers("bbl")
    if len(good) and (len(good) != bands or not good.any()):
        notes.append(
            f"The bad-band list passes {np.count_nonzero(good)} of {len(good)} bands, "
            f"and the cube has {bands}, so it was ignored."
        )
        return ()
    return tuple(np.flatnonzero(good == 0).tolist())


def _calibration(header: Header, bands: int) -> tuple[Array | None, Array | None]:
    gains, offsets = header.numbers("data gain values"), header.numbers("data offset values")
    scale = header.number("reflectance scale factor") or 1
    if len(gains) not in (0, 1, bands) or len(offsets) not in (0, 1, bands):
        raise header.fault(
            f"lists {len(gains)} gains and {len(offsets)} offsets for {bands} bands", "correct the lists"
        )
    if not np.isfinite([*gains, *offsets, scale]).all():
        raise header.fault("has a gain, offset or scale factor that is not a finite number", "correct it")
    gains = np.resize(gains if len(gains) else 1.0, bands) / scale
    if offsets.any():
        return gains, np.resize(offsets, bands) / scale
    return None if (gains == 1).all() else gains, None


def _default_bands(header: Header, bands: int) -> tuple[int, ...]:
    numbers = [int(float(number)) for number in re.findall(r"\d+\.?\d*", header.text("default bands"))]
    first = min(1, *numbers) if numbers else 1  # ENVI counts from 1, but some writers count from 0
    return (
        tuple(number - first for number in numbers)
        if len(numbers) in (1, 3) and max(numbers) - first < bands
        else ()
    )
