"""Working out band math over a cube, a block at a time."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from hsiviewer.algorithms.arrays import Array, thinned
from hsiviewer.analysis.masks.expression import OPERATIONS, Term, parse
from hsiviewer.errors import InputError
from hsiviewer.imaging.blocks import Window, strips, tightened
from hsiviewer.imaging.cube import Cube
from hsiviewer.work import Work

REACH = 20.0  # nm, or one band spacing if that is more
BLOCK_PIXELS = 65_536
MEDIAN_PIXELS = 20_000


def band_math(cube: Cube | Array, text: str, *, work: Work | None = None) -> Array:
    """Works out an expression of bands at every pixel. The text is parsed, and never run as Python.

    Args:
        cube: A Cube, or a (rows, cols, bands) array. Values are in the cube's physical units.
        text: `R860` is the good band nearest to 860 nm, and `B12` is band 12, counted from 1. It may use
            + - * / ^, comparisons, `and`, `or`, `not`, the functions abs, sqrt, log, log10, exp, min, max
            and mean, and `median(...)` for the median over the scene. `ndvi` and `ndwi` are ready-made
            indexes, and `vegetation`, `water`, `shadow` and `cloud` are ready-made conditions.

    Returns:
        A (rows, cols) array. For a condition it is boolean, and false where there is no data. Otherwise it
        is float32, with NaN where there is no data or no answer, as after a division by zero.

    Example:
        ndvi = hsiviewer.band_math(cube, "(R860 - R650) / (R860 + R650)")
        result = hsiviewer.detect(cube, ignore=ndvi > 0.8)
    """
    return evaluate(cube if isinstance(cube, Cube) else Cube.from_array(cube), parse(text), work or Work())


def evaluate(cube: Cube, term: Term, work: Work, wanted: Array | None = None) -> Array:
    """Does `band_math` for a parsed expression. Blocks without any `wanted` pixel are not read."""
    cube.scan(work)
    term = _on_bands(term, cube)
    bands = np.unique([int(part.value) for part in _walk(term) if part.kind == "band"])
    if not len(bands):
        raise InputError("The expression uses no band; name one by its wavelength, such as R860.")
    valid = cube.valid_mask(bands, work)
    term = _with_medians(term, cube, bands, valid)
    valid = valid if wanted is None else valid & wanted
    image = np.zeros(valid.shape, bool) if term.is_condition else np.full(valid.shape, np.nan, np.float32)

    def work_out(window: Window) -> None:
        window = tightened(window, valid)
        values = _value(term, cube.read(window, bands), bands)
        with np.errstate(over="ignore"):
            values = np.asarray(values, image.dtype)
        np.copyto(image[window], values, where=valid[window] & np.isfinite(values))

    list(
        work.stream(work_out, [window for window in strips(cube.shape, BLOCK_PIXELS) if valid[window].any()])
    )
    return image


def _walk(term: Term) -> Iterator[Term]:
    yield term
    for part in term.parts:
        yield from _walk(part)


def _on_bands(term: Term, cube: Cube) -> Term:
    """Returns the term with each wavelength and band number as the index of a band."""
    if term.kind == "wavelength":
        return Term("band", value=_band_near(term.value, cube))
    if term.kind != "band":
        return replace(term, parts=tuple(_on_bands(part, cube) for part in term.parts))
    if not 1 <= term.value <= cube.shape[2]:
        raise InputError(f"{cube.name} has no band B{term.value:g}; its bands are B1 to B{cube.shape[2]}.")
    if term.value - 1 in cube.dead_bands:
        raise InputError(f"Band B{term.value:g} of {cube.name} is empty or constant; choose another.")
    return Term("band", value=term.value - 1)


def _band_near(wavelength: float, cube: Cube) -> int:
    good = cube.good_bands
    if cube.wavelengths is None or not len(good):
        raise InputError(
            f"{cube.name} has no good bands with wavelengths, so R{wavelength:g} names none; "
            "load its wavelengths, or name bands by number, such as B12."
        )
    nearest = int(good[np.abs(cube.wavelengths[good] - wavelength).argmin()])
    spacing = np.median(np.diff(np.sort(cube.wavelengths))) if cube.shape[2] > 1 else 0
    if abs(cube.wavelengths[nearest] - wavelength) > max(REACH, spacing):
        raise InputError(
            f"{cube.name} has no good band near {wavelength:g} nm; the nearest is at "
            f"{cube.wavelengths[nearest]:.0f} nm. Write R{cube.wavelengths[nearest]:.0f} to use that one."
        )
    return nearest


def _with_medians(term: Term, cube: Cube, bands: Array, valid: Array) -> Term:
    """Returns the term with each median as a number, which is that of a fixed sample of the scene."""
    term = replace(term, parts=tuple(_with_medians(part, cube, bands, valid) for part in term.parts))
    if term.kind != "median":
        return term
    if not valid.any():
        return Term("number", value=np.nan)
    sample = cube.gather(thinned(np.flatnonzero(valid), MEDIAN_PIXELS), bands)
    values = np.atleast_1d(_value(term.parts[0], sample, bands))
    values = values[np.isfinite(values)]
    return Term("number", value=float(np.median(values)) if len(values) else np.nan)


def _value(term: Term, samples: Array, bands: Array) -> Array:
    if term.kind == "number":
        return np.array(term.value)
    if term.kind == "band":
        return samples[..., np.searchsorted(bands, term.value)].astype(np.float64)
    with np.errstate(all="ignore"):
        value = OPERATIONS[term.kind](*[_value(part, samples, bands) for part in term.parts])
    # A division by zero has no answer, so it is neither above nor below a threshold.
    return np.asarray(np.where(np.isinf(value), np.nan, value) if term.kind == "/" else value)
