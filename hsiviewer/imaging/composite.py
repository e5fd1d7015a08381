"""The picture of a cube: which bands are shown, and how they are stretched."""

import json
from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.algorithms.statistics import Moments
from hsiviewer.assets import resource
from hsiviewer.imaging.blocks import Window, strips
from hsiviewer.imaging.cube import Cube
from hsiviewer.work import Work

Stretch = Literal["percent", "min-max", "equalized", "square-root"]
NEAR_ENOUGH = 80.0  # nm between a preset's wavelength and the band that stands in for it
STRETCH_SAMPLE = 250_000


@dataclass(frozen=True)
class Composite:
    bands: tuple[int, ...]  # red, green and blue; one for grey; none for three principal components
    stretch: Stretch = "percent"
    stretch_window: Window | None = None  # the pixels that set the stretch, if not all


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


def read_channels(cube: Cube, bands: tuple[int, ...], work: Work) -> Array:
    """(channels, rows, cols) in float32, with NaN for no-data."""
    read = np.array(bands) if bands else cube.good_bands
    valid = cube.valid_mask(read, work)
    channels = np.full((len(bands) or 3, *cube.shape[:2]), np.nan, np.float32)
    if not len(read) or not valid.any():
        return channels
    axes = None if bands else _leading_axes(cube, read, valid)

    def fill(window: Window) -> None:
        with np.errstate(over="ignore", invalid="ignore"):  # no-data is masked below
            values = cube.read(window, read).astype(np.float32)
            channels[:, *window] = np.moveaxis(values if axes is None else values @ axes, 2, 0)

    for _ in work.stream(fill, strips(cube.shape, 65536 if bands else 4096)):
        pass
    channels[:, ~valid] = np.nan
    return channels


def _leading_axes(cube: Cube, bands: Array, valid: Array) -> Array:
    pixels = np.flatnonzero(valid)
    scatter = Moments.of(cube.gather(pixels[:: -(-len(pixels) // 10_000)], bands)).scatter
    axes = np.linalg.eigh(scatter)[1][:, ::-1].take(range(3), axis=1, mode="clip")
    return np.asarray(axes * np.where(axes.sum(axis=0) < 0, -1, 1), np.float32)


def stretched(channels: Array, composite: Composite, work: Work) -> Array:
    """(rows, cols, 4) uint8, transparent where there is no data."""
    image = np.empty((*channels.shape[1:], 4), np.uint8)
    for index, levels in enumerate(work.map(lambda channel: _levels(channel, composite), list(channels))):
        image[..., index if len(channels) == 3 else slice(3)] = (
            levels if len(channels) == 3 else levels[..., None]
        )
    image[..., 3] = ~np.isnan(channels[0]) * np.uint8(255)
    return image


def _levels(channel: Array, composite: Composite) -> Array:
    seen = channel[composite.stretch_window] if composite.stretch_window else channel
    seen = seen[~np.isnan(seen)]
    if not len(seen):
        seen = np.nan_to_num(channel).ravel()
    sample = seen[:: -(-len(seen) // STRETCH_SAMPLE)]
    if composite.stretch == "equalized":
        return np.searchsorted(np.quantile(sample, np.arange(1, 256) / 256), channel).astype(np.uint8)
    low, high = np.quantile(sample, [0.02, 0.98]).tolist()
    if composite.stretch == "min-max" or low == high:
        low, high = float(seen.min()), float(seen.max())
    unit = np.fmin(np.fmax((channel - low) / (high - low or 1), 0), 1)  # fmax turns NaN into 0
    if composite.stretch == "square-root":
        unit = np.sqrt(unit)
    return np.asarray(unit * 255 + 0.5, np.uint8)


def render_composite(cube: Cube, composite: Composite, work: Work) -> Array:
    return stretched(read_channels(cube, composite.bands, work), composite, work)
