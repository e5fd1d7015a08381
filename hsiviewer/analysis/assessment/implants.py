"""A simulation for scenes without truth: how little of a pixel a material can fill and still be found."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from hsiviewer.algorithms.arrays import Array, thinned
from hsiviewer.analysis.detection.result import Result
from hsiviewer.errors import InputError
from hsiviewer.imaging.blocks import Window
from hsiviewer.work import Work, serial_blas

FRACTIONS = (0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.75, 1.0)
SITES = 50
RELIABLE = 0.9  # the share of implants that must be found


@dataclass(frozen=True)
class Implants:
    fractions: Array  # rising
    pixels: Array  # (sites,) flat indexes
    scores: Array  # (fractions, sites)

    def found(self, threshold: float) -> Array:
        """Returns the share of the implants that score above the threshold, at each fraction."""
        return np.asarray((self.scores > threshold).mean(axis=1))

    def smallest(self, threshold: float) -> float | None:
        """Returns the least fraction at which, and above which, nine implants in ten are found."""
        reliable = np.logical_and.accumulate(self.found(threshold)[::-1] >= RELIABLE)[::-1]
        return float(self.fractions[reliable][0]) if reliable.any() else None


def implant(
    result: Result, spectrum: Array, fractions: Sequence[float] = FRACTIONS, work: Work | None = None
) -> Implants:
    """Mixes a spectrum into ordinary pixels, one at a time, and scores each with the result's own model.

    An implant that scores above the result's threshold would be listed, under any rule.

    Args:
        spectrum: A value for each band of the cube, in its units. Where it is NaN, the pixel is unchanged.
        fractions: The shares of a pixel to fill, from 0 to 1.

    Example:
        trial = hsiviewer.implant(result, cube.spectrum(10, 10))
        print(trial.found(result.threshold), trial.smallest(result.threshold))
    """
    model = result.model
    cube = result.cube
    work = work or Work()
    shares = np.sort(np.array(fractions, float))
    if model is None:
        raise InputError("Local training has no single model to try implants on; turn it off.")
    if (
        np.shape(spectrum) != (cube.shape[2],)
        or np.isnan(target := np.asarray(spectrum, float)[result.bands]).all()
    ):
        raise InputError(
            f"The spectrum has no values for the bands in use; give one for each of {cube.shape[2]} bands."
        )
    ordinary = (result.scores <= result.threshold) & ~result.mask  # an object's rim is under the threshold
    sites = thinned(np.flatnonzero(ordinary), SITES, result.method.seed)
    if not len(sites):
        raise InputError("Every pixel is flagged, which leaves nowhere to implant; raise the threshold.")
    engine = result.engine

    def try_site(pixel: int) -> list[float]:
        row, col = divmod(pixel, cube.shape[1])
        window: Window = slice(row, row + 1), slice(col, col + 1)
        block = engine.blocks(model, window, engine.valid, work)(window)
        ground = engine.spectra(np.array([pixel]))
        block = replace(block, values=block.values.astype(np.result_type(block.values.dtype, np.float32)))
        mixtures = np.where(np.isnan(target), ground, ground + shares[:, None] * (target - ground))
        if engine.corrections:
            mixtures = engine.corrections.as_lone_pixels(mixtures)
        scores = []
        for mixture in model.reduce(mixtures) if model.reduce else mixtures:
            block.values[block.core] = mixture
            scores.append(float(model.score(block)[0]))
        return scores

    with serial_blas():
        return Implants(shares, sites, np.array(list(work.stream(try_site, sites.tolist()))).T)


def as_bright_as(result: Result, spectrum: Array) -> Array:
    """A library's spectrum in the cube's units, which are seldom the library's: at the scene's mean level."""
    known = result.bands[np.isfinite(spectrum[result.bands])]
    if not len(known) or not spectrum[known].mean():
        return spectrum
    scene = result.cube.gather(thinned(np.flatnonzero(~np.isnan(result.scores)), 500), known)
    return np.asarray(spectrum * scene.mean(dtype=float) / spectrum[known].mean())
