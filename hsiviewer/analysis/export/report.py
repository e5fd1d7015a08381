"""A result or a campaign as one self-contained HTML page."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from hsiviewer.algorithms.arrays import Array, thinned
from hsiviewer.analysis.assessment.evaluation import EVALUATION_LABELS, Evaluation, evaluate
from hsiviewer.analysis.detection.result import FIGURE_LABELS, Result, readable
from hsiviewer.analysis.export.charts import roc_chart, spectrum_chart
from hsiviewer.analysis.export.contents import Contents, blended
from hsiviewer.analysis.export.legend import Legend
from hsiviewer.analysis.export.objects import INCLUDES, SceneObjects
from hsiviewer.assets import resource
from hsiviewer.errors import InputError
from hsiviewer.imaging.pictures.notebook import data_url
from hsiviewer.imaging.pictures.overlay import rim
from hsiviewer.imaging.pictures.thumbnails import chip, chip_window
from hsiviewer.imaging.region import covered
from hsiviewer.version import __version__

MOST_CARDS = 24
MOST_ROWS = 500
MOST_MARKERS = 12
LONGEST_SIDE = 1200  # of the picture; a larger scene is reduced so that no peak is lost
USUAL_SAMPLE = 500
CHIP_DOTS = 110
OUTLINE = (240, 249, 33, 255)
EDGE = (26, 28, 32, 255)  # so that the outline shows on white ground too


def write_page(path: Path, template: str, **facts: Any) -> None:
    """Fills in one of the templates among the resources."""
    from jinja2 import Environment, FunctionLoader, StrictUndefined

    pages = Environment(
        loader=FunctionLoader(lambda name: resource(f"report/{name}").read_text("utf-8")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {"figure": _figure, "embedded": data_url, "when": _when}
    path.write_text(pages.get_template(template).render(version=__version__, **facts), "utf-8", "replace")


def _figure(value: object) -> str:
    return "–" if value != value else readable(value)


def _when(time: str) -> str:
    return time and datetime.fromisoformat(time).strftime("%Y-%m-%d %H:%M %Z").strip()


def write_report(path: Path, contents: Contents) -> None:
    result = contents.result
    objects = contents.objects
    evaluation = evaluation_of(result, contents.truth)
    truth = np.asarray(result.cube.truth if contents.truth is None else contents.truth)
    write_page(
        path,
        "scene.html",
        result=result,
        cube=result.cube,
        choice=choice_of(contents.include),
        is_reviewed=contents.is_reviewed,
        counts=verdict_counts(objects.columns),
        tally=evaluation and tally(objects, (np.nan_to_num(truth) != 0) & ~np.isnan(result.scores)),
        flagged=int(np.count_nonzero(contents.flagged)),
        picture=_picture(contents),
        legend=Legend.of(contents.overlay, result.method.detector.title),
        cards=_cards(contents),
        most_markers=MOST_MARKERS,
        rows=[row_of(objects, index) for index in objects.foremost(MOST_ROWS)],
        evaluation=evaluation and {EVALUATION_LABELS[name]: n for name, n in evaluation.figures().items()},
        roc=evaluation and roc_chart(evaluation),
        diagnostics={FIGURE_LABELS[name]: value for name, value in result.figures().items()},
    )


def evaluation_of(result: Result, truth: Array | None) -> Evaluation | None:
    """Evaluates against the given truth, or else against the cube's own, if it has one that can be used."""
    if truth is not None:
        return evaluate(result, truth)
    with suppress(InputError):
        return evaluate(result)
    return None


def choice_of(include: str) -> str:
    return "" if include == "all" else INCLUDES[include]


def verdict_counts(columns: dict[str, Array]) -> dict[str, int]:
    verdicts = columns["verdict"]
    counts = {name: int(np.count_nonzero(verdicts == name)) for name in ("confirmed", "rejected")}
    return counts | {"all": len(verdicts)}


def tally(objects: SceneObjects, truth: Array) -> dict[str, int]:
    """Counts the true objects that these ones find and miss, and how many of these are false."""
    from scipy.ndimage import label

    true_objects, count = label(truth, np.ones((3, 3)))
    found = len(np.unique(true_objects[truth & (objects.labels > 0)]))
    return {"found": found, "missed": count - found, "false": int(np.count_nonzero(~objects.touching(truth)))}


def row_of(objects: SceneObjects, index: int) -> dict[str, Any]:
    row = {name: column.item(index) for name, column in objects.columns.items()}
    return row | {"label": objects.label(index)}


def outlined(picture: Array, inside: Array) -> Array:
    """Returns a chip, enlarged, with a line around the pixels of its window that are `inside`."""
    picture, inside = (
        image[np.ix_(*[np.arange(CHIP_DOTS) * len(image) // CHIP_DOTS] * 2)] for image in (picture, inside)
    )
    line = rim(inside, 1)
    picture[line] = OUTLINE
    picture[rim(inside | line, 1)] = EDGE
    return picture


def _picture(contents: Contents) -> Array:
    step = 1 << ((max(contents.result.scores.shape) - 1) // LONGEST_SIDE).bit_length()
    return blended(contents.base[::step, ::step], contents.overlay.render(step=step))


def _cards(contents: Contents) -> list[dict[str, Any]]:
    result = contents.result
    objects = contents.objects
    cube = result.cube
    x = np.arange(1.0, cube.shape[2] + 1) if cube.wavelengths is None else cube.wavelengths
    used = np.isin(np.arange(len(x)), result.bands)
    usual = _usual_spectrum(result)
    cards = []
    for index in objects.foremost(MOST_CARDS):
        contents.work.check()
        outline = objects.table.outline(index)
        chart = spectrum_chart(x, used, contents.spectrum(index), usual)
        picture = outlined(chip(contents.base, outline), outline.mask(chip_window(outline)))
        cards.append(row_of(objects, index) | {"chart": chart, "picture": picture})
    return cards


def _usual_spectrum(result: Result) -> Array:
    """Returns the mean of the background regions, or else of the scene."""
    cube = result.cube
    scored = ~np.isnan(result.scores)
    drawn = scored & covered(result.setup.regions, "background", cube.shape)
    usual = np.full(cube.shape[2], np.nan)
    pixels = thinned(np.flatnonzero(drawn if drawn.any() else scored), USUAL_SAMPLE)
    usual[result.bands] = cube.gather(pixels, result.bands).mean(axis=0, dtype=float)
    return usual
