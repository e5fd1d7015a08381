"""Lists of wavelengths, as text or CSV."""

import csv
import os
import re
from itertools import groupby
from typing import NamedTuple

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.errors import InputError
from hsiviewer.formats.conventions import UNIT, WAVELENGTH_NAME, are_band_numbers, are_wavelengths, nanometres
from hsiviewer.formats.envi.header import Header
from hsiviewer.formats.reading import readable
from hsiviewer.imaging.cube import MOST_BANDS

LARGEST = 4 << 20  # bytes
MOST_LINES = 3 * MOST_BANDS
MOST_WORDS = 20 * MOST_BANDS
INFRARED = 2600  # nm, where reflected light ends
NUMBER = re.compile(rf"([-+]?(?:\d[\d.,]*|[.,]\d+)(?:e[-+]?\d+)?)\s*({UNIT})?", re.IGNORECASE)
THOUSANDS_SPACE = re.compile(r"(?<=^\d)\s(?=\d{3}(?!\d))")
CENTRE_NAME = re.compile(rf"{WAVELENGTH_NAME.pattern}|cent(er|re)|\bcw", re.IGNORECASE)
OTHER_NAME = re.compile(r"fwhm|width|uncert|error|\b(min|max|start|end|lower|upper)", re.IGNORECASE)

Table = list[list[str]]


class Run(NamedTuple):
    """Numbers that follow one another down a column or along a row."""

    title: str  # the words before them
    cells: list[str]
    end: str = ""  # the text that follows them


def read_wavelengths(path: str | os.PathLike[str], bands: int) -> Array:
    """Returns (bands,) wavelengths in nanometres, from a column or row of a text table, or an ENVI header.

    Example:
        wavelengths = hsiviewer.read_wavelengths("bands.csv", cube.shape[2])
    """
    with readable(path) as file:
        if file.stat().st_size > LARGEST:
            raise InputError(
                f"{file.name} is too large to be a list of wavelengths; choose a text or CSV file."
            )
        text = file.read_text("utf-8-sig", errors="replace")
        if "\0" in text:
            raise InputError(f"{file.name} is not plain UTF-8 text; save it as CSV UTF-8.")
        if (
            len(text.split()) > MOST_WORDS
            or sum(map(text.count, ",;|")) > MOST_WORDS
            or text.count("\n") > MOST_LINES
        ):
            raise InputError(
                f"{file.name} is too long to be a list of wavelengths, since a cube has at most "
                f"{MOST_BANDS:,} bands; choose a file with one number for each band."
            )
        if re.match(r"\s*ENVI\s*\n", text):
            header = Header(file)
            runs = [Run(header.text("wavelength units"), header.text("wavelength").replace(",", " ").split())]
        else:
            runs = _runs(_table(text, bands))
    return _choose(file.name, runs, bands)


def _table(text: str, bands: int) -> Table:
    """A comma separates cells, unless it can only be a decimal mark."""
    text = re.sub(r"=\s*(?=[\[{])", "\n", text)  # a list pasted from a header or a program
    lines = [re.sub(r"[\[\]{}]", " ", line).strip(" \xa0") for line in text.splitlines()]
    data = [line.strip() for line in lines if re.search(r"\d", line) and not line.startswith("#")]
    if marks := [mark for mark in ";\t|" if 2 * sum(mark in line for line in data) > len(data)]:
        return _split(lines, marks[0])
    spaced = [re.split(r"(?<=[\d\"])\s+(?![a-zµμ(])|\s+(?=[-+.\d\"])|\s{2,}", line) for line in lines]
    numeric = [line for line in data if not re.search(r"[a-df-z]{3}", line, re.IGNORECASE)] or data
    if 2 * sum("," in line for line in numeric) <= len(numeric):
        return spaced
    if any(re.search(r"\d,\d+ +\d+,\d", line) or re.fullmatch(r"\d+ +\d+,\d+", line) for line in numeric):
        return spaced
    table = _split(lines, ",")
    pairs = [line.split(",") for line in numeric if re.fullmatch(r"\d+(,\d+)?", line)]
    if len(pairs) == len(numeric) == bands and not are_band_numbers(
        np.array([float(pair[0]) for pair in pairs])
    ):
        titles = [row for row, line in zip(table, lines, strict=True) if line and line not in numeric]
        if not titles or len(titles[-1]) < 2:
            return [[line] for line in lines]
    return table


