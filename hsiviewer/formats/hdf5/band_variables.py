"""Cubes that are stored as one variable for each band, such as Rrs_412 to Rrs_2260."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.formats import conventions
from hsiviewer.formats.hdf5.netcdf import fill_values
from hsiviewer.formats.variables import PREVIEW_BANDS, Attributes, Variable
from hsiviewer.imaging.decompression import Box, DecompressedCache

MEMBER = re.compile(r"(.*?[A-Za-z]\d?_|.*[A-Za-z])(\d+(?:\.\d+)?)(?:_?nm)?")
LEAST_ROWS = 256  # to read at once, since each read opens the file


@dataclass(frozen=True)
class _Shape:
    shape: tuple[int, ...]
    dtype: np.dtype


class BandVariables(Variable):
    """The variables as one array of (rows, cols, bands), with their attributes gathered into lists."""

    def __init__(self, numbered: Mapping[float, Variable]) -> None:
        numbers = sorted(numbered)
        self._bands = [numbered[number] for number in numbers]
        first = self._bands[0]
        held = dict(first.attributes.held)
        # Bands that mark no-data in different ways are given as floats, with NaN.
        self._mixed = len({(band.dtype, repr(fill_values(band))) for band in self._bands}) > 1
        dtype = np.result_type(*{band.dtype for band in self._bands}, *[np.float32] * self._mixed)
        if self._mixed:
            held = {name: held[name] for name in ("units", "grid_mapping", "coordinates") if name in held}
        held["scale_factor"] = self._gathered("scale_factor", 1)
        held["add_offset"] = self._gathered("add_offset", 0)
        held["fwhm"] = self._gathered("fwhm", 0)
        stated = self._gathered("wavelength", np.nan)
        named = np.array(numbers if conventions.are_named_centres(np.array(numbers)) else [])
        held["wavelength"] = stated if np.isfinite(stated).all() else named
        dimensions = (*first.dimensions[-2:], "band") if first.dimensions else ()
        super().__init__(_Shape((*first.shape[-2:], len(numbers)), dtype), Attributes(held), dimensions)

    def _gathered(self, attribute: str, default: float) -> Array:
        return np.array([next(iter(band.attributes.numbers(attribute)), default) for band in self._bands])

    def samples(self, axes: tuple[int, ...]) -> DecompressedCache:
        for band in self._bands:
            band.check_readable()

        def fill(box: Box, out: Array) -> None:
            for band, plane in zip(self._bands[box[2]], np.moveaxis(out, 2, 0), strict=True):
                values = band.read((*[slice(0, 1)] * (len(band.shape) - 2), *box[:2])).reshape(plane.shape)
                plane[...] = (
                    np.where(np.isin(values, fill_values(band)), np.nan, values) if self._mixed else values
                )

        height, width = self._bands[0].chunk[-2:]
        return DecompressedCache(self.shape, self.dtype, (-(-LEAST_ROWS // height) * height, width, 1), fill)


def band_variables(variables: Mapping[str, Variable]) -> dict[str, BandVariables]:
    """Returns each family of images that differ only by the number in their names, such as Rrs_*."""
    families: dict[tuple[str, tuple[int, ...]], dict[float, Variable]] = {}
    for name, found in variables.items():
        is_image = len(found.shape) >= 2 and found.size == np.prod(found.shape[-2:]) > 0 and found.is_real
        if is_image and (member := MEMBER.fullmatch(name)):
            families.setdefault((member[1], found.shape), {})[float(member[2])] = found
    least = min(PREVIEW_BANDS + 1, max([3, *map(len, families.values())]))
    return {f"{stem}*": BandVariables(bands) for (stem, _), bands in families.items() if len(bands) >= least}
