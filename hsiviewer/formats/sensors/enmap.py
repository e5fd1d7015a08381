"""EnMAP products: an image whose wavelengths and gains are in an XML file beside it."""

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
IMAGE = re.compile(r"SPECTRAL_IMAGE(?:_(VNIR|SWIR))?(?:_COG)?\.(?:TIFF?|BSQ|BIL|BIP|JP2)", re.IGNORECASE)
BACKGROUND = -32768  # of signed samples


@dataclass(frozen=True)
class Product:
    metadata: Path | None
    images: tuple[Path, ...]  # level 1B has one for each of its two sensors

    def image(self, picked: Path, variable: str | None) -> Path:
        for image in self.images:
            if picked == image or (picked.stem == image.stem and picked.suffix.lower() == ".hdr"):
                return image
        by_sensor = {_sensor(image) or "image": image for image in self.images}
        return by_sensor[choose(picked, dict.fromkeys(by_sensor, MOST_BANDS), variable)]

    def described(self, cube: Cube) -> Cube:
        no_data = cube.no_data.with_value(BACKGROUND if cube.samples.dtype.kind != "u" else 0)
        if self.metadata is None:
            note = "EnMAP's METADATA.XML is not beside the image, so its wavelengths and gains were not read."
            lacking = (note,) if cube.wavelengths is None else ()
            return replace(cube, no_data=no_data, reader_notes=(*cube.reader_notes, *lacking))
        table, bands, sensor = _band_table(self.metadata), cube.shape[2], _sensor(cube.files[0])
        table = table[:bands] if sensor == "VNIR" else table[-bands:] if sensor == "SWIR" else table
        if len(table) != bands:
            raise InputError(
                f"{self.metadata.name} describes {len(table)} bands and the image has {bands}; "
                "restore the product's own files, or rename the image to open it alone."
            )
        centres, widths, gains, offsets = table.T
        fields: conventions.Fields = {"gains": None, "offsets": None} | conventions.calibration(
            self.metadata.name, gains, offsets, 1, bands
        )
        fields |= conventions.listed_wavelengths(centres, "nm", bands, [])
        return replace(
            cube,
            files=(*cube.files, self.metadata),
            format=f"EnMAP, {cube.format}",
            no_data=no_data,
            **fields | conventions.band_widths(widths, fields),
        )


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


def _band_table(metadata: Path) -> Array:
    """(bands, 4): the wavelength, the width, the gain and the offset."""
    try:
        listed = ElementTree.parse(metadata).findall(".//{*}bandCharacterisation/{*}bandID")
        listed.sort(key=lambda band: int(band.get("number", 0)))
        defaults = {"wavelengthCenterOfBand": "", "FWHMOfBand": "0", "GainOfBand": "1", "OffsetOfBand": "0"}
        rows = [
            [float(band.findtext(f"{{*}}{tag}", default)) for tag, default in defaults.items()]
            for band in listed
        ]
    except (ElementTree.ParseError, ValueError, LookupError):
        raise damaged(metadata, "EnMAP metadata") from None
    return np.array(rows).reshape(-1, 4)
