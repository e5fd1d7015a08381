"""HDF5 and NetCDF files: the products of known sensors, or any other cube."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from hsiviewer.formats import conventions
from hsiviewer.formats import variables as named
from hsiviewer.formats.conventions import Fields
from hsiviewer.formats.hdf5 import netcdf
from hsiviewer.formats.hdf5.band_variables import band_variables
from hsiviewer.formats.hdf5.samples import attributes_of, datasets, opened
from hsiviewer.formats.reading import first_bytes
from hsiviewer.formats.sensors import emit, neon, prisma, tanager
from hsiviewer.formats.variables import Attributes, Variable
from hsiviewer.imaging.cube import Cube

NAME = "HDF5 or NetCDF"
CLASSIC = (b"CDF\1", b"CDF\2")
SIGNATURES = (b"\x89HDF", *CLASSIC)
SUFFIXES = (".h5", ".hdf5", ".he5", ".nc", ".nc4")
# Products hold masks of cloud, land and much else, so only a name that leaves no doubt is given a meaning.
KNOWN_MASK = re.compile(
    r"(.*_)?(gt|(ground_?)?truth)(_?(map|mask))?|map|(anomaly|target)_?(map|mask)"
    r"|valid(_?(mask|pixels))?|footprint",
    re.IGNORECASE,
)
ANCILLARY = re.compile(
    r"uncert|quality|(?<![a-z])(unc|err(or)?|std|stdev|qual|qa|flags?|mask)(?![a-z])", re.I
)


def read(path: Path, variable: str | None = None) -> Cube:
    variables, root = contents(path)
    if swath := prisma.swath_in(variables):
        return prisma.read(path, variables, root, swath)
    families = band_variables(variables)
    variables = {**variables, **families}
    known = {name: _axes(variables, name) for name, found in variables.items() if found.cube_axes}
    known |= dict.fromkeys(families, (0, 1, 2))
    if not known:
        raise named.no_cube(path, variables)
    axes = {name: order or variables[name].cube_axes for name, order in known.items()}
    products = {name: product for name in axes if (product := _product(name, variables, root))}
    scenes = [name for name in axes if not ANCILLARY.search(name.rpartition("/")[2])]
    offered = axes if variable else products or scenes or axes
    name = named.choose(path, {name: variables[name].shape[axes[name][2]] for name in offered}, variable)
    found = variables[name]
    product = products.get(name)
    cube = Cube(
        found.samples(axes[name]),
        name=f"{path.name} ({variable})" if variable else path.name,
        files=(path,),
        format=product or NAME,
    )
    details = {"Variable": f"'{name}'"}
    notes: list[str] = []
    if not product:
        order = ", ".join(("rows", "columns", "bands")[role] for role in np.argsort(axes[name]))
        details["Axes"] = order if known[name] else f"taken as {order}"
        notes += [] if known[name] else conventions.axes_notes(cube.shape)
    masks = {key: mask for key, mask in variables.items() if KNOWN_MASK.fullmatch(named.last_part(key))}
    valid, truth, sources = named.masks({} if product else masks, cube.shape)
    if tanager.CUBE.fullmatch(name):
        valid = tanager.footprint(variables, name)
    fields = netcdf.packing(path, found, cube.shape[2], valid)
    fields |= _band_fields(variables, root, name, axes[name][2], notes)
    if product == neon.NAME:
        fields |= neon.fields(path, variables, name, fields.get("wavelengths"), notes)
    elif product == tanager.NAME and "/GRIDS/" in name:
        fields["georeference"] = tanager.grid(path, variables, name, notes)
    elif product == emit.NAME and not any(found.dimensions) and "location/glt_x" not in variables:
        notes.append(netcdf.NO_TABLE)
    else:
        fields["georeference"] = netcdf.map_position(variables, root, found, axes[name], notes)
    return replace(cube, truth=truth, details=details | sources, reader_notes=tuple(notes), **fields)


def contents(path: Path) -> tuple[Mapping[str, Variable], Attributes]:
    """Returns the file's variables by their paths, and its own attributes."""
    if first_bytes(path, 4) in CLASSIC:
        return netcdf.classic_contents(path)
    with opened(path, NAME) as file:
        return datasets(file, path, NAME), attributes_of(file)


def _axes(variables: Mapping[str, Variable], name: str) -> tuple[int, ...] | None:
    if tanager.CUBE.match(name) and len(variables[name].shape) == 3:
        return tanager.AXES
    return netcdf.named_axes(variables[name]) or named.evident_axes(variables, name)


def _product(name: str, variables: Mapping[str, Variable], root: Attributes) -> str | None:
    if name.endswith("/Reflectance/Reflectance_Data"):
        return neon.NAME
    if name in ("reflectance/reflectance", "radiance/radiance"):
        return "AVIRIS NetCDF"
    if tanager.CUBE.fullmatch(name) and len(variables[name].shape) == 3:
        return tanager.NAME
    if name in ("geophysical_data/Rrs", "geophysical_data/rhos") and root.text("instrument") == "OCI":
        return "PACE OCI NetCDF"
    return emit.NAME if emit.is_cube(name, variables, root) else None


def _band_fields(
    variables: Mapping[str, Variable], root: Attributes, name: str, axis: int, notes: list[str]
) -> Fields:
    cube = variables[name]
    bands = cube.shape[axis]
    # The band dimension's own variable comes first, since a file may list other wavelengths too.
    lists = [
        found
        for key, found in variables.items()
        if cube.dimensions and named.last_part(key) == cube.dimensions[axis] and found.is_real
        if re.match(conventions.UNIT, found.attributes.text("units"), re.IGNORECASE)
    ]
    lists += _listed(cube.attributes) + named.wavelength_lists(variables, name) + _listed(root)
    fields = named.wavelengths(lists, bands, notes)
    fields |= named.band_widths(variables, fields)
    for held in (root, cube.attributes):
        fields |= conventions.band_widths(held.numbers("fwhm", "FWHM"), fields)
    for key, found in variables.items():
        if named.last_part(key) in ("good_wavelengths", "bbl") and found.is_real and found.size == bands:
            fields |= conventions.flagged_bands(found.values().ravel(), bands, notes)
    return fields | conventions.flagged_bands(
        cube.attributes.numbers("good_wavelengths", "bbl"), bands, notes
    )


def _listed(held: Attributes) -> list[Variable]:
    """Returns the wavelengths among these attributes as a variable, if there are any."""
    values = held.numbers("wavelength", "wavelengths", "Wavelength", "Wavelengths")
    units = held.text("wavelength_units", "wavelengths_units", "wavelength units")
    return [Variable(values, Attributes({"units": units}))] if len(values) else []
