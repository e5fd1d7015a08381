"""Examining suspect pixels for wrong samples, and telling those from real features by their shape."""

from typing import NamedTuple

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.algorithms.faults import patterns
from hsiviewer.algorithms.faults.predictor import FEW, BandPredictor
from hsiviewer.algorithms.faults.samples import dropped_samples, wrong_samples
from hsiviewer.analysis.sensor.corrections import Corrections
from hsiviewer.imaging.cube import Cube

FARTHEST = 1e6  # times the noise; a larger error would drown the other bands in rounding
WILD = 10.0  # times the usual RX distance
GARBLED_LINE = 40, 3  # its least length, which is longer than any object, and its most thickness
FILLED_LINE = 8, 1
LEAST_BANDS_FOR_BLANK = 8  # with fewer, a pixel may truly be black
SHARED = 0.1  # a neighbour with this much of a pixel's feature shares it
CLEARLY = 5.0  # if that is also this many times the noise
EXPLAINED = 0.08  # and this share of the neighbour's RX distance


class Examined(NamedTuple):
    """The pixels in which something was found, with one entry for each in every field."""

    pixels: Array
    wrong: Array  # masks of bands, packed
    doubtful: Array  # whether the wrong samples are a real feature if they cover a patch
    wild: Array  # whether it is unlike any ground, even without those samples
    flat: Array  # whether it has one value in every band
    band: Array  # the band that is most wrong
    zero: Array  # whether that sample is zero, or another fill value
    shared: Array  # (n, 8): the neighbours that have the same feature


def examine(cube: Cube, found: Corrections, pixels: Array, spectra: Array) -> Examined:
    """Looks for wrong samples in these pixels, whose `spectra` are then corrected in place."""
    predictor = found.predictor
    assert predictor
    flat = np.ptp(spectra, axis=1) == 0
    blank = flat & (spectra[:, 0] <= 0) & (spectra.shape[1] >= LEAST_BANDS_FOR_BLANK)
    reach = FARTHEST * predictor.noise + np.abs(predictor.mean)
    np.clip(spectra, -reach, reach, out=spectra)
    lost = np.zeros(spectra.shape, bool)
    errors = np.zeros(spectra.shape)
    stored = spectra.copy()
    if predictor.predicts:
        lost[~blank] = dropped_samples(spectra[~blank], predictor)
        predictor.fill(spectra, lost)
        errors[~blank] = wrong_samples(spectra[~blank], predictor)
    lost[blank] = True
    band = np.where(lost.any(axis=1), lost.argmax(axis=1), np.abs(errors).argmax(axis=1))
    zero = (stored[np.arange(len(band)), band] == 0) | lost.any(axis=1)
    spectra -= errors * predictor.noise
    wild = predictor.distances(spectra - predictor.mean) > WILD * max(spectra.shape[1], FEW)
    flat &= spectra.shape[1] > 1
    wrong = lost | (errors != 0)
    doubtful = wrong.any(axis=1) & ~blank
    shared = np.zeros((len(pixels), len(patterns.AROUND)), bool)
    if doubtful.any():
        removed = (stored - spectra)[doubtful] / predictor.noise
        shared[doubtful] = _shared(cube, found, predictor, pixels[doubtful], removed)
    kept = wild | flat | wrong.any(axis=1)
    fields = pixels, np.packbits(wrong, axis=1), doubtful, wild, flat, band, zero, shared
    return Examined(*(np.asarray(values)[kept] for values in fields))


def _shared(cube: Cube, found: Corrections, predictor: BandPredictor, pixels: Array, errors: Array) -> Array:
    """Says which neighbours of each pixel are off in the same bands and the same direction."""
    directions = errors @ predictor.precision
    strengths = np.einsum("ij,ij->i", directions, errors)
    least = np.maximum(SHARED * strengths, CLEARLY * np.sqrt(strengths))
    places = np.stack(np.divmod(pixels, cube.shape[1]), axis=1)[:, None] + patterns.AROUND
    neighbours = np.ravel_multi_index(tuple(np.moveaxis(places, 2, 0)), found.valid.shape, mode="clip")
    shared = ((places >= 0) & (places < found.valid.shape)).all(axis=2) & found.valid.flat[neighbours]
    if shared.any():
        owners = np.nonzero(shared)[0]
        spectra = found.gather(cube, neighbours[shared])
        along = np.einsum("ij,ij->i", predictor.deviations(spectra), directions[owners])
        alike = (along > least[owners]) & spectra.any(axis=1)
        # A far larger fault in another band leaks into this one, but this one then explains little of it.
        whole = predictor.distances(spectra[alike] - predictor.mean)
        alike[alike.copy()] = along[alike] ** 2 / strengths[owners[alike]] > EXPLAINED * whole
        shared[shared.copy()] = alike
    return np.asarray(shared)


def faulty_pixels(examined: Examined, shape: tuple[int, ...]) -> tuple[Array, Array]:
    """Returns the pixels whose wrong samples are no real feature, and their packed masks of bands."""
    doubtful = examined.doubtful
    faulty = np.asarray(examined.wrong.any(axis=1))
    fields = examined.pixels, examined.band, examined.zero, examined.shared
    pixels, band, zero, shared = (values[doubtful] for values in fields)
    faulty[doubtful] = ~patterns.in_patches(pixels, band, zero, shared, shape[1])
    wrong = examined.wrong.copy()
    for kind, size in ((examined.wild | examined.flat, GARBLED_LINE), (examined.flat, FILLED_LINE)):
        if kind.any():
            mask = np.zeros(shape, bool)
            mask.flat[examined.pixels[kind]] = True
            garbled = patterns.thin_lines(mask, *size).flat[examined.pixels]
            wrong[garbled] = 0xFF
            faulty |= garbled
    return examined.pixels[faulty], wrong[faulty]
