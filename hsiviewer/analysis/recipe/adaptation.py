"""Adapting a recipe to another scene, where its pixels and band numbers mean something else."""

import os
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from hsiviewer.analysis.recipe.bands import Bands
from hsiviewer.analysis.recipe.method import Method
from hsiviewer.analysis.recipe.recipe import Recipe
from hsiviewer.analysis.recipe.scene import Scene
from hsiviewer.analysis.recipe.setup import SceneSetup
from hsiviewer.errors import InputError
from hsiviewer.formats import open_cube
from hsiviewer.formats.georeferencing import outlines, shapes_on
from hsiviewer.formats.references import references_for
from hsiviewer.formats.regions.features import listed
from hsiviewer.formats.writing.files import is_among
from hsiviewer.imaging.cube import Cube, band_ranges
from hsiviewer.imaging.mends import Mends
from hsiviewer.imaging.region import Region, covered

AMPLE_BACKGROUND = 3000  # pixels


def open_for(setup: SceneSetup, path: str | os.PathLike[str]) -> Cube:
    """Opens the cube in this file. Among several, it is the one that has the name of the setup's."""
    if setup.scene and setup.scene.variable:
        with suppress(InputError):
            return open_cube(path, setup.scene.variable)
    return open_cube(path)


def adapt(recipe: Recipe, cube: Cube, *, among_many: bool = False) -> tuple[Recipe, list[str]]:
    """Returns the recipe as it applies to this cube, and a note on each thing that had to change.

    A recipe that names no scene is taken to mean this one, unless the cube is one `among_many`.
    """
    scene = recipe.setup.scene
    if scene and scene.is_of(cube):
        copied = scene.path and scene.path.exists() and not is_among(scene.path, cube.files)
        same = f"This file holds the same scene as {scene.name}, so its regions apply as drawn."
        return recipe.on(cube), [same] if copied and recipe.setup.regions else []
    notes: list[str] = []
    recipe = with_target_spectra(recipe, notes)
    setup = recipe.setup
    if scene:
        regions = _regions(setup.regions, scene, cube, notes)
        setup = SceneSetup(regions=tuple(regions), mends=_mends(setup.mends, scene, cube, notes))
    elif among_many and (setup.regions or setup.mends.masked):
        notes.append("The recipe does not name the scene that its areas belong to, so they were left out.")
        setup = SceneSetup(mends=setup.mends.model_copy(update={"masked": None}))
    adapted = recipe.changed(setup=setup)
    if recipe.setup.has("search") and not setup.has("search"):
        notes.append("None of the areas to search lies on this scene, so all of it is searched.")
    if recipe.fitted_on:  # the method belongs to the scene of the model
        return adapted, notes
    method = _with_matching_bands(recipe.method, setup.corrected(cube), among_many, notes)
    if scene or among_many:
        method = _within_limits(method, setup.corrected(cube), notes)
    if recipe.setup.has("background") and not setup.has("background"):
        notes.append("Without background regions, the detector learns from the whole scene.")
        if method.rule == "false-alarm":
            notes.append("A false-alarm rate needs them, so the top percent of the scores is flagged.")
            method = method.changed(rule="top-share")
    return adapted.changed(method=method), notes


def with_target_spectra(recipe: Recipe, notes: list[str]) -> Recipe:
    """A search takes the spectra of its target regions to another scene, and not their places."""
    setup = recipe.setup
    method = recipe.method
    if method.spectra or not (method.detector.takes_spectra and setup.target_spectra and setup.has("target")):
        return recipe
    notes.append(f"The search uses the recipe's spectra of {listed(setup.target_spectra.names)}.")
    regions = [region for region in setup.regions if region.role != "target"]
    return recipe.changed(spectra=setup.target_spectra, target_spectra=None, regions=regions)


def _with_matching_bands(method: Method, cube: Cube, among_many: bool, notes: list[str]) -> Method:
    if method.bands is None:
        return method
    bands = method.bands.matched(cube)
    if among_many and bands and max(bands.indexes, default=0) >= cube.shape[2]:
        bands = None
    if bands is not method.bands:
        used = (
            f"bands {band_ranges(bands.indexes)} match by wavelength" if bands else "all good bands are used"
        )
        notes.append(f"The choice of bands was made on a scene whose bands differ; here {used}.")
    return method.changed(bands=bands)


