"""Scenes that are kept as the sensor saw them, with a table that places them on a map."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from hsiviewer.algorithms.arrays import Array
from hsiviewer.imaging.maps.georeference import Georeference

FITTED_CELLS = 10_000
CELL = 0.7  # of the spacing of the pixels, so that each has a cell of its own at any angle
MOST_CELLS = 8_000_000
POLAR_SYSTEMS = {True: "EPSG:3413", False: "EPSG:3031"}  # by whether it is the north


@dataclass(frozen=True, eq=False)
class Swath(Georeference):
    """Where the table is silent, a position continues in a straight line from the nearest entry."""

    table: Array = field(repr=False)  # (2, grid rows, grid cols): the row and column in each cell, or −1
    shape: tuple[int, int]  # of the scene

    def __post_init__(self) -> None:
        self.position(0, 0)  # inverts the table now, not at the first move of the mouse

    def position(self, rows: ArrayLike, cols: ArrayLike) -> tuple[Array, Array]:
        wanted = np.array(np.broadcast_arrays(rows, cols), float)
        cells = _nearest_entry(self._cells, wanted)
        beyond = np.tensordot(self._cells_per_pixel, wanted - self.table[:, *cells], 1)
        return super().position(*(cells + beyond))

    def pixel(self, x: ArrayLike, y: ArrayLike) -> tuple[Array, Array]:
        wanted = np.array(super().pixel(x, y))
        cells = _nearest_entry(self._filled_cells, wanted)
        beyond = np.tensordot(np.linalg.pinv(self._cells_per_pixel), np.rint(wanted) - cells, 1)
        rows, cols = self.table[:, *cells] + beyond
        return rows, cols

    def on_grid(self, image: Array, fill: float) -> Array:
        placed: Array = image[*self.table]
        placed[self.table[0] < 0] = fill
        return placed

    def showing(self, scores: Array, flagged: Array) -> "Swath":
        pixels = np.argwhere(flagged)[np.argsort(scores[flagged])].T  # the highest are written last
        cells = np.rint(super().pixel(*self.position(*pixels))).astype(int)
        cells = cells.clip(0, np.subtract(self.table.shape[1:], 1)[:, None])
        higher = ~(self.on_grid(scores, np.nan)[*cells] >= scores[*pixels])
        table = self.table.copy()
        table[:, *cells[:, higher]] = pixels[:, higher]
        return replace(self, table=table)

    @cached_property
    def _cells(self) -> Array:
        """(2, rows, cols): a cell that shows each pixel, or else shows its nearest neighbour."""
        filled = self.table[0] >= 0
        cells = np.full((2, *self.shape), -1, np.int32)
        cells[:, *self.table[:, filled]] = np.nonzero(filled)
        return cells[:, *_nearest_true(cells[0] >= 0)]

    @cached_property
    def _filled_cells(self) -> Array:
        return _nearest_true(self.table[0] >= 0)

    @cached_property
    def _cells_per_pixel(self) -> Array:
        """(2, 2): the mean turn and stretch from the scene to the grid."""
        cells = np.argwhere(self.table[0] >= 0)
        cells = cells[:: -(-len(cells) // FITTED_CELLS)]
        pixels = self.table[:, *cells.T].T
        return np.asarray(np.linalg.lstsq(pixels - pixels.mean(axis=0), cells - cells.mean(axis=0))[0].T)


@dataclass(frozen=True, eq=False)
class LocatedSwath(Swath):
    """A swath whose file gives the position of every pixel. Its table is made from those."""

    centres: Array = field(repr=False)  # (2, rows, cols): map x and y

    def __post_init__(self) -> None:
        """The positions are known, so the table need not be inverted."""

    @property
    def pixel_area(self) -> None:
        """Unknown, since the pixels differ in size and the grid's cells are smaller than they are."""

    @classmethod
    def of(cls, longitudes: Array, latitudes: Array) -> "LocatedSwath | None":
        """Takes (rows, cols) degrees, with NaN where unknown. Returns None if they span no area."""
        known = ~(np.isnan(longitudes) | np.isnan(latitudes))
        if min(known.shape) < 2 or not known.any():
            return None
        centres, crs = _projected(longitudes, latitudes, known)
        if not known.all():
            centres = _bridged(centres, known)
        if np.isnan(centres).any():
            return None
        # A degree of longitude is shorter than one of latitude, and the cells should be square on the ground.
        stretch = np.array([np.cos(np.radians(centres[1].mean())) if crs == "EPSG:4326" else 1, 1])
        ground = (centres - centres[:, :1, :1]).astype(np.float32) * stretch.astype(np.float32)[:, None, None]
        down, across = (np.hypot(*np.gradient(ground, axis=axis)) for axis in (1, 2))
        spacing = min(np.median(down), np.median(across))
        if not spacing > 0:
            return None
        cell = max(CELL * spacing, np.sqrt(np.ptp(ground, axis=(1, 2)).prod() / MOST_CELLS))
        cell = max(cell, np.ptp(ground, axis=(1, 2)).max() / (MOST_CELLS / 100))
        width, height = (cell / stretch).tolist()
        left = float(centres[0].min()) - 1.5 * width
        top = float(centres[1].max()) + 1.5 * height
        cells = np.array([(top - centres[1]) / height, (centres[0] - left) / width], np.int32)
        table = _table(cells, np.hypot(down, across) / (2 * cell))
        return cls((left, width, 0, top, 0, -height), crs, table, known.shape, centres)

    def position(self, rows: ArrayLike, cols: ArrayLike) -> tuple[Array, Array]:
        """Interpolates between the centres of the pixels, and continues in a straight line beyond them."""
        down, across = np.broadcast_arrays(np.asarray(rows, float), np.asarray(cols, float))
        row = np.nan_to_num(down).clip(0, self.shape[0] - 2).astype(int)
        col = np.nan_to_num(across).clip(0, self.shape[1] - 2).astype(int)
        upper, lower = (
            self.centres[:, line, col] * (col + 1 - across) + self.centres[:, line, col + 1] * (across - col)
            for line in (row, row + 1)
        )
        x, y = upper * (row + 1 - down) + lower * (down - row)
        return x, y


