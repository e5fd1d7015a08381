"""A campaign's results in one table and one GeoPackage."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.analysis.batch.job import Outcome
from hsiviewer.analysis.export.export import EXPORTS
from hsiviewer.analysis.export.export import MANIFEST as EXPORT_MANIFEST
from hsiviewer.formats.georeferencing import reprojected
from hsiviewer.formats.vectors import LONGITUDE_LATITUDE, Layer, read_layers, write_layer
from hsiviewer.formats.writing.manifest import Manifest
from hsiviewer.formats.writing.tables import write_csv

SUMMARY, MERGED = "summary.csv", "merged.gpkg"
MANIFEST = Manifest(".summary.json")


def write_summary(outcomes: Sequence[Outcome], out: Path) -> None:
    """Without any mapped file there is no GeoPackage."""
    layers = [layer for outcome in outcomes if (layer := _detections(outcome))]
    with MANIFEST.replacing(out, [SUMMARY, MERGED]) as scratch:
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
    [name] = EXPORTS["gpkg"].files
    # A failed file's folder may still hold an earlier recipe's results.
    if outcome.status == "failed" or name not in EXPORT_MANIFEST.read(outcome.folder):
        return None
    layer = read_layers(outcome.folder / name)[0]
    origin = {"file": str(outcome.file), "folder": outcome.folder.name}
    columns = {field: np.full(len(layer.outlines), text, object) for field, text in origin.items()}
    return replace(layer, columns={**columns, **layer.columns})


def _merged(layers: Sequence[Layer]) -> Layer:
    """In the layers' own coordinate system if they share one, and otherwise in longitude and latitude."""
    names = list(dict.fromkeys(name for layer in layers for name in layer.columns))
    crs = layers[0].crs
    if any(layer.crs != crs for layer in layers):
        crs, names = LONGITUDE_LATITUDE, [name for name in names if name not in ("x", "y")]
    columns = {
        name: np.concatenate(
            [layer.columns.get(name, np.full(len(layer.outlines), np.nan)) for layer in layers]
        )
        for name in names
    }
    return Layer(np.concatenate([_outlines_in(crs, layer) for layer in layers]), columns, crs)


def _outlines_in(crs: str | None, layer: Layer) -> Array:
    try:
        return np.asarray(reprojected(layer.outlines, layer.crs, crs))
    except ValueError:  # its map is not of the Earth, so its rows go without outlines
        return np.full(len(layer.outlines), None)