def _split(lines: list[str], mark: str) -> Table:
    return [
        next(csv.reader([line[: csv.field_size_limit()]], delimiter=mark, skipinitialspace=True))
        for line in lines
    ]


def _runs(table: Table) -> list[Run]:
    rows = [[THOUSANDS_SPACE.sub("", cell.strip().strip("\"'").strip()) for cell in row] for row in table]
    rows = [row for row in rows if any(row)]
    # A comment is a heading only above the first numbers.
    first = next(
        (n for n, row in enumerate(rows) if not row[0].startswith("#") and any(map(_is_number, row))), 0
    )
    rows = [row for n, row in enumerate(rows) if n == first - 1 or not row[0].startswith("#")]
    width = max(map(len, rows), default=0)
    columns = [[row[n] for row in rows if n < len(row)] for n in range(width)]
    found = []
    for cells in [*columns, *rows, [cell for row in rows for cell in row]]:
        groups = [[], *(list(group) for _, group in groupby(filter(None, cells), _is_number)), [""]]
        found += [
            Run(" ".join(before[-2:]), group, after[0])
            for before, group, after in zip(groups, groups[1:], groups[2:], strict=False)
            if _is_number(group[0])
        ]
    return found


def _is_number(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell))


def _in_nanometres(title: str, cells: list[str]) -> Array | None:
    matches = [match for cell in cells if (match := NUMBER.fullmatch(cell))]
    texts = [match[1] for match in matches]
    # With both marks, the last one is the decimal mark. With commas alone, "1,250" beside "950" is thousands.
    grouped = all(re.fullmatch(r"\d{3}(\.\d*)?|[1-9]\d?,\d{3}(\.\d*)?|\d+\.\d*", text) for text in texts)
    if grouped and any("," not in text or "." in text for text in texts):
        texts = [text.replace(",", "") for text in texts]
    elif any("," in text for text in texts):
        texts = [text.replace(".", "").replace(",", ".") for text in texts]
    try:
        values = np.array([float(text) for text in texts])
    except ValueError:
        return None
    named = re.search(rf"(?<![a-z])({UNIT}|wavenumber)", title, re.IGNORECASE)
    units = named[1] if named else (matches[0][2] or "") if matches else ""
    return nanometres(values, units) if len(values) == len(cells) and are_wavelengths(values, units) else None


def _is_orderly(values: Array) -> bool:
    """Sensors that overlap step back now and then, but widths and noise go up and down throughout."""
    return bool(abs(np.sign(np.diff(values)).sum()) >= (len(values) - 1) / 2)


def _choose(name: str, runs: list[Run], bands: int) -> Array:
    found = [
        (run, values)
        for run in runs
        if not OTHER_NAME.search(run.title) or CENTRE_NAME.search(OTHER_NAME.split(run.title)[0])
        if (values := _in_nanometres(run.title, run.cells)) is not None
    ]
    named = [
        (run, values)
        for run, values in found
        if CENTRE_NAME.search(run.title) and not OTHER_NAME.search(run.title)
    ]
    # Widths of a few nanometres can pass for micrometres, but they hardly vary.
    likely = [
        (run, v) for run, v in found if _is_orderly(v) and (v.min() < INFRARED or v.max() > 1.3 * v.min())
    ]
    for choices in (named, likely):
        if len(fitting := {v.round(3).tobytes(): v for _, v in choices if len(v) == bands}) == 1:
            return fitting.popitem()[1]
        if fitting:
            raise InputError(
                f"{name} has several lists that could be the wavelengths; head one 'wavelength'."
            )
        if any(len(values) > 1 for _, values in choices):
            run, values = max(choices, key=lambda choice: len(choice[1]))
            end = repr(run.end[:30]) if run.end else "the end"
            raise InputError(
                f"{name} lists {len(values)} wavelengths, from {run.cells[0]} up to {end}, "
                f"and the cube has {bands} bands; give one number for each band."
            )
    raise InputError(f"{name} holds no list of wavelengths; give one number for each band, in nm or µm.")
