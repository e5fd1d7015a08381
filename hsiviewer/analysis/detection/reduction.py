"""A scene as the few features a pixel that a spatial model looks at."""

from collections.abc import Callable
from functools import lru_cache
from threading import Lock

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.imaging.blocks import Window, extent, overlap, within

CELL_ROWS = 8
CELL_COLS = 256  # a cell's spectra stay in the processor's cache
KEPT_CELLS = 1000  # about 80 MB, and more than a row of tiles across a flight line


class _Cell:
    """A small window, whose features are worked out once by the first thread that needs them."""

    def __init__(self, window: Window, reduce: Callable[[Window], Array]) -> None:
        self.window = window
        self.lock = Lock()
        self._reduce = reduce
        self._planes: Array | None = None

    def planes(self) -> Array:
        with self.lock:
            if self._planes is None:
                self._planes = self._reduce(self.window).T.reshape(-1, *extent(self.window))
            return self._planes


class ReducedScene:
    """Works out the features a cell at a time, and keeps them for the next tile, whose margin overlaps."""

    def __init__(self, area: Window, reduce: Callable[[Window], Array]) -> None:
        """`reduce` returns the (pixels, features) of a window inside `area`."""
        self._area = area

        @lru_cache(maxsize=KEPT_CELLS)
        def cell(top: int, left: int) -> _Cell:
            window = overlap((slice(top, top + CELL_ROWS), slice(left, left + CELL_COLS)), area)
            assert window
            return _Cell(window, reduce)

        self._cell = cell

    def __getitem__(self, window: Window) -> Array:
        """Returns a new (rows, cols, features) array, in which each feature is one contiguous plane."""
        tops, lefts = (
            range(span.start - (span.start - area.start) % step, span.stop, step)
            for span, area, step in zip(window, self._area, (CELL_ROWS, CELL_COLS), strict=True)
        )
        cells = [self._cell(top, left) for top in tops for left in lefts]
        # Neighbouring tiles reach the cells that they share at the same moment, so pass over any in hand.
        for cell in cells:
            if not cell.lock.locked():
                cell.planes()
        first = cells[0].planes()
        planes = np.empty((len(first), *extent(window)), first.dtype)
        for cell in cells:
            shared = overlap(cell.window, window)
            assert shared
            planes[:, *within(shared, window)] = cell.planes()[:, *within(shared, cell.window)]
        return np.moveaxis(planes, 0, 2)
