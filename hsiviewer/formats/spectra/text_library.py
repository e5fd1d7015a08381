"""Spectra as text: tables, ASD exports, ENVI plot files, and the USGS and ECOSTRESS libraries."""

import re
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.errors import InputError
from hsiviewer.formats.conventions import UNIT, are_band_numbers, are_wavelengths, nanometres
from hsiviewer.formats.spectra.cells import (
    Row,
    decimal_mark,
    is_number,
    is_text,
    not_a_number,
    numbers,
    read_lines,
    split_rows,
)
from hsiviewer.formats.spectra.curves import PERCENT, Curves, full_scale, level_of, quantity_in
from hsiviewer.formats.spectra.usgs import USGS_TITLE, read_usgs

PREAMBLE_LINES = 60
WAVELENGTH_UNIT = re.compile(rf"(?<![a-z])({UNIT}|wavenumber|cm-1)", re.IGNORECASE)
WAVELENGTH_TITLE = re.compile(
    rf"\W*((band|cent(er|re|ral))\W*)*(wave\W?(length|number)|wellenl|longueur|(lambda|λ|wave|wv?l|wvs?|cent(er|re)|x)s?([^a-z]|{UNIT})*$|{UNIT}\W*$)",
    re.IGNORECASE,
)
COUNTER_TITLE = re.compile(
    r"\W*(band|channel|index|row|id|no|unnamed)?[\W_]*(number|no|index|0)?\W*", re.IGNORECASE
)
WIDTH_TITLE = re.compile(r"\W*(fwhm|band[\W_]?width)", re.IGNORECASE)
GOOD_TITLE = re.compile(r"good[\W_]?bands?|bbl", re.IGNORECASE)
UNITS_ONLY = re.compile(
    rf"(\W|units?|{UNIT}|percent|refl(ect(ance)?)?|radiance|value|fraction|y\b)*", re.IGNORECASE
)
NO_HEADING = re.compile(r"[-=|:\s]+$|[^,;\t]*\w:(\s|$)")  # a rule, or a line such as "Sample: 12"
PLOT_COLUMN = re.compile(r"Column \d+:\s*(.*?)(~~.*)?")


@dataclass(frozen=True, eq=False)
class Column:
    title: str
    units: str
    values: Array

    @property
    def wavelengths(self) -> Array | None:
        """The values in nm, if they can be wavelengths."""
        unit = WAVELENGTH_UNIT.search(f"{self.title} {self.units}")
        units = unit[1] if unit else ""
        known = np.isfinite(self.values)
        if len(np.unique(self.values[known])) < 2 or not are_wavelengths(self.values[known], units):
            return None
        found = np.full(len(known), np.nan)
        found[known] = nanometres(self.values[known], units)
        return found


def read_text_library(file: Path) -> list[Curves]:
    lines = read_lines(file)
    if title := USGS_TITLE.fullmatch(lines[0]):
        return [read_usgs(file, " ".join(title[1].split()), lines)]
    stated = dict(re.findall(r"(?m)^(Name|X Units|Y Units):[ \t]*(.*)$", "\n".join(lines[:PREAMBLE_LINES])))
    if "X Units" in stated:  # ECOSTRESS, and the ASTER library before it, describe the sample first
        described = max(number for number, line in enumerate(lines[:PREAMBLE_LINES], 1) if ":" in line)
        lines = [""] * described + lines[described:]
    columns = _columns(file.name, lines, _upright(split_rows(lines)))
    if len(columns) == 2 and "X Units" in stated:
        columns = [
            replace(columns[0], title="wavelength", units=stated.get("X Units", "")),
            replace(columns[1], title=stated.get("Name", "").strip(), units=stated.get("Y Units", "")),
        ]
    return _curves(file, columns)


