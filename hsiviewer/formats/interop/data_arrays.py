"""xarray's labelled arrays, in and out. Maps follow the CF conventions, as rioxarray's do."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.errors import InputError
from hsiviewer.formats import conventions
from hsiviewer.formats.conventions import WAVELENGTH_NAME, Fields
from hsiviewer.imaging.cube import Cube
from hsiviewer.imaging.decompression import DecompressedCache
from hsiviewer.imaging.maps.georeference import Georeference
from hsiviewer.imaging.maps.swath import Swath

SPECTRAL = re.compile(rf"{WAVELENGTH_NAME.pattern}|band|channel|spectr", re.IGNORECASE)
ACROSS = re.compile(r"x|lon(gitude)?|easting|col(umn)?s?|samples?|crosstrack", re.IGNORECASE)
DOWN = re.compile(r"y|lat(itude)?|northing|rows?|lines?|downtrack", re.IGNORECASE)
FILLS = ("_FillValue", "nodata", "missing_value")
GOOD_BANDS = ("good_wavelengths", "bbl")
GRID_MAPPING = "spatial_ref"
UNEVEN = "The array's coordinates are not evenly spaced, so the scene has no map position."


def from_data_array(array: Any) -> Cube:
    """Returns the array as a cube. One that dask holds in chunks is computed a few chunks at a time."""
    array = array.squeeze([dim for dim in array.dims if array.sizes[dim] == 1][: max(0, array.ndim - 3)])
    if array.ndim != 3:
        raise InputError(
            f"The array has the dimensions {', '.join(map(str, array.dims))}; "
            "select one image, with rows, columns and bands."
        )
    array = array.transpose(*_dimensions(array))
    name = str(array.name or "array")
    bands = array.shape[2]
    attrs = array.attrs
    notes: list[str] = []
    fills = [float(attrs[key]) for key in FILLS if attrs.get(key) is not None]
    gains = np.ravel(attrs.get("scales", attrs.get("scale_factor", 1.0)))
    offsets = np.ravel(attrs.get("offsets", attrs.get("add_offset", 0.0)))
    fields = _band_fields(array, notes) | conventions.calibration(name, gains, offsets, 1, bands)
    return Cube(
        _samples(array),
        name,
        no_data=conventions.no_data(fills, bands),
        georeference=_georeference(array, notes),
        format="xarray",
        units=str(attrs.get("units", "")),
        reader_notes=tuple(notes),
        **fields,
    )


def to_dataset(images: Mapping[str, Array], place: Georeference | None, attrs: Mapping[str, Any]) -> Any:
    """Returns these (rows, cols) images as a Dataset with the dimensions y and x."""
    import xarray

    rows, cols = (np.arange(length) for length in next(iter(images.values())).shape)
    coords: dict[str, Any] = {"y": rows, "x": cols}
    mapping = {}
    if place:
        _, _, x_per_row, _, y_per_col, _ = place.geotransform
        if isinstance(place, Swath) or x_per_row or y_per_col:
            x, y = place.position(rows[:, None], cols)
            coords = {"xc": (("y", "x"), x), "yc": (("y", "x"), y)}
        else:
            coords = {"y": place.position(rows, 0)[1], "x": place.position(0, cols)[0]}
        coords[GRID_MAPPING] = ((), 0, _grid_mapping(place))
        mapping = {"grid_mapping": GRID_MAPPING}
    variables: dict[str, Any] = {name: (("y", "x"), image, {}, mapping) for name, image in images.items()}
    return xarray.Dataset(variables, coords, dict(attrs))


def _grid_mapping(place: Georeference) -> dict[str, str]:
    from rasterio.crs import CRS

    attrs = {} if isinstance(place, Swath) else {"GeoTransform": " ".join(map(repr, place.geotransform))}
    if place.crs:
        attrs |= dict.fromkeys(("crs_wkt", "spatial_ref"), CRS.from_user_input(place.crs).to_wkt())
    return attrs


def _dimensions(array: Any) -> tuple[Any, Any, Any]:
    """Returns the dimensions of the rows, the columns and the bands."""
    named = [dim for dim in array.dims if SPECTRAL.search(str(dim))]
    labelled = [
        coord.dims[0]
        for name, coord in array.coords.items()
        if coord.ndim == 1 and SPECTRAL.search(str(name))
    ]
    others = [dim for dim in array.dims if not (ACROSS.fullmatch(str(dim)) or DOWN.fullmatch(str(dim)))]
    spectral = next(iter(named + labelled + others[::-1]), array.dims[2])
    down, across = (dim for dim in array.dims if dim != spectral)
    if ACROSS.fullmatch(str(down)) and DOWN.fullmatch(str(across)):
        return across, down, spectral
    return down, across, spectral


def _samples(array: Any) -> Array | DecompressedCache:
    if array.chunks is None:
        return np.asarray(array.values)
    chunk = tuple(sizes[0] for sizes in array.chunks)
    return DecompressedCache(
        array.shape, array.dtype, chunk, lambda box, out: np.copyto(out, array[box].values)
    )


def _band_fields(array: Any, notes: list[str]) -> Fields:
    spectral = array.dims[2]
    bands = array.shape[2]
    lists = {
        str(name).lower(): coord
        for name, coord in array.coords.items()
        if coord.dims == (spectral,) and coord.dtype.kind in "iufb"
    }
    good = next((lists.pop(name).values for name in GOOD_BANDS if name in lists), np.zeros(0))
    centres = next((coord for name, coord in lists.items() if WAVELENGTH_NAME.search(name)), None)
    if (
        centres is None
        and spectral in array.coords
        and conventions.are_wavelengths(_numbers(array[spectral]))
    ):
        centres = array[spectral]
    units = str(array.attrs.get("wavelength_units", ""))
    if centres is not None:
        units = str(centres.attrs.get("units", units))
        fields = conventions.listed_wavelengths(centres.values, units, bands, notes)
    else:
        listed = _numbers(array.attrs.get("wavelength", array.attrs.get("wavelengths", "")))
        names = ", ".join(map(str, np.ravel(array.attrs.get("long_name", ""))))
        fields = conventions.listed_wavelengths(listed, units, bands, notes)
        fields = fields or conventions.named_wavelengths(names, bands)
    if "fwhm" in lists:
        fields |= conventions.band_widths(lists["fwhm"].values, fields, units)
    return fields | conventions.flagged_bands(good, bands, notes)


def _numbers(values: Any) -> Array:
    return conventions.numbers_in(" ".join(map(str, np.ravel(values))))


def _georeference(array: Any, notes: list[str]) -> Georeference | None:
    """The coordinates come before a stored transform, which slicing leaves out of date."""
    down, across = array.dims[:2]
    mapping: Mapping[str, Any] = next(
        (coord.attrs for coord in array.coords.values() if {"crs_wkt", "spatial_ref"} & set(coord.attrs)), {}
    )
    crs = mapping.get("crs_wkt") or mapping.get("spatial_ref") or array.attrs.get("crs")
    if not crs and str(across).lower().startswith("lon"):
        crs = "EPSG:4326"
    names = next((pair for pair in (("xc", "yc"), (across, down)) if set(pair) <= set(array.coords)), None)
    if names is None or 1 in array.shape[:2]:
        return conventions.georeference(_numbers(mapping.get("GeoTransform", "")).tolist(), crs, notes)
    if any(array[name].dtype.kind not in "iuf" for name in names):
        return None
    sizes = {down: array.shape[0], across: array.shape[1]}
    axes = [_linear(array[name].variable.set_dims(sizes).values) for name in names]
    if None in axes:
        notes.append(UNEVEN)
        return None
    geotransform = np.ravel(np.array(axes))
    if not crs and np.abs(geotransform[[1, 2, 4, 5]]).tolist() == [1, 0, 0, 1]:
        return None  # the coordinates only count pixels
    return conventions.georeference(geotransform.tolist(), crs, notes)


def _linear(centres: Array) -> tuple[float, float, float] | None:
    """Returns a coordinate at the image's corner and its steps by column and row, if they are constant."""
    first_row = centres[0].astype(float)
    first_col = centres[:, 0].astype(float)
    per_col, per_row = ((line[-1] - line[0]) / (len(line) - 1) for line in (first_row, first_col))
    rounding = np.spacing(np.abs(centres[[0, -1], [0, -1]]).max())
    slack = 0.1 * np.hypot(per_col, per_row) + rounding
    for line, step in ((first_row, per_col), (first_col, per_row)):
        if not np.abs(line - line[0] - step * np.arange(len(line))).max() <= slack:
            return None
    return first_row[0] - (per_col + per_row) / 2, per_col, per_row
