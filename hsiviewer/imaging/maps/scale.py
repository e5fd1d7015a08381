"""The arithmetic of a scale bar and a north arrow, for the window and for exported figures."""

import math
from typing import NamedTuple

import numpy as np

from hsiviewer.imaging.maps.georeference import Georeference

EQUATORIAL_RADIUS = 6_378_137.0  # metres, of WGS 84
ECCENTRICITY_SQUARED = 0.006_694_38
REACH = 8  # pixels on either side, since a swath's positions come in steps


class MapScale(NamedTuple):
    metres: float  # on the ground, from one column to the next
    north: float  # degrees clockwise from the top of the image
    metres_down: float  # from one row to the next


def map_scale(place: Georeference | None, row: float, col: float) -> MapScale | None:
    """Returns the scale and the direction of true north at this pixel, or None if the map cannot tell."""
    if place is None:
        return None
    rows = row + REACH * np.array([1, -1, 0, 0])
    cols = col + REACH * np.array([0, 0, 1, -1])
    if degrees := place.longitude_latitude(rows, cols):
        longitude, latitude = np.radians(degrees)
        flattening = 1 - ECCENTRICITY_SQUARED * math.sin(latitude[0]) ** 2
        radius = EQUATORIAL_RADIUS / math.sqrt(flattening)
        east = np.unwrap(longitude) * radius * math.cos(latitude.mean())
        north = latitude * radius * (1 - ECCENTRICITY_SQUARED) / flattening
    elif area := place.pixel_area:  # a projected map of another planet, so grid north stands in
        east, north = np.multiply(place.position(rows, cols), math.sqrt(area / abs(place.affine.determinant)))
    else:
        return None
    steps = np.array([east[::2] - east[1::2], north[::2] - north[1::2]]) / (2 * REACH)
    if not np.isfinite(steps).all() or not np.linalg.det(steps):
        return None
    down, across = np.linalg.solve(steps, [0, 1])
    return MapScale(
        math.hypot(*steps[:, 1]), math.degrees(math.atan2(across, -down)), math.hypot(*steps[:, 0])
    )


def scale_bar(metres_a_dot: float, most_dots: float) -> tuple[float, str]:
    """Returns the length in dots of the longest round distance that fits, and its label."""
    longest = metres_a_dot * most_dots
    decade = 10.0 ** math.floor(math.log10(longest))
    metres = max(factor * decade for factor in (1, 2, 5) if factor * decade <= longest * (1 + 1e-9))
    size, unit = (1000, "km") if metres >= 1000 else (1, "m") if metres >= 1 else (0.01, "cm")
    return metres / metres_a_dot, f"{metres / size:g} {unit}"
