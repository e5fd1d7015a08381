"""Why a pixel scored high: the wavelengths responsible, signs of an artefact, and what it resembles."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.algorithms.departure import depart
from hsiviewer.algorithms.memory import Memory
from hsiviewer.algorithms.statistics import Moments
from hsiviewer.analysis.detection.result import Result
from hsiviewer.analysis.review.artefacts import artefacts
from hsiviewer.analysis.search.identification import Match, identify
from hsiviewer.analysis.search.targets import materials_in
from hsiviewer.analysis.search.units import SceneUnits
from hsiviewer.errors import InputError
from hsiviewer.formats.spectra.library import Library
from hsiviewer.imaging.blocks import grown
from hsiviewer.imaging.region import covered

SHOWN_NEIGHBOURS = 8
SURROUNDINGS = 12  # pixels on every side
BENEATH = 12  # the nearest ordinary pixels, which show the ground under a part-filled one
SCATTERED = 1500  # pixels from the rest of the background


@dataclass(frozen=True)
class Explanation:
    """Why one pixel stands out. Spectra have every band of the cube, with NaN for those not in use."""

    spectrum: Array
    expected: Array  # the closest that the background comes to it
    neighbours: Array  # (k, bands): the nearest background spectra
    responsible: list[Array]  # runs of band indexes, strongest first
    tags: list[str]  # keys of ARTEFACTS
    matches: list[Match]  # the library's materials that fit, best first; there may be none
    library_problem: str = ""  # why the library cannot be compared with this cube, if it cannot


class Explainer:
    """Explains pixels of one result. Its sample of the background is read once."""

    def __init__(self, result: Result) -> None:
        self.scores = result.scores
        self._result = result
        self._memory = Memory()
        cube = result.cube
        wavelengths = result.bands if cube.wavelengths is None else cube.wavelengths[result.bands]
        self._order = np.argsort(wavelengths, kind="stable")  # overlapping spectrometers step backwards
        self._ordinary = result.scores <= result.ranked[int(0.98 * (len(result.ranked) - 1))]
        drawn = self._ordinary & covered(result.setup.regions, "background", cube.shape)
        pixels = np.flatnonzero(drawn if drawn.any() else self._ordinary)
        self._scattered = result.engine.spectra(pixels[:: -(-len(pixels) // SCATTERED)])

    def __call__(self, row: int, col: int, library: Library | None = None) -> Explanation:
        result = self._result
        cube = result.cube
        if not (0 <= row < cube.shape[0] and 0 <= col < cube.shape[1]) or np.isnan(result.scores[row, col]):
            raise InputError(f"Row {row}, col {col} was not scored; choose a pixel with data.")
        bands = result.bands[self._order]
        background = np.vstack([self._surroundings(row, col), self._scattered])
        spectrum = result.engine.spectra(np.array([row * cube.shape[1] + col]))[0]
        found = depart(spectrum[self._order], background[:, self._order])

        def on_all_bands(values: Array, bands: Array = bands) -> Array:
            spread = np.full((*values.shape[:-1], cube.shape[2]), np.nan)
            spread[..., bands] = values
            return spread

        matches = []
        problem = ""
        try:
            matches = self._matches(spectrum, background, library) if library else []
        except InputError as error:
            problem = str(error)
        return Explanation(
            spectrum=on_all_bands(spectrum, result.bands),
            expected=on_all_bands(found.expected),
            neighbours=on_all_bands(found.neighbours[:SHOWN_NEIGHBOURS]),
            responsible=[bands[run] for run in found.ranges()],
            tags=artefacts(result, row, col, found.excess),
            matches=[
                match._replace(spectrum=on_all_bands(match.spectrum, result.bands)) for match in matches
            ],
            library_problem=problem,
        )

    def _surroundings(self, row: int, col: int) -> Array:
        """Returns the spectra of the ordinary pixels around this one, nearest first."""
        window = grown((slice(row, row + 1), slice(col, col + 1)), SURROUNDINGS, self.scores.shape)
        rows, cols = np.nonzero(self._ordinary[window])
        distances = np.hypot(rows + window[0].start - row, cols + window[1].start - col)
        order = np.argsort(distances, kind="stable")[np.count_nonzero(distances == 0) :]
        return np.asarray(self._result.engine.read(window)[rows[order], cols[order]])

    def _matches(self, spectrum: Array, background: Array, library: Library) -> list[Match]:
        result = self._result
        materials, scaled = self._memory.recall(
            "materials", library, lambda: materials_in(library, result.cube, result.bands, self._units)
        )
        return identify(
            spectrum, np.median(background[:BENEATH], axis=0), Moments.of(background), materials, scaled
        )

    @cached_property
    def _units(self) -> SceneUnits:
        return SceneUnits.of(self._result.cube, self._result.bands, self._result.engine.valid)


def explain(result: Result, row: int, col: int, library: Library | None = None) -> Explanation:
    """Says why a pixel scored as it did, and which materials of a library fit it.

    Args:
        result: The run that scored the pixel.
        row, col: The pixel, counted from 0.
        library: Spectra from `read_library`. The `matches` are empty if none of them fits. Each has a `name`,
            a `fit` from 0 to 1, and the share of the pixel that it would `fill`.

    Example:
        result = hsiviewer.detect("scene.hdr")
        best = result.candidates[0]
        why = hsiviewer.explain(result, best.row, best.col, hsiviewer.read_library("minerals.sli"))
        print(why.tags, [match.name for match in why.matches] or "No match")
    """
    return Explainer(result)(row, col, library)
