"""Writing a result to a folder."""

import os
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from hsiviewer.analysis.result import Result
from hsiviewer.formats.files import protect, staged
from hsiviewer.formats.rasters import write_geotiff, write_png
from hsiviewer.formats.tables import write_csv, write_geopackage
from hsiviewer.imaging.composite import Composite, CompositePainter, default_composite
from hsiviewer.imaging.overlay import Overlay, OverlayStyle, ScoreImage
from hsiviewer.work import Work

EXPORTS = ("scores.tif", "mask.tif", "overlay.png", "detections.csv", "detections.gpkg", "recipe.json")
MASK_NO_DATA = 255


def export(
    result: Result,
    folder: str | os.PathLike[str],
    *,
    composite: Composite | None = None,
    style: OverlayStyle | None = None,
    inputs: Iterable[Path] = (),
    work: Work | None = None,
) -> list[Path]:
    """Write the files of EXPORTS, replacing an earlier export only once all are ready.

    The GeoPackage needs a map. Neither the cube's files nor `inputs` are ever overwritten.
    """
    cube, work, folder = result.cube, work or Work(), Path(folder)
    place, outputs = cube.georeference, [folder / name for name in EXPORTS]
    protect(outputs, [*cube.files, *inputs])
    with staged(folder) as scratch:
        write_geotiff(
            scratch / "scores.tif", result.scores, np.nan, f"{result.recipe.detector.name} score", place
        )
        mask = np.where(np.isnan(result.scores), np.uint8(MASK_NO_DATA), result.mask)
        write_geotiff(scratch / "mask.tif", mask, MASK_NO_DATA, "anomaly", place)
        base = CompositePainter(cube).paint(composite or default_composite(cube), work.part(0.1, 0.5))
        overlay = Overlay(ScoreImage(result.scores, result.ranked), result.threshold, style or OverlayStyle())
        write_png(scratch / "overlay.png", base, overlay.render())
        work.report(0.7)
        write_csv(scratch / "detections.csv", result.detections.columns)
        if place and place.crs:
            write_geopackage(
                scratch / "detections.gpkg", result.detections.columns, result.detections.rank_image(), place
            )
        (scratch / "recipe.json").write_text(result.recipe.to_json(), "utf-8")
        work.report(1.0)
        if not (place and place.crs):
            (folder / "detections.gpkg").unlink(missing_ok=True)  # it would pass for part of this export
    return [output for output in outputs if output.exists()]
