"""Flagged pixels grouped into ranked objects."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import overload

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.imaging.georeference import Georeference


@dataclass(frozen=True)
class Detection:
    """An 8-connected object, placed at its highest-scoring pixel. The map fields need a map."""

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


class Detections(Sequence[Detection]):
    """Kept as columns, so that a low threshold with a million objects stays quick."""

    def __init__(
        self,
        scores: Array,
        mask: Array,
        georeference: Georeference | None,
        min_pixels: int = 1,
        max_pixels: int | None = None,
    ) -> None:
        from scipy.ndimage import label

        labels, count = label(mask, np.ones((3, 3)))
        self._shape, self._flagged = mask.shape, np.flatnonzero(mask)
        owners, values = labels.ravel()[self._flagged] - 1, scores.ravel()[self._flagged]
        peaks, first = np.full(count, -np.inf, np.float32), np.full(count, mask.size)
        np.maximum.at(peaks, owners, values)
        at_peak = values == peaks[owners]
        np.minimum.at(first, owners[at_peak], self._flagged[at_peak])
        sizes = np.bincount(owners, minlength=count)
        listed = np.flatnonzero((sizes >= min_pixels) & (sizes <= (max_pixels or mask.size)))
        order = listed[np.argsort(-peaks[listed], kind="stable")]
        ranks = np.zeros(count, int)
        ranks[order] = np.arange(1, len(order) + 1)
        self._ranks, sizes = ranks[owners], sizes[order]
        rows, cols = np.divmod(first[order], mask.shape[1])
        self.columns = {
            "rank": ranks[order],
            "row": rows,
            "col": cols,
            "peak": peaks[order],
            "pixels": sizes,
        }
        if georeference:
            if area := georeference.pixel_area:
                self.columns["area_m2"] = (sizes * area).round(6)
            self.columns["x"], self.columns["y"] = np.round(georeference.position(rows, cols), 8)
            if place := georeference.longitude_latitude(rows, cols):
                self.columns["longitude"], self.columns["latitude"] = np.round(place, 8)

    def rank_image(self) -> Array:
        """Each pixel of a listed object holds its rank, and the rest 0."""
        image = np.zeros(self._shape, np.int32)
        image.flat[self._flagged] = self._ranks
        return image

    def __len__(self) -> int:
        return len(self.columns["rank"])

    @overload
    def __getitem__(self, index: int) -> Detection: ...
    @overload
    def __getitem__(self, index: slice) -> list[Detection]: ...
    def __getitem__(self, index: int | slice) -> Detection | list[Detection]:
        if isinstance(index, slice):
            return [self[i] for i in range(len(self))[index]]
        return Detection(**{name: column[index].item() for name, column in self.columns.items()})
