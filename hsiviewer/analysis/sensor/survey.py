"""One pass over a scene that finds its sensor faults."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from hsiviewer.algorithms.arrays import Array, spans
from hsiviewer.algorithms.faults import patterns
from hsiviewer.algorithms.faults.predictor import FEW, BandPredictor
from hsiviewer.algorithms.faults.samples import dropped_samples, wrong_samples
from hsiviewer.algorithms.faults.stripes import REACH, Stripe, stripes, stuck_elements
from hsiviewer.analysis.sensor.corrections import Corrections
from hsiviewer.analysis.sensor.pilot import learn_predictor, noise_bands_of, predictor_of, remembered
from hsiviewer.imaging.blocks import bounds, grown
from hsiviewer.imaging.cube import Cube
from hsiviewer.work import Work

LINE_SAMPLES = 32  # the places along a line at which it is compared with its neighbours
LINES_AT_ONCE = 128
STRIP_PIXELS = 2048
WILD = 10.0  # times the usual RX distance
GARBLED_LINE = 40, 3  # its least length, which is longer than any object, and its most thickness
FILLED_LINE = 8, 1
WIDE_GAP = 5  # pixels
LEAST_BANDS_FOR_BLANK = 8  # with fewer, a pixel may truly be black
SHARED = 0.1  # a neighbour with this much of a pixel's feature shares it
CLEARLY = 5.0  # if that is also this many times the noise
EXPLAINED = 0.08  # and this share of the neighbour's RX distance
RELEARNT = 2  # times


class Examined(NamedTuple):
    """The pixels in which something was found, with one entry for each in every field."""

    pixels: Array
    wrong: Array  # masks of bands, packed
    doubtful: Array  # whether the wrong samples are a real feature if they cover a patch
    wild: Array  # whether it is unlike any ground, even without those samples
    flat: Array  # whether it has one value in every band
    band: Array  # the band that is most wrong
    zero: Array  # whether that sample is zero
    shared: Array  # (n, 8): the neighbours that have the same feature


def find_corrections(cube: Cube, bands: Array, valid: Array, work: Work) -> Corrections:
    """Returns the corrections for a run on these bands, which leave out those that are noise."""
    noisy = noise_bands_of(cube, bands, valid)

    def find() -> Corrections:
        kept = np.setdiff1d(bands, noisy)
        return _survey(
            cube, Corrections(kept, valid, predictor_of(cube, kept, valid), tuple(noisy.tolist())), work
        )

    return remembered(cube, "corrections", bands, valid, find)


def corrections_for_model(cube: Cube, own: Corrections, valid: Array, work: Work) -> Corrections:
    """Returns the corrections for another scene's model, whose `own` corrections have fixed the bands.

    A band that is noise only here cannot be left out, so it is predicted as it would be on that scene.
    """
    noisy = noise_bands_of(cube, own.bands, valid)
    if not (len(noisy) and own.predictor):
        return _survey(cube, Corrections(own.bands, valid, predictor_of(cube, own.bands, valid)), work)
    dead = dict.fromkeys(range(cube.shape[1]), np.isin(own.bands, noisy))
    return _survey(cube, Corrections(own.bands, valid, own.predictor, tuple(noisy.tolist()), dead), work)


def _survey(cube: Cube, found: Corrections, work: Work) -> Corrections:
    """Each step reads through the corrections of the steps before it."""
    if found.predictor is None:
        return found
    rows, cols = bounds(found.valid)
    found = _with_columns(cube, found, work)

    def survey_rows(span: slice) -> tuple[dict[int, Stripe], list[Examined]]:
        striped = _stripes_among(cube, found, span, axis=0)
        level = replace(found, striped_rows=striped) if striped else found
        strips = _cut(span, STRIP_PIXELS // (cols.stop - cols.start))
        return striped, [part for strip in strips for part in _examine_strip(cube, level, strip, cols, work)]

    striped_rows: dict[int, Stripe] = {}
    parts: list[Examined] = []
    for striped, examined in work.stream(survey_rows, _cut(rows, LINES_AT_ONCE)):
        striped_rows |= striped
        parts += examined
    found = replace(found, striped_rows=striped_rows)
    return _with_samples(found, Examined(*map(np.concatenate, zip(*parts, strict=True)))) if parts else found


def _with_columns(cube: Cube, found: Corrections, work: Work) -> Corrections:
    groups = _cut(bounds(found.valid)[1], LINES_AT_ONCE)

    def stuck_among(span: slice) -> dict[int, Array]:
        values, valid, first = _along_lines(cube, found, span, axis=1)
        stuck = stuck_elements(values, valid)
        lines = first + np.flatnonzero(stuck.any(axis=1))
        return {col: stuck[col - first] for col in lines.tolist() if span.start <= col < span.stop}

    dead = dict(found.dead_elements)
    for stuck in work.map(stuck_among, groups):
        dead |= {col: bands | dead.get(col, False) for col, bands in stuck.items()}
    filled = replace(found, dead_elements=dead)
    if len(dead) > cube.shape[1] / 20 and not found.dead_elements:  # enough to have spoilt the predictor
        for _ in range(RELEARNT):
            predictor = learn_predictor(partial(filled.gather, cube), found.valid, len(found.bands))
            filled = replace(filled, predictor=predictor or filled.predictor)
    striped = work.map(lambda span: _stripes_among(cube, filled, span, axis=1), groups)
    return replace(filled, striped_cols={col: stripe for part in striped for col, stripe in part.items()})


def _stripes_among(cube: Cube, found: Corrections, span: slice, axis: int) -> dict[int, Stripe]:
    assert found.predictor
    values, valid, first = _along_lines(cube, found, span, axis)
    valid &= values.any(axis=2)
    striped = {first + line: stripe for line, stripe in stripes(values, valid, found.predictor).items()}
    return {line: stripe for line, stripe in striped.items() if span.start <= line < span.stop}


def _along_lines(cube: Cube, found: Corrections, span: slice, axis: int) -> tuple[Array, Array, int]:
    """Samples these rows or columns and a few more. Returns the values, their validity and the first line."""
    lines = np.arange(max(0, span.start - 2 * REACH), min(cube.shape[axis], span.stop + 2 * REACH))
    places = np.flatnonzero((found.valid.T if axis else found.valid)[lines[0] : lines[-1] + 1].any(axis=0))
    places = places[np.linspace(0, len(places) - 1, min(len(places), LINE_SAMPLES), dtype=int)]
    width = cube.shape[1]
    pixels = places[:, None] * width + lines if axis else lines * width + places[:, None]
    valid = found.valid.flat[pixels]
    values = np.zeros((*pixels.shape, len(found.bands)), np.float32)
    if valid.any():
        values[valid] = found.gather(cube, pixels[valid])
    return values, valid, int(lines[0])


def _examine_strip(cube: Cube, found: Corrections, rows: slice, cols: slice, work: Work) -> list[Examined]:
    assert found.predictor
    work.check()
    valid = found.valid[rows, cols]
    if not valid.any():
        return []
    spectra = found.read(cube, (rows, cols)).reshape(valid.size, -1)
    # A pixel of zeros can lie within the ground's own range, so it is looked for as well.
    flat = (spectra[:, 0] == spectra[:, -1]) & (spectra[:, 0] == spectra[:, spectra.shape[1] // 2])
    suspects = np.flatnonzero((found.predictor.suspects(spectra) | flat) & valid.ravel())
    if not len(suspects):
        return []
    down, across = np.divmod(suspects, valid.shape[1])
    pixels = (down + rows.start) * cube.shape[1] + across + cols.start
    return [examine(cube, found, pixels, spectra[suspects].astype(np.float64))]


def examine(cube: Cube, found: Corrections, pixels: Array, spectra: Array) -> Examined:
    """Looks for wrong samples in these pixels, whose `spectra` are then corrected in place."""
    predictor = found.predictor
    assert predictor
    flat = np.ptp(spectra, axis=1) == 0
    blank = flat & (spectra[:, 0] <= 0) & (spectra.shape[1] >= LEAST_BANDS_FOR_BLANK)
    lost = np.zeros(spectra.shape, bool)
    errors = np.zeros(spectra.shape)
    if predictor.predicts:
        lost[~blank] = dropped_samples(spectra[~blank], predictor)
        predictor.fill(spectra, lost)
        errors[~blank] = wrong_samples(spectra[~blank], predictor)
    lost[blank] = True
    band = np.abs(errors).argmax(axis=1)
    zero = spectra[np.arange(len(band)), band] == 0
    spectra -= errors * predictor.noise
    wild = predictor.distances(spectra - predictor.mean) > WILD * max(spectra.shape[1], FEW)
    flat &= spectra.shape[1] > 1
    wrong = lost | (errors != 0)
    doubtful = errors.any(axis=1) & ~lost.any(axis=1)
    shared = np.zeros((len(pixels), len(patterns.AROUND)), bool)
    if doubtful.any():
        shared[doubtful] = _shared(cube, found, predictor, pixels[doubtful], errors[doubtful])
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


def faulty(examined: Examined, cols: int) -> Array:
    """Says which of the examined pixels have wrong samples that are no real feature."""
    doubtful = examined.doubtful
    wrong = np.asarray(examined.wrong.any(axis=1))
    fields = examined.pixels, examined.band, examined.zero, examined.shared
    pixels, band, zero, shared = (values[doubtful] for values in fields)
    wrong[doubtful] = ~patterns.in_patches(pixels, band, zero, shared, cols)
    return wrong


def _with_samples(found: Corrections, examined: Examined) -> Corrections:
    garbled = np.zeros(len(examined.pixels), bool)
    for kind, size in ((examined.wild | examined.flat, GARBLED_LINE), (examined.flat, FILLED_LINE)):
        if kind.any():
            mask = np.zeros(found.valid.shape, bool)
            mask.flat[examined.pixels[kind]] = True
            garbled |= patterns.thin_lines(mask, *size).flat[examined.pixels]
    examined.wrong[garbled] = np.packbits(np.ones(len(found.bands), bool))
    kept = garbled | faulty(examined, found.valid.shape[1])
    found = replace(found, pixels=examined.pixels[kept], wrong=examined.wrong[kept])
    return _without_wide_gaps(found)


def _without_wide_gaps(found: Corrections) -> Corrections:
    """Sets aside the empty areas that are too wide to bridge, such as an undeclared border."""
    from scipy.ndimage import maximum_filter, minimum_filter

    empty = np.zeros(found.valid.shape, bool)
    empty.flat[found.pixels[found.wrong_counts == len(found.bands)]] = True
    if not empty.any():
        return found
    window = grown(bounds(empty), WIDE_GAP, empty.shape)
    cores = minimum_filter((empty | ~found.valid)[window], WIDE_GAP)
    empty[window] &= maximum_filter(cores, WIDE_GAP + 2)
    kept = ~empty.flat[found.pixels]
    return replace(
        found,
        valid=found.valid & ~empty,
        pixels=found.pixels[kept],
        wrong=found.wrong[kept],
        set_aside=int(empty.sum()),
    )


def _cut(span: slice, most: int) -> list[slice]:
    return [
        slice(span.start + part.start, span.start + part.stop) for part in spans(span.stop - span.start, most)
    ]
