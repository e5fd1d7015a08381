"""Hyperion products: one GeoTIFF for each of 242 bands, and their scales in an MTL file."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.errors import InputError
from hsiviewer.formats import conventions
from hsiviewer.formats.labels import Group, parse_label
from hsiviewer.formats.reading import first_bytes
from hsiviewer.formats.tiff import reader as tiff
from hsiviewer.formats.tiff.layout import read_pages
from hsiviewer.imaging.cube import Cube, band_ranges
from hsiviewer.imaging.decompression import Box, DecompressedCache

MEMBER = re.compile(r"(EO1H[0-9A-Z]+)_(?:B(\d{3})|MTL)(_\w+)?\.(?(2)TIFF?|(?:TXT|L1T|L1GST))", re.IGNORECASE)
BANDS = 242
VNIR_BANDS = 70
CALIBRATED = (*range(7, 57), *range(76, 224))  # the other bands hold only zeros, and are often deleted
# The files give no wavelengths. Each spectrometer's nominal centres are evenly spaced between these.
VNIR_RANGE = 355.59, 1057.68
SWIR_RANGE = 851.92, 2577.08
NOMINAL_WIDTH = 11.0  # nm
USUAL_SCALES = {"SCALING_FACTOR_VNIR": 40, "SCALING_FACTOR_SWIR": 80}
LEAST_ROWS = 256  # to read at once, since each read opens a file


def read(picked: Path) -> Cube | None:
    """Returns None unless the file belongs to a Hyperion product."""
    if not (member := MEMBER.fullmatch(picked.name)):
        return None
    parts = {
        int(found[2] or 0): file
        for file in sorted(picked.parent.iterdir())
        if (found := MEMBER.fullmatch(file.name)) and found[1].lower() == member[1].lower()
        if not (found[3] and member[3]) or found[3].lower() == member[3].lower()  # the processing level
    }
    metadata = parts.pop(0, None)
    files = {band: parts[band + 1] for band in range(BANDS) if band + 1 in parts}
    if missing := [band for band in CALIBRATED if band not in files]:
        raise InputError(
            f"The files of Hyperion bands {band_ranges(missing)} are not beside {picked.name}; "
            "copy them there too, or rename one band's file to open it alone."
        )
    first = tiff.read(files[CALIBRATED[0]])
    label = parse_label(first_bytes(metadata, 1 << 20).decode("latin-1")) if metadata else Group()
    scales = [label.number(key, usual) for key, usual in USUAL_SCALES.items()]
    notes = list(first.reader_notes)
    if not all(map(label.text, USUAL_SCALES)):
        notes.append("No MTL file gives the radiance scales, so Hyperion's usual 40 and 80 were used.")
    counts = VNIR_BANDS, BANDS - VNIR_BANDS
    name = (metadata or picked).name
    with np.errstate(divide="ignore"):
        fields = conventions.calibration(name, 1 / np.repeat(scales, counts), np.zeros(0), 1, BANDS)
    images = list(files.values())
    return Cube(
        _stacked(files, first),
        name=member[1],
        files=(images[0], *filter(None, [metadata]), *images[1:]),
        format="Hyperion, one GeoTIFF for each band",
        details={"Bands": "nominal wavelengths and widths, since the files give none"},
        units="W/(m² sr µm)",
        wavelengths=np.concatenate(
            [np.linspace(*VNIR_RANGE, counts[0]), np.linspace(*SWIR_RANGE, counts[1])]
        ),
        band_widths=np.full(BANDS, NOMINAL_WIDTH),
        no_data=replace(first.no_data, pixel=(0,)),
        georeference=first.georeference,
        reader_notes=tuple(notes),
        **fields,
    )


def _stacked(files: dict[int, Path], first: Cube) -> DecompressedCache:
    rows, cols, _ = first.shape
    dtype = first.samples.dtype
    pages = {band: read_pages(file)[:1] for band, file in files.items()}
    model = pages[CALIBRATED[0]][0]
    for band, (page,) in pages.items():
        if page.shape != (rows, cols, 1) or page.sample_type != model.sample_type:
            raise InputError(
                f"{files[band].name} differs in size or type from the other bands; copy it again."
            )

    def fill(box: Box, out: Array) -> None:
        for index, band in enumerate(range(box[2].start, box[2].stop)):
            if band in files:
                out[..., index] = tiff.samples_of(files[band], pages[band], dtype)[box[0], box[1]][..., 0]
            else:
                out[..., index] = 0

    block = model.block[0] if model.plane_offsets(dtype) is None else 1
    return DecompressedCache((rows, cols, BANDS), dtype, (-(-LEAST_ROWS // block) * block, cols, 1), fill)
