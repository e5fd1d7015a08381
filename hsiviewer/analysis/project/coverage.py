"""The ground that a scene has data for."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import shapely

from hsiviewer.algorithms.arrays import Array
from hsiviewer.imaging.maps.georeference import Georeference
from hsiviewer.imaging.shapes import traced

EARTH_RADIUS = 6_371_000.0  # metres
MOST_CELLS = 100_000  # a larger scene is traced on every second, third or nth pixel
LONGEST_EDGE = 32  # cells; a straight edge in the image may curve on the ground


@dataclass(frozen=True)
class Coverage:
    area: Any  # a shapely geometry in longitude and latitude, whose longitudes may pass 180°
    pixel_size: float  # metres

    @classmethod
    def of(cls, valid: Array, georeference: Georeference | None) -> Self | None:
        """Returns the coverage of these (rows, cols) pixels, or None if they have no place on the Earth."""
        if georeference is None or not valid.any():
            return None
        step = math.ceil(math.sqrt(valid.size / MOST_CELLS))
        pieces = [polygon for polygon, _ in traced(valid[::step, ::step].astype(np.uint8))]
        area = shapely.segmentize(shapely.MultiPolygon(pieces), LONGEST_EDGE)
        corners = (shapely.get_coordinates(area) * step).astype(int)
        cols, rows = np.minimum(corners, np.array(valid.shape[::-1]) - 1).T
        place = georeference.longitude_latitude(rows, cols)
        pixel_size = _pixel_size(valid, georeference)
        if place is None or pixel_size is None:
            return None
        longitudes, latitudes = place
        if np.ptp(longitudes) > 180:  # it crosses the antimeridian
            longitudes = longitudes % 360
        if not np.isfinite([longitudes, latitudes]).all():
            return cls(shapely.Polygon(), pixel_size)
        return cls(shapely.set_coordinates(area, np.column_stack([longitudes, latitudes])), pixel_size)

    def covers(self, longitude: float, latitude: float) -> bool:
        return bool(shapely.intersects_xy(self.area, [longitude, longitude + 360], latitude).any())

    def to_json(self) -> list[Any]:
        return [shapely.to_wkb(self.area, hex=True), self.pixel_size]

    @classmethod
    def from_json(cls, fields: list[Any]) -> Self:
        area, pixel_size = fields
        return cls(shapely.from_wkb(area, on_invalid="ignore"), pixel_size)


def geocentric(longitudes: Array, latitudes: Array) -> Array:
    """Returns (n, 3) positions in metres, between which short distances hold on any map."""
    east, north = np.radians([longitudes, latitudes])
    directions = np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)
    return np.asarray(EARTH_RADIUS * np.column_stack(directions))


def _pixel_size(valid: Array, georeference: Georeference) -> float | None:
    """The longer side of a pixel amid the data, in metres."""
    row = int(valid.sum(axis=1).argmax())
    col = int(np.median(np.flatnonzero(valid[row])))
    rows = np.array([row, row - 1 if row else min(1, len(valid) - 1), row])
    place = georeference.longitude_latitude(rows, np.array([col, col, max(col - 1, 0)]))
    if place is None:
        return None
    centre, *neighbours = geocentric(*place)
    size = float(np.linalg.norm(neighbours - centre, axis=1).max())
    return size if size > 0 else None
