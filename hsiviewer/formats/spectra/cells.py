"""A text file as a grid of cells, however it separates them and writes its numbers."""

import csv
import re
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from pathlib import Path

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.errors import InputError
from hsiviewer.formats.conventions import UNIT

LARGEST = 64 << 20  # bytes
SEPARATORS = ("\t", ";", "|", ",", " ")  # of two that fit equally well, the earlier is taken
PROBED_LINES = 200
GROUPING = " '’\xa0\u202f"  # between thousands
NUMBER = re.compile(
    rf"([-+−]?(?:\d(?:[\d.,]|[{GROUPING}](?=\d{{3}}(?!\d)))*|[.,]\d+)(?:e[-+−]?\d+)?)\s*(%|{UNIT})?",
    re.IGNORECASE,
)
MISSING = re.compile(
    r"|[-–—?.]+|[-+]?(nan|inf)|#?n/?a|null|none|missing|no ?data|#\w+[/0]*[!?]", re.IGNORECASE
)
THOUSANDS = re.compile(r"-?[1-9]\d{0,2}([.,])\d{3}")
HUNDREDS = re.compile(r"-?[1-9]\d\d")
NO_DATA = -999  # this and anything lower, such as the USGS's −1.23e34, is never a measurement
ABSURD = 1e30
PLAIN_DIGITS = str.maketrans("−", "-", GROUPING)


@dataclass(frozen=True)
class Row:
    line: int  # from 1
    cells: list[str]

    @cached_property
    def is_data(self) -> bool:
        """Whether it is mostly numbers, with at least one."""
        numbers = sum(map(is_number, self.cells))
        return numbers > 0 and numbers >= sum(map(is_text, self.cells))


def read_lines(file: Path) -> list[str]:
    if file.stat().st_size > LARGEST:
        raise InputError(
            f"{file.name} is over {LARGEST >> 20} MB, too large for a library as text; split it."
        )
    text = file.read_text("utf-8-sig", errors="replace")
    if "\0" in text:
        raise InputError(
            f"{file.name} is not UTF-8 text or an ENVI library; export the spectra as text, or as CSV UTF-8."
        )
    return text.rstrip("\x1a").split("\n")


def is_number(cell: str) -> bool:
    return NUMBER.fullmatch(cell) is not None


def is_text(cell: str) -> bool:
    return not (NUMBER.fullmatch(cell) or MISSING.fullmatch(cell))


def split_rows(lines: list[str]) -> list[Row]:
    """Returns the rows that are not empty, split at whichever separator gives the most rows of numbers."""
    probed = [line for line in lines if re.search(r"\d", line)]
    probed = probed[:: len(probed) // PROBED_LINES + 1]

    separator = max(SEPARATORS, key=lambda separator: _fitting(probed, separator))
    rows = [Row(number, _split(line, separator)) for number, line in enumerate(lines, 1)]
    return [row for row in rows if any(row.cells)]


def _fitting(lines: list[str], separator: str) -> int:
    """Counts the lines that this separator turns into several numbers, and leaves no other between digits."""
    stray = re.compile(r"\d\s*[\t;|]|^[-+\d.,e]+\s+[-+]?[\d.]", re.IGNORECASE)
    rows = (_split(line, separator) for line in lines)
    return sum(
        sum(map(is_number, cells)) > 1 and not any(stray.search(cell) and is_text(cell) for cell in cells)
        for cells in rows
    )


def _split(line: str, separator: str) -> list[str]:
    line = line[: csv.field_size_limit() * 8]
    if separator == " ":
        line = " ".join(line.split())
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:  # a cell longer than any name or number
        return [line]
    return [cell.strip().removeprefix("'") for cell in cells]


def numbers(cells: list[str], lines: list[int], file: str, decimal: str | None) -> Array:
    """Returns the values of one column, with NaN for no-data. A percent sign divides by 100."""
    try:
        if decimal != ".":
            raise ValueError
        values = np.array(cells, float)
    except ValueError:
        values = np.array(
            [_number(cell, line, file, decimal) for cell, line in zip(cells, lines, strict=True)]
        )
    return np.where((values > NO_DATA) & (values < ABSURD), values, np.nan)


def decimal_mark(rows: list[Row]) -> str | None:
    """Returns the mark that the file's numbers prove, or None if all could as well be grouped thousands."""
    seen = ""
    for cell in (cell for row in rows for cell in row.cells):
        if (match := NUMBER.fullmatch(cell)) and (marks := re.findall(r"[.,]", match[1])):
            if len(set(marks)) == 1 and len(marks) > 1:
                return "." if marks[0] == "," else ","
            if not THOUSANDS.fullmatch(match[1]):
                return str(marks[-1])
            seen = marks[0]
    if seen == ".":  # 1.564 beside 949 in one column is more likely 1,564
        columns = zip_longest(*(row.cells for row in rows), fillvalue="")
        mixed = any(
            any(map(THOUSANDS.fullmatch, cells)) and any(map(HUNDREDS.fullmatch, cells)) for cells in columns
        )
        return None if mixed else "."
    return None if seen else "."


def _number(cell: str, line: int, file: str, decimal: str | None) -> float:
    if MISSING.fullmatch(cell):
        return np.nan
    fault = f"Line {line} of {file} has {cell[:30]!r}"
    if not (match := NUMBER.fullmatch(cell)):
        raise not_a_number(cell, line, file)
    text = match[1].translate(PLAIN_DIGITS)
    if decimal is None and THOUSANDS.fullmatch(text):
        raise InputError(
            f"{fault}, which could be decimals or thousands; save it with decimal points and no grouping."
        )
    grouping = "." if decimal == "," else ","
    if grouping in text and not re.fullmatch(
        rf"[-+]?[1-9]\d{{0,2}}([{grouping}]\d{{3}})+([{decimal}]\d*)?", text
    ):
        raise InputError(f"{fault}, and other numbers use {decimal!r} for decimals; use one mark throughout.")
    try:
        return float(text.replace(grouping, "").replace(",", ".")) / (100 if match[2] == "%" else 1)
    except ValueError:
        raise not_a_number(cell, line, file) from None


def not_a_number(cell: str, line: int, file: str) -> InputError:
    return InputError(f"Line {line} of {file} has {cell[:30]!r} where a number should be; correct it.")
