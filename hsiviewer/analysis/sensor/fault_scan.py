"""One pass over a scene that finds its sensor faults."""

from dataclasses import replace

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.algorithms.faults.stripes import Stripe
from hsiviewer.analysis.cube_memory import remembered
from hsiviewer.analysis.sensor.corrections import Corrections
from hsiviewer.analysis.sensor.examination import Examined, examine, faulty_pixels
from hsiviewer.analysis.sensor.lines import LINES_AT_ONCE, cut, stripes_among, with_columns
from hsiviewer.analysis.sensor.pilot import noise_bands_of, predictor_of
from hsiviewer.imaging.blocks import bounds, grown
from hsiviewer.imaging.cube import Cube
from hsiviewer.work import Work

STRIP_PIXELS = 2048
EXAMINED_AT_ONCE = 1000
WIDE_GAP = 5  # pixels


def find_corrections(cube: Cube, bands: Array, valid: Array, work: Work) -> Corrections:
    """Returns the corrections for a run on these bands, which leave out those that are noise."""
    noisy = noise_bands_of(cube, bands, valid)

    def find() -> Corrections:
        kept = np.setdiff1d(bands, noisy)
        return _scan_faults(
            cube, Corrections(kept, valid, predictor_of(cube, kept, valid), tuple(noisy.tolist())), work
        )

    return remembered(cube, "corrections", bands.tobytes(), valid, find)


def corrections_for_model(cube: Cube, own: Corrections, valid: Array, work: Work) -> Corrections:
    """Returns the corrections for another scene's model, whose `own` corrections have fixed the bands.

    A band that is noise only here cannot be left out, so it is predicted as it would be on that scene.
    """
    noisy = noise_bands_of(cube, own.bands, valid)
    if not (len(noisy) and own.predictor):
        return _scan_faults(cube, Corrections(own.bands, valid, predictor_of(cube, own.bands, valid)), work)
    dead = dict.fromkeys(range(cube.shape[1]), np.isin(own.bands, noisy))
    return _scan_faults(cube, Corrections(own.bands, valid, own.predictor, tuple(noisy.tolist()), dead), work)


def _scan_faults(cube: Cube, found: Corrections, work: Work) -> Corrections:
    """Each step reads through the corrections of the steps before it."""
    if found.predictor is None:
        return found
    rows, cols = bounds(found.valid)
    found = with_columns(cube, found, work)

    def scan_rows(span: slice) -> tuple[dict[int, Stripe], list[Examined]]:
        striped = stripes_among(cube, found, span, axis=0)
        level = replace(found, striped_rows=striped) if striped else found
        return striped, _examine_rows(cube, level, span, cols, work)

    striped_rows: dict[int, Stripe] = {}
    parts: list[Examined] = []
    for striped, examined in work.stream(scan_rows, cut(rows, LINES_AT_ONCE)):
        striped_rows |= striped
        parts += examined
    found = replace(found, striped_rows=striped_rows)
    if not parts:
        return found
    pixels, wrong = faulty_pixels(Examined(*map(np.concatenate, zip(*parts, strict=True))), found.valid.shape)
    return _without_wide_gaps(replace(found, pixels=pixels, wrong=wrong))


def _examine_rows(cube: Cube, found: Corrections, rows: slice, cols: slice, work: Work) -> list[Examined]:
    """Suspects are few, so those of many strips are examined together."""
    examined = []
    waiting: list[tuple[Array, Array]] = []
    strips = cut(rows, STRIP_PIXELS // (cols.stop - cols.start))
    for strip in strips:
        work.check()
        if found.valid[strip, cols].any():
            waiting.append(_suspects(cube, found, strip, cols))
        count = sum(len(pixels) for pixels, _ in waiting)
        if count and (count >= EXAMINED_AT_ONCE or strip is strips[-1]):
            examined.append(examine(cube, found, *map(np.concatenate, zip(*waiting, strict=True))))
            waiting = []
    return examined


def _suspects(cube: Cube, found: Corrections, rows: slice, cols: slice) -> tuple[Array, Array]:
    """Returns the flat indexes and the spectra of the pixels that may have wrong samples."""
    assert found.predictor
    valid = found.valid[rows, cols]
    spectra = found.read(cube, (rows, cols)).reshape(valid.size, -1)
    # A pixel of zeros can lie within the ground's own range, so it is looked for as well.
    flat = (spectra[:, 0] == spectra[:, -1]) & (spectra[:, 0] == spectra[:, spectra.shape[1] // 2])
    suspects = np.flatnonzero((found.predictor.suspects(spectra) | flat) & valid.ravel())
    down, across = np.divmod(suspects, valid.shape[1])
    pixels = (down + rows.start) * cube.shape[1] + across + cols.start
    return pixels, spectra[suspects].astype(np.float64)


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
        set_aside=empty,
    )
