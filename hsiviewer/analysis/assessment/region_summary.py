"""How large a region is, and what its spectra look like."""

from dataclasses import dataclass

import numpy as np

from hsiviewer.algorithms.arrays import Array, thinned
from hsiviewer.imaging.cube import Cube
from hsiviewer.imaging.region import Region

SAMPLE = 4000


@dataclass(frozen=True)
class RegionSummary:
    pixels: int  # with data in all of the bands
    mean: Array  # for each band of the cube; NaN for those not in use
    spread: Array


def summarize(cube: Cube, region: Region, bands: Array, valid: Array | None = None) -> RegionSummary:
    """`valid` is the cube's valid mask for these bands, which many regions can share."""
    pixels = region.pixels(cube.shape)
    pixels = pixels[(cube.valid_mask(bands) if valid is None else valid).flat[pixels]]
    mean, spread = np.full((2, cube.shape[2]), np.nan)
    if len(pixels) and len(bands):
        spectra = cube.gather(thinned(pixels, SAMPLE), bands).astype(np.float64)
        mean[bands] = spectra.mean(axis=0)
        spread[bands] = spectra.std(axis=0)
    return RegionSummary(len(pixels), mean, spread)
