"""Writing a result to a folder."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.analysis.detection.result import Result
from hsiviewer.analysis.export.contents import MASK_NO_DATA, Contents
from hsiviewer.analysis.export.legend import Legend
from hsiviewer.analysis.export.record import RECORD, check_none_lost, write_record
from hsiviewer.analysis.export.report import write_report
from hsiviewer.analysis.review.review import Review
from hsiviewer.errors import InputError
from hsiviewer.formats.envi.writer import holds_grid, write_envi
from hsiviewer.formats.vectors import write_layer
from hsiviewer.formats.writing.files import check_writable, protect
from hsiviewer.formats.writing.manifest import Manifest
from hsiviewer.formats.writing.rasters import write_geotiff, write_rgba_geotiff
from hsiviewer.formats.writing.tables import spectra_columns, write_csv
from hsiviewer.imaging.cube import Cube
from hsiviewer.imaging.pictures.composite import Composite
from hsiviewer.imaging.pictures.overlay import OverlayStyle
from hsiviewer.work import Work

RECIPE = "recipe.json"
MANIFEST = Manifest(".export.json")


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
    from PIL import Image

    picture = contents.picture
    if contents.legend:
        picture = Legend.of(contents.overlay, contents.result.method.detector.title).below(picture)
    Image.fromarray(picture).save(path, "PNG", compress_level=1)


def _overlay_geotiff(path: Path, contents: Contents) -> None:
    write_rgba_geotiff(path, contents.picture, contents.place)


def _table(path: Path, contents: Contents) -> None:
    write_csv(path, contents.table)


def _geopackage(path: Path, contents: Contents) -> None:
    write_layer(path, "detections", contents.layer)


def _geojson(path: Path, contents: Contents) -> None:
    columns = {name: column for name, column in contents.table.items() if name not in ("x", "y")}
    write_layer(path, "detections", replace(contents.layer, columns=columns))


def _spectra(path: Path, contents: Contents) -> None:
    write_csv(path, spectra_columns(contents.result.cube, contents.spectra))


def _has_crs(cube: Cube) -> bool:
    return cube.crs is not None


def _is_on_earth(cube: Cube) -> bool:
    rows, cols = np.array(cube.shape[:2])[:, None] // 2
    return bool(cube.georeference and cube.georeference.longitude_latitude(rows, cols))


def _fits_envi(cube: Cube) -> bool:
    return holds_grid(cube.georeference)


def _envi(label: str, name: str, write: Callable[[Path, Contents], None]) -> Export:
    # Named apart from the GeoTIFF, for which ENVI would take the header too.
    files = f"{name}-envi.img", f"{name}-envi.hdr"
    return Export(label, files, write, False, _fits_envi, "a grid that is north-up or has square pixels")


A_MAP = "a coordinate system"
EXPORTS: dict[str, Export] = {
    "scores": Export("Scores as GeoTIFF", ("scores.tif",), _scores_geotiff, True),
    "scores-envi": _envi("Scores as ENVI", "scores", _scores_envi),
    "mask": Export("Mask as GeoTIFF", ("mask.tif",), _mask_geotiff, True),
    "mask-envi": _envi("Mask as ENVI classification", "mask", _mask_envi),
    "overlay": Export("Overlay as PNG", ("overlay.png",), _overlay_png, True),
    "overlay-tif": Export("Overlay as GeoTIFF", ("overlay.tif",), _overlay_geotiff),
    "csv": Export("Detections as CSV", ("detections.csv",), _table, True),
    "gpkg": Export("Detections as GeoPackage", ("detections.gpkg",), _geopackage, True, _has_crs, A_MAP),
    "geojson": Export("Detections as GeoJSON", ("detections.geojson",), _geojson, False, _is_on_earth, A_MAP),
    "spectra": Export("Spectra as CSV", ("spectra.csv",), _spectra),
    "report": Export("Report as HTML", ("report.html",), write_report),
}

FAMILY = (RECIPE, RECORD, *(name for kind in EXPORTS.values() for name in kind.files))
TABLES = ("detections.csv", "detections.gpkg", "detections.geojson", "report.html")


def export(
    result: Result,
    folder: str | os.PathLike[str],
    *,
    kinds: Iterable[str] | None = None,
    composite: Composite | None = None,
    style: OverlayStyle | None = None,
    legend: bool = False,
    reviews: Sequence[Review] = (),
    truth: Array | None = None,
    spectra: Mapping[str, Array] | None = None,
    inputs: Iterable[Path] = (),
    force: bool = False,
    work: Work | None = None,
) -> list[Path]:
    """Write these kinds of EXPORTS and the recipe, replacing an earlier export only once all are ready.

    Kinds that do not apply to the cube are skipped. Neither its files nor `inputs` are ever overwritten.
    """
    work, folder, inputs = work or Work(), Path(folder), [*result.cube.files, *inputs]
    chosen = _applicable(kinds, result.cube)
    written = _outputs(folder, chosen)
    protect(written, inputs)
    quiet = replace(work, progress=None)
    contents = Contents(
        result, composite, style or OverlayStyle(), legend, reviews, truth, spectra or {}, quiet
    )
    held = reviews if any(kind.files[0] in TABLES for kind in chosen) else ()
    with MANIFEST.replacing(
        folder, FAMILY, force=force, inputs=inputs, precious=lambda: _check_findings(folder, held)
    ) as scratch:
        for done, kind in enumerate(chosen):
            work.report(done / len(chosen))
            kind.write(scratch / kind.files[0], contents)
        (scratch / RECIPE).write_text(result.recipe.to_json(folder), "utf-8")
        write_record(scratch, held)
        work.report(1.0)
    return written


def outputs(folder: str | os.PathLike[str], kinds: Iterable[str] | None, cube: Cube) -> list[Path]:
    """The files that this export would write."""
    return _outputs(Path(folder), _applicable(kinds, cube))


def check_folder(
    folder: Path, kinds: Iterable[str] | None, cube: Cube, reviews: Sequence[Review] = ()
) -> None:
    """Raises InputError if this export would be refused, so that a long run need not come first."""
    check_writable(folder)
    MANIFEST.check(folder, [path.name for path in outputs(folder, kinds, cube)])
    _check_findings(folder, reviews)


def named_kinds(kinds: Iterable[str] | None) -> list[str]:
    """In the order of EXPORTS. None means the default kinds."""
    if kinds is None:
        return [name for name, kind in EXPORTS.items() if kind.default]
    wanted = {kinds} if isinstance(kinds, str) else set(kinds)
    if unknown := wanted - set(EXPORTS):
        raise InputError(f"There is no export named {min(unknown)!r}; choose from {', '.join(EXPORTS)}.")
    return [name for name in EXPORTS if name in wanted]


def _applicable(kinds: Iterable[str] | None, cube: Cube) -> list[Export]:
    return [EXPORTS[name] for name in named_kinds(kinds) if EXPORTS[name].applies(cube)]


def _outputs(folder: Path, kinds: Iterable[Export]) -> list[Path]:
    return [*(folder / name for kind in kinds for name in kind.files), folder / RECIPE]


def _check_findings(folder: Path, reviews: Sequence[Review]) -> None:
    if any((folder / name).exists() for name in TABLES):
        check_none_lost(folder, reviews)
