"""The picture of a cube: which bands are shown, and how they are stretched."""

import json
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.algorithms.statistics import Moments
from hsiviewer.assets import resource
from hsiviewer.imaging.blocks import Window, strips
from hsiviewer.imaging.cube import Cube
from hsiviewer.imaging.pictures.preview import preview, probe
from hsiviewer.imaging.scan import NoData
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


def first_picture(cube: Cube) -> tuple[Array, int]:
    """The default composite at every step-th row and column, and that step, without the scan."""
    loose = replace(cube.no_data, footprint=None)
    spectra = probe(cube)
    sample = replace(cube, samples=spectra, no_data=loose, file_size=None) if len(spectra) else None
    if sample is None or not len(sample.good_bands):  # then only the file's own list tells the bad bands
        varying = np.indices((2, 1, cube.shape[2]))[0]
        sample = replace(cube, samples=varying, no_data=NoData(), file_size=None)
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
        self._last: tuple[Composite, list[Array]] = Composite(()), []

    def paint(self, composite: Composite, work: Work) -> Array:
        """(rows, cols, 4) uint8, transparent where there is no data."""
        cube, (before, drawn) = self._cube, self._last
        shown = np.array(composite.bands) if composite.bands else cube.good_bands
        valid = cube.valid_mask(shown, work)
        if composite.bands:
            known = (
                dict(zip(before.bands, drawn, strict=False))
                if replace(before, bands=composite.bands) == composite
                else {}
            )

            def draw(band: int) -> Array:
                return _levels(
                    _read(cube, np.array([band]), None, work)[0], cube.valid_mask(np.array([band])), composite
                )

            missing = [band for band in set(composite.bands) if band not in known]
            known |= zip(missing, work.map(draw, missing), strict=True)
            channels = [known[band] for band in composite.bands]
        elif len(shown) and valid.any():
            components = _read(cube, shown, _leading_axes(cube, shown, valid), work)
            channels = work.map(lambda channel: _levels(channel, valid, composite), list(components))
        else:
            channels = [np.zeros(valid.shape, np.uint8)]
        self._last = composite, channels
        return np.dstack([*(channels * 3)[:3], valid * np.uint8(255)])


def _read(cube: Cube, bands: Array, axes: Array | None, work: Work) -> Array:
    """(channels, rows, cols) in float32: the bands, or their projections on `axes`."""
    channels = np.empty((len(bands) if axes is None else 3, *cube.shape[:2]), np.float32)

    def fill(window: Window) -> None:
        with np.errstate(over="ignore", invalid="ignore"):  # fill values
            values = cube.read(window, bands).astype(np.float32, copy=False)
            channels[:, *window] = np.moveaxis(values if axes is None else values @ axes, 2, 0)

    work.map(fill, strips(cube.shape, 500_000 // len(bands)))
    return channels


def _leading_axes(cube: Cube, bands: Array, valid: Array) -> Array:
    pixels = np.flatnonzero(valid)
    scatter = Moments.of(cube.gather(pixels[:: -(-len(pixels) // 10_000)], bands)).scatter
    axes = np.linalg.eigh(scatter)[1][:, ::-1].take(range(3), axis=1, mode="clip")
    return np.asarray(axes * np.where(axes.sum(axis=0) < 0, -1, 1), np.float32)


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
        low, high = float(seen.min()), float(seen.max())
    channel[~valid] = low
    channel.clip(low, high, out=channel)
    channel -= low
    channel /= high - low or 1
    if composite.stretch == "square-root":
        np.sqrt(channel.clip(0), out=channel)
    channel *= 255.99
    return channel.astype(np.uint8)
