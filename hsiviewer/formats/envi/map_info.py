"""The map position in an ENVI header.

GDAL knows ENVI's projections, but it guesses at datums and misreads units and rotations. So it is asked only
for the projection, and the rest is read here.
"""

import math
import re
import tempfile
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hsiviewer.formats.conventions import georeference, is_in_degrees, numbers_in
from hsiviewer.formats.envi.datums import datum_code
from hsiviewer.formats.envi.header import Header
from hsiviewer.imaging.maps.georeference import Georeference

NOT_UNDERSTOOD = "The file's 'map info' could not be understood, so the scene has no map position."
CURE = "correct 'map info', or add a 'coordinate system string'"
OPTION = re.compile(r"(units|rotation)\b\W*(.*)", re.IGNORECASE)
DEGREES_IN = {"deg": 1, "min": 1 / 60, "sec": 1 / 3600, "rad": 180 / math.pi}
FOOT = 0.3048
SURVEY_FOOT = 1200 / 3937
METRES_IN = {"met": 1, "km": 1000, "kil": 1000, "fee": FOOT, "foo": FOOT, "ft": FOOT, "us": SURVEY_FOOT}
METRES_IN |= {"yar": 0.9144, "mil": 1609.344, "nau": 1852}
UNIT_NAMES = {FOOT: "foot", SURVEY_FOOT: "US survey foot"}
WGS84_AXES = 6378137, 6356752.3
OTHER_BODY = 0.01  # no ellipsoid of the Earth differs from WGS 84 by this share


class _Unknown(Exception):
    """The header leaves its coordinate system in doubt, for the reason given."""


def read_georeference(header: Header, notes: list[str]) -> Georeference | None:
    if not (info := header.text("map info")):
        return None
    try:
        geotransform = geotransform_in(info)
    except ValueError:
        notes.append(NOT_UNDERSTOOD)
        return None
    items = [" ".join(item.split()) for item in info.split(",")]
    options = {found[1].lower(): found[2].lower() for item in items if (found := OPTION.fullmatch(item))}
    units = options.get("units", "")
    items = [item for item in items if item and not OPTION.fullmatch(item)]
    try:
        crs = _stated_system(header, units) or _named_system(header, items, units, notes)
        angle = _factor(DEGREES_IN, units)
        if crs and crs.is_geographic:
            geotransform = tuple(number * (angle or 1) for number in geotransform)
        elif crs and angle and is_in_degrees(geotransform):
            raise _Unknown("names a projection, but gives its position in degrees")
    except _Unknown as cause:
        notes.append(f"The header {cause}, so the map has no coordinate system; {CURE}.")
        crs = None
    return georeference(geotransform, crs, notes)


def geotransform_in(info: str) -> tuple[float, ...]:
    """Raises ValueError if this `map info` makes no sense."""
    tie_col, tie_row, x, y, width, height = numbers = [float(item) for item in info.split(",")[1:7]]
    # NEON puts the angle last, without its name.
    rotation = re.search(
        r"(?:rotation\W*?|units\W+\w+\s*,\s*)([-+]?[\d.]+(?:e[-+]?\d+)?)", info, re.IGNORECASE
    )
    turn = math.radians(float(rotation[1])) if rotation else 0.0
    if not (all(map(math.isfinite, numbers)) and width and height):
        raise ValueError(info)
    x_per_col = width * math.cos(turn)
    x_per_row = height * math.sin(turn)
    y_per_col = width * math.sin(turn)
    y_per_row = -height * math.cos(turn)
    if abs(turn) == math.pi:  # this is how GDAL writes a grid whose rows run north
        x_per_col = width
        x_per_row = y_per_col = 0
    x -= (tie_col - 1) * x_per_col + (tie_row - 1) * x_per_row
    y -= (tie_col - 1) * y_per_col + (tie_row - 1) * y_per_row
    return x, x_per_col, x_per_row, y, y_per_col, y_per_row


def _factor(table: Mapping[str, float], units: str) -> float | None:
    return next((factor for prefix, factor in table.items() if units.startswith(prefix)), None)


def _stated_system(header: Header, units: str) -> Any:
    """Returns the system of the header's WKT, whose own unit stands, or None."""
    from rasterio import Env
    from rasterio.crs import CRS

    try:
        with Env():
            crs = CRS.from_wkt(" ".join(header.text("coordinate system string").split()))
    except ValueError:
        return None
    metres = _factor(METRES_IN, units) or 1
    if (
        crs.is_projected
        and metres != 1
        and not math.isclose(metres, crs.linear_units_factor[1], rel_tol=1e-4)
    ):
        raise _Unknown(f"gives its position in {units}, which is not the unit of its coordinate system")
    return crs if crs.is_projected or crs.is_geographic else None


