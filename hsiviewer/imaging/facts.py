"""A cube in words: what its file says, and what was chosen where it is silent."""

import math
import re

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.imaging.cube import MAIN_FILES, Cube, band_ranges
from hsiviewer.imaging.maps.georeference import Georeference
from hsiviewer.imaging.maps.swath import Swath
from hsiviewer.imaging.mends import Mends


def facts(cube: Cube) -> dict[str, str]:
    """Returns the facts as plain text, by label. The first call reads the whole cube."""
    rows, cols, bands = cube.shape
    found = {
        "Files": _files(cube),
        "Folder": str(cube.files[0].parent.resolve()) if cube.files else "",
        "Format": cube.format,
        **cube.details,
        "Size": f"{rows} rows × {cols} columns × {bands} bands",
        "Sample type": cube.samples.dtype.name,
        "Value range": _value_range(cube),
        "Units": cube.units or "not given",
        "Scale": _scale(cube),
        "No-data": _no_data(cube),
        "Wavelengths": "not given" if cube.wavelengths is None else f"{_span(cube.wavelengths)} nm",
        "Band widths": "" if cube.band_widths is None else f"{_span(cube.band_widths)} nm",
        "Bad bands": band_ranges(cube.bad_bands) or "none",
        "Valid pixels": f"{np.count_nonzero(cube.valid_mask()):,} of {rows * cols:,}",
        **(_map(cube.georeference) if cube.georeference else {"Map": "none"}),
        "Truth pixels": "" if cube.truth is None else f"{np.count_nonzero(cube.truth):,}",
        "Corrections": _mends(cube.mends),
    }
    return {label: text for label, text in found.items() if text}


def _files(cube: Cube) -> str:
    names = ", ".join(path.name for path in cube.files[:MAIN_FILES]) or cube.name
    more = len(cube.files) - MAIN_FILES
    return f"{names} and {more} more" if more > 0 else names


def _span(values: Array) -> str:
    low = values.min() + 0
    high = values.max() + 0
    return f"{low:.6g}" if low == high else f"{low:.6g} to {high:.6g}"


def _value_range(cube: Cube) -> str:
    found = cube.scan()
    good = cube.good_bands
    if not len(good):
        return "no band holds data that varies"
    span = _span(cube.calibrated(np.array([found.low[good], found.high[good]]), good))
    return f"{span}, before the references are applied" if cube.references else span


def _scale(cube: Cube) -> str:
    if cube.references:
        numerator = "(raw − dark)" if cube.mends.dark else "raw"
        denominator = "(white − dark)" if cube.mends.dark else "white"
        return f"{numerator} / {denominator}" if cube.mends.white else "raw − dark"
    if cube.gains is None:
        return "as stored"
    return f"stored × {_span(cube.gains)}" + ("" if cube.offsets is None else f" + {_span(cube.offsets)}")


def _no_data(cube: Cube) -> str:
    rules = [f"{value:.10g} in any band" for value in cube.no_data.sample]
    rules += [
        f"{value:.10g} in every band" for value in cube.no_data.pixel if value not in cube.no_data.sample
    ]
    rules += [f"{value:.10g} as undeclared fill" for value in cube.scan().fills]
    if cube.samples.dtype.kind == "f":
        rules.append("NaN, infinite or beyond ±1e30")
    if cube.no_data.footprint is not None:
        rules.append(f"{np.count_nonzero(~cube.no_data.footprint):,} masked pixels")
    return "; ".join(rules) or "none"


def _map(place: Georeference) -> dict[str, str]:
    _, x_per_col, x_per_row, _, y_per_col, y_per_row = place.geotransform
    size = f"{math.hypot(x_per_col, y_per_col):.6g} × {math.hypot(x_per_row, y_per_row):.6g} {place.unit}"
    turn = math.degrees(math.atan2(y_per_col, x_per_col))
    named = re.search(r'"([^"]*)"', place.crs or "")  # WKT starts with its name
    system = named[1] if named else place.crs or "unknown coordinate system"
    return {
        "Map": system + (", as a swath that is placed pixel by pixel" if isinstance(place, Swath) else ""),
        "Map cell size" if isinstance(place, Swath) else "Pixel size": size
        + (f", turned by {turn:.4g}°" if turn else ""),
        "Geotransform": ", ".join(f"{number + 0:.12g}" for number in place.geotransform),
    }


def _mends(mends: Mends) -> str:
    made = {
        f"no-data value {mends.no_data or 0:.10g}": mends.no_data is not None,
        "a mask": mends.masked is not None,
        f"bad bands {band_ranges(sorted(set(mends.bad_bands)))}": bool(mends.bad_bands),
        "wavelengths": mends.wavelengths is not None,
        **{f"{kind} reference {path.name}": True for kind, path in mends.references.items()},
    }
    return "; ".join(text for text, given in made.items() if given)
