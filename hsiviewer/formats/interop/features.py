"""Objects as GeoJSON-like features, which GeoPandas and Shapely read through `__geo_interface__`."""

from collections.abc import Callable, Mapping
from typing import Any

import shapely

from hsiviewer.algorithms.arrays import Array


class Outlined:
    """Gives a dataclass an outline that is none of its fields, and so is not compared, copied or saved."""

    __slots__ = ("_outline",)
    _outline: Callable[[], Any]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self)

    @property
    def __geo_interface__(self) -> dict[str, Any]:
        properties = {name: value for name, value in vars(self).items() if value is not None}
        return _feature(self._outline() if hasattr(self, "_outline") else None, properties)


def give_outline(item: Outlined, outline: Callable[[], Any]) -> None:
    object.__setattr__(item, "_outline", outline)  # the dataclass is frozen


def feature_collection(outlines: Array, columns: Mapping[str, Array]) -> dict[str, Any]:
    rows = zip(outlines, *(column.tolist() for column in columns.values()), strict=True)
    features = [_feature(outline, dict(zip(columns, cells, strict=True))) for outline, *cells in rows]
    return {"type": "FeatureCollection", "features": features}


def _feature(outline: Any, properties: dict[str, Any]) -> dict[str, Any]:
    geometry = None if outline is None else shapely.geometry.mapping(outline)
    return {"type": "Feature", "geometry": geometry, "properties": properties}
