"""Images of Spectral Python, whether on disk or loaded."""

from pathlib import Path
from typing import Any

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.formats import conventions
from hsiviewer.formats.envi.header import Header
from hsiviewer.formats.envi.reader import description
from hsiviewer.imaging.cube import Cube
from hsiviewer.imaging.sources import Source

SCALE = "reflectance scale factor"


class _Metadata(Header):
    """The header as Spectral Python has parsed it."""

    def __init__(self, name: str, fields: dict[str, Any]) -> None:
        self.path = Path(name)
        self._fields = {
            key.lower(): ", ".join(map(str, value)) if np.ndim(value) else str(value)
            for key, value in fields.items()
            if value is not None
        }


def from_spectral(image: Any) -> Cube:
    """Returns the image as a cube. A file stays on disk, and is read a block at a time."""
    samples, is_raw = _samples(image)
    if not hasattr(image, "metadata"):  # arithmetic on a loaded image leaves only the numbers
        return Cube(samples)
    file = Path(getattr(image, "filename", None) or "array")
    metadata = dict(image.metadata)
    if (bands := getattr(image, "bands", None)) and bands.centers is not None:  # they may be set by hand
        metadata |= {
            "wavelength": bands.centers,
            "fwhm": bands.bandwidths,
            "wavelength units": bands.band_unit,
        }
    if hasattr(image, "parent") and samples.shape[:2] != image.parent.shape[:2]:
        metadata["map info"] = None  # it is that of the whole image
    scale = float(metadata.get(SCALE) or 1)
    metadata[SCALE] = image.scale_factor if is_raw and image.scale_factor != 1 else None
    header = _Metadata(file.name, metadata)
    notes: list[str] = []
    fields = description(header, samples.shape[2], notes)
    if not is_raw and (ignored := header.number("data ignore value")) is not None:
        # Loading divides the no-data value by the scale factor too.
        scaled = np.result_type(samples.dtype, np.float32).type(ignored) / scale
        fields["no_data"] = conventions.no_data([ignored, float(scaled)], samples.shape[2])
    if is_raw:
        fields |= {"files": (file,), "sources": (Source(file),)}
    return Cube(samples, file.name, format="Spectral Python", reader_notes=tuple(notes), **fields)


def _samples(image: Any) -> tuple[Array, bool]:
    """Returns the (rows, cols, bands) samples, and whether they are still as the file stores them."""
    if isinstance(image, np.ndarray):
        return np.asarray(image), False
    if hasattr(image, "open_memmap") and (mapped := image.open_memmap(interleave="bip")) is not None:
        return mapped, True
    rows, cols, _ = image.shape
    return np.asarray(image.read_subregion((0, rows), (0, cols))), False
