"""Putting the spectra of several columns or files on one scale and one list of wavelengths."""

from collections import Counter
from dataclasses import replace

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.errors import InputError
from hsiviewer.formats.regions.features import listed
from hsiviewer.formats.spectra.curves import FULL_SCALES, Curves, full_scale, level_of
from hsiviewer.formats.spectra.resampling import SAME, spacings, without_water_noise

MOST_SAMPLES = 5000  # more wavelengths than this, from files that differ, are thinned to steps of 0.1%


def on_one_scale(by_file: dict[str, list[Curves]], notes: list[str]) -> list[Curves]:
    """Files of one folder may give reflectance from 0 to 1, in percent, or times 10,000."""
    scales = {
        file: full_scale(max(level_of(part.values) for part in parts)) or 1 for file, parts in by_file.items()
    }
    parts = [part for found in by_file.values() for part in found]
    scaled = [file for file, scale in scales.items() if scale != 1]
    if len(scaled) in (0, len(scales)) or any(part.quantity == "radiance" for part in parts):
        return parts
    notes.append(f"These files were taken as percent or ×10,000, and brought to 0 to 1: {listed(scaled)}.")
    return [
        replace(part, values=part.values / scales[file]) for file, found in by_file.items() for part in found
    ]


def merged(library: str, parts: list[Curves]) -> Curves:
    """Returns all the spectra under distinct names, on ascending wavelengths."""
    quantities = {part.quantity for part in parts if part.quantity}
    if len(quantities) > 1:
        raise InputError(f"{library} holds both reflectance and radiance; keep them in separate libraries.")
    quantity = quantities.pop() if quantities else parts[0].quantity
    if quantity == "reflectance" and any(level_of(part.values) > FULL_SCALES[1] for part in parts):
        raise InputError(f"Only some spectra of {library} state their scale; give them all on the same one.")
    names = _distinct([name for part in parts for name in part.names])
    if any(part.wavelengths is None for part in parts):
        if len({(part.wavelengths is None, part.values.shape[1]) for part in parts}) > 1:
            raise InputError(f"Some spectra of {library} have no wavelengths; add them, or keep those apart.")
        return Curves(names, None, np.vstack([part.values for part in parts]), quantity)
    parts = [_ascending(part) for part in parts]
    grids = {part.wavelengths.tobytes(): part.wavelengths for part in parts if part.wavelengths is not None}
    if len(grids) == 1:
        return replace(
            parts[0], names=names, values=np.vstack([part.values for part in parts]), quantity=quantity
        )
    grid = np.unique(np.concatenate(list(grids.values())).round(2))
    if len(grid) > MOST_SAMPLES:
        grid = grid[np.unique((1000 * np.log(grid)).round(), return_index=True)[1]]
    return Curves(names, grid, np.vstack([_on_grid(part, grid) for part in parts]), quantity)


def _ascending(part: Curves) -> Curves:
    assert part.wavelengths is not None
    wavelengths, order = np.unique(part.wavelengths, return_index=True)
    widths = part.widths[order] if part.widths is not None and (part.widths > 0).all() else None
    return replace(part, wavelengths=wavelengths, values=part.values[:, order], widths=widths)


def _on_grid(part: Curves, grid: Array) -> Array:
    """Noise is judged first, because interpolation would smooth it."""
    own = part.wavelengths
    assert own is not None
    reached = (grid >= own[0] - SAME) & (grid <= own[-1] + SAME) & ~_in_gap(own, grid)
    lines = [np.interp(grid, own.round(2), values) for values in without_water_noise(part.values, own)]
    return np.where(reached, lines, np.nan)


def _in_gap(own: Array, grid: Array) -> Array:
    """Marks the wavelengths that lie where a file has left rows out."""
    after = np.searchsorted(own, grid).clip(1, len(own) - 1)
    distances = np.minimum(np.abs(own[after] - grid), np.abs(grid - own[after - 1]))
    return np.asarray(distances > 2 * spacings(own)[after])


def _distinct(names: list[str]) -> list[str]:
    """Numbers the second and later spectra of one name."""
    seen: Counter[str] = Counter()
    distinct = []
    for name in names:
        seen[name] += 1
        distinct.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return distinct
