"""Taking a recipe to another scene, where its pixels and band numbers mean something else."""

import os
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.analysis.detection.selection import chosen_bands
from hsiviewer.analysis.recipe.recipe import Recipe
from hsiviewer.analysis.recipe.scene import Scene
from hsiviewer.errors import InputError
from hsiviewer.formats import open_cube
from hsiviewer.formats.georeferencing import outlines, shapes_on
from hsiviewer.formats.regions.features import listed
from hsiviewer.formats.writing.files import is_among
from hsiviewer.imaging.cube import Cube, band_ranges
from hsiviewer.imaging.mends import Mends
from hsiviewer.imaging.region import Region, covered

AMPLE_BACKGROUND = 3000  # pixels


def open_for(recipe: Recipe, path: str | os.PathLike[str]) -> Cube:
    """The cube in this file: the one with the recipe's variable name, if there is one."""
    if recipe.scene and recipe.scene.variable:
        with suppress(InputError):
            return open_cube(path, recipe.scene.variable)
    return open_cube(path)


def carry(recipe: Recipe, cube: Cube) -> tuple[Recipe, list[str]]:
    """The recipe as it applies to this cube, and notes on each thing that had to change.

    A recipe of this very scene, or one that names no scene, stays as it is.
    """
    scene, recipe = recipe.scene, recipe.changed(reuse_model=False)
    if scene is None:
        return recipe, []
    if scene.is_of(cube):
        copied = (
            recipe.regions and scene.path and scene.path.exists() and not is_among(scene.path, cube.files)
        )
        same = f"This file holds the same scene as {scene.name}, so its regions apply as drawn."
        return recipe.on(cube), [same] if copied else []
    notes: list[str] = []
    regions = _regions(recipe.regions, scene, cube, notes)
    mends = carried_mends(recipe.mends, scene, cube, notes)
    bands = None if recipe.bands is None else _bands(recipe.bands, scene, cube, mends)
    if recipe.bands is not None and bands != recipe.bands:
        used = f"bands {band_ranges(bands)} match it by wavelength" if bands else "all good bands are used"
        notes.append(f"The choice of bands was made on {scene.name}, whose bands differ; here {used}.")
    carried = recipe.changed(
        mends=mends, bands=bands or None, keep_flagged=recipe.keep_flagged and bands == recipe.bands
    )
    carried = _within_limits(carried, cube, notes)
    return _with_regions(carried, regions, notes).on(cube), notes


def carry_in_campaign(recipe: Recipe, cube: Cube) -> tuple[Recipe, list[str]]:
    """As `carry`, but among many files a recipe that names no scene cannot be taken to mean this one."""
    if recipe.scene:
        return carry(recipe, cube)
    notes = []
    if recipe.regions or recipe.mends.masked:
        notes.append("The recipe does not name the scene that its areas belong to, so they were left out.")
    if max(recipe.bands or [0]) >= cube.shape[2]:
        notes.append("The recipe chooses bands that this file lacks, so all good bands are used.")
        recipe = recipe.changed(bands=None)
    return _with_regions(
        recipe.changed(mends=recipe.mends.model_copy(update={"masked": None})), (), notes
    ), notes


def _within_limits(recipe: Recipe, cube: Cube, notes: list[str]) -> Recipe:
    """A budget of more bands than there are would stop the run."""
    detector = recipe.detector
    for name in [name for name, value in detector if value and detector.most(name, {}, cube.shape[2])]:
        value = getattr(detector, name)
        most = detector.most(name, {}, len(chosen_bands(cube.mended(recipe.mends), recipe)))
        if most and value > most:
            notes.append(
                f"{detector.label(name)} was lowered from {value} to {most}, all that this file has."
            )
            recipe = recipe.with_parameters(**{name: most})
    return recipe


def _with_regions(recipe: Recipe, regions: Sequence[Region], notes: list[str]) -> Recipe:
    """With only these regions, and a threshold rule that does not need the others."""
    fewer = recipe.changed(regions=regions)
    if fewer.has("background") or not recipe.has("background") or recipe.resolved_rule != "false-alarm":
        return fewer
    notes.append("Without background regions, the whole scene is learnt from and the top share is flagged.")
    return fewer.changed(rule="auto")


def carried_mends(mends: Mends, scene: Scene, cube: Cube, notes: list[str]) -> Mends:
    """Clouds move, so a mask stays behind even where the maps overlap."""
    if mends.masked and not _is_remade(scene, cube):
        notes.append(f"The mask of invalid pixels belongs to {scene.name}, and was left out.")
        mends = mends.model_copy(update={"masked": None})
    if mends.wavelengths and len(mends.wavelengths) != cube.shape[2]:
        notes.append(f"The list of wavelengths fits {scene.name} but not this file, and was left out.")
        mends = mends.model_copy(update={"wavelengths": None})
    if mends.bad_bands and (bad := _bands(mends.bad_bands, scene, cube, mends)) != mends.bad_bands:
        here = f"by wavelength they are {band_ranges(bad)} here" if bad else "they have no match here"
        notes.append(f"The bands marked as bad belong to {scene.name}; {here}.")
        mends = mends.model_copy(update={"bad_bands": bad})
    return mends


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
    kept = [region for region in placed if valid[region.mask(cube.shape)].any()]
    drawn, left = covered(regions, "background", scene.shape), covered(kept, "background", cube.shape) & valid
    if left.sum() < min(drawn.sum() / 2, AMPLE_BACKGROUND):  # a sliver would make a poor model
        kept = [region for region in kept if region.role != "background"]
    for outcome, names in (
        ("carried over by map position", [region.name for region in kept]),
        (
            "left out, as too little of them is on this scene",
            [region.name for region in placed if region not in kept],
        ),
    ):
        if names:
            notes.append(f"Regions of {scene.name} {outcome}: {listed(names)}.")
    return kept


def _bands(bands: tuple[int, ...], scene: Scene, cube: Cube, mends: Mends) -> tuple[int, ...]:
    """The cube's bands that stand for these bands of the scene; none if that cannot be told."""
    new = np.array(mends.wavelengths) if mends.wavelengths else cube.wavelengths
    if scene.wavelengths is None or new is None:
        return bands if scene.shape[2] == cube.shape[2] else ()
    old = np.array(scene.wavelengths)
    if same_bands(old, new):
        return bands
    # Each band here follows the nearest band there. A coarser sensor's nearest band also stands in.
    distances = np.abs(new[:, None] - old)
    chosen, reach = np.isin(np.arange(len(old)), bands), max(_spacing(old), _spacing(new))
    matching = chosen[distances.argmin(axis=1)] & (distances.min(axis=1) <= reach)
    if not matching.any():
        matching[distances.argmin(axis=0)[chosen & (distances.min(axis=0) <= reach)]] = True
    return tuple(np.flatnonzero(matching).tolist())


def same_bands(first: Array, second: Array) -> bool:
    """Whether two lists of wavelengths agree within the drift of one sensor's calibration."""
    return len(first) == len(second) and bool(np.abs(first - second).max() <= max(_spacing(first) / 4, 1e-3))


def _spacing(wavelengths: Array) -> float:
    return float(np.median(np.diff(np.sort(wavelengths)))) if len(wavelengths) > 1 else 0.0
