"""PRISMA products: a visible and an infrared cube in one HDF5 file, joined in order of wavelength."""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.errors import InputError
from hsiviewer.formats.conventions import band_widths, calibration, georeference
from hsiviewer.formats.variables import Attributes, Variable
from hsiviewer.imaging.cube import Cube
from hsiviewer.imaging.decompression import Box, DecompressedCache
from hsiviewer.imaging.maps.georeference import Georeference
from hsiviewer.imaging.scan import NoData

VISIBLE_CUBE = re.compile(r"HDFEOS/SWATHS/PRS_(L1|L2[BCD])_HCO/Data Fields/VNIR_Cube")
AXES = (0, 2, 1)  # the bands come between the rows and the columns
SENSORS = ("Vnir", "Swir")
INVALID = 1  # in an error matrix; its other codes mark samples that are negative or saturated
PIXEL = 30.0  # metres


def swath_in(variables: Mapping[str, Variable]) -> re.Match[str] | None:
    return next(filter(None, map(VISIBLE_CUBE.fullmatch, variables)), None)


def read(path: Path, variables: Mapping[str, Variable], root: Attributes, swath: re.Match[str]) -> Cube:
    level = swath[1]
    table = []
    parts: list[Array | DecompressedCache] = []
    for sensor in SENSORS:
        found = variables.get(swath[0].replace("VNIR", sensor.upper()))
        centres = root.numbers(f"List_Cw_{sensor}")
        if found is None or len(found.shape) != 3 or found.shape[1] != len(centres) or not found.size:
            raise _incomplete(path, f"a {sensor.upper()} cube that matches List_Cw_{sensor}")
        scale = _scale(path, root, sensor, level)
        widths = np.resize(root.numbers(f"List_Fwhm_{sensor}"), len(centres))
        table += [
            (centres[band], len(parts), band, widths[band], *scale) for band in np.flatnonzero(centres > 0)
        ]
        errors = variables.get(swath[0].replace("VNIR_Cube", f"{sensor.upper()}_PIXEL_L2_ERR_MATRIX"))
        parts.append(
            _masked(found, errors) if errors and errors.shape == found.shape else found.samples(AXES)
        )
    if not table or parts[0].shape[:2] != parts[1].shape[:2]:
        raise _incomplete(path, "two cubes of one size with bands in use")
    wavelengths, sensors, bands, widths, gains, offsets = map(np.array, zip(*sorted(table), strict=True))
    place = _map_position(root, parts[0].shape) if level == "L2D" else None
    unused = sum(part.shape[2] for part in parts) - len(table)
    return Cube(
        _joined(parts, sensors, bands),
        name=path.name,
        files=(path,),
        format=f"PRISMA {level}",
        details={"Bands": f"VNIR and SWIR in order of wavelength, without the {unused} that are unused"},
        units="reflectance" if level in ("L2C", "L2D") else "radiance",
        wavelengths=wavelengths,
        no_data=NoData(pixel=(0,)),
        georeference=place,
        reader_notes=() if place else ("The product is not on a map grid, so it has no map position.",),
        **band_widths(widths, {"wavelengths": wavelengths}),
        **calibration(path.name, gains, offsets, 1, len(table)),
    )


def _incomplete(path: Path, what: str) -> InputError:
    return InputError(f"{path.name} is a PRISMA product without {what}; download it again.")


def _scale(path: Path, root: Attributes, sensor: str, level: str) -> tuple[float, float]:
    """The gain and the offset."""
    names = (
        (f"ScaleFactor_{sensor}", f"Offset_{sensor}")
        if level == "L1"
        else (f"L2Scale{sensor}Min", f"L2Scale{sensor}Max")
    )
    numbers = [number for name in names for number in root.numbers(name).tolist()]
    if len(numbers) != 2 or (level == "L1" and not numbers[0]):
        raise _incomplete(path, " and ".join(names))
    first, second = numbers
    return (1 / first, -second) if level == "L1" else ((second - first) / 65535, first)


def _masked(cube: Variable, errors: Variable) -> DecompressedCache:
    """Returns the samples as floats, with NaN where the error matrix marks them invalid."""
    samples = cube.samples(AXES)
    codes = errors.samples(AXES)

    def fill(box: Box, out: Array) -> None:
        out[...] = samples[box]
        out[codes[box] == INVALID] = np.nan

    return DecompressedCache(samples.shape, np.float32, tuple(cube.chunk[axis] for axis in AXES), fill)


def _joined(parts: list[Array | DecompressedCache], sensors: Array, bands: Array) -> DecompressedCache:
    def fill(box: Box, out: Array) -> None:
        by_line = np.empty((out.shape[0], out.shape[2], out.shape[1]), out.dtype)  # as the file has it
        for sensor, part in enumerate(parts):
            if len(wanted := bands[box[2]][own := sensors[box[2]] == sensor]):
                stored = part[box[0], box[1], wanted.min() : wanted.max() + 1]
                by_line[:, own] = stored.mT[:, wanted - wanted.min()]
        out[...] = by_line.mT

    rows, cols, _ = parts[0].shape
    chunk = np.max(
        [part.chunk if isinstance(part, DecompressedCache) else (1, cols, 1) for part in parts], axis=0
    ).tolist()
    # Reordering moves the bands off the grid of chunks, unless each chunk holds just one.
    depth = 1 if chunk[2] == 1 else len(bands)
    return DecompressedCache(
        (rows, cols, len(bands)), np.result_type(*(part.dtype for part in parts)), (*chunk[:2], depth), fill
    )


def _map_position(root: Attributes, shape: tuple[int, ...]) -> Georeference | None:
    keys = [f"Product_{corner}corner_{axis}" for corner in ("UL", "LR") for axis in ("easting", "northing")]
    corners = [number for key in keys for number in root.numbers(key).tolist()]
    if len(corners) != 4:
        return None
    left, top, right, bottom = corners
    short = np.array(shape[:2]) - np.array([top - bottom, right - left]) / PIXEL
    for margin in (1, 0):  # the corners are pixel centres in some products, and outer edges in others
        if (np.abs(short - margin) < 0.5).all():
            crs = "".join(f"EPSG:{code:.0f}" for code in root.numbers("Epsg_Code")[:1])
            return georeference(
                (left - margin * PIXEL / 2, PIXEL, 0, top + margin * PIXEL / 2, 0, -PIXEL), crs, []
            )
    return None
