"""NetCDF's conventions for axes, packing and maps, which many HDF5 files follow too."""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.formats import conventions
from hsiviewer.formats.conventions import Fields
from hsiviewer.formats.reading import damaged
from hsiviewer.formats.variables import Attributes, Variable, last_part
from hsiviewer.imaging.maps.georeference import Georeference
from hsiviewer.imaging.maps.swath import LocatedSwath, Swath

AXIS_NAMES = (
    re.compile(r"(^|_)n?y$|^lat|north|row|line|down|along|height", re.IGNORECASE),
    re.compile(r"(^|_)n?x$|^lon|east|col|sample|cross|width", re.IGNORECASE),
    re.compile(r"band|wave|^wv?l|lambda|spec|chan", re.IGNORECASE),
)
LOOKUP_TABLES = (  # rows then columns, counted from 1
    ("location/glt_y", "location/glt_x"),
    ("geolocation_lookup_table/line", "geolocation_lookup_table/sample"),
)
NO_TABLE = "The file has no lookup table, so the swath has no map position."
NO_DATA_NAMES = (
    "_FillValue",
    "missing_value",
    "Data_Ignore_Value",
    "data_ignore_value",
    "data ignore value",
    "nodata",
)
DIVISOR_NAMES = ("Scale_Factor", "Scale Factor", "reflectance_scale_factor", "reflectance scale factor")


def classic_contents(path: Path) -> tuple[dict[str, Variable], Attributes]:
    """The variables and attributes of a file from before NetCDF-4, mapped from disk."""
    from scipy.io import netcdf_file

    # The map must outlive this object, which would otherwise warn that it cannot close it.
    unclosed = type("Unclosed", (netcdf_file,), {"__del__": lambda _: None})
    with path.open("rb") as stream:
        try:
            file = unclosed(stream, mmap=True)
        except Exception:  # scipy raises a dozen types for a damaged file
            raise damaged(path, "NetCDF") from None
    found = {
        name: Variable(v.data, Attributes(v._attributes), v.dimensions) for name, v in file.variables.items()
    }
    return found, Attributes(file._attributes)


def named_axes(cube: Variable) -> tuple[int, ...] | None:
    """Rows, columns and bands, if the names of the dimensions tell them."""
    names = {axis: cube.dimensions[axis] for axis in cube.cube_axes} if cube.dimensions else {}
    found: dict[int, int] = {}
    for role in (2, 0, 1):
        matching = [axis for axis, name in names.items() if AXIS_NAMES[role].search(name)]
        if len(matching := [axis for axis in matching if axis not in found.values()]) == 1:
            found[role] = matching[0]
    if 2 not in found and len(found) < 2:
        return None
    others = iter(axis for axis in cube.cube_axes if axis not in found.values())
    return tuple(found[role] if role in found else next(others) for role in range(3))


def fill_values(variable: Variable) -> list[float]:
    return [value for name in NO_DATA_NAMES for value in variable.attributes.numbers(name)[:8].tolist()]


def packing(path: Path, cube: Variable, bands: int, footprint: Array | None) -> Fields:
    """NetCDF's scale_factor multiplies, while the Scale_Factor of NEON and ENVI divides."""
    given = cube.attributes
    divisor = next(iter(given.numbers(*DIVISOR_NAMES)), 0) or 1
    return {
        "no_data": conventions.no_data(fill_values(cube), bands, footprint),
        "units": given.text("units", "Units"),
        **conventions.calibration(
            path.name, given.numbers("scale_factor"), given.numbers("add_offset"), divisor, bands
        ),
    }


