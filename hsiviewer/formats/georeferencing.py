"""Moving areas between a cube's pixels and a map.

Geometries are shapely's. In pixel coordinates x is the column and y the row, from the image's corner.
"""

import math
from functools import partial
from typing import Any

import numpy as np
import shapely

from hsiviewer.algorithms.arrays import Array
from hsiviewer.imaging.blocks import strips
from hsiviewer.imaging.cube import Cube
from hsiviewer.imaging.maps.georeference import Georeference, is_geographic
from hsiviewer.imaging.maps.swath import Swath
from hsiviewer.imaging.shapes import AnyShape, Pixels, Polygon, traced

LONGEST_EDGE = 300  # degrees; a longer one goes the other way round
MOST_CORNERS = 200  # an outline with more is too intricate to edit by its handles, and becomes pixels


def is_swath(place: Georeference | None) -> bool:
    return isinstance(place, Swath)


def outlines(labels: Array, count: int, place: Georeference | None) -> Array:
    """For each label from 1 to `count`, the edge of its pixels as a multipolygon, on the map if any."""
    pieces = traced(_on_grid(labels, place) if place else labels)
    pieces.sort(key=lambda piece: piece[1])
    found = np.full(count, shapely.MultiPolygon())
    if pieces:
        polygons, numbers = zip(*pieces, strict=True)
        shapely.multipolygons(polygons, indices=np.subtract(numbers, 1), out=found)
    return _to_map(found, place) if place else found


def _on_grid(labels: Array, place: Georeference) -> Array:
    grid = place.on_grid(labels, 0)
    if is_swath(place):  # its grid skips some pixels, and an object of one pixel must not vanish
        rows, cols = np.nonzero(labels)
        across, down = _on_cells(*place.position(rows, cols), place)
        seen = (down >= 0) & (down < grid.shape[0]) & (across >= 0) & (across < grid.shape[1])
        grid[down[seen].astype(int), across[seen].astype(int)] = labels[rows, cols][seen]
    return grid


def _to_map(geometry: Any, place: Georeference) -> Any:
    """From the cells of the map's grid, which for a swath are not its pixels."""
    grid = Georeference(place.geotransform, place.crs)
    return shapely.transform(geometry, lambda x, y: grid.position(y - 0.5, x - 0.5), interleaved=False)


def _on_cells(x: Array, y: Array, place: Georeference) -> tuple[Array, Array]:
    rows, cols = Georeference(place.geotransform, place.crs).pixel(x, y)
    return cols + 0.5, rows + 0.5


def converted(x: Array, y: Array, source: str | None, target: str | None) -> tuple[Array, Array]:
    """An unknown coordinate system is taken to be the other. Raises ValueError if points cannot cross."""
    from rasterio import Env, warp
    from rasterio._err import CPLE_BaseError

    if not (source and target and len(x)) or source == target:
        return x, y
    try:
        with Env():
            x, y = np.array(warp.transform(source, target, x, y))
    except CPLE_BaseError as error:
        raise ValueError(error) from None
    return x, y


def reprojected(geometry: Any, source: str | None, target: str | None) -> Any:
    return shapely.transform(geometry, lambda x, y: converted(x, y, source, target), interleaved=False)


def shapes_on(cube: Cube, geometry: Any, crs: str | None, in_pixels: bool = False) -> tuple[AnyShape, ...]:
    """The part of polygons and points that lies on the cube; nothing if they hold none of its pixels."""
    place = None if in_pixels else cube.georeference
    try:
        with np.errstate(all="ignore"):  # a damaged file may hold any numbers
            geometry = _in_grid_cells(geometry, crs, place, cube)
    except (ValueError, shapely.errors.GEOSException):  # too far off for the cube's projection
        return ()
    if place and is_swath(place):
        return _as_pixels(shapely.contains_xy(_to_map(geometry, place), *_centres(cube, place)))
    geometry = shapely.intersection(geometry, shapely.box(0, 0, cube.shape[1], cube.shape[0]))
    polygons = [part for part in shapely.get_parts(geometry) if part.area]
    if not polygons:
        return ()
    window, mask = _rasterized(polygons)
    if not mask.any():
        return ()
    if shapely.get_num_coordinates(geometry) > MOST_CORNERS:
        return (Pixels.of(mask).moved(*window),)
    # Islands are painted after the holes that they lie in.
    polygons.sort(key=lambda polygon: -shapely.Polygon(polygon.exterior).area)
    return tuple(
        Polygon(points=tuple((y, x) for x, y in ring.coords[:-1]), erase=number > 0)
        for polygon in polygons
        for number, ring in enumerate(shapely.get_rings(polygon))
    )


