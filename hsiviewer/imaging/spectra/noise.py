"""The signal and the noise of a scene, from a sample of its pixels and their neighbours."""

from dataclasses import dataclass

import numpy as np

from hsiviewer.algorithms.arrays import Array, thinned
from hsiviewer.algorithms.components import band_noise
from hsiviewer.algorithms.statistics import Moments
from hsiviewer.imaging.cube import Cube

SAMPLE_PIXELS = 20_000


@dataclass(frozen=True)
class SceneStatistics:
    mean: Array
    signal: Array  # the covariance of the spectra
    noise: Array  # half the covariance of the differences between neighbours


def scene_statistics(cube: Cube, bands: Array, valid: Array) -> SceneStatistics:
    """Each pixel is paired with the one to its lower right, or the next along in a single row or column."""
    rows, cols = valid.shape
    down = int(rows > 1)
    across = int(cols > 1)
    paired = np.zeros_like(valid)
    paired[: rows - down, : cols - across] = valid[: rows - down, : cols - across] & valid[down:, across:]
    signal = Moments.of(cube.gather(thinned(np.flatnonzero(valid), SAMPLE_PIXELS), bands))
    noise = np.zeros_like(signal.scatter)
    if len(pixels := thinned(np.flatnonzero(paired), SAMPLE_PIXELS)) > 1:
        first = cube.gather(pixels, bands).astype(np.float64)
        second = cube.gather(pixels + down * cols + across, bands)
        noise = Moments.of(first - second).scatter / (2 * (len(pixels) - 1))
    return SceneStatistics(signal.mean, signal.scatter / max(1, signal.count - 1), noise)


def mean_and_noise(cube: Cube) -> tuple[Array, Array]:
    """Returns the scene's mean and the standard deviation of its noise in each band, or NaN in a bad one."""
    mean, noise = np.full((2, cube.shape[2]), np.nan)
    bands = cube.good_bands
    if len(bands) and (valid := cube.valid_mask()).any():
        scene = scene_statistics(cube, bands, valid)
        mean[bands] = scene.mean
        noise[bands] = band_noise(scene.noise)
    return mean, noise
