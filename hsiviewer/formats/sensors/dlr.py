"""The packaging that EnMAP and DESIS share: an image whose bands are described in an XML file beside it."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.errors import InputError
from hsiviewer.formats import conventions
from hsiviewer.formats.reading import damaged
from hsiviewer.formats.variables import choose
from hsiviewer.imaging.cube import MOST_BANDS, Cube

MEMBER = re.compile(r"(.+)-(SPECTRAL_IMAGE|METADATA|QL_|HISTORY|LOG)[^-]*", re.IGNORECASE)
IMAGE = re.compile(
    r"SPECTRAL_IMAGE(?:_(VNIR|SWIR))?(?:_COG)?\.(?:(?:GEO)?TIFF?|BSQ|BIL|BIP|JP2)", re.IGNORECASE
)
LEVEL_1B = re.compile(r"[-_]L1B-", re.IGNORECASE)
BACKGROUND = -32768  # of signed samples, unless the XML gives another


@dataclass(frozen=True)
class Layout:
    """The tags of one sensor's XML."""

    name: str
    band: str
    width: str
    gain: str
    offset: str


ENMAP = Layout("EnMAP", band="bandID", width="FWHMOfBand", gain="GainOfBand", offset="OffsetOfBand")
DESIS = Layout("DESIS", band="band", width="wavelengthWidthOfBand", gain="gainOfBand", offset="offsetOfBand")


@dataclass(frozen=True)
class Metadata:
    layout: Layout
    bands: Array  # (bands, 4): the wavelength, the width, the gain and the offset
    background: float | None
    level: str


@dataclass(frozen=True)
class Product:
    metadata: Path | None
    images: tuple[Path, ...]  # EnMAP's level 1B has one for each of its two sensors

    def image(self, picked: Path, variable: str | None) -> Path:
        for image in self.images:
            if picked == image or (picked.stem == image.stem and picked.suffix.lower() == ".hdr"):
                return image
        by_sensor = {_sensor(image) or "image": image for image in self.images}
        return by_sensor[choose(picked, dict.fromkeys(by_sensor, MOST_BANDS), variable)]

    def described(self, cube: Cube) -> Cube:
        """Returns the image with what the product says about it."""
        notes = list(cube.reader_notes)
        metadata = self.metadata and _read_metadata(self.metadata)
        background = BACKGROUND if cube.samples.dtype.kind != "u" else 0
        no_data = cube.no_data.with_value(background).with_value(metadata.background if metadata else None)
        if LEVEL_1B.search(cube.files[0].name) or (metadata and metadata.level == "L1B"):
            notes.append(
                "Level 1B is in sensor geometry and on no map grid, so the scene has no map position."
            )
            cube = replace(cube, georeference=None)
        if self.metadata and metadata:
            cube = _with_bands(cube, self.metadata, metadata)
        elif cube.wavelengths is None:
            notes.append("METADATA.XML is not beside the image, so its wavelengths and gains were not read.")
        return replace(cube, no_data=no_data, reader_notes=tuple(notes))


def product_of(path: Path) -> Product | None:
    if not (member := MEMBER.fullmatch(path.name)):
        return None
    prefix = f"{member[1]}-"
    parts = {
        file.name.removeprefix(prefix).upper(): file
        for file in sorted(path.parent.iterdir())
        if file.name.startswith(prefix)
    }
    if images := tuple(file for part, file in parts.items() if IMAGE.fullmatch(part)):
        return Product(parts.get("METADATA.XML"), images)
    if path == parts.get("METADATA.XML"):
        raise InputError(f"No SPECTRAL_IMAGE file was found beside {path.name}; copy it there too.")
    return None


def _sensor(image: Path) -> str:
    named = IMAGE.search(image.name)
    return (named[1] or "").upper() if named else ""


def _with_bands(cube: Cube, path: Path, metadata: Metadata) -> Cube:
    bands = cube.shape[2]
    table = metadata.bands[
        {"VNIR": np.s_[:bands], "SWIR": np.s_[-bands:], "": np.s_[:]}[_sensor(cube.files[0])]
    ]
    if len(table) != bands:
        raise InputError(
            f"{path.name} describes {len(table)} bands and the image has {bands}; "
            "restore the product's own files, or rename the image to open it alone."
        )
    centres, widths, gains, offsets = table.T
    fields: conventions.Fields = {"gains": None, "offsets": None}
    fields |= conventions.calibration(path.name, gains, offsets, 1, bands)
    fields |= conventions.listed_wavelengths(centres, "nm", bands, [])
    fields |= conventions.band_widths(widths, fields)
    return replace(cube, files=(*cube.files, path), format=f"{metadata.layout.name}, {cube.format}", **fields)


def _read_metadata(path: Path) -> Metadata:
    try:
        root = ElementTree.parse(path)
        layout = ENMAP if root.find(".//{*}bandCharacterisation/{*}band") is None else DESIS
        listed = root.findall(f".//{{*}}bandCharacterisation/{{*}}{layout.band}")
        listed.sort(key=lambda band: int(band.get("number") or band.findtext("{*}bandNumber", "0")))
        defaults = {"wavelengthCenterOfBand": "", layout.width: "0", layout.gain: "1", layout.offset: "0"}
        rows = [
            [float(band.findtext(f"{{*}}{tag}", text)) for tag, text in defaults.items()] for band in listed
        ]
        background = root.findtext(".//{*}backgroundValue", "").strip()
        level = root.findtext("{*}base/{*}level", "").strip()
        return Metadata(
            layout, np.array(rows).reshape(-1, 4), float(background) if background else None, level
        )
    except (ElementTree.ParseError, ValueError, LookupError):
        raise damaged(path, "product metadata") from None
