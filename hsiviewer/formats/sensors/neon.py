"""What NEON's HDF5 files keep beside their reflectance."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.formats.conventions import Fields, georeference
from hsiviewer.formats.envi.map_info import NOT_UNDERSTOOD, geotransform_in
from hsiviewer.formats.hdf5.samples import attributes_of, opened
from hsiviewer.formats.variables import Variable, text_of
from hsiviewer.imaging.cube import band_ranges

NAME = "NEON HDF5"


def fields(
    path: Path, variables: Mapping[str, Variable], name: str, wavelengths: Array | None, notes: list[str]
) -> Fields:
    group = name.rpartition("/")[0]

    def text(key: str) -> str:
        found = variables.get(f"{group}/Metadata/Coordinate_System/{key}")
        return text_of(found.values()) if found and found.size == 1 else ""

    found: Fields = {"units": "reflectance"}
    code = text("EPSG Code").removeprefix("EPSG:").removesuffix(".0")
    crs = f"EPSG:{code}" if code else text("Coordinate_System_String") or text("Proj4")
    try:
        found["georeference"] = georeference(geotransform_in(text("Map_Info")), crs, notes)
    except ValueError:
        notes.append(NOT_UNDERSTOOD)
    with opened(path, NAME) as file:
        given = attributes_of(file[group])
    windows = [ends for n in (1, 2) if len(ends := given.numbers(f"Band_Window_{n}_Nanometers")) == 2]
    if windows and wavelengths is not None:
        wet = np.flatnonzero(
            np.any([(wavelengths >= low) & (wavelengths <= high) for low, high in windows], axis=0)
        )
        if len(wet):
            found["flagged_bands"] = tuple(wet.tolist())
            notes.append(
                f"Bands left out as lying in the file's water-vapour windows: {band_ranges(wet.tolist())}."
            )
    return found
