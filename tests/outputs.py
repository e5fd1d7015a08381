"""Maps and mishaps for the tests of what is written."""

import csv
from contextlib import contextmanager

import numpy as np
import pytest

from hsiviewer.imaging.maps.swath import Swath


def table(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def swath():
    """For 30 × 40 pixels flown west to east. Its map skips row 25."""
    cols, rows = np.meshgrid(np.arange(40), np.delete(np.arange(30), 25), indexing="ij")
    return Swath((15.0, 1e-3, 0.0, 47.0, 0.0, -1e-3), "EPSG:4326", np.array([rows, cols]), (30, 40))


@contextmanager
def full_disk(room):
    """The system refuses to let any file grow past this many bytes, whichever library writes it."""
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
