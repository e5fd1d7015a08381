"""A campaign's results in one table and one GeoPackage."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.analysis.batch.receipt import Outcome, Receipt
from hsiviewer.analysis.export.folder import MANIFEST as EXPORT_MANIFEST
from hsiviewer.analysis.export.kinds import EXPORTS
from hsiviewer.errors import InputError
from hsiviewer.formats.vectors import Layer, merged, read_layers, write_layer
from hsiviewer.formats.writing.manifest import Manifest
from hsiviewer.formats.writing.tables import write_csv

SUMMARY = "summary.csv"
MERGED = "merged.gpkg"
DETECTIONS = EXPORTS["gpkg"].files[0]
MANIFEST = Manifest(".summary.json")


def is_damaged(file: Path) -> bool:
    """Says whether this is a GeoPackage of ours that can no longer be read."""
    ours = {**MANIFEST.read(file.parent), **EXPORT_MANIFEST.read(file.parent)}
    return file.name in (DETECTIONS, MERGED) and file.name in ours and file.exists() and not _layer_in(file)


def _layer_in(file: Path) -> Layer | None:
    try:
        return next(iter(read_layers(file)), None)
    except (InputError, OSError):
        return None


def check_summary(out: Path) -> None:
    """Raises InputError if the summary would replace a file that the user has made or edited."""
    MANIFEST.check(out, [name for name in (SUMMARY, MERGED) if not is_damaged(out / name)])


def write_summary(outcomes: Sequence[Outcome], out: Path, force: bool) -> None:
    """Without any mapped file there is no GeoPackage."""
    layers = [layer for outcome in outcomes if (layer := _detections(outcome))]
    if not force:
        check_summary(out)
    with MANIFEST.replacing(out, [SUMMARY, MERGED], force=True) as scratch:
        write_csv(scratch / SUMMARY, _table(outcomes))
        if layers:
            write_layer(scratch / MERGED, "detections", merged(layers))


def _table(outcomes: Sequence[Outcome]) -> dict[str, Array]:
    def column(name: str, dtype: type = object) -> Array:
        return np.array([getattr(outcome, name) for outcome in outcomes], dtype)

    return {
        "file": column("file"),
        "folder": np.array([outcome.folder.name for outcome in outcomes], object),
        "status": column("status"),
        "detections": column("detections"),
        "flagged_pixels": column("flagged_pixels"),
        "threshold": column("threshold", np.float32),
        "message": column("message"),
    }


def _detections(outcome: Outcome) -> Layer | None:
    receipt = Receipt.of(outcome.folder)
    # A failed file's folder may still hold an earlier recipe's results.
    if outcome.status == "failed" or receipt is None or not receipt.has_map:
        return None
    layer = _layer_in(outcome.folder / DETECTIONS) if DETECTIONS in receipt.exported else None
    if layer is None:
        return None
    origin = {"file": str(outcome.file), "folder": outcome.folder.name}
    columns = {field: np.full(len(layer.outlines), text, object) for field, text in origin.items()}
    return replace(layer, columns={**columns, **layer.columns})
