"""Why a pixel scored high: the wavelengths responsible, signs of an artefact, and what it resembles."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.algorithms.departure import depart
from hsiviewer.analysis.detection.result import Result
from hsiviewer.analysis.review.artefacts import artefacts
from hsiviewer.errors import InputError
from hsiviewer.formats.spectra.library import Library
from hsiviewer.imaging.blocks import grown
from hsiviewer.imaging.region import covered

SHOWN_NEIGHBOURS = 8
SURROUNDINGS = 12  # pixels on every side
SCATTERED = 1500  # pixels from the rest of the background
MOST_MATCHES = 3


class Match(NamedTuple):
    name: str
    angle: float  # degrees between the two spectra
    spectrum: Array  # scaled to the pixel's brightness


@dataclass(frozen=True)
class Explanation:
    """Spectra have every band of the cube, with NaN for those not in use."""

    spectrum: Array
    expected: Array  # the closest that the background comes to it
    neighbours: Array  # (k, bands): the nearest background spectra
    responsible: list[Array]  # runs of band indexes, strongest first
    tags: list[str]  # keys of ARTEFACTS
    matches: list[Match]  # closest first


class Explainer:
    """Explains pixels of one result. Its sample of the background is read once."""

    def __init__(self, result: Result) -> None:
        self.scores, self._result, cube = result.scores, result, result.cube
        wavelengths = result.bands if cube.wavelengths is None else cube.wavelengths[result.bands]
        self._order = np.argsort(wavelengths, kind="stable")  # overlapping spectrometers step backwards
        self._ordinary = result.scores <= result.ranked[int(0.98 * (len(result.ranked) - 1))]
        drawn = self._ordinary & covered(result.setup.regions, "background", cube.shape)
        pixels = np.flatnonzero(drawn if drawn.any() else self._ordinary)
        self._scattered = cube.gather(pixels[:: -(-len(pixels) // SCATTERED)], result.bands)

    def __call__(self, row: int, col: int, library: Library | None = None) -> Explanation:
        result, cube = self._result, self._result.cube
        if not (0 <= row < cube.shape[0] and 0 <= col < cube.shape[1]) or np.isnan(result.scores[row, col]):
            raise InputError(f"Row {row}, col {col} was not scored; choose a pixel with data.")
        bands = result.bands[self._order]
        window = grown((slice(row, row + 1), slice(col, col + 1)), SURROUNDINGS, cube.shape)
        background = np.vstack([cube.read(window, result.bands)[self._ordinary[window]], self._scattered])
        spectrum = cube.spectrum(row, col)[bands]
        found = depart(spectrum, background[:, self._order].astype(np.float64))

        def on_all_bands(values: Array) -> Array:
            spread = np.full((*values.shape[:-1], cube.shape[2]), np.nan)
            spread[..., bands] = values
            return spread

        return Explanation(
            spectrum=on_all_bands(spectrum),
            expected=on_all_bands(found.expected),
            neighbours=on_all_bands(found.neighbours[:SHOWN_NEIGHBOURS]),
            responsible=[bands[run] for run in found.ranges()],
            tags=artefacts(result, row, col, found.excess),
            matches=_closest(on_all_bands(spectrum), library, cube.wavelengths) if library else [],
        )


def explain(result: Result, row: int, col: int, library: Library | None = None) -> Explanation:
    return Explainer(result)(row, col, library)


def _closest(spectrum: Array, library: Library, wavelengths: Array | None) -> list[Match]:
    """By spectral angle, among the materials that cover at least half of the bands in use."""
    if wavelengths is None:
        return []
    materials = library.resampled(wavelengths)
    shared = np.isfinite(materials) & np.isfinite(spectrum)
    ours, theirs = np.where(shared, spectrum, 0), np.where(shared, materials, 0)
    products, our_norms, their_norms = (
        (a * b).sum(axis=1) for a, b in ((ours, theirs), (ours, ours), (theirs, theirs))
    )
    usable = np.flatnonzero(
        (2 * shared.sum(axis=1) >= np.isfinite(spectrum).sum()) & (our_norms * their_norms > 0)
    )
    angles = np.degrees(np.arccos((products[usable] / np.sqrt(our_norms * their_norms)[usable]).clip(-1, 1)))
    return [
        Match(
            library.names[i],
            float(angle),
            np.where(shared[i], materials[i], np.nan) * products[i] / their_norms[i],
        )
        for angle, i in sorted(zip(angles, usable, strict=True))[:MOST_MATCHES]
    ]