def _upright(rows: list[Row]) -> list[Row]:
    """Transposes a table that has a row for each spectrum, under a row of wavelengths."""
    data = [row for row in rows if row.is_data]
    if len(data) < 2 or not any(is_text(cell) for cell in data[1].cells[:1] + data[0].cells[:1]):
        return rows
    start = next(index for index, cell in enumerate(data[0].cells) if is_number(cell))
    named = all(is_text(row.cells[0]) for row in data[1:])
    if not start or not (named or COUNTER_TITLE.fullmatch(data[0].cells[0])):
        return rows
    turned = [list(cells) for cells in zip_longest(*(row.cells for row in data), fillvalue="")]
    return [Row(data[0].line, cells) for cells in [["wavelength", *turned[0][1:]], *turned[start:]]]


def _is_sample(row: Row) -> bool:
    """A heading may hold numbers, and so may a row of totals, but each starts with words."""
    return row.is_data and not is_text(row.cells[0])


def _columns(file: str, lines: list[str], rows: list[Row]) -> list[Column]:
    places = [index for index, row in enumerate(rows) if _is_sample(row)]
    # A title may hold a number, but only the table has rows of several.
    first = next((index for index in places if sum(map(is_number, rows[index].cells)) > 1), None)
    if first is None:
        raise InputError(f"{file} holds no spectra; give a column of wavelengths, and one for each material.")
    while first - 1 in places and len(rows[first - 1].cells) == len(rows[first].cells):
        first -= 1
    data = [rows[index] for index in places if index >= first]
    titles, units = _headings(lines, rows[:first], len(data[0].cells))
    for index, row in enumerate(rows):
        # A sample with a mistyped wavelength must not pass for a heading or a row of totals.
        inside = first < index < places[-1] and row.cells != titles
        alike = len(row.cells) == len(data[0].cells) and re.search(r"\d", row.cells[0])
        if row.is_data and not _is_sample(row) and not row.cells[0].startswith("#") and (inside or alike):
            raise not_a_number(row.cells[0], row.line, file)
    width = len(titles) or len(data[0].cells)
    if any(titles[(widest := max(len(row.cells) for row in data)) :]):
        raise InputError(
            f"{file} has {width} headings and {widest} columns; put quotes around names with separators."
        )
    for row in data:
        if any(row.cells[width:]) or (
            len(row.cells) < min(width, len(data[0].cells)) and row is not data[-1]
        ):
            raise InputError(
                f"Line {row.line} of {file} has {len(row.cells)} cells, and the table has {width} columns; "
                "check its separators and decimal marks."
            )
    decimal = decimal_mark(data)
    places = [row.line for row in data]
    cells = list(zip_longest(*(row.cells[:width] for row in data), fillvalue=""))
    return [
        Column(title, unit, numbers(list(column), places, file, decimal))
        for column, title, unit in zip(cells, titles + [""] * width, units + [""] * width, strict=False)
        if any(map(is_number, column))
    ]


def _headings(lines: list[str], above: list[Row], width: int) -> tuple[list[str], list[str]]:
    """Returns the columns' titles, and their units if those have a row of their own."""
    if lines[0].startswith("ENVI ASCII Plot File"):
        return [match[1] for line in lines if (match := PLOT_COLUMN.fullmatch(line.strip()))], []
    rows = [
        _heading_cells(lines[row.line - 1], row.cells, width)
        for row in above
        if any(row.cells[1:]) and len(row.cells) >= width - 1 and not NO_HEADING.match(lines[row.line - 1])
    ]
    if not rows:
        return [], []
    if len(rows) > 1 and all(UNITS_ONLY.fullmatch(cell) or WAVELENGTH_TITLE.match(cell) for cell in rows[-1]):
        return rows[-2], rows[-1]
    return rows[-1], []


def _heading_cells(line: str, cells: list[str], width: int) -> list[str]:
    """A heading may be a comment. Where spaces separate the columns, a name may hold single ones."""
    cells = cells[1:] if cells[0] == "#" and len(cells) > width else [cells[0].lstrip("# "), *cells[1:]]
    if len(cells) > width:
        for gap in (r"\s{2,}", r"\s+(?![\s(\[])"):
            if len(spaced := re.split(gap, line.strip("# \t"))) == width:
                return spaced
    return cells


