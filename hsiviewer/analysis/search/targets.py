"""From the spectra of a recipe, or its target regions, to targets in one cube's bands and units."""

from collections.abc import Callable, Mapping

import numpy as np

from hsiviewer.algorithms.arrays import Array, thinned
from hsiviewer.algorithms.matching import Targets
from hsiviewer.analysis.recipe.spectra import Spectra
from hsiviewer.analysis.search.units import SceneUnits, UnknownScaleError, example_factor, material_factor
from hsiviewer.errors import InputError
from hsiviewer.formats.regions.features import listed
from hsiviewer.formats.spectra.library import Library
from hsiviewer.formats.spectra.resampling import same_wavelengths
from hsiviewer.imaging.cube import Cube

EXAMPLE_PIXELS = 4000  # a larger example is thinned before its mean is taken
LEAST_COVER = 0.2  # of the bands in use
LEAST_BANDS = 3


def mean_spectra(
    cube: Cube, areas: Mapping[str, Array], bands: Array, read: Callable[[Array], Array]
) -> Array:
    """Returns the mean spectrum of each named set of flat indexes. `read` gives pixels in `bands`."""
    values = np.full((len(areas), cube.shape[2]), np.nan)
    for row, pixels in zip(values, areas.values(), strict=True):
        row[bands] = read(thinned(pixels, EXAMPLE_PIXELS)).mean(axis=0, dtype=float)
    return values


def examples(
    cube: Cube,
    areas: Mapping[str, Array],
    units: SceneUnits,
    bands: Array,
    read: Callable[[Array], Array],
) -> Spectra:
    """Returns the mean spectra of these areas, with what another scene needs to know of their units."""
    return Spectra.of(
        list(areas),
        mean_spectra(cube, areas, bands, read),
        cube.wavelengths,
        cube.band_widths,
        quantity=units.quantity,
        level=units.bright if units.bright > 0 else None,
        from_image=True,
    )


def targets_in(spectra: Spectra, cube: Cube, bands: Array, units: SceneUnits, scale: float | None) -> Targets:
    """Returns the spectra in these bands of the cube and in its units. `scale` is the factor, if known."""
    library = spectra.as_library()
    targets = _on_bands(library, cube, bands)
    wavelengths = None if cube.wavelengths is None else cube.wavelengths[bands]
    if scale:
        factor = scale
        note = f"The spectra were multiplied by {scale:g}, as asked."
    elif spectra.from_image:
        factor, note = example_factor(library, targets.spectra, wavelengths, units)
    else:
        factor, note = material_factor(library, targets.spectra, wavelengths, units)
    notes = tuple(filter(None, [*library.notes, *targets.notes, note]))
    return Targets(targets.names, targets.spectra * factor, spectra.from_image, notes)


def materials_in(library: Library, cube: Cube, bands: Array, units: SceneUnits) -> tuple[Targets, bool]:
    """Returns a library in these bands of the cube, and whether it is in the cube's units too."""
    targets = _on_bands(library, cube, bands)
    wavelengths = None if cube.wavelengths is None else cube.wavelengths[bands]
    try:
        factor, _ = material_factor(library, targets.spectra, wavelengths, units)
    except UnknownScaleError:
        return targets, False
    return Targets(targets.names, targets.spectra * factor), True


def _on_bands(library: Library, cube: Cube, bands: Array) -> Targets:
    """Returns those of the spectra that cover enough of these bands, with notes on what was done."""
    values, note = _resampled(library, cube)
    values = values[:, bands]
    counts = np.isfinite(values).sum(axis=1)
    usable = counts >= max(min(LEAST_BANDS, len(bands)), LEAST_COVER * len(bands))
    if not usable.any():
        raise InputError(
            f"The spectra have values in at most {counts.max()} of the {len(bands)} bands in use of "
            f"{cube.name}; choose spectra that cover its wavelengths, or use only the bands that they cover."
        )
    names = np.array(library.names, object)
    notes = [note]
    if not usable.all():
        notes.append(
            f"These spectra cover too few of the bands, and were left out: {listed(names[~usable])}."
        )
    if lacking := len(bands) - counts[usable].min():
        notes.append(
            f"A spectrum lacks values in {lacking} of the {len(bands)} bands, and is matched on the rest."
        )
    return Targets(tuple(names[usable]), values[usable], notes=tuple(notes))


def _resampled(library: Library, cube: Cube) -> tuple[Array, str]:
    values = library.spectra
    if library.wavelengths is not None and cube.wavelengths is not None:
        if same_wavelengths(library.wavelengths, cube.wavelengths):
            return values, ""
        by = "band spacing, as its file gives no band widths" if cube.band_widths is None else "band widths"
        note = f"The spectra were resampled to the cube's wavelengths and {by}."
        return library.resampled(cube.wavelengths, cube.band_widths), note
    if values.shape[1] == cube.shape[2]:
        unsure = library.wavelengths is not None or (library.name and cube.wavelengths is not None)
        return values, "Wavelengths are missing, so the spectra were matched band for band." if unsure else ""
    if library.wavelengths is not None:
        raise InputError(
            f"{cube.name} has no wavelengths to resample the spectra to; give it its wavelengths."
        )
    raise InputError(
        f"The spectra have {values.shape[1]} values and no wavelengths, and {cube.name} has {cube.shape[2]} "
        "bands; give a value for each band, or a library with wavelengths."
    )
