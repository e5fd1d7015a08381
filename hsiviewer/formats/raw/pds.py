"""Planetary images with a PDS3 label, such as CRISM's. The label lies beside the samples or before them."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.errors import InputError
from hsiviewer.formats import conventions
from hsiviewer.formats.conventions import Fields
from hsiviewer.formats.labels import Group, parse_label
from hsiviewer.formats.reading import beside, first_bytes, strided
from hsiviewer.imaging.cube import Cube
from hsiviewer.imaging.maps.georeference import Georeference

NAME = "PDS3"
SUFFIXES = (".lbl",)
LONGEST_LABEL = 1 << 20  # bytes
CRISM_FILL = 65535
STORAGE = {"BAND_SEQUENTIAL": (2, 0, 1), "LINE_INTERLEAVED": (0, 2, 1), "SAMPLE_INTERLEAVED": (0, 1, 2)}
SAMPLE_TYPE = re.compile(r"(?:(PC|LSB|VAX)_|MSB_|IEEE_|SUN_|MAC_)?(REAL|FLOAT|UNSIGNED_INTEGER|INTEGER)")
KINDS = {"REAL": "f", "FLOAT": "f", "UNSIGNED_INTEGER": "u", "INTEGER": "i"}
MISSING_KEYS = ("MISSING_CONSTANT", "INVALID_CONSTANT", "CORE_NULL", "NULL", "MISSING")


@dataclass(frozen=True)
class Label:
    path: Path
    root: Group
    file: Group  # the part that points to the image
    image: Group

    @classmethod
    def of(cls, path: Path) -> Self | None:
        """Returns None unless the file starts with the label of an image."""
        if b"PDS_VERSION_ID" not in first_bytes(path, 256):
            return None
        root = parse_label(first_bytes(path, LONGEST_LABEL).decode("latin-1"))
        for file in root.walk():
            images = [group for group in file.walk() if group.name == "IMAGE"]
            if "^IMAGE" in file.values and images:
                return cls(path, root, file, images[0])
        return None

    @property
    def data_name(self) -> str:
        named = re.match(r"""\(?\s*(?:["']([^"']+)|([A-Za-z_][^,)\s]*))""", self.file.values["^IMAGE"])
        return (named[1] or named[2]).strip() if named else self.path.name

    @property
    def offset(self) -> int:
        """Of the image in its file, in bytes. A pointer counts records or bytes from 1."""
        pointer = self.file.values["^IMAGE"].replace(self.data_name, "")
        start = re.search(r"(\d+)\s*(<BYTES>)?", pointer, re.IGNORECASE)
        if start is None or int(start[1]) <= 1:
            return 0
        holder = self.file if self.file.text("RECORD_BYTES") else self.root
        return (int(start[1]) - 1) * (1 if start[2] else self.count("RECORD_BYTES", group=holder))

    def count(self, key: str, default: int = -1, group: Group | None = None) -> int:
        number = (group or self.image).number(key, default)
        if not (0 if default == 0 else 1) <= number < 2**62:
            raise InputError(f"{self.path.name} gives no usable {key}; correct the label.")
        return int(number)


def label_of(path: Path) -> Label | None:
    """Returns the label in this file, or the one beside it that points to it."""
    if label := Label.of(path):
        return label
    if path.suffix.lower() in SUFFIXES:
        raise InputError(f"{path.name} is not the PDS3 label of an image; choose the cube's own file.")
    for name in (path.stem, path.name):
        file = beside(path, f"{name}.lbl")
        label = Label.of(file) if file else None
        if label and label.data_name.lower() == path.name.lower():
            return label
    return None


def read(label: Label) -> Cube:
    data, samples = _samples(label)
    bands = samples.shape[2]
    is_crism = "CRISM" in label.root.text("INSTRUMENT_ID").upper()
    missing = [value for key in MISSING_KEYS for value in _constant(label.image, key, samples.dtype)]
    missing += [CRISM_FILL] if is_crism else []
    notes: list[str] = []
    gains, offsets = (np.array(label.image.numbers(key)) for key in ("SCALING_FACTOR", "OFFSET"))
    return Cube(
        samples,
        name=data.name,
        files=tuple(dict.fromkeys([data, label.path])),
        format=f"CRISM, {NAME}" if is_crism else NAME,
        units=label.image.text("UNIT"),
        no_data=conventions.no_data(missing, bands),
        georeference=_map_position(label, notes),
        **conventions.calibration(label.path.name, gains, offsets, 1, bands),
        **_wavelengths(label, bands, notes),
        reader_notes=tuple(notes),
    )


def _samples(label: Label) -> tuple[Path, Array]:
    data = beside(label.path, label.data_name)
    if data is None:
        raise InputError(f"{label.data_name} was not found beside {label.path.name}; copy it there too.")
    if label.image.text("ENCODING_TYPE") not in ("", "N/A", "NONE") or any(
        group.name == "COMPRESSED_FILE" for group in label.root.walk()
    ):
        raise InputError(f"{label.path.name} describes a compressed image; convert it to GeoTIFF.")
    shape = label.count("LINES"), label.count("LINE_SAMPLES"), label.count("BANDS", 1)
    storage = label.image.text("BAND_STORAGE_TYPE").upper().replace(" ", "_") or "BAND_SEQUENTIAL"
    if storage not in STORAGE:
        raise InputError(f"{label.path.name} has an unknown BAND_STORAGE_TYPE; correct the label.")
    dtype = _sample_type(label)
    prefix = label.count("LINE_PREFIX_BYTES", 0)
    padding = prefix + label.count("LINE_SUFFIX_BYTES", 0)
    strides = [0, 0, 0]
    step = dtype.itemsize
    for axis in reversed(STORAGE[storage]):
        strides[axis] = step + padding if axis == 0 else step
        step = strides[axis] * shape[axis]
    return data, strided(data, dtype, label.offset + prefix, shape, strides)


def _sample_type(label: Label) -> np.dtype:
    name = label.image.text("SAMPLE_TYPE").upper().replace(" ", "_")
    bits = label.count("SAMPLE_BITS")
    known = SAMPLE_TYPE.fullmatch(name)
    if (
        not known
        or name == "VAX_REAL"
        or bits not in ((32, 64) if KINDS[known[2]] == "f" else (8, 16, 32, 64))
    ):
        raise InputError(
            f"{label.path.name} holds {bits}-bit samples of type {name!r:.30}, which cannot be read; "
            "convert it to GeoTIFF."
        )
    return np.dtype(f"{'<' if known[1] else '>'}{KINDS[known[2]]}{bits // 8}")


def _constant(image: Group, key: str, dtype: np.dtype) -> list[float]:
    """A special value may be given as its bits, such as 16#FF7FFFFB#."""
    if bits := re.fullmatch(r"16#([0-9A-Fa-f]+)#", image.text(key)):
        raw = bytes.fromhex(bits[1].zfill(16)[-2 * dtype.itemsize :])
        return [float(np.frombuffer(raw, dtype.newbyteorder(">"))[0])]
    return image.numbers(key)[:1]


def _wavelengths(label: Label, bands: int, notes: list[str]) -> Fields:
    if centres := label.root.numbers("BAND_BIN_CENTER"):
        fields = conventions.listed_wavelengths(
            np.array(centres), label.root.text("BAND_BIN_UNIT"), bands, notes
        )
        return fields | conventions.band_widths(np.array(label.root.numbers("BAND_BIN_WIDTH")), fields)
    if not (name := label.root.text("MRO:WAVELENGTH_FILE_NAME")):
        return {}
    table = (file := beside(label.path, name)) and label_of(file)
    if not table or table.count("LINES") != 1:
        notes.append(f"The wavelengths are in a separate product; put {name} and its label beside the cube.")
        return {}
    # The wavelength of a band varies a little across the columns, so the median stands for them all.
    columns = _samples(table)[1][0].astype(float)
    columns[~((columns > 0) & (columns < CRISM_FILL))] = np.nan
    known = np.flatnonzero(~np.isnan(columns).all(axis=0))
    if not len(known):
        return {}
    filled = np.interp(np.arange(columns.shape[1]), known, np.nanmedian(columns[:, known], axis=0))
    return conventions.listed_wavelengths(filled, "nm", bands, notes)


def _map_position(label: Label, notes: list[str]) -> Georeference | None:
    import rasterio

    if not any(group.name == "IMAGE_MAP_PROJECTION" for group in label.root.walk()):
        return None
    try:
        with rasterio.Env(), rasterio.open(label.path, driver="PDS") as dataset:
            return conventions.georeference(dataset.transform.to_gdal(), dataset.crs, notes)
    except (rasterio.errors.RasterioError, rasterio.errors.CRSError):
        notes.append("The label's map projection could not be understood, so the scene has no map position.")
        return None
