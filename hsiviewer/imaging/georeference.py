"""Where pixels lie on the Earth."""

from dataclasses import dataclass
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
        down, across = np.add(rows, 0.5), np.add(cols, 0.5)
        return x + across * x_per_col + down * x_per_row, y + across * y_per_col + down * y_per_row

    def longitude_latitude(self, rows: Array, cols: Array) -> tuple[Array, Array] | None:
        """None if the coordinate system is unknown, or the position lies outside it."""
        from rasterio import Env, warp
        from rasterio._err import CPLE_BaseError

        if self.crs is None or not len(rows):
            return None
        try:
            with Env():
                longitudes, latitudes = warp.transform(self.crs, "EPSG:4326", *self.position(rows, cols))
        except CPLE_BaseError:
            return None
        return np.array(longitudes), np.array(latitudes)

    @property
    def affine(self) -> Any:
        from rasterio import Affine

        return Affine.from_gdal(*self.geotransform)

    @property
    def pixel_area(self) -> float | None:
        """In square metres, if the map is projected."""
        from rasterio.crs import CRS

        crs = CRS.from_user_input(self.crs) if self.crs else None
        if crs is None or not crs.is_projected:
            return None
        return float(abs(self.affine.determinant) * crs.linear_units_factor[1] ** 2)
