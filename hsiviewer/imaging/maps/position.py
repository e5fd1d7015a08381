"""Finding the pixel at a map position as people type it."""

import re

import numpy as np

from hsiviewer.errors import InputError
from hsiviewer.imaging.cube import Cube
from hsiviewer.imaging.maps.georeference import Georeference

NUMBER = r"\d{1,12}(?:\.\d{0,20})?"
# A plain number, or degrees with optional minutes and seconds, and then a compass letter.
COORDINATE = (
    rf"([-+−]?)({NUMBER})\s*(?:°\s*(?:({NUMBER})\s*['′]\s*(?:({NUMBER})\s*(?:\"|″|'')\s*)?)?)?([NSEW]?)"  # noqa: RUF001
)
POSITION = re.compile(rf"\(?\s*(?:x\s*)?{COORDINATE}(?:\s*[,;]\s*|\s+)(?:y\s*)?{COORDINATE}\s*\)?", re.I)


def pixel_at(cube: Cube, text: str) -> tuple[int, int]:
    """Returns the row and column at "latitude, longitude" or at "x, y" in the cube's coordinate system.

    Where the numbers fall on the scene only when they are read as longitude and latitude, that is used.
    """
    place = cube.georeference
    if place is None:
        raise InputError(f"{cube.name} has no map, so go to a row and a column instead.")
    if not (found := POSITION.fullmatch(text.strip())):
        raise InputError(
            "That is not a position; type latitude and longitude, such as 36.14 N, 15.01 E, or x and y."
        )
    first, first_letter = _coordinate(*found.groups()[:5])
    second, second_letter = _coordinate(*found.groups()[5:])
    readings = []
    if first_letter not in ("E", "W") and second_letter not in ("N", "S"):
        readings += _on_map(place, longitude=second, latitude=first)
    if first_letter not in ("N", "S") and second_letter not in ("E", "W"):
        readings += [*_on_map(place, longitude=first, latitude=second), (first, second)]
    for x, y in readings:
        row, col = np.floor(np.add(place.pixel(x, y), 0.5))
        if 0 <= row < cube.shape[0] and 0 <= col < cube.shape[1]:
            return int(row), int(col)
    raise InputError(f"That position lies outside {cube.name}; check the numbers and their signs.")


def _coordinate(
    sign: str, whole: str, minutes: str | None, seconds: str | None, letter: str
) -> tuple[float, str]:
    value = float(whole) + float(minutes or 0) / 60 + float(seconds or 0) / 3600
    negative = sign in ("-", "−") or letter.upper() in ("S", "W")
    return -value if negative else value, letter.upper()


def _on_map(place: Georeference, longitude: float, latitude: float) -> list[tuple[float, float]]:
    from rasterio import Env, warp
    from rasterio._err import CPLE_BaseError

    if place.crs is None or abs(latitude) > 90 or abs(longitude) > 360:
        return []
    try:
        with Env():
            [x], [y] = warp.transform("EPSG:4326", place.crs, [longitude], [latitude])
    except CPLE_BaseError:
        return []
    turns = (0, 360, -360) if place.unit == "degree" else (0,)  # a grid may count from 0 to 360
    return [(x + turn, y) for turn in turns]
