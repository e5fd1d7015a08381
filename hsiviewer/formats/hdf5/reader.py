"""HDF5 and NetCDF files: NEON, EMIT and AVIRIS-3 products, or any other cube."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from hsiviewer.formats import conventions
from hsiviewer.formats import variables as named
from hsiviewer.formats.conventions import Fields
from hsiviewer.formats.hdf5 import netcdf
from hsiviewer.formats.hdf5.samples import attributes_of, datasets, opened
from hsiviewer.formats.reading import first_bytes
from hsiviewer.formats.sensors import neon, prisma
from hsiviewer.formats.variables import Attributes, Variable
from hsiviewer.imaging.cube import Cube

NAME, EMIT = "HDF5 or NetCDF", "EMIT NetCDF"
CLASSIC = (b"CDF\1", b"CDF\2")
SIGNATURES, SUFFIXES = (b"\x89HDF", *CLASSIC), (".h5", ".hdf5", ".he5", ".nc", ".nc4")
EMIT_COMPANIONS = {"EMIT_L2A_(MASK|RFLUNCERT)_": "EMIT_L2A_RFL_", "EMIT_L1B_OBS_": "EMIT_L1B_RAD_"}


def main_file(path: Path) -> Path:
    """An EMIT granule is several files, and one of them is the scene."""
    for companion, scene in EMIT_COMPANIONS.items():
        if (
            re.match(companion, path.name)
            and (found := path.with_name(re.sub(companion, scene, path.name))).is_file()
        ):
            return found
    return path


def read(path: Path, variable: str | None = None) -> Cube:
    variables, root = _contents(path)
    if swath := prisma.swath_in(variables):
        return prisma.read(path, variables, root, swath)
    known = {name: _axes(variables, name) for name, found in variables.items() if found.cube_axes}
    if not known:
        raise named.no_cube(path, variables)
    axes = {name: order or variables[name].cube_axes for name, order in known.items()}
    products = {name: product for name in axes if (product := _product(name, variables, root))}
    depths = {name: variables[name].shape[axes[name][2]] for name in (axes if variable else products or axes)}
    name = named.choose(path, depths, variable)
    found, product = variables[name], products.get(name)
    cube = Cube(
        found.samples(axes[name]),
        name=f"{path.name} ({variable})" if variable else path.name,
        files=(path,),
        format=product or NAME,
    )
    bands, details = cube.shape[2], {"Variable": f"'{name}'"}
    notes: list[str] = []
    if not product:
        order = ", ".join(("rows", "columns", "bands")[role] for role in np.argsort(axes[name]))
        details["Axes"] = order if known[name] else f"taken as {order}"
        notes += [] if known[name] else conventions.axes_notes(cube.shape)
    valid, truth, sources = named.masks({} if product else variables, cube.shape)
    fields = netcdf.packing(path, found, bands, valid) | _band_fields(
        variables, root, name, axes[name][2], notes
    )
    if product == neon.NAME:
        fields |= neon.fields(path, variables, name, fields.get("wavelengths"), notes)
    elif product == EMIT and not any(found.dimensions) and "location/glt_x" not in variables:
        notes.append(netcdf.NO_TABLE)
    else:
        fields["georeference"] = netcdf.map_position(variables, root, found, axes[name], notes)
    return replace(cube, truth=truth, details=details | sources, reader_notes=tuple(notes), **fields)


def _contents(path: Path) -> tuple[Mapping[str, Variable], Attributes]:
    if first_bytes(path, 4) in CLASSIC:
        return netcdf.classic_contents(path)
    with opened(path, NAME) as file:
        return datasets(file, path, NAME), attributes_of(file)


def _axes(variables: Mapping[str, Variable], name: str) -> tuple[int, ...] | None:
    return netcdf.named_axes(variables[name]) or named.evident_axes(variables, name)


def _product(name: str, variables: Mapping[str, Variable], root: Attributes) -> str | None:
    if name.endswith("/Reflectance/Reflectance_Data"):
        return neon.NAME
    if name in ("reflectance/reflectance", "radiance/radiance"):
        return "AVIRIS NetCDF"
    is_emit = "EMIT" in root.text("instrument", "sensor") or "sensor_band_parameters/wavelengths" in variables
    return EMIT if is_emit and name in ("reflectance", "radiance") else None


def _band_fields(
    variables: Mapping[str, Variable], root: Attributes, name: str, axis: int, notes: list[str]
) -> Fields:
    cube = variables[name]
    bands, lists = cube.shape[axis], named.wavelength_lists(variables, name)
    for key, found in variables.items():
        on_axis = cube.dimensions and named.last_part(key) == cube.dimensions[axis] and found.is_real
        if on_axis and re.match(conventions.UNIT, found.attributes.text("units"), re.IGNORECASE):
            lists.append(found)
    for held in (cube.attributes, root):
        if len(values := held.numbers("wavelength", "wavelengths", "Wavelength", "Wavelengths")):
            lists.append(
                Variable(values, Attributes({"units": held.text("wavelength_units", "wavelength units")}))
            )
    fields = named.wavelengths(lists, bands, notes)
    for held in (root, cube.attributes):
        fields |= conventions.band_widths(held.numbers("fwhm", "FWHM"), fields)
    fields |= named.band_widths(variables, fields)
    for key, found in variables.items():
        if named.last_part(key) in ("good_wavelengths", "bbl") and found.is_real and found.size == bands:
            fields |= conventions.flagged_bands(found.values().ravel(), bands, notes)
    return fields
