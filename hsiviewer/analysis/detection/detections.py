"""Ranked objects, with their outlines and their places on the map."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, overload

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.algorithms.objects import Objects
from hsiviewer.formats.interop.features import Outlined, feature_collection, give_outline
from hsiviewer.formats.outlines import polygon, polygons
from hsiviewer.imaging.blocks import Window, extent
from hsiviewer.imaging.maps.georeference import Georeference
from hsiviewer.imaging.shapes import Pixels


@dataclass(frozen=True)
class Detection(Outlined):
    """One object, placed at its highest-scoring pixel.

    `rank` counts from 1, `row` and `col` from 0. `peak` is the score at that pixel, and `pixels` is how many
    the object covers. The other fields are None unless the cube has a map: `area_m2` is in square metres,
    `x` and `y` in the map's units, and `longitude` and `latitude` in degrees (WGS 84).
    In a search, `material` names the spectrum that the object matches best.

    Example:
        best = hsiviewer.detect("scene.hdr").candidates[0]
        print(best.row, best.col, best.pixels)
    """

    rank: int
    row: int
    col: int
    peak: float
    pixels: int
    area_m2: float | None = None
    x: float | None = None
    y: float | None = None
    longitude: float | None = None
    latitude: float | None = None
    material: str | None = None


class Detections(Sequence[Detection]):
    """Objects in rank order. They are kept as arrays, so that a list of a million stays quick."""

    def __init__(
        self,
        objects: Objects,
        shape: tuple[int, ...],
        georeference: Georeference | None,
        materials: Array | None = None,
    ) -> None:
        self.objects = objects
        self.shape = shape
        self._georeference = georeference
        self._materials = materials

    def __repr__(self) -> str:
        return f"<{len(self):,} detection{'s' * (len(self) != 1)}>"

    @cached_property
    def columns(self) -> dict[str, Array]:
        """An array for each field of Detection that has values."""
        objects = self.objects
        rows, cols = np.divmod(objects.pixels[objects.starts[:-1]], self.shape[1])
        columns = {
            "rank": np.arange(1, len(objects) + 1),
            "row": rows,
            "col": cols,
            "peak": objects.peaks,
            "pixels": objects.sizes,
        }
        if self._materials is not None:
            columns["material"] = self._materials
        if georeference := self._georeference:
            if area := georeference.pixel_area:
                columns["area_m2"] = (objects.sizes * area).round(6)
            columns["x"], columns["y"] = np.round(georeference.position(rows, cols), 8)
            if place := georeference.longitude_latitude(rows, cols):
                columns["longitude"], columns["latitude"] = np.round(place, 8)
        return columns

    @cached_property
    def boxes(self) -> Array:
        """The top, left, bottom and right of each object, (n, 4). The last two lie just outside it."""
        places = np.column_stack(np.divmod(self.objects.pixels, self.shape[1]))
        starts = self.objects.starts[:-1]
        return np.hstack([np.minimum.reduceat(places, starts), np.maximum.reduceat(places, starts) + 1])

    def pixels(self, index: int) -> tuple[Array, Array]:
        """Returns the rows and the columns of an object's pixels, with its peak first."""
        index = range(len(self))[index]
        rows, cols = np.divmod(self.objects[index : index + 1].pixels, self.shape[1])
        return rows, cols

    def window(self, index: int) -> Window:
        """Returns the smallest rectangle that holds an object."""
        top, left, bottom, right = self.boxes[index].tolist()
        return slice(top, bottom), slice(left, right)

    def mask(self, index: int) -> Array:
        """Returns which pixels of its window an object covers."""
        window = self.window(index)
        rows, cols = self.pixels(index)
        mask = np.zeros(extent(window), bool)
        mask[rows - window[0].start, cols - window[1].start] = True
        return mask

    def outline(self, index: int) -> Pixels:
        """Returns an object as a shape, which can be saved or made into a region."""
        down, across = self.window(index)
        return Pixels.of(self.mask(index)).moved(down.start, across.start)

    def rank_image(self) -> Array:
        """Returns an image in which each pixel of an object holds its rank, and the rest hold 0."""
        image = np.zeros(self.shape, np.int32)
        image.flat[self.objects.pixels] = self.objects.owners + 1
        return image

    @property
    def __geo_interface__(self) -> dict[str, Any]:
        """The outlines and columns as features, in the cube's coordinate system, for GeoPandas."""
        return feature_collection(polygons(self.rank_image(), len(self), self._georeference), self.columns)

    def __len__(self) -> int:
        return len(self.objects)

    @overload
    def __getitem__(self, index: int) -> Detection: ...
    @overload
    def __getitem__(self, index: slice) -> list[Detection]: ...
    def __getitem__(self, index: int | slice) -> Detection | list[Detection]:
        if isinstance(index, slice):
            return [self[i] for i in range(len(self))[index]]
        found = Detection(**{name: column.item(index) for name, column in self.columns.items()})
        give_outline(found, lambda: polygon(*self.pixels(index), self.shape, self._georeference))
        return found