def map_position(
    variables: Mapping[str, Variable],
    root: Attributes,
    cube: Variable,
    axes: tuple[int, ...],
    notes: list[str],
) -> Georeference | None:
    mapping = last_part(cube.attributes.text("grid_mapping").split(":")[0])
    holders = [found.attributes for name, found in variables.items() if last_part(name) == mapping]
    holders += [cube.attributes, root]
    holders += [found.attributes for found in variables.values() if found.size == 1]
    stated = next(
        (n for held in holders if len(n := held.numbers("GeoTransform", "geotransform"))), np.zeros(0)
    )
    crs = next(filter(None, (held.text("spatial_ref", "crs_wkt", "crs") for held in holders)), None)
    shape = cube.shape[axes[0]], cube.shape[axes[1]]
    for names in LOOKUP_TABLES:
        if set(names) <= variables.keys() and not _is_projected(cube, axes, variables[names[0]]):
            if swath := _swath(
                [variables[name] for name in names],
                conventions.georeference(stated.tolist(), crs, notes),
                shape,
            ):
                return swath
            notes.append("The file's lookup table does not fit the scene, so it has no map position.")
            return None
    dimensions = [cube.dimensions[axis] for axis in axes[:2]] if cube.dimensions else ["", ""]
    if "downtrack" in dimensions:  # the geotransform is that of the table's grid
        notes.append(NO_TABLE)
        return None
    y, x = (_coordinates(variables, name, length) for name, length in zip(dimensions, shape, strict=True))
    if x is not None and y is not None and not _agrees(stated, x, y):
        width = (x[-1] - x[0]) / (len(x) - 1)
        height = (y[-1] - y[0]) / (len(y) - 1)
        in_degrees = dimensions[1].lower().startswith("lon")
        if len(stated) or crs or in_degrees or x[0] not in (0, 1):
            stated = np.array([x[0] - width / 2, width, 0, y[0] - height / 2, 0, height])
            crs = crs or ("EPSG:4326" if in_degrees else None)
    grid = conventions.georeference(stated.tolist(), crs, notes)
    return grid if grid and grid.crs else _located(variables, shape, notes) or grid


def _located(variables: Mapping[str, Variable], shape: tuple[int, int], notes: list[str]) -> Swath | None:
    """Returns the swath that arrays of longitude and latitude give, as in PACE's products."""
    degrees = []
    for names, limit in ((("longitude", "lon"), 360), (("latitude", "lat"), 90)):
        fitting = (
            v for name, v in variables.items() if last_part(name).lower() in names and v.shape == shape
        )
        if (found := next(fitting, None)) is None or not found.is_real:
            return None
        stored = found.values()
        gain = next(iter(found.attributes.numbers("scale_factor")), 1)
        values = stored.astype(float) * gain + found.attributes.numbers("add_offset").sum()
        values[np.isin(stored, fill_values(found)) | ~(np.abs(values) <= limit)] = np.nan
        degrees.append(values)
    swath = LocatedSwath.of(*degrees)
    if swath is None:
        notes.append("The file's longitudes and latitudes place no scene, so it has no map position.")
    elif unknown := np.count_nonzero(np.isnan(degrees[0]) | np.isnan(degrees[1])):
        notes.append(f"Pixels without a position, which were placed by their neighbours: {unknown:,}.")
    return swath


def _is_projected(cube: Variable, axes: tuple[int, ...], table: Variable) -> bool:
    """Whether the cube is on the table's own grid already."""
    return any(table.dimensions) and tuple(cube.dimensions[axis] for axis in axes[:2]) == table.dimensions


def _swath(tables: list[Variable], grid: Georeference | None, shape: tuple[int, int]) -> Swath | None:
    if grid is None or tables[0].shape != tables[1].shape or len(tables[0].shape) != 2:
        return None
    if not all(table.is_real and table.size for table in tables):
        return None
    numbers = np.array([np.nan_to_num(table.values()) for table in tables])
    numbers[numbers <= -9999] = 0
    numbers = np.abs(numbers)  # a negative entry is a neighbour that fills a gap
    empty = (numbers < 1).any(axis=0)
    if empty.all() or (numbers.max(axis=(1, 2)) > shape).any():
        return None
    return Swath(grid.geotransform, grid.crs, np.where(empty, -1, numbers.astype(np.int32) - 1), shape)


def _coordinates(variables: Mapping[str, Variable], dimension: str, length: int) -> Array | None:
    """The centres of the pixels along one axis, if they are evenly spaced."""
    for name, found in variables.items():
        if last_part(name) == dimension and found.shape == (length,) and found.is_real and length > 1:
            centres = found.values().astype(float)
            if not (np.abs(centres) < 1e15).all():
                continue
            even, step = np.linspace(centres[0], centres[-1], length, retstep=True)
            if np.abs(centres - even).max() < abs(step) / 2:
                return centres
    return None


def _agrees(geotransform: Array, x: Array, y: Array) -> bool:
    """Cropping a file updates its coordinates and leaves its geotransform stale."""
    if len(geotransform) != 6 or not np.isfinite(geotransform).all():
        return False
    left, width, x_per_row, top, y_per_col, height = geotransform
    return bool(x_per_row or y_per_col) or all(
        np.abs(start + (np.arange(len(centres)) + 0.5) * step - centres).max() <= 0.75 * abs(step)
        for start, step, centres in ((left, width, x), (top, height, y))
    )