def _curves(file: Path, columns: list[Column]) -> list[Curves]:
    good = next((column for column in columns if GOOD_TITLE.fullmatch(column.title)), None)
    widths = next((column for column in columns if WIDTH_TITLE.match(column.title)), None)
    counter = next((column for column in columns[:1] if _is_counter(column)), None)
    columns = [column for column in columns if column not in (good, widths, counter)]
    axes = _axes(file.name, columns, numbered=bool(counter and counter.title.lower() == "band"))
    spectra = [column for column in columns if column not in axes]
    if not spectra:
        raise InputError(f"{file.name} holds wavelengths but no spectra; add a column for each material.")
    found = []
    for number, column in enumerate(spectra, 1):
        before = (
            [axis for axis in axes if columns.index(axis) < columns.index(column)] if len(axes) > 1 else []
        )
        axis = before[-1] if before else axes[0] if axes else None
        values = column.values if good is None else np.where(good.values == 0, np.nan, column.values)
        name = _name(file, column.title, number, len(spectra))
        found.append(_curve(file.name, name, replace(column, values=values), axis, widths))
    return found


def _is_counter(column: Column) -> bool:
    if not COUNTER_TITLE.fullmatch(column.title) or not np.isfinite(column.values).all():
        return False
    return are_band_numbers(np.sort(column.values))


def _axes(file: str, columns: list[Column], numbered: bool) -> list[Column]:
    """Returns the columns of wavelengths. A table that counts bands, as our own exports do, needs none."""
    axes = [column for column in columns if WAVELENGTH_TITLE.match(column.title)]
    if not axes and not numbered:
        axes = [
            column for column in columns if np.array_equal(column.values, columns[0].values, equal_nan=True)
        ]
        steps = np.sign(np.diff(axes[0].values[np.isfinite(axes[0].values)]))
        if abs(steps.sum()) < 0.9 * len(steps):
            raise InputError(f"{file} has no column of wavelengths; put it first, and head it 'wavelength'.")
    if any(axis.wavelengths is None for axis in axes):
        raise InputError(
            f"The wavelengths of {file} are not all between 150 nm and 30 µm; give them in nm or µm."
        )
    return axes


def _name(file: Path, title: str, number: int, count: int) -> str:
    if "\ufffd" in title:
        raise InputError(
            f"{file.name} is not UTF-8 text, so the name {title!r} is garbled; save it as CSV UTF-8."
        )
    if not UNITS_ONLY.fullmatch(title):
        return " ".join(title.split())
    return file.stem if count == 1 else f"{file.stem} {number}"


def _curve(file: str, name: str, column: Column, axis: Column | None, widths: Column | None) -> Curves:
    # Units stand alone, or in brackets after a name. "Cotton 50%" and "Reflective tape" are only names.
    bracketed = re.search(r"[(\[]([^\d()\[\]]*|[^()\[\]]*/[^()\[\]]*)[)\]]$", column.title)
    own = column.title if UNITS_ONLY.fullmatch(column.title) else bracketed[1] if bracketed else ""
    units = f"{own} {column.units}"
    values = column.values[None]
    quantity = quantity_in(units)
    if PERCENT.search(units) and quantity != "radiance":
        values = values / 100
        quantity = "reflectance"
    elif quantity == "reflectance" and full_scale(level_of(values)) != 1:
        quantity = ""
    if axis is None:
        return Curves([name], None, values, quantity)
    wavelengths = axis.wavelengths
    assert wavelengths is not None
    placed = np.isfinite(wavelengths)
    if np.isfinite(values[0, ~placed]).any():
        raise InputError(f"{file} has values of {name} without a wavelength; fill it in, or delete the row.")
    nm = None if widths is None else (widths.values * wavelengths / axis.values)[placed]
    return Curves([name], wavelengths[placed], values[:, placed], quantity, nm)
