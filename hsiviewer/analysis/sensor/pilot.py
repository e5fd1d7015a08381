"""A sample of a scene, which shows its noise bands and how its sound bands predict each other."""

from collections.abc import Callable
from functools import partial

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.algorithms.faults.noise import noise_bands
from hsiviewer.algorithms.faults.predictor import BandPredictor
from hsiviewer.analysis.cube_memory import remembered
from hsiviewer.imaging.cube import Cube

NOISE_PIXELS = 1000
PREDICTOR_PIXELS = 2400, 5000  # the least and the most; between them, ten for each band

Gather = Callable[[Array], Array]  # gives the spectra at flat indexes


def noise_bands_of(cube: Cube, bands: Array, valid: Array) -> Array:
    """Returns those of these bands that hold mostly noise in the `valid` pixels."""

    def find() -> Array:
        spectra, beside = _pairs(partial(cube.gather, bands=bands), valid, NOISE_PIXELS)
        return np.asarray(bands[noise_bands(spectra, beside)] if len(spectra) else bands[:0])

    return remembered(cube, "noise bands", bands.tobytes(), valid, find)


def predictor_of(cube: Cube, bands: Array, valid: Array) -> BandPredictor | None:
    """Returns what predicts these bands from each other, or None if the pixels are too few or too alike."""
    gather = partial(cube.gather, bands=bands)
    return remembered(
        cube, "predictor", bands.tobytes(), valid, lambda: learn_predictor(gather, valid, len(bands))
    )


def learn_predictor(gather: Gather, valid: Array, bands: int) -> BandPredictor | None:
    spectra, beside = _pairs(gather, valid, int(np.clip(10 * bands, *PREDICTOR_PIXELS)))
    if not len(spectra):
        return None
    # Dropped lines can be common enough to pass for a kind of ground. They repeat one value.
    repeats = np.count_nonzero((spectra[:, 1:] == spectra[:, :-1]) & (spectra == beside)[:, 1:], axis=1)
    return BandPredictor.of(spectra[repeats <= 1 + 2 * np.quantile(repeats, 0.75)])


def _pairs(gather: Gather, valid: Array, count: int) -> tuple[Array, Array]:
    """Returns the spectra of a random sample of pixels, and those of the next pixel in each one's row."""
    paired = np.zeros_like(valid)
    paired[:, :-1] = valid[:, :-1] & valid[:, 1:]
    pixels = np.flatnonzero(paired)
    if not len(pixels):
        return np.empty((0, 0)), np.empty((0, 0))
    pixels = np.sort(pixels[np.random.default_rng(0).choice(len(pixels), min(count, len(pixels)), False)])
    both = gather((pixels[:, None] + [0, 1]).ravel()).astype(np.float64)
    measured = both[::2].any(axis=1) & both[1::2].any(axis=1)
    return both[::2][measured], both[1::2][measured]
