"""A campaign's results in one table and one GeoPackage."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.analysis.batch.receipt import Outcome, Receipt
from hsiviewer.analysis.export.export import EXPORTS
from hsiviewer.analysis.export.export import MANIFEST as EXPORT_MANIFEST
from hsiviewer.errors import InputError
from hsiviewer.formats.georeferencing import reprojected
from hsiviewer.formats.vectors import LONGITUDE_LATITUDE, Layer, read_layers, write_layer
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
            write_layer(scratch / MERGED, "detections", _merged(layers))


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


def _merged(layers: Sequence[Layer]) -> Layer:
    """In the layers' own coordinate system if they share one, and otherwise in longitude and latitude."""
    names = list(dict.fromkeys(name for layer in layers for name in layer.columns))
    crs = layers[0].crs
    if any(layer.crs != crs for layer in layers):
        crs = LONGITUDE_LATITUDE
        names = [name for name in names if name not in ("x", "y")]
    columns = {name: _column(name, layers) for name in names}
    return Layer(np.concatenate([_outlines_in(crs, layer) for layer in layers]), columns, crs)


def _column(name: str, layers: Sequence[Layer]) -> Array:
    """It is blank for the layers that lack it."""
    kind = next(layer.columns[name].dtype.kind for layer in layers if name in layer.columns)
    blank = {"O": np.array("", object), "M": np.datetime64("NaT")}.get(kind, np.nan)
    return np.concatenate([layer.columns.get(name, np.full(len(layer.outlines), blank)) for layer in layers])


def _outlines_in(crs: str | None, layer: Layer) -> Array:
    try:
        return np.asarray(reprojected(layer.outlines, layer.crs, crs))
    except ValueError:  # its map is not of the Earth, so its rows go without outlines
        return np.full(len(layer.outlines), None)
