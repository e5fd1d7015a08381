"""The hidden record of the findings in an export, by which a later export knows what it would erase."""

import csv
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from hsiviewer.analysis.review.review import Review
from hsiviewer.errors import InputError
from hsiviewer.formats.vectors import read_layers
from hsiviewer.formats.writing.manifest import WouldLoseWork

RECORD = ".findings.json"
REVIEWS = TypeAdapter(tuple[Review, ...])


def write_record(folder: Path, reviews: Iterable[Review]) -> None:
    (folder / RECORD).write_bytes(REVIEWS.dump_json(tuple(reviews)))


def exported_reviews(folder: Path) -> tuple[Review, ...]:
    """Returns the findings that the export in this folder holds, if there is one."""
    try:
        return REVIEWS.validate_json((folder / RECORD).read_bytes())
    except (OSError, ValidationError):
        return _from_tables(folder)


def check_none_lost(folder: Path, reviews: Sequence[Review]) -> None:
    """Raises WouldLoseWork if the export in this folder holds findings that are not among these."""
    contents = {_content(review) for review in reviews}
    ids = {review.id for review in reviews}
    lost = sum(old.id not in ids and _content(old) not in contents for old in exported_reviews(folder))
    if lost:
        findings = "1 reviewed object" if lost == 1 else f"{lost:,} reviewed objects"
        raise WouldLoseWork(f"The export in {folder} holds {findings} that the new one lacks", "the old one")


def _content(review: Review) -> tuple[object, ...]:
    """Release 0.2 exported no identities, so findings are known by what they say too."""
    return review.row, review.col, review.verdict, review.note


def _from_tables(folder: Path) -> tuple[Review, ...]:
    """Release 0.2 kept no record, so its verdicts are read from its tables."""
    try:
        return tuple(
            Review(row=int(row["row"]), col=int(row["col"]), verdict=row["verdict"], note=row["note"])
            for row in _rows(folder)
            if row["verdict"] or row["note"]
        )
    except (OSError, LookupError, ValueError, TypeError, InputError, csv.Error):
        return ()  # there is no table, or it is not as we wrote it and so is never overwritten


def _rows(folder: Path) -> Sequence[Mapping[str, Any]]:
    if (table := folder / "detections.csv").exists():
        with table.open(newline="", encoding="utf-8") as file:
            return list(csv.DictReader(file))
    if not (package := folder / "detections.gpkg").exists():
        return []
    columns = read_layers(package)[0].columns
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
