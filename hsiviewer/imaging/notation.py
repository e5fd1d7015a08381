"""Bands and rectangles as people type them, on the command line and in the window."""

import re

from hsiviewer.errors import InputError
from hsiviewer.imaging.cube import MOST_BANDS
from hsiviewer.imaging.shapes import Rectangle

RECTANGLE = re.compile(r"(\d{0,9}):(\d{0,9}),\s*(\d{0,9}):(\d{0,9})")


def parse_rectangle(text: str, shape: tuple[int, ...]) -> Rectangle | None:
    """Rows and columns as slices, such as "0:40,10:90". None for any other text."""
    if not (found := RECTANGLE.fullmatch(text)):
        return None
    whole = (0, shape[0], 0, shape[1])
    top, bottom, left, right = (
        int(edge or default) for edge, default in zip(found.groups(), whole, strict=True)
    )
    return Rectangle(top=top, left=left, bottom=bottom, right=right)


def parse_bands(text: str) -> list[int]:
    """Indexes from 0, for band numbers from 1 such as "5-100,120"."""
    bands: list[int] = []
    for part in text.split(","):
        found = re.fullmatch(r"\s*(\d{1,9})(?:\s*[-–]\s*(\d{1,9}))?\s*", part)
        if not found or not 1 <= int(found[1]) <= int(found[2] or found[1]) <= MOST_BANDS:
            raise InputError(f"'{part}' is not a band or a range of bands; count from 1, as in 5-100,120.")
        bands += range(int(found[1]) - 1, int(found[2] or found[1]))
    return bands
