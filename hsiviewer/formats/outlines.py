"""The edges of objects as polygons, where a GIS should draw them."""

import numpy as np
import shapely

from hsiviewer.algorithms.arrays import Array
from hsiviewer.formats.georeferencing import is_swath, outlines
from hsiviewer.imaging.maps.georeference import Georeference

# A GIS draws an image without a map downward from the origin, so x is the column and y is minus the row.
PIXEL_GRID = Georeference((0, 1, 0, 0, 0, -1), None)


def polygons(labels: Array, count: int, place: Georeference | None) -> Array:
    """Returns a multipolygon for each label from 1 to `count`, on the map or else on PIXEL_GRID."""
    edges = outlines(labels, count, place or PIXEL_GRID)
    if place and is_swath(place):  # two objects can share one cell of its map, which shows only one
        for index in np.flatnonzero(shapely.is_empty(edges)):
            edges[index] = outlines((labels == index + 1).astype(np.uint8), 1, place)[0]
    return edges


def polygon(rows: Array, cols: Array, shape: tuple[int, ...], place: Georeference | None) -> object:
    """Returns the multipolygon of one object's pixels, in a scene of this shape."""
    if not len(rows):
        return shapely.MultiPolygon()
    if not is_swath(place):  # then only the object's own window need be traced
        place = (place or PIXEL_GRID).shifted(rows.min(), cols.min())
        rows = rows - rows.min()
        cols = cols - cols.min()
        shape = rows.max() + 1, cols.max() + 1
    labels = np.zeros(shape[:2], np.uint8)
    labels[rows, cols] = 1
    return outlines(labels, 1, place)[0]