def _projected(longitudes: Array, latitudes: Array, known: Array) -> tuple[Array, str]:
    """Returns (2, rows, cols) positions that do not jump at 180° or at a pole, and their system."""
    from rasterio import warp

    first = longitudes[known][0]
    centres = np.array([longitudes - 360 * np.round((longitudes - first) / 360), latitudes])
    if np.ptp(centres[0][known]) < 180 or np.abs(latitudes[known]).min() < 30:
        return centres, "EPSG:4326"
    crs = POLAR_SYSTEMS[bool(latitudes[known][0] > 0)]
    for line, present in zip(centres.swapaxes(0, 1), known, strict=True):
        line[:, present] = warp.transform("EPSG:4326", crs, *line[:, present])
    return centres, crs


def _bridged(centres: Array, known: Array) -> Array:
    """Fills unknown positions in straight lines, first down the columns and then along the rows."""
    from scipy.interpolate import make_interp_spline

    centres[:, ~known] = np.nan
    for lines in (centres.transpose(2, 1, 0), centres.transpose(1, 2, 0)):
        for line in lines:
            gaps = np.isnan(line[:, 0])
            if 0 < gaps.sum() < len(gaps) - 1:
                line[gaps] = make_interp_spline(np.flatnonzero(~gaps), line[~gaps], k=1)(np.flatnonzero(gaps))
    return centres


def _table(cells: Array, reach: Array) -> Array:
    """Returns the table in which each pixel has its own cell, and any empty cells within its `reach`."""
    table = np.full((2, *(cells.max(axis=(1, 2)) + 2)), -1, np.int32)
    table[:, *cells] = np.indices(reach.shape, np.int32)
    nearest = _nearest_true(table[0] >= 0)
    filled = np.empty_like(table)
    for row, sources in enumerate(nearest.swapaxes(0, 1)):
        pixels = table[:, *sources]
        distance = np.hypot(sources[0] - row, sources[1] - np.arange(table.shape[2]))
        filled[:, row] = np.where(distance <= reach[*pixels] + 0.5, pixels, -1)
    return filled


def _nearest_entry(table: Array, points: Array) -> Array:
    row, col = (np.rint(np.nan_to_num(points[n])).clip(0, table.shape[n + 1] - 1).astype(int) for n in (0, 1))
    return np.asarray(table[:, row, col])


def _nearest_true(mask: Array) -> Array:
    from scipy.ndimage import distance_transform_edt

    return np.asarray(distance_transform_edt(~mask, return_distances=False, return_indices=True))
