"""Giving a search its targets: the method's spectra, or else the mean of each target region."""

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.algorithms.detectors import DETECTORS, Detector
from hsiviewer.algorithms.detectors.search_detector import SearchDetector
from hsiviewer.analysis.detection.training import SceneTraining
from hsiviewer.analysis.recipe.recipe import Recipe
from hsiviewer.analysis.recipe.setup import SceneSetup
from hsiviewer.analysis.search.targets import examples, targets_in
from hsiviewer.analysis.search.units import SceneUnits
from hsiviewer.errors import InputError
from hsiviewer.formats.writing.tables import unused_name


def with_targets(recipe: Recipe, training: SceneTraining) -> tuple[Recipe, Detector]:
    """Returns the recipe with the spectra of any target regions recorded, and its detector ready to fit."""
    method = recipe.method
    if not isinstance(method.detector, SearchDetector):
        if method.spectra:
            takers = ", ".join(name for name, kind in DETECTORS.items() if kind.takes_spectra)
            raise InputError(
                f"{method.detector.name} takes no spectra; choose one of the detectors {takers}."
            )
        return recipe.changed(target_spectra=None), method.detector
    engine = training.engine
    cube = engine.cube
    units = training.memory.recall("units", None, lambda: SceneUnits.of(cube, engine.bands, engine.valid))
    spectra = method.spectra or examples(
        cube, _target_areas(recipe.setup, training), units, engine.bands, engine.spectra
    )
    targets = targets_in(spectra, cube, engine.bands, units, method.spectra_scale if method.spectra else None)
    recorded = recipe.changed(target_spectra=None if method.spectra else spectra)
    return recorded, method.detector.seeking(targets)


def _target_areas(setup: SceneSetup, training: SceneTraining) -> dict[str, Array]:
    pixels = training.target.pixels
    areas: dict[str, Array] = {}
    for region in setup.regions:
        if region.role == "target":
            own = region.pixels(training.engine.valid.shape)
            found = pixels[np.searchsorted(pixels, own).clip(max=len(pixels) - 1)]
            if (found == own).any():
                areas[unused_name(region.name, areas)] = own[found == own]
    return areas
