"""Habits of real files that hold whatever the format."""

import re
from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.errors import InputError
from hsiviewer.imaging.fill import FEW_BANDS
from hsiviewer.imaging.maps.georeference import Georeference
from hsiviewer.imaging.scan import NoData

Fields = dict[str, Any]  # arguments of Cube, with only those that the file gives

NANOMETRES_IN = {
    "nm": 1,
    "nano": 1,
    "um": 1e3,
    "µ": 1e3,
    "μ": 1e3,
    "micro": 1e3,
    "mm": 1e6,
    "milli": 1e6,
    "angs": 0.1,
}
WAVENUMBER = ("wavenumber", "cm-1", "1/cm")
SHORTEST = 150  # nm, in the ultraviolet
LONGEST = 30_000  # nm, in the thermal infrared
FIRST_CENTRE = 300  # nm; a smaller whole number in a band's name counts bands
UNIT = r"(?:nm|nanomet[a-z]*|[uµμ\ufffd]m|micro[a-z]*|angstrom[a-z]*)(?![a-z])"
WAVELENGTH_NAME = re.compile(r"wave|wav_?l|lambda|(?<![a-z])wv?l", re.IGNORECASE)
NAMED_WAVELENGTH = re.compile(rf"(?<![\d.])(\d+\.?\d*(?:e[-+]?\d+)?)[\s_]*({UNIT})", re.IGNORECASE)
BARE_WAVELENGTH = re.compile(r"(?:(?:^|,)\s*(\d+\.?\d*)|\(\s*(\d+\.\d+)\s*\))\s*(?=,|$)")
WORDED_NUMBER = re.compile(r"(?:^|,)[^,]*?[a-z][ _:=-]*(\d+(?:\.\d+)?)\s*(?=,|$)", re.IGNORECASE)
SYSTEM_TEXT = re.compile(r"\s*(\w+:\w+\s*$|\w+\s*\[|\+(proj|init=epsg)|urn:ogc:|WGS ?84\s*$)", re.IGNORECASE)


def numbers_in(text: str) -> Array:
    """A list with any brackets and separators; empty if it holds anything but numbers."""
    try:
        return np.array([float(item) for item in re.findall(r"[^\s,;{}\[\]()]+", text)])
    except ValueError:
        return np.zeros(0)


def are_band_numbers(values: Array) -> bool:
    """Perhaps with some bands removed."""
    return bool(values[0] < SHORTEST and (values % 1 == 0).all() and (np.diff(values) > 0).all())


def are_wavelengths(values: Array, units: str = "") -> bool:
    """For numbers that nothing names as wavelengths."""
    if not len(values) or not np.isfinite(values).all() or (not units and are_band_numbers(values)):
        return False
    found = nanometres(values, units)
    return found is not None and bool(found.min() >= SHORTEST and found.max() <= LONGEST)


def are_named_centres(values: Array) -> bool:
    """Says whether the numbers in names like Band_503 are wavelengths. Consecutive ones count bands."""
    if len(values) < 2 or not FIRST_CENTRE <= values.min() <= values.max() <= LONGEST:
        return False
    return bool((values % 1).any() or np.median(np.abs(np.diff(values))) > 1)


def axes_notes(shape: tuple[int, ...]) -> list[str]:
    """For a file that does not say which of its axes holds the bands."""
    rows, cols, bands = shape
    if not (cols == bands != rows or 2 * rows < min(cols, bands) > 500):
        return []
    return [f"The array was read as {rows} rows of {bands} bands. If its bands come first, move them last."]


def nanometres(values: Array, units: str = "") -> Array | None:
    """None if the values are not wavelengths. Without a known unit, small values are micrometres."""
    units = units.strip().lower()
    if units in ("index", "ghz", "mhz") or not (np.abs(values).max() < 1e30 and values.max() > 0):
        return None
    if units.startswith(WAVENUMBER):
        return 1e7 / values if values.min() > 1e-3 else None
    factor = next((factor for prefix, factor in NANOMETRES_IN.items() if units.startswith(prefix)), None)
    if factor is None or not 100 <= values.max() * factor <= 1e6:  # the unit is often left stale
        if np.array_equal(values - values[0], np.arange(len(values))) and values[0] <= 1:
            return None  # band numbers
        factor = 1e9 if values.max() < 1e-3 else 1e3 if values.max() < 100 else 1
    return values * factor


def listed_wavelengths(values: Array, units: str, bands: int, notes: list[str]) -> Fields:
    if values.size != bands:
        if values.size:
            notes.append(f"The file lists {values.size} wavelengths for {bands} bands, so they were ignored.")
        return {}
    found = nanometres(values.ravel().astype(float), units)
    if found is not None and not units and found.max() != values.max():
        notes.append("The wavelengths are too small to be nanometres, so their unit was inferred.")
    return {} if found is None else {"wavelengths": found}


