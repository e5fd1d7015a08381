"""A scene as the few features a pixel that a spatial model looks at."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.imaging.blocks import Window, extent, overlap, within

CELL_ROWS = 8
CELL_COLS = 256  # a cell's spectra stay in the processor's cache
KEPT_CELLS = 1000  # about 80 MB, and more than a row of tiles across a flight line


class ReducedScene:
    """Works out the features a cell at a time, and keeps them for the next tile, whose margin overlaps."""

    def __init__(self, area: Window, reduce: Callable[[Window], Array]) -> None:
        """`reduce` returns the (pixels, features) of a window inside `area`."""
        self._area = area

        @lru_cache(maxsize=KEPT_CELLS)
        def cell(top: int, left: int) -> tuple[Window, Array]:
            window = overlap((slice(top, top + CELL_ROWS), slice(left, left + CELL_COLS)), area)
            assert window
            return window, reduce(window).T.reshape(-1, *extent(window))

        self._cell = cell

    def __getitem__(self, window: Window) -> Array:
        """Returns a new (rows, cols, features) array, in which each feature is one contiguous plane."""
        tops, lefts = (
            range(span.start - (span.start - area.start) % step, span.stop, step)
            for span, area, step in zip(window, self._area, (CELL_ROWS, CELL_COLS), strict=True)
        )
        first = self._cell(tops[0], lefts[0])[1]
        planes = np.empty((len(first), *extent(window)), first.dtype)
        for top in tops:
            for left in lefts:
                cell, features = self._cell(top, left)
                shared = overlap(cell, window)
                assert shared
                planes[:, *within(shared, window)] = features[:, *within(shared, cell)]
        return np.moveaxis(planes, 0, 2)
