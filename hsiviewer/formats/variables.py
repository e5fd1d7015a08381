"""Files that hold named arrays: finding the cube among them, and what the others say about it."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.errors import InputError
from hsiviewer.formats import conventions
from hsiviewer.formats.conventions import WAVELENGTH_NAME, Fields, listed_wavelengths, numbers_in
from hsiviewer.imaging.decompression import Box, DecompressedCache

PREVIEW_BANDS = 4
NOT_WAVELENGTH_NAME = re.compile(r"good|bad|fwhm|width|unit|uncert", re.IGNORECASE)
WIDTH_NAME = re.compile(r"fwhm|band_?(width|pass)", re.IGNORECASE)
CENTRE_NAME = re.compile(
    r"band|cent(er|re)|^(w|wv|wvs|cw|lam|nm|um|x)$|wav|spec.*(ax|ran|sup)", re.IGNORECASE
)
SPECTRUM_NAME = re.compile(r"spec|sig|target|tgt|refl|rad|mean|gain|index|idx", re.IGNORECASE)
VALID_NAME = re.compile(r"(?<!in)valid|footprint", re.IGNORECASE)
TRUTH_NAME = re.compile(r"gt|truth|map|mask|label|target|anomal", re.IGNORECASE)
NOT_TRUTH_NAME = re.compile(
    r"invalid|nodata|no_data|cloud|cirrus|snow|land|water|shadow|bad|train|background", re.IGNORECASE
)


class SeveralCubes(InputError):
    def __init__(self, path: Path, names: list[str]) -> None:
        super().__init__(f"{path.name} holds several cubes ({', '.join(names)}); choose one as the variable.")
        self.path = path
        self.names = names

    def __reduce__(self) -> tuple[Any, ...]:
        return SeveralCubes, (self.path, self.names)


@dataclass(frozen=True)
class Attributes:
    held: Mapping[str, Any] = field(default_factory=dict)

    def text(self, *names: str) -> str:
        """The first of these that there is."""
        return text_of(next((self.held[name] for name in names if name in self.held), ""))

    def numbers(self, *names: str) -> Array:
        value = np.asarray(next((self.held[name] for name in names if name in self.held), ""))
        return value.ravel().astype(float) if value.dtype.kind in "biuf" else numbers_in(text_of(value))


def text_of(value: Any) -> str:
    items = np.ravel(value).tolist()
    return " ".join(v.decode(errors="replace") if isinstance(v, bytes) else str(v) for v in items).strip()


class Variable:
    """An array in memory or mapped from disk. Subclasses read theirs on demand."""

    def __init__(
        self, source: Any, attributes: Attributes | None = None, dimensions: tuple[str, ...] = ()
    ) -> None:
        self.source = source
        self.attributes = attributes or Attributes()
        self.dimensions = dimensions
        self.shape: tuple[int, ...] = source.shape
        self.dtype: np.dtype = source.dtype
        self.chunk: tuple[int, ...] = (*[1] * (len(self.shape) - 1), *self.shape[-1:])  # the least to read

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def is_real(self) -> bool:
        return self.dtype.kind in "biuf"

    @property
    def cube_axes(self) -> tuple[int, ...]:
        """Its three axes, passing over any extra ones of length 1; empty if it is no cube."""
        axes = list(range(len(self.shape)))
        while len(axes) > 3 and (single := [axis for axis in axes if self.shape[axis] == 1]):
            axes.remove(single[0])
        return tuple(axes) if len(axes) == 3 and self.size and self.dtype.kind in "iufcV" else ()

    def values(self) -> Array:
        return np.asarray(self.source)

    def read(self, box: Box) -> Array:
        """Returns a part of the array, in its own order of axes."""
        return np.asarray(self.source[box])

    def check_readable(self) -> None:
        """Raises InputError if its samples cannot be read."""

    def samples(self, axes: tuple[int, ...]) -> Array | DecompressedCache:
        """With these of its axes as rows, columns and bands."""
        return arranged(self.values(), axes)


def arranged(values: Array, axes: tuple[int, ...]) -> Array:
    """A view with these axes in this order, and without the others, which have length 1."""
    return np.moveaxis(values, axes, range(len(axes))).squeeze(tuple(range(len(axes), values.ndim)))


def choose(path: Path, depths: Mapping[str, int], variable: str | None) -> str:
    """Among cubes with these numbers of bands. Shallow ones are previews if there is a deeper one."""
    if variable is None:
        names = [name for name, depth in depths.items() if depth > PREVIEW_BANDS] or list(depths)
        if len(names) > 1:
            raise SeveralCubes(path, names)
        return names[0]
    if (name := variable.lstrip("/")) not in depths:
        raise InputError(f"{path.name} has no cube named {variable!r}; choose from {', '.join(depths)}.")
    return name


def no_cube(path: Path, variables: Mapping[str, Variable]) -> InputError:
    largest = sorted(variables, key=lambda name: -variables[name].size)[:6]
    held = ", ".join(f"'{name}' ({' × '.join(map(str, variables[name].shape or (1,)))})" for name in largest)
    return InputError(
        f"{path.name} has no cube, only {held or 'other data'}; choose the file that holds the scene."
    )


def last_part(name: str) -> str:
    return re.split(r"[/.]", name)[-1]


def wavelength_lists(variables: Mapping[str, Variable], beside: str) -> list[Variable]:
    """Those in the same group as the variable `beside` come first."""
    group = beside.removesuffix(last_part(beside))
    return [
        variable
        for name, variable in sorted(variables.items(), key=lambda item: not item[0].startswith(group))
        if WAVELENGTH_NAME.search(last_part(name)) and not NOT_WAVELENGTH_NAME.search(last_part(name))
        if variable.is_real and variable.size == max(variable.shape, default=0) > 1
    ]


def wavelengths(lists: list[Variable], bands: int, notes: list[str]) -> Fields:
    """Returns the first of these lists that fits the cube. NetCDF fills a bare dimension with zeros."""
    fitting = [variable for variable in lists if variable.size == bands]
    for found in fitting:
        if fields := listed_wavelengths(
            found.values(), found.attributes.text("units", "Units", "unit"), bands, notes
        ):
            return fields
    return (
        listed_wavelengths(np.broadcast_to(0, lists[0].size), "", bands, notes)
        if lists and not fitting
        else {}
    )


def unlabelled_wavelengths(variables: Mapping[str, Variable], bands: int, notes: list[str]) -> Fields:
    """Returns the one vector that can only be the wavelengths, though its name does not say so.

    A spectrum has the same length, so the steps must be nearly even, unless the name hints at bands.
    """
    found = {}
    for name, variable in variables.items():
        key = last_part(name)
        is_vector = variable.is_real and variable.size == max(variable.shape, default=0) == bands > 2
        if not is_vector or NOT_WAVELENGTH_NAME.search(key):
            continue
        values = variable.values().ravel().astype(float)
        if not conventions.are_wavelengths(values):
            continue
        steps = np.diff(values)
        even = np.mean(np.abs(steps - np.median(steps)) < np.median(steps) / 4) > 0.8
        if CENTRE_NAME.search(key) or get_close_matches(key.lower(), ["wavelengths"], cutoff=0.7):
            likely = np.mean(steps > 0) > 0.9 and (
                values.max() < 100 or conventions.are_named_centres(values)
            )
        else:
            likely = even and conventions.are_named_centres(values) and not SPECTRUM_NAME.search(key)
        if likely:
            found[name] = values
    if len(found) > 1:
        notes.append(
            f"Any of {', '.join(found)} could be the wavelengths, so none was used; rename one 'wavelength'."
        )
    if len(found) != 1:
        return {}
    name, values = found.popitem()
    notes.append(f"The variable '{name}' was taken to hold the wavelengths.")
    return listed_wavelengths(values, "", bands, notes)


def band_widths(variables: Mapping[str, Variable], fields: Fields) -> Fields:
    """Returns the widths that go with the wavelengths in `fields`, if a variable holds them."""
    for name, found in variables.items():
        fits = found.is_real and found.size == len(fields.get("wavelengths", ()))
        if fits and WIDTH_NAME.search(last_part(name)):
            return conventions.band_widths(found.values(), fields, found.attributes.text("units", "Units"))
    return {}


def evident_axes(variables: Mapping[str, Variable], name: str) -> tuple[int, ...] | None:
    """Rows, columns and bands, if a list of wavelengths or a mask shows which axis holds the bands."""
    shape = variables[name].shape
    first, second, third = variables[name].cube_axes
    orders = [(first, second, third), (second, third, first), (first, third, second)]
    counts = {variable.size for variable in wavelength_lists(variables, name)}
    images = {variable.shape for key, variable in variables.items() if _is_mask_name(key)}
    by_mask = [axes for axes in orders if (shape[axes[0]], shape[axes[1]]) in images]
    by_wavelengths = [axes for axes in by_mask or orders if shape[axes[2]] in counts]
    return next(iter(by_wavelengths or by_mask), None)


def masks(
    variables: Mapping[str, Variable], shape: tuple[int, ...]
) -> tuple[Array | None, Array | None, dict[str, str]]:
    """The valid pixels, the true anomalies, and the names that they had."""
    found = {
        name: values > 0
        for name, variable in variables.items()
        if variable.shape == shape[:2] and variable.is_real and _is_mask_name(name)
        if len(levels := np.unique(values := variable.values())) == 2 and levels[0] == 0
    }
    # Anomalies are rare, so a mask that covers most of the scene says where the data is.
    wide = [name for name, mask in found.items() if mask.mean() > 0.5]
    valid = next(
        (name for name in found if VALID_NAME.search(name) or (name in wide and "mask" in name.lower())), ""
    )
    truth = next(
        (name for name in found if name != valid and name not in wide and TRUTH_NAME.search(name)), ""
    )
    names = {"Valid pixels from": valid, "Truth from": truth}
    return found.get(valid), found.get(truth), {label: f"'{name}'" for label, name in names.items() if name}


def _is_mask_name(name: str) -> bool:
    return bool((VALID_NAME.search(name) or TRUTH_NAME.search(name)) and not NOT_TRUTH_NAME.search(name))
