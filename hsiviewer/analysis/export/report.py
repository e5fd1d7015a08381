"""A result as one self-contained HTML page."""

import base64
import io
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from hsiviewer.algorithms.arrays import Array, thinned
from hsiviewer.analysis.assessment.evaluation import EVALUATION_LABELS, Evaluation, evaluate
from hsiviewer.analysis.detection.result import FIGURE_LABELS, Result, readable
from hsiviewer.analysis.export.charts import roc_chart, spectrum_chart
from hsiviewer.analysis.export.contents import Contents, blended
from hsiviewer.analysis.export.legend import Legend
from hsiviewer.assets import resource
from hsiviewer.errors import InputError
from hsiviewer.imaging.pictures.thumbnails import thumbnail
from hsiviewer.imaging.region import covered
from hsiviewer.version import __version__

MOST_CARDS, MOST_ROWS, MOST_MARKERS = 24, 500, 12
LONGEST_SIDE = 1200  # of the picture; a larger scene is reduced so that no peak is lost
USUAL_SAMPLE = 500


def write_report(path: Path, contents: Contents) -> None:
    from jinja2 import Environment, StrictUndefined

    result = contents.result
    pages = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    pages.filters |= {"figure": readable, "embedded": _embedded}
    evaluation = evaluation_of(result, contents.truth)
    page = pages.from_string(resource("report.html").read_text("utf-8")).render(
        result=result,
        cube=result.cube,
        version=__version__,
        picture=_picture(contents),
        legend=Legend.of(contents.overlay, result.method.detector.title),
        cards=_cards(contents),
        most_markers=MOST_MARKERS,
        rows=[_row(contents, index) for index in contents.foremost(MOST_ROWS)],
        verdicts={name: int((contents.table["verdict"] == name).sum()) for name in ("confirmed", "rejected")},
        evaluation=evaluation and {EVALUATION_LABELS[name]: n for name, n in evaluation.figures().items()},
        roc=evaluation and roc_chart(evaluation),
        diagnostics={FIGURE_LABELS[name]: value for name, value in result.figures().items()},
    )
    path.write_text(page, "utf-8", errors="replace")


def evaluation_of(result: Result, truth: Array | None) -> Evaluation | None:
    """Against the given truth, or else against the cube's own, if it has one that can be used."""
    if truth is not None:
        return evaluate(result, truth)
    with suppress(InputError):
        return evaluate(result)
    return None


def _picture(contents: Contents) -> Array:
    step = 1 << ((max(contents.result.scores.shape) - 1) // LONGEST_SIDE).bit_length()
    return blended(contents.base[::step, ::step], contents.overlay.render(step=step))


def _row(contents: Contents, index: int) -> dict[str, Any]:
    return {name: column.item(index) for name, column in contents.table.items()}


def _cards(contents: Contents) -> list[dict[str, Any]]:
    result, cube = contents.result, contents.result.cube
    x = np.arange(1.0, cube.shape[2] + 1) if cube.wavelengths is None else cube.wavelengths
    used, usual = np.isin(np.arange(len(x)), result.bands), _usual_spectrum(result)
    # What the analyst confirmed comes before what is merely strong, and what was rejected comes last.
    verdicts = contents.table["verdict"]
    standing = (verdicts != "confirmed").astype(int) + (verdicts == "rejected")
    cards = []
    for index in np.sort(np.argsort(standing, kind="stable")[:MOST_CARDS]):
        contents.work.check()
        found = result.detections[index]
        chart = spectrum_chart(x, used, cube.spectrum(found.row, found.col), usual)
        picture = thumbnail(contents.base, contents.ranks, found)
        cards.append(_row(contents, index) | {"chart": chart, "thumbnail": picture})
    return cards


def _usual_spectrum(result: Result) -> Array:
    """The mean of the background: of the drawn regions, or else of the scene."""
    cube, ground = result.cube, ~np.isnan(result.scores)
    if result.setup.has("background"):
        ground &= covered(result.setup.regions, "background", cube.shape)
    usual = np.full(cube.shape[2], np.nan)
    pixels = thinned(np.flatnonzero(ground), USUAL_SAMPLE)
    usual[result.bands] = cube.gather(pixels, result.bands).mean(axis=0, dtype=float)
    return usual


def _embedded(picture: Array) -> str:
    from PIL import Image

    Image.fromarray(picture).save(file := io.BytesIO(), "PNG", compress_level=3)
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"
