"""The kinds of file that an export can hold."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from hsiviewer.analysis.export.contents import MASK_NO_DATA, Contents
from hsiviewer.analysis.export.figure import figure
from hsiviewer.analysis.export.legend import Legend
from hsiviewer.analysis.export.report import write_report
from hsiviewer.errors import InputError
from hsiviewer.formats.envi.writer import holds_grid, write_envi
from hsiviewer.formats.vectors import Layer, write_layer
from hsiviewer.formats.writing.kml import write_kml
from hsiviewer.formats.writing.rasters import write_geotiff, write_png, write_rgba_geotiff
from hsiviewer.formats.writing.tables import spectra_columns, write_csv
from hsiviewer.imaging.cube import Cube
from hsiviewer.imaging.maps.georeference import Georeference

LAYER = "detections"


@dataclass(frozen=True)
class Export:
    label: str
    files: tuple[str, ...]
    write: Callable[[Path, Contents], None]  # given the path of the first file
    default: bool = False
    applies: Callable[[Cube], bool] = lambda cube: True
    needs: str = ""  # what a cube lacks if it does not apply


def _score_name(contents: Contents) -> str:
    return f"{contents.result.method.detector.name} score"


def _scores_geotiff(path: Path, contents: Contents) -> None:
    write_geotiff(path, contents.result.scores, np.nan, _score_name(contents), contents.place)


def _scores_envi(path: Path, contents: Contents) -> None:
    write_envi(path, contents.result.scores, np.nan, contents.place, {"band names": [_score_name(contents)]})


def _mask_geotiff(path: Path, contents: Contents) -> None:
    write_geotiff(path, contents.mask, MASK_NO_DATA, "anomaly", contents.place)


def _mask_envi(path: Path, contents: Contents) -> None:
    classes = {
        "file type": "ENVI Classification",
        "classes": 2,
        "class names": ["Unclassified", "Anomaly"],
        "class lookup": [0, 0, 0, 240, 249, 33],
        "band names": ["anomaly"],
    }
    write_envi(path, contents.mask, MASK_NO_DATA, contents.place, classes)


def _overlay_png(path: Path, contents: Contents) -> None:
    picture = contents.picture
    if contents.legend:
        picture = Legend.of(contents.overlay, contents.result.method.detector.title).below(picture)
    write_png(path, picture)


def _overlay_geotiff(path: Path, contents: Contents) -> None:
    write_rgba_geotiff(path, contents.picture, contents.place)


def _figure(path: Path, contents: Contents) -> None:
    write_png(path, figure(contents.base, contents.objects, contents.result.method.detector.title))


def _table(path: Path, contents: Contents) -> None:
    write_csv(path, contents.objects.columns)


def _geopackage(path: Path, contents: Contents) -> None:
    write_layer(path, LAYER, contents.objects.layer)


def _in_degrees(path: Path, contents: Contents) -> None:
    write_in_degrees(path, contents.objects.layer, contents.objects.name)


def write_in_degrees(path: Path, layer: Layer, title: str) -> None:
    """Writes GeoJSON or KML, in which the x and y of another coordinate system would mislead."""
    columns = {name: column for name, column in layer.columns.items() if name not in ("x", "y")}
    if path.suffix == ".kml":
        write_kml(path, title, replace(layer, columns=columns))
    else:
        write_layer(path, LAYER, replace(layer, columns=columns))


def _spectra(path: Path, contents: Contents) -> None:
    write_csv(path, spectra_columns(contents.result.cube, contents.spectra))


def _envi(label: str, name: str, write: Callable[[Path, Contents], None]) -> Export:
    # It is named apart from the GeoTIFF, for which ENVI would take the header too.
    files = f"{name}-envi.img", f"{name}-envi.hdr"
    needs = "a grid that is north-up or has square pixels"
    return Export(label, files, write, applies=lambda cube: holds_grid(cube.georeference), needs=needs)


def _mapped(label: str, name: str) -> Export:
    def applies(cube: Cube) -> bool:
        return is_on_earth(cube.georeference, cube.shape)

    return Export(label, (name,), _in_degrees, applies=applies, needs="a coordinate system")


def is_on_earth(place: Georeference | None, shape: tuple[int, ...]) -> bool:
    return bool(place and place.longitude_latitude(shape[0] // 2, shape[1] // 2))


EXPORTS: dict[str, Export] = {
    "scores": Export("Scores as GeoTIFF", ("scores.tif",), _scores_geotiff, default=True),
    "scores-envi": _envi("Scores as ENVI", "scores", _scores_envi),
    "mask": Export("Mask as GeoTIFF", ("mask.tif",), _mask_geotiff, default=True),
    "mask-envi": _envi("Mask as ENVI classification", "mask", _mask_envi),
    "overlay": Export("Overlay as PNG", ("overlay.png",), _overlay_png, default=True),
    "overlay-tif": Export("Overlay as GeoTIFF", ("overlay.tif",), _overlay_geotiff),
    "figure": Export("Figure for a slide", ("figure.png",), _figure),
    "csv": Export("Objects as CSV", ("detections.csv",), _table, default=True),
    "gpkg": Export("Outlines as GeoPackage", ("detections.gpkg",), _geopackage, default=True),
    "geojson": _mapped("Outlines as GeoJSON", "detections.geojson"),
    "kml": _mapped("Outlines as KML", "detections.kml"),
    "spectra": Export("Spectra as CSV", ("spectra.csv",), _spectra),
    "report": Export("Report as HTML", ("report.html",), write_report),
}
WITH_VERDICTS = ("csv", "gpkg", "geojson", "kml", "report")


def named_kinds(kinds: Iterable[str] | None) -> list[str]:
    """Returns these kinds in the order of EXPORTS. None means the default kinds."""
    if kinds is None:
        return [name for name, kind in EXPORTS.items() if kind.default]
    wanted = {kinds} if isinstance(kinds, str) else set(kinds)
    if unknown := wanted - set(EXPORTS):
        raise InputError(f"There is no export named {min(unknown)!r}; choose from {', '.join(EXPORTS)}.")
    return [name for name in EXPORTS if name in wanted]


def skipped_notes(kinds: Iterable[str], cube: Cube) -> list[str]:
    """Returns a sentence for each of these kinds that does not apply to the cube."""
    skipped = [EXPORTS[name] for name in kinds if not EXPORTS[name].applies(cube)]
    return [f"{kind.files[0]} is not written, as it needs {kind.needs}." for kind in skipped]