def _named_system(header: Header, items: list[str], units: str, notes: list[str]) -> Any:
    """Returns the system that `map info` and `projection info` name, or None if they claim none."""
    from rasterio import Env
    from rasterio.crs import CRS

    name = items[0].upper()
    if name.startswith(("ARBITRARY", "PIXEL")):
        return None
    parameters = [item.strip() for item in header.text("projection info").split(",")]
    with Env():
        if name.startswith("STATE PLANE"):
            system = _projection(items[:8], [])
        elif name.startswith("GEOGRAPHIC"):
            return CRS.from_dict(_datum(items[7:], parameters, notes))
        else:
            if name == "UTM":
                system = _projection([*items[:8], _hemisphere(items[8:]), "WGS-84"], [])
            else:
                numbers = [item for item in parameters if len(numbers_in(item))]
                system = _projection(items[:7], [*numbers, "WGS-84", "unnamed"])
            system["base_crs"] = _datum(items[9 if name == "UTM" else 7 :], parameters, notes)
        return _in_units(system, units, notes)


def _hemisphere(items: list[str]) -> str:
    given = items[0].upper() if items else ""
    if len(given) == 1:  # some cameras write the latitude band; S is both a northern band and short for South
        return "North" if given >= "N" and given != "S" else "South"
    if given not in ("NORTH", "SOUTH"):
        raise _Unknown("does not say whether its UTM zone is North or South")
    return given.capitalize()


def _datum(items: list[str], parameters: list[str], notes: list[str]) -> dict[str, Any]:
    """Returns the geographic system, as PROJJSON. `projection info` lists the ellipsoid's axes first."""
    from rasterio.crs import CRS

    # The last name in 'projection info' is the projection's own.
    names = [item for item in parameters if item and not len(numbers_in(item)) and not OPTION.fullmatch(item)]
    name = next((item for item in [*items, *names[:-1]] if not len(numbers_in(item))), "")
    axes = numbers_in(" ".join(parameters[1:3]))
    has_axes = len(axes) == 2 and 1e12 > axes[0] >= axes[1] > axes[0] / 2
    if has_axes and abs(axes[0] / WGS84_AXES[0] - 1) > OTHER_BODY:
        return dict(CRS.from_dict(proj="longlat", a=axes[0], b=axes[1]).to_dict(projjson=True))
    code = datum_code(name)
    if not name and (not has_axes or abs(axes - WGS84_AXES).max() < 1):
        notes.append("The header names no datum, so WGS 84 was assumed.")
        code = 4326
    if code is None:
        raise _Unknown(f"names the datum {name!r:.60}, which is not known" if name else "names no datum")
    return dict(CRS.from_epsg(code).to_dict(projjson=True))


def _in_units(system: dict[str, Any], units: str, notes: list[str]) -> Any:
    from rasterio.crs import CRS

    def measured(metres: float) -> Any:
        unit = {"type": "LinearUnit", "name": UNIT_NAMES.get(metres, units), "conversion_factor": metres}
        frame = system["coordinate_system"]
        axes = [axis | {"unit": "metre" if metres == 1 else unit} for axis in frame["axis"]]
        unnamed = {key: value for key, value in system.items() if key != "id"} | {"name": "unknown"}
        return CRS.from_dict(unnamed | {"coordinate_system": frame | {"axis": axes}})

    metres = _factor(METRES_IN, units) or 1
    if metres != FOOT:
        return measured(metres)
    # ENVI calls both feet "Feet". A registered system is defined in only one of them.
    if (survey := measured(SURVEY_FOOT)).to_epsg() and not measured(FOOT).to_epsg():
        return survey
    if not measured(FOOT).to_epsg():
        notes.append("The header does not say which foot it means, so the international foot was assumed.")
    return measured(FOOT)


def _projection(items: list[str], parameters: list[str]) -> dict[str, Any]:
    """Returns, as PROJJSON, the projected system that GDAL reads in a header with only these fields."""
    import rasterio

    stub = "ENVI\nsamples = 1\nlines = 1\nbands = 1\ndata type = 1\ninterleave = bsq\n"
    for key, values in (("map info", items), ("projection info", parameters)):
        stub += f"{key} = {{{', '.join(values)}}}\n" if values else ""
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        Path(folder, "stub.hdr").write_text(stub, "utf-8")
        Path(folder, "stub").write_bytes(bytes(2))
        try:
            with rasterio.open(Path(folder, "stub"), driver="ENVI") as dataset:
                crs = dataset.crs
        except (rasterio.errors.RasterioError, ValueError):
            crs = None
    if not (crs and crs.is_projected):
        raise _Unknown(f"names the projection {items[0]!r:.60}, which could not be understood")
    system = crs.to_dict(projjson=True)
    return dict(system.get("source_crs", system))
