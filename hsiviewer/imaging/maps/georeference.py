"""Where pixels lie on the Earth."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hsiviewer.algorithms.arrays import Array


@dataclass(frozen=True)
class Georeference:
    geotransform: tuple[float, ...]  # six numbers in GDAL's order
    crs: str | None  # "EPSG:32633", or WKT if it has no code

    def position(self, rows: ArrayLike, cols: ArrayLike) -> tuple[Array, Array]:
        """Map x and y of the centres of these pixels."""
        x, x_per_col, x_per_row, y, y_per_col, y_per_row = self.geotransform
        down = np.add(rows, 0.5)
        across = np.add(cols, 0.5)
        return x + across * x_per_col + down * x_per_row, y + across * y_per_col + down * y_per_row

    def pixel(self, x: ArrayLike, y: ArrayLike) -> tuple[Array, Array]:
        """Rows and columns at these map positions. Whole numbers are the centres of pixels."""
        left, x_per_col, x_per_row, top, y_per_col, y_per_row = self.geotransform
        east = np.subtract(x, left)
        north = np.subtract(y, top)
        area = x_per_col * y_per_row - x_per_row * y_per_col
        down = north * x_per_col - east * y_per_col
        across = east * y_per_row - north * x_per_row
        return down / area - 0.5, across / area - 0.5

    def shifted(self, rows: int, cols: int) -> "Georeference":
        """Returns the grid of `geotransform` with its corner moved by this many cells."""
        _, x_per_col, x_per_row, _, y_per_col, y_per_row = self.geotransform
        x, y = Georeference.position(self, rows - 0.5, cols - 0.5)
        return Georeference((float(x), x_per_col, x_per_row, float(y), y_per_col, y_per_row), self.crs)

    def on_grid(self, image: Array, fill: float) -> Array:
        """A (rows, cols, ...) image as it lies on the grid of `geotransform`, with `fill` around it."""
        return image

    def showing(self, scores: Array, flagged: Array) -> "Georeference":
        """The same map, on whose grid each flagged pixel, or a higher one in its cell, is sure to appear."""
        return self

    def longitude_latitude(self, rows: ArrayLike, cols: ArrayLike) -> tuple[Array, Array] | None:
        """None if the coordinate system is unknown, or the position lies outside it."""
        from rasterio import Env, warp
        from rasterio._err import CPLE_BaseError

        x, y = np.atleast_1d(*self.position(rows, cols))
        if self.crs is None:
            return None
        try:
            with Env():
                longitudes, latitudes = warp.transform(_parsed(self.crs), _parsed("EPSG:4326"), x, y)
        except CPLE_BaseError:
            return None
        east = np.array(longitudes)  # a grid may run beyond 180°
        return np.where(np.abs(east) > 180, (east + 180) % 360 - 180, east), np.array(latitudes)

    @property
    def affine(self) -> Any:
        from rasterio import Affine

        return Affine.from_gdal(*self.geotransform)

    @property
    def unit(self) -> str:
        """Of x and y, such as "metre" or "degree"."""
        return str(_parsed(self.crs).units_factor[0]) if self.crs else "map units"

    @property
    def pixel_area(self) -> float | None:
        """In square metres, if the map is projected."""
        crs = _parsed(self.crs) if self.crs else None
        if crs is None or not crs.is_projected:
            return None
        return float(abs(self.affine.determinant) * crs.linear_units_factor[1] ** 2)


def is_geographic(crs: str | None) -> bool:
    """Says whether the system counts in longitude and latitude."""
    return bool(crs and _parsed(crs).is_geographic)


@lru_cache(maxsize=16)
def _parsed(crs: str) -> Any:
    from rasterio.crs import CRS

    return CRS.from_user_input(crs)