def _within_limits(method: Method, cube: Cube, notes: list[str]) -> Method:
    """A budget of more bands than there are would stop the run."""
    detector = method.detector
    for name, value in detector:
        if not (value and detector.most(name, {}, cube.shape[2])):
            continue
        most = detector.most(name, {}, len(method.bands_in(cube)))
        if most and value > most:
            notes.append(
                f"{detector.label(name)} was lowered from {value} to {most}, all that this file has."
            )
            method = method.with_parameters(**{name: most})
    return method


def _mends(mends: Mends, scene: Scene, cube: Cube, notes: list[str]) -> Mends:
    """Clouds move, so a mask stays behind even where the maps overlap."""
    mends = references_for(cube, mends, scene.path, notes)
    if mends.masked and not _is_remade(scene, cube):
        notes.append(f"The mask of invalid pixels belongs to {scene.name}, and was left out.")
        mends = mends.model_copy(update={"masked": None})
    if mends.wavelengths and len(mends.wavelengths) != cube.shape[2]:
        notes.append(f"The list of wavelengths fits {scene.name} but not this file, and was left out.")
        mends = mends.model_copy(update={"wavelengths": None})
    if not mends.bad_bands:
        return mends
    marked = Bands(indexes=mends.bad_bands, among=scene.shape[2], wavelengths=scene.wavelengths)
    bad = marked.matched(SceneSetup(mends=Mends(wavelengths=mends.wavelengths)).corrected(cube))
    if bad is not marked:
        here = f"by wavelength they are {band_ranges(bad.indexes)} here" if bad else "they have no match here"
        notes.append(f"The bands marked as bad belong to {scene.name}; {here}.")
    return mends.model_copy(update={"bad_bands": bad.indexes if bad else ()})


def _is_remade(scene: Scene, cube: Cube) -> bool:
    """Whether the cube is the scene with new values: its file rewritten, or an array of its size."""
    other = Scene.of(cube)
    same_file = (scene.path, scene.variable, scene.geotransform) == (
        other.path,
        other.variable,
        other.geotransform,
    )
    return scene.shape[:2] == cube.shape[:2] and (same_file or not (cube.files or cube.georeference))


def _regions(regions: Sequence[Region], scene: Scene, cube: Cube, notes: list[str]) -> list[Region]:
    if not regions:
        return []
    other = Scene.of(cube)
    same_grid = (scene.crs, scene.geotransform, scene.shape[:2]) == (
        other.crs,
        other.geotransform,
        cube.shape[:2],
    )
    if _is_remade(scene, cube) or (scene.crs and same_grid):
        notes.append(
            f"The regions were drawn on other data of this grid ({scene.name}), and keep their pixels."
        )
        return list(regions)
    if not (scene.crs and cube.crs):
        notes.append(f"The regions belong to {scene.name}, and with no maps to place them by were left out.")
        return []
    placed = [
        region.changed(shapes=shapes_on(cube, edge, scene.crs))
        for region in regions
        for edge in outlines(region.mask(scene.shape).view(np.uint8), 1, scene.georeference)
    ]
    # A flight line fills little of its grid, and a region on the fill would stop the run.
    valid = cube.valid_mask()
    kept = [region for region in placed if valid.flat[region.pixels(cube.shape)].any()]
    drawn = covered(regions, "background", scene.shape)
    left = covered(kept, "background", cube.shape) & valid
    if left.sum() < min(drawn.sum() / 2, AMPLE_BACKGROUND):  # a sliver would make a poor model
        kept = [region for region in kept if region.role != "background"]
    for outcome, names in (
        ("placed by map position", [region.name for region in kept]),
        (
            "left out, as too little of them is on this scene",
            [region.name for region in placed if region not in kept],
        ),
    ):
        if names:
            notes.append(f"Regions of {scene.name} {outcome}: {listed(names)}.")
    return kept
