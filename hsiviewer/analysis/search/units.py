"""Deciding whether spectra and a cube are in the same units, and by what factor they differ."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.errors import InputError
from hsiviewer.formats.spectra.curves import Quantity, full_scale, level_of, quantity_in
from hsiviewer.formats.spectra.library import Library
from hsiviewer.imaging.cube import Cube

SAMPLE_PIXELS = 2000
SCALE_NAMES = {1: "from 0 to 1", 100: "in percent", 10_000: "×10,000"}
SURELY_TEN_THOUSAND = 1300  # a cube that stays under this may as well be reflectance ×1,000
SAME_SCALE = 30  # scenes in the same units differ in brightness by less than this factor
# Absorptions of the air: the centre and the shoulders in nm, how near a band must lie, and the least depth.
AIR = ((761, 745, 780, 5, 0.12), (940, 870, 1020, 15, 0.3), (1130, 1060, 1240, 15, 0.3))
GIVE_SCALE = "give the factor that brings the spectra to the cube's units as the spectra scale"

TAKEN_AS_SAME = "The spectra's values suit the cube's range, so they were taken to be in the cube's units."


class UnknownScaleError(InputError):
    """The spectra and the cube may measure the same thing, but the factor between them cannot be told."""


@dataclass(frozen=True)
class SceneUnits:
    """What a cube's file and values say about its units."""

    name: str
    stated: Quantity
    shows_air: bool | None  # None if its bands cannot tell
    darkest: float  # the level of a dark pixel
    bright: float  # the level of a bright pixel
    highest: float  # the level of the most extreme

    @classmethod
    def of(cls, cube: Cube, bands: Array, valid: Array) -> Self:
        """Judges by a sample of the valid pixels, in these bands."""
        pixels = np.flatnonzero(valid)
        pixels = pixels[:: len(pixels) // SAMPLE_PIXELS + 1]
        sample = cube.gather(pixels, bands).astype(float)
        levels = np.quantile(sample, 0.9, axis=1)
        darkest, bright = np.quantile(levels, [0.002, 0.995])
        air = None if cube.wavelengths is None else shows_air(cube.wavelengths[bands], sample.mean(axis=0))
        # A rare bright object is missed by the sample, but the scan has met it.
        stored = cube.stored(np.divmod(pixels, cube.shape[1]))[:, bands].astype(float)
        beyond = np.median(cube.scan().high[bands]) / max(np.median(stored.max(axis=0)), np.finfo(float).tiny)
        highest = levels.max() * max(1, beyond)
        return cls(cube.name, quantity_in(cube.units), air, float(darkest), float(bright), float(highest))

    @property
    def quantity(self) -> Quantity:
        return self.stated or ("radiance" if self.shows_air else "")


def shows_air(wavelengths: Array, spectrum: Array) -> bool | None:
    """Says whether oxygen and water vapour have left their dips, as in radiance. None if no band tells."""
    known = np.isfinite(spectrum)
    verdicts = []
    for centre, left, right, reach, depth in AIR:
        inside = known & (np.abs(wavelengths - centre) <= reach)
        sides = [known & (np.abs(wavelengths - shoulder) <= 2 * reach) for shoulder in (left, right)]
        if inside.any() and all(side.any() for side in sides):
            continuum = np.interp(centre, [left, right], [spectrum[side].mean() for side in sides])
            verdicts.append(spectrum[inside].min() < (1 - depth) * continuum)
    return bool(2 * sum(verdicts) > len(verdicts)) if verdicts else None


def material_factor(
    spectra: Library, values: Array, wavelengths: Array | None, scene: SceneUnits
) -> tuple[float, str]:
    """Returns the factor that brings the spectra to the scene's units, and a note that says why.

    `values` are the spectra at the cube's `wavelengths`. Raises InputError if no factor can be right.
    """
    _check_quantity(spectra, values, wavelengths, scene)
    level = spectra.level or level_of(values)
    ours = 1 if spectra.quantity == "reflectance" else full_scale(level)
    theirs = full_scale(scene.bright)
    if spectra.quantity == "reflectance" == scene.quantity and theirs == 1:
        return 1.0, ""
    uncertain = theirs == 10_000 and scene.highest < SURELY_TEN_THOUSAND
    fractions = ours == 1 and theirs != 1
    if fractions and spectra.name and scene.quantity == "radiance" and not _shows_air(values, wavelengths):
        raise UnknownScaleError(_mismatch(level, scene))
    least = (max if fractions else min)(scene.darkest / 3, scene.bright / SAME_SCALE)
    in_range = least <= level <= 3 * scene.highest and spectra.quantity != "reflectance"
    if in_range or (ours == theirs and not uncertain):
        return 1.0, TAKEN_AS_SAME if spectra.name else ""
    if not (ours and theirs) or "radiance" in (spectra.quantity, scene.quantity):
        raise UnknownScaleError(_mismatch(level, scene))
    if uncertain:
        raise UnknownScaleError(
            f"{scene.name} reaches only {scene.highest:,.0f}, so it could be reflectance ×1,000, "
            f"dark ground ×10,000, or radiance; {GIVE_SCALE}."
        )
    return _converted(ours, theirs)


def example_factor(
    spectra: Library, values: Array, wavelengths: Array | None, scene: SceneUnits
) -> tuple[float, str]:
    """Does the same for examples from an image, which may be very dark or bright, by comparing scenes."""
    _check_quantity(spectra, values, wavelengths, scene)
    level = spectra.level
    if not level or level / SAME_SCALE <= scene.bright <= level * SAME_SCALE:
        return 1.0, ""
    ours = full_scale(level)
    theirs = full_scale(scene.bright)
    if not (ours and theirs) or ours == theirs or "radiance" in (spectra.quantity, scene.quantity):
        raise UnknownScaleError(_mismatch(level, scene))
    return _converted(ours, theirs)


def _check_quantity(spectra: Library, values: Array, wavelengths: Array | None, scene: SceneUnits) -> None:
    """Raises InputError if one side is reflectance and the other is radiance."""
    air = _shows_air(values, wavelengths)
    # An example or an array may be a lamp, which shows no air in any units.
    measured = bool(spectra.name) and not spectra.quantity
    clear = measured and scene.shows_air and air is False
    if scene.quantity == "radiance" and (spectra.quantity == "reflectance" or clear):
        sign = "its file says so" if scene.stated else "it shows the absorptions of oxygen and water vapour"
        raise InputError(
            f"The spectra are reflectance, and {scene.name} is radiance: {sign}. Sunlight and the air give a "
            "material another shape in radiance, so no factor can match them; use a reflectance product, "
            "or search for an example from the image."
        )
    radiance = spectra.quantity == "radiance" or (measured and air)
    airless = not scene.stated and scene.shows_air is False
    if radiance and (scene.stated == "reflectance" or (airless and air)):
        raise InputError(
            f"The spectra are radiance, and {scene.name} is reflectance, so no factor can match them; "
            "use reflectance spectra, or search for an example from this image."
        )


def _shows_air(values: Array, wavelengths: Array | None) -> bool | None:
    """Judges (n, bands) spectra by their mean, in which no one material's features count for much."""
    return None if wavelengths is None else shows_air(wavelengths, values.mean(axis=0))


def _converted(ours: int, theirs: int) -> tuple[float, str]:
    change = f"multiplied by {theirs // ours:,}" if theirs >= ours else f"divided by {ours // theirs:,}"
    return theirs / ours, (
        f"The spectra were taken as reflectance {SCALE_NAMES[ours]} and the cube as reflectance "
        f"{SCALE_NAMES[theirs]}, so the spectra were {change}."
    )


def _mismatch(level: float, scene: SceneUnits) -> str:
    fault = f"The spectra reach {level:.4g} and {scene.name} reaches {scene.bright:.4g}, so the units differ"
    if scene.quantity == "radiance":
        return (
            f"{fault}. The cube is radiance, which no factor can match with reflectance; "
            f"if the spectra are radiance too, {GIVE_SCALE}."
        )
    return f"{fault}; {GIVE_SCALE}."