def _in_grid_cells(geometry: Any, crs: str | None, place: Georeference | None, cube: Cube) -> Any:
    """One valid area, in which a point has become the cell that holds it."""
    if not (np.abs(shapely.get_coordinates(geometry)) < 1e12).all():
        raise ValueError(geometry)
    if (
        place and is_geographic(crs) and _crosses_180(cube, place, crs)
    ):  # many programs do not cut outlines there
        geometry = unwrapped(geometry)
    parts = _repaired(shapely.get_parts(geometry))
    if place and crs and crs != place.crs:
        parts = reprojected(_near(cube, place, parts, crs), crs, place.crs)
        if is_geographic(place.crs):
            parts = shapely.transform(
                parts, lambda x, y: (_turned(x, _middle(cube, place)), y), interleaved=False
            )
    elif place and is_geographic(place.crs):
        parts = _on_turns(parts, _surroundings(cube, place)[0])
    if place:
        parts = shapely.transform(parts, lambda x, y: _on_cells(x, y, place), interleaved=False)
    parts = _repaired(shapely.transform(parts, lambda points: points.round(3)))
    corners = np.floor(shapely.get_coordinates(parts[shapely.get_dimensions(parts) == 0])).T
    areas = [*parts[shapely.area(parts) > 0], *shapely.box(*corners, *corners + 1)]
    return shapely.disjoint_subset_union_all(areas).simplify(0.002)


def _repaired(parts: Array) -> Array:
    return np.asarray(shapely.make_valid(parts, method="structure", keep_collapsed=False))


def unwrapped(geometry: Any) -> Any:
    """Returns outlines in degrees whose edges take the short way across 180°, so they may run beyond it."""

    def continuous(points: Array) -> Array:
        steps = np.abs(np.diff(points[:, 0]))
        if not ((steps > LONGEST_EDGE) & (steps < 360)).any():
            return points
        return np.column_stack([_turned(points[:, 0], 180), points[:, 1]])

    return shapely.GeometryCollection(
        [shapely.transform(part, continuous) for part in shapely.get_parts(geometry)]
    )


def _turned(longitudes: Array, middle: float) -> Array:
    """Returns the same longitudes, counted within half a turn of `middle`."""
    return np.asarray(longitudes - 360 * np.round((longitudes - middle) / 360))


def _crosses_180(cube: Cube, place: Georeference, crs: str | None) -> bool:
    longitudes = converted(*_surroundings(cube, place), place.crs, crs)[0]
    return bool(np.ptp(_turned(longitudes, 0)) > 180 > np.ptp(_turned(longitudes, 180)))


def _middle(cube: Cube, place: Georeference) -> float:
    return float(place.position(cube.shape[0] / 2, cube.shape[1] / 2)[0])


def _on_turns(parts: Array, longitudes: Array) -> Array:
    """Returns a copy of each outline for each whole turn by which it can reach these longitudes."""
    west, _, east, _ = shapely.bounds(parts).T
    copies = [
        shapely.transform(parts[near], partial(np.add, [shift, 0]))
        for shift in (-360, 0, 360)
        if (near := (west + shift <= longitudes.max()) & (east + shift >= longitudes.min())).any()
    ]
    return np.concatenate([parts[:0], *copies])


def _surroundings(cube: Cube, place: Georeference) -> tuple[Array, Array]:
    """Returns map positions that cover the cube and a margin around it."""
    rows, cols = np.meshgrid(*(np.linspace(-0.1 * n - 1, 1.1 * n, 9) for n in cube.shape[:2]))
    return place.position(rows.ravel(), cols.ravel())


def _near(cube: Cube, place: Georeference, parts: Array, crs: str) -> Array:
    """Cut to the cube's surroundings, since far-off ground can wrap onto it, in edges that can bend."""
    x, y = converted(*_surroundings(cube, place), place.crs, crs)
    if is_geographic(crs):
        x = _turned(x, x[len(x) // 2])
        if np.ptp(x) > 180:  # the scene holds a pole, or much of the globe
            x = np.array([-180, 180])
            y = np.append(y, math.copysign(90, y.mean()))
        parts = _on_turns(parts, x)
    near = shapely.intersection(parts, shapely.box(x.min(), y.min(), x.max(), y.max()))
    return np.asarray(shapely.segmentize(near, max(np.ptp(x), np.ptp(y)) / 200))


def _rasterized(polygons: list[Any]) -> tuple[tuple[int, int], Array]:
    """The corner of the pixels that the polygons span, and their mask there."""
    area = shapely.MultiPolygon(polygons)
    left, top, right, bottom = area.bounds
    rows = np.arange(int(top), bottom)
    cols = np.arange(int(left), right)
    return (int(top), int(left)), shapely.contains_xy(area, cols + 0.5, rows[:, None] + 0.5)


def _centres(cube: Cube, place: Georeference) -> tuple[Array, Array]:
    rows, cols = np.indices(cube.shape[:2])
    return place.position(rows, cols)


def _as_pixels(mask: Array) -> tuple[AnyShape, ...]:
    return (Pixels.of(mask),) if mask.any() else ()


def cells_under(cube: Cube, grid: Georeference, size: tuple[int, int]) -> tuple[Array, Array]:
    """For the centre of each of the cube's pixels, the row and column of another grid. Both have maps."""
    assert cube.georeference
    x, y = _centres(cube, cube.georeference)
    for window in strips(cube.shape, 200_000):
        there = converted(x[window].ravel(), y[window].ravel(), cube.crs, grid.crs)
        x[window], y[window] = np.reshape(there, (2, *x[window].shape))
    with np.errstate(all="ignore"):  # a damaged file may have any grid
        if is_geographic(grid.crs or cube.crs):
            x = _turned(x, float(grid.position((size[0] - 1) / 2, (size[1] - 1) / 2)[0]))
        across, down = _on_cells(x, y, grid)
    return np.floor(down), np.floor(across)