def named_wavelengths(names: str, bands: int) -> Fields:
    """From band names between commas, such as "Band 1 (412.5 Nanometers)", "Band_412" or "412.5"."""
    if len(named := NAMED_WAVELENGTH.findall(names)) == bands:
        return listed_wavelengths(np.array([float(value) for value, _ in named]), named[0][1], bands, [])
    bare = np.array([float("".join(match)) for match in BARE_WAVELENGTH.findall(names)])
    if are_wavelengths(bare):
        return listed_wavelengths(bare, "", bands, [])
    worded = np.array([float(number) for number in WORDED_NUMBER.findall(names)])
    return listed_wavelengths(worded, "nm", bands, []) if are_named_centres(worded) else {}


def band_widths(widths: Array, fields: Fields, units: str = "") -> Fields:
    """Returns the widths in nanometres, if there is one for each of the wavelengths in `fields`."""
    centres = fields.get("wavelengths")
    widths = widths.ravel().astype(float)
    known = (widths > 0) & (widths < LONGEST)
    if centres is None or len(widths) not in (1, len(centres)) or not known.any():
        return {}
    # Unused bands are often given a width of 0.
    widths = np.interp(np.arange(len(centres)), np.flatnonzero(known), widths[known])
    units = units.strip().lower()
    if units.startswith(WAVENUMBER):
        return {"band_widths": widths * centres**2 / 1e7}
    if units.startswith("angs"):
        return {"band_widths": widths / 10}
    # Files mix their units, so the size of the numbers decides: no band is far narrower than the spacing.
    spacing = np.median(np.abs(np.diff(centres))) if len(centres) > 1 else centres[0]
    for _ in range(3):
        if np.median(widths) < spacing / 10 and (1e3 * widths < centres).all():
            widths = widths * 1e3
    return {"band_widths": widths}


def flagged_bands(good: Array, bands: int, notes: list[str]) -> Fields:
    """From a list with 0 for each bad band."""
    if good.size and (good.size != bands or not good.any()):
        notes.append(
            f"The bad-band list passes {np.count_nonzero(good)} of {good.size} bands, "
            f"and the cube has {bands}, so it was ignored."
        )
        return {}
    return {} if good.all() else {"flagged_bands": tuple(np.flatnonzero(good == 0).tolist())}


def calibration(name: str, gains: Array, offsets: Array, scale: float, bands: int) -> Fields:
    """For values that are (stored · gain + offset) / scale. Each list may be empty, or one number for all."""
    if len(gains) not in (0, 1, bands) or len(offsets) not in (0, 1, bands):
        raise InputError(
            f"{name} lists {len(gains)} gains and {len(offsets)} offsets for {bands} bands; correct them."
        )
    with np.errstate(all="ignore"):
        gains = np.resize(gains if len(gains) else 1.0, bands) / scale
        offsets = np.resize(offsets, bands) / scale
    if not (np.abs([*gains, *offsets]) < 1e30).all() or not gains.any():
        raise InputError(f"{name} has a gain, offset or scale factor that is 0 or not finite; correct it.")
    if offsets.any():
        return {"gains": gains, "offsets": offsets}
    return {} if (gains == 1).all() else {"gains": gains}


def no_data(declared: Sequence[float | None], bands: int, footprint: Array | None = None) -> NoData:
    """Borders filled with 0 or −9999 often go undeclared, and no real spectrum is that in every band."""
    # Some writers give every float variable a fill of NaN unasked, which says nothing of its borders.
    values = [value for value in declared if value is not None and value == value]
    usual = (0, -9999) if bands > FEW_BANDS else (-9999,)
    return reduce(NoData.with_value, values, NoData((), () if values else usual, footprint, undeclared=True))


def is_in_degrees(geotransform: Sequence[float]) -> bool:
    """Says whether a grid could be in longitude and latitude. Its corner may lie just beyond a pole."""
    x, x_per_col, _, y, _, y_per_row = map(abs, geotransform)
    return x <= 360 + x_per_col and y <= 90 + y_per_row and max(x_per_col, y_per_row) <= 90


def georeference(geotransform: Sequence[float], crs: Any, notes: list[str]) -> Georeference | None:
    """Returns None if the six numbers place nothing. `crs` is a code, WKT, a PROJ string or a CRS."""
    from rasterio import Env
    from rasterio.crs import CRS

    numbers = tuple(map(float, geotransform))
    if len(numbers) != 6 or not (np.abs(numbers) < 1e15).all() or numbers == (0, 1, 0, 0, 0, 1):
        return None
    if not abs(numbers[1] * numbers[5] - numbers[2] * numbers[4]) > 1e-30:
        return None
    if isinstance(crs, str) and not SYSTEM_TEXT.match(crs):  # GDAL would take it for a file or an address
        return Georeference(numbers, None)
    try:
        with Env():
            system = CRS.from_user_input(crs)
            if not (system.is_projected or system.is_geographic):
                return Georeference(numbers, None)
            code = system.to_epsg()
            named = f"EPSG:{code}" if code else str(system.to_wkt())
    except ValueError:
        return Georeference(numbers, None)
    if system.is_geographic and not is_in_degrees(numbers):
        notes.append(
            f"The file calls its coordinates degrees, but no place lies at {numbers[0]:.10g}, "
            f"{numbers[3]:.10g}, so the map has no coordinate system; give the file its real projection."
        )
        return Georeference(numbers, None)
    return Georeference(numbers, named)
