"""The sensor faults of one scene, and how a run reads around them. The cube itself is never changed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from hsiviewer.algorithms.arrays import Array, spans
from hsiviewer.algorithms.faults.predictor import FEW, BandPredictor
from hsiviewer.algorithms.faults.samples import wrong_samples
from hsiviewer.algorithms.faults.stripes import Stripe
from hsiviewer.imaging.blocks import Window
from hsiviewer.imaging.cube import Cube

GAP_REACH = 3  # pixels; a gap is bridged from the nearest sound pixels within this distance


@dataclass(frozen=True, eq=False)
class Corrections:
    """Which samples are wrong. Their replacements are worked out as they are read, whatever the block.

    Masks of bands count among `bands`, the indexes of the cube's bands that the run uses.
    """

    bands: Array
    valid: Array  # (rows, cols): the pixels that were examined, less those that were set aside
    predictor: BandPredictor | None = None
    noise_bands: tuple[int, ...] = ()  # indexes in the cube
    dead_elements: Mapping[int, Array] = field(default_factory=dict)  # a mask of bands for each column
    striped_cols: Mapping[int, Stripe] = field(default_factory=dict)
    striped_rows: Mapping[int, Stripe] = field(default_factory=dict)
    pixels: Array = field(default_factory=lambda: np.empty(0, int))  # sorted flat indexes with wrong samples
    wrong: Array = field(default_factory=lambda: np.empty((0, 0), np.uint8))  # their masks of bands, packed
    set_aside: Array | None = None  # (rows, cols): pixels without a measurement, too many to bridge

    def read(self, cube: Cube, window: Window) -> Array:
        """Does what `cube.view` does, with the faults corrected."""
        values = cube.view(window, self.bands)
        touched = self.touched[window]
        if not touched.any():
            return values
        rows, cols = np.nonzero(touched)
        pixels = (rows + window[0].start) * cube.shape[1] + cols + window[1].start
        values = values.astype(np.result_type(values.dtype, np.float32), copy=not values.flags.writeable)
        values[rows, cols] = self._corrected(cube, pixels, values[rows, cols])
        return values

    def gather(self, cube: Cube, pixels: Array) -> Array:
        """Does what `cube.gather` does, with the faults corrected."""
        values = cube.gather(pixels, self.bands)
        touched = self.touched.flat[pixels]
        if not touched.any():
            return values
        values = values.astype(np.result_type(values.dtype, np.float32), copy=False)
        values[touched] = self._corrected(cube, pixels[touched], values[touched])
        return values

    def as_lone_pixels(self, spectra: Array) -> Array:
        """Returns what a run would make of these spectra, if each filled one pixel of the scene."""
        if not (self.predictor and self.predictor.predicts):
            return spectra
        errors = wrong_samples(spectra, self.predictor) * self.predictor.suspects(spectra)[:, None]
        return np.asarray(spectra - errors * self.predictor.noise)

    @cached_property
    def touched(self) -> Array:
        """A (rows, cols) mask of the pixels that are corrected in some band."""
        touched = np.zeros(self.valid.shape, bool)
        touched.flat[self.pixels] = True
        touched[:, [*self.dead_elements, *self.striped_cols]] = True
        touched[list(self.striped_rows)] = True
        return np.asarray(touched & self.valid)

    @cached_property
    def affected(self) -> Array:
        """A (rows, cols) mask of the pixels that are corrected or set aside."""
        return self.touched if self.set_aside is None else self.touched | self.set_aside

    @cached_property
    def wrong_counts(self) -> Array:
        """The number of wrong samples in each of `pixels`."""
        return np.asarray(np.bitwise_count(self.wrong).sum(axis=1, dtype=int).clip(max=len(self.bands)))

    @cached_property
    def gaps(self) -> Array:
        """A (rows, cols) mask of the pixels that lack more than a few bands, and need their neighbours."""
        gaps = np.zeros(self.valid.shape, bool)
        most = min(FEW, len(self.bands) - 1)
        gaps.flat[self.pixels[self.wrong_counts > most]] = True
        gaps[:, [col for col, dead in self.dead_elements.items() if dead.sum() > most]] = True
        return np.asarray(gaps & self.valid)

    def wrong_at(self, pixels: Array) -> Array:
        """Returns an (n, bands) mask of the samples that are replaced at these flat indexes."""
        wrong = np.zeros((len(pixels), len(self.bands)), bool)
        if len(self.pixels):
            places = np.searchsorted(self.pixels, pixels).clip(max=len(self.pixels) - 1)
            listed = self.pixels[places] == pixels
            wrong[listed] = np.unpackbits(self.wrong[places[listed]], axis=1, count=len(self.bands))
        if self.dead_elements:
            wrong |= self._dead[pixels % self.valid.shape[1]]
        return wrong

    @cached_property
    def _dead(self) -> Array:
        dead = np.zeros((self.valid.shape[1], len(self.bands)), bool)
        dead[list(self.dead_elements)] = list(self.dead_elements.values())
        return dead

    def sound_neighbours(self, pixels: Array) -> Array:
        """Returns the nearest pixel that is no gap above, below, left and right of each, or -1."""
        shape = self.valid.shape
        rows, cols = np.divmod(pixels, shape[1])
        found = np.full((len(pixels), 4), -1)
        for side, (down, across) in enumerate(((-1, 0), (1, 0), (0, -1), (0, 1))):
            for step in range(GAP_REACH, 0, -1):
                place = (
                    (rows + step * down).clip(0, shape[0] - 1),
                    (cols + step * across).clip(0, shape[1] - 1),
                )
                sound = self.valid[place] & ~self.gaps[place]
                found[sound, side] = np.ravel_multi_index(place, shape)[sound]
        return found

    def _corrected(self, cube: Cube, pixels: Array, values: Array) -> Array:
        assert self.predictor
        spectra = values.astype(np.float64)
        for lines, stripes in zip(
            np.divmod(pixels, cube.shape[1]), (self.striped_rows, self.striped_cols), strict=True
        ):
            for line in stripes.keys() & np.unique(lines).tolist():
                on = lines == line
                rescaled = spectra[on] * stripes[line].gain + stripes[line].offset
                unmeasured = (values[on] == 0) | (np.ptp(values[on], axis=1, keepdims=True) == 0) & (
                    len(self.bands) > 1
                )
                spectra[on] = np.where(unmeasured, values[on], rescaled)
        for span in spans(len(pixels), 4096):
            expected = np.tile(self.predictor.mean, (len(pixels[span]), 1))
            if (gaps := self.gaps.flat[pixels[span]]).any():
                expected[gaps] = self._bridged(cube, pixels[span][gaps])
            self.predictor.fill(spectra[span], self.wrong_at(pixels[span]), expected)
        return spectra

    def _bridged(self, cube: Cube, pixels: Array) -> Array:
        """Returns the mean of each pixel's sound neighbours, or the scene's mean where it has none."""
        assert self.predictor
        neighbours = self.sound_neighbours(pixels)
        present = neighbours >= 0
        sums = np.zeros((len(pixels), len(self.bands)))
        for side, has in zip(neighbours.T, present.T, strict=True):
            if has.any():
                sums[has] += self.gather(cube, side[has])
        counts = present.sum(axis=1, keepdims=True)
        return np.where(counts > 0, sums / counts.clip(1), self.predictor.mean)
