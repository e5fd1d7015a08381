"""What a candidate is made of, as a direction that can be compared with another's."""

import hashlib
from copy import copy
from functools import cached_property

import numpy as np

from hsiviewer.algorithms.arrays import Array, spans, thinned
from hsiviewer.algorithms.statistics import Moments
from hsiviewer.analysis.detection.result import Result
from hsiviewer.imaging.cube import Cube
from hsiviewer.work import Work

SURROUNDINGS = np.arange(-7, 8, 2)  # every other row and column of the 15 × 15 pixels around a peak
WHITENING_PIXELS = 10_000
BLOCK = 128  # candidates described at once


class Describer:
    """Describes pixels of one run, and remembers them, so that moving the threshold reads nothing again.

    A descriptor is the pixel's spectrum less the median of its surroundings, whitened and of unit length.
    The whitening is the symmetric one, and bands not in use hold 0. So each element stays tied to its band,
    and descriptors from different scenes of one sensor can be compared.
    """

    def __init__(self, result: Result) -> None:
        self.scores = result.scores
        self._engine = result.engine
        self._known: dict[int, Array] = {}

    def following(self, result: Result) -> "Describer":
        """Returns one for a later result. It keeps what is known if both read the cube alike."""
        if result.engine is not self._engine:
            return Describer(result)
        later = copy(self)
        later.scores = result.scores
        return later

    def __call__(self, rows: Array, cols: Array, work: Work | None = None) -> Array:
        """Returns (n, bands of the cube) in float32. A pixel that was not scored gets zeros."""
        height, width, bands = self._engine.cube.shape
        pixels = np.where((rows < height) & (cols < width), rows * width + cols, -1).tolist()
        new = np.array([p for p in sorted(set(pixels) - {-1}) if p not in self._known], int)
        new = new[np.isfinite(self.scores.ravel()[new])]
        for span in spans(len(new), BLOCK):
            if work:
                work.check()
            self._known.update(zip(new[span].tolist(), self._described(new[span]), strict=True))
        blank = np.zeros(bands, np.float32)
        return np.array([self._known.get(pixel, blank) for pixel in pixels], np.float32).reshape(-1, bands)

    @cached_property
    def _whitening(self) -> Array:
        sample = thinned(np.flatnonzero(self._engine.valid), WHITENING_PIXELS)
        moments = Moments.of(self._engine.spectra(sample))
        return moments.whitening() if moments.scatter.any() else np.eye(len(moments.mean))

    def _described(self, pixels: Array) -> Array:
        engine = self._engine
        height, width, bands = engine.cube.shape
        rows, cols = np.divmod(pixels, width)
        down = (rows[:, None] + SURROUNDINGS).clip(0, height - 1)
        across = (cols[:, None] + SURROUNDINGS).clip(0, width - 1)
        around = (down[:, :, None] * width + across[:, None]).reshape(len(pixels), -1)
        around = _without_gaps(around, engine.valid.ravel()[around], pixels)
        wanted, places = np.unique(np.column_stack([pixels, around]), return_inverse=True)
        spectra = engine.spectra(wanted)[places.reshape(len(pixels), -1)]
        ground = np.sort(spectra[:, 1:], axis=1)[:, around.shape[1] // 2]
        contrast = (spectra[:, 0] - ground) @ self._whitening
        lengths = np.linalg.norm(contrast, axis=1, keepdims=True)
        descriptors = np.zeros((len(pixels), bands), np.float32)
        descriptors[:, engine.bands] = contrast / np.where(lengths > 0, lengths, 1)
        return descriptors


def _without_gaps(around: Array, valid: Array, pixels: Array) -> Array:
    """Returns each row's valid pixels, repeated to fill the row. A row with none gets its own pixel."""
    counts = valid.sum(axis=1, keepdims=True)
    valid_first = np.take_along_axis(around, np.argsort(~valid, axis=1, kind="stable"), axis=1)
    repeated = np.take_along_axis(valid_first, np.arange(around.shape[1]) % counts.clip(1), axis=1)
    return np.where(counts > 0, repeated, pixels[:, None])


def sensor_of(cube: Cube) -> str:
    """Returns a name that cubes share when they have the same bands, to the nearest nanometre."""
    name = f"{cube.shape[2]} bands"
    if cube.wavelengths is None:
        return name
    return f"{name} {hashlib.sha256(np.round(cube.wavelengths).astype('<i8').tobytes()).hexdigest()[:8]}"
