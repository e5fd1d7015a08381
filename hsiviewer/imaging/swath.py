"""Scenes that are kept as the sensor saw them, with a table that places them on a map."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from hsiviewer.algorithms.arrays import Array
from hsiviewer.imaging.georeference import Georeference

FITTED_CELLS = 10_000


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


def _nearest_entry(table: Array, points: Array) -> Array:
    row, col = (np.rint(np.nan_to_num(points[n])).clip(0, table.shape[n + 1] - 1).astype(int) for n in (0, 1))
    return np.asarray(table[:, row, col])


def _nearest_true(mask: Array) -> Array:
    from scipy.ndimage import distance_transform_edt

    return np.asarray(distance_transform_edt(~mask, return_distances=False, return_indices=True))
