"""The picture of a cube: which bands are shown, and how they are stretched."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.algorithms.components import minimum_noise_fraction, principal_axes
from hsiviewer.assets import resource
from hsiviewer.imaging.blocks import Window, strips
from hsiviewer.imaging.cube import Cube
from hsiviewer.imaging.pictures.preview import preview, probe
from hsiviewer.imaging.scan import NoData
from hsiviewer.imaging.spectra.noise import scene_statistics
from hsiviewer.work import Work

Stretch = Literal["percent", "min-max", "equalized", "square-root"]
Transform = Literal["pca", "mnf"]

NEAR_ENOUGH = 80.0  # nm between a preset's wavelength and the band that stands in for it
STRETCH_SAMPLE = 250_000


@dataclass(frozen=True)
class Composite:
    bands: tuple[int, ...]  # red, green and blue; one for grey; none for the components of a transform
    stretch: Stretch = "percent"
    stretch_window: Window | None = None  # the pixels that set the stretch, if not all
    transform: Transform = "pca"
    components: tuple[int, ...] = (0, 1, 2)  # three, or one for grey


@cache
def _preset_wavelengths() -> dict[str, list[float]]:
    return dict(json.loads(resource("composites.json").read_text("utf-8")))


def presets(cube: Cube) -> dict[str, tuple[int, ...]]:
    """The named band choices that this cube can show, with the one to start from first."""
    good = cube.good_bands
    found: dict[str, tuple[int, ...]] = {}
    if cube.default_bands and not set(cube.default_bands) & set(cube.dead_bands):
        found["File's default"] = cube.default_bands
    if cube.wavelengths is not None and len(good):
        for name, wanted in _preset_wavelengths().items():
            misses = np.abs(cube.wavelengths[good] - np.array(wanted)[:, None])
            if misses.min(axis=1).max() <= NEAR_ENOUGH:
                found[name] = tuple(good[misses.argmin(axis=1)].tolist())
    return found


def default_composite(cube: Cube) -> Composite:
    if named := presets(cube):
        return Composite(next(iter(named.values())))
    good = cube.good_bands if len(cube.good_bands) else np.arange(cube.shape[2])
    # Deep cubes without wavelengths mostly span 400-2500 nm, which puts the visible bands first.
    places = (0.14, 0.09, 0.04) if cube.wavelengths is None and len(good) >= 150 else (0.8, 0.5, 0.2)
    return Composite(tuple(int(good[int(place * len(good))]) for place in places))


def first_picture(cube: Cube) -> tuple[Array, int]:
    """The default composite at every step-th row and column, and that step, without the scan."""
    cube = replace(cube, references=None)  # they fit the whole width of the scene, not a sample of it
    loose = replace(cube.no_data, footprint=None)
    spectra = probe(cube)
    sample = replace(cube, samples=spectra, no_data=loose) if len(spectra) else None
    if sample is None or not len(sample.good_bands):  # then only the file's own list tells the bad bands
        varying = np.indices((2, 1, cube.shape[2]))[0]
        sample = replace(cube, samples=varying, no_data=NoData())
    shown = default_composite(sample).bands
    bands = sorted(set(shown))
    values, seen, step = preview(cube, bands)
    if cube.no_data.footprint is not None:
        seen &= cube.no_data.footprint[::step, ::step]
    small = Cube(values, no_data=loose.within(seen), gains=None if cube.gains is None else cube.gains[bands])
    return CompositePainter(small).paint(Composite(tuple(map(bands.index, shown))), Work()), step


class CompositePainter:
    """Remembers the channels that it last drew, since a slider changes only one of them."""

    def __init__(self, cube: Cube) -> None:
        self._cube = cube
        self._channels: dict[int, Array] = {}  # by band or component
        self._drawn_as: object = None
        self._transforms: dict[Transform, tuple[Array, Array]] = {}  # the mean, and the axes

    def paint(self, composite: Composite, work: Work) -> Array:
        """Returns (rows, cols, 4) uint8, transparent where there is no data."""
        cube = self._cube
        bands = np.array(composite.bands) if composite.bands else cube.good_bands
        valid = cube.valid_mask(bands, work)
        if not composite.bands and not (len(bands) and valid.any()):
            return np.zeros((*valid.shape, 4), np.uint8)
        wanted = composite.bands or tuple(min(index, len(bands) - 1) for index in composite.components)
        style = composite.stretch, composite.stretch_window, None if composite.bands else composite.transform
        known = dict(self._channels) if style == self._drawn_as else {}
        missing = sorted(set(wanted) - set(known))
        if composite.bands:
            drawn = work.map(lambda band: self._band(band, composite, work), missing)
        else:
            planes = self._components(missing, composite.transform, valid, work) if missing else []
            drawn = work.map(lambda plane: _levels(plane, valid, composite), planes)
        known |= zip(missing, drawn, strict=True)
        self._channels = {index: known[index] for index in wanted}
        self._drawn_as = style
        return np.dstack([*(known[index] for index in (wanted * 3)[:3]), valid * np.uint8(255)])

    def _band(self, band: int, composite: Composite, work: Work) -> Array:
        bands = np.array([band])
        [plane] = _read(self._cube, bands, 1, lambda values: values, work)
        return _levels(plane, self._cube.valid_mask(bands), composite)

    def _components(self, indexes: list[int], transform: Transform, valid: Array, work: Work) -> list[Array]:
        bands = self._cube.good_bands
        if transform not in self._transforms:
            scene = scene_statistics(self._cube, bands, valid)
            if transform == "mnf":
                axes = minimum_noise_fraction(scene.signal, scene.noise)
            else:
                axes = principal_axes(scene.signal)
            self._transforms[transform] = scene.mean.astype(np.float32), axes.astype(np.float32)
        mean, axes = self._transforms[transform]
        chosen = axes[:, indexes]
        return list(_read(self._cube, bands, len(indexes), lambda values: (values - mean) @ chosen, work))


def _read(cube: Cube, bands: Array, count: int, project: Callable[[Array], Array], work: Work) -> Array:
    """Returns (count, rows, cols) in float32: the planes that `project` makes of these bands."""
    planes = np.empty((count, *cube.shape[:2]), np.float32)

    def fill(window: Window) -> None:
        with np.errstate(over="ignore", invalid="ignore"):  # fill values
            values = cube.view(window, bands).astype(np.float32, copy=False)
            planes[:, *window] = np.moveaxis(project(values), 2, 0)

    list(work.stream(fill, strips(cube.shape, 500_000 // len(bands))))
    return planes


def _levels(channel: Array, valid: Array, composite: Composite) -> Array:
    """Stretches `channel`, in place, to uint8."""
    window = (
        composite.stretch_window
        if composite.stretch_window and valid[composite.stretch_window].any()
        else ...
    )
    seen = channel[window][valid[window]]
    if not len(seen):
        return np.zeros(channel.shape, np.uint8)
    sample = seen[:: -(-len(seen) // STRETCH_SAMPLE)]
    if composite.stretch == "equalized":
        return np.searchsorted(np.quantile(sample, np.arange(1, 256) / 256), channel).astype(np.uint8)
    low, high = np.quantile(sample, [0.02, 0.98]).tolist()
    if composite.stretch == "min-max" or low == high:
        low = float(seen.min())
        high = float(seen.max())
    channel[~valid] = low
    channel.clip(low, high, out=channel)
    channel -= low
    channel /= high - low or 1
    if composite.stretch == "square-root":
        np.sqrt(channel.clip(0), out=channel)
    channel *= 255.99
    return channel.astype(np.uint8)
