"""What a result says about the pixels and samples that its run set aside."""

import numpy as np

from hsiviewer.analysis.detection.detections import Detections
from hsiviewer.analysis.detection.engine import Engine
from hsiviewer.analysis.recipe.recipe import Recipe
from hsiviewer.analysis.sensor.advice import advice_on
from hsiviewer.analysis.sensor.description import changes_of
from hsiviewer.work import serial_blas


def area_note(engine: Engine, recipe: Recipe) -> str:
    """Returns how much of the scene a mask or regions left to be searched, or "" if there are none."""
    if engine.searched is None:
        return ""
    searched = np.count_nonzero(engine.searched)
    share = searched / np.count_nonzero(engine.cube.valid_mask(engine.bands))
    mask = f" Pixels were left out where {recipe.method.mask}." if recipe.method.mask else ""
    return f"Searched {searched:,} pixels, which is {100 * share:.3g}% of those with data.{mask}"


def sensor_note(engine: Engine, detections: Detections) -> str:
    """Returns what the corrections did or, if they were off, what they would do for this list."""
    if engine.corrections:
        changes = changes_of(engine.corrections, engine.cube)
        return " ".join(["Sensor faults were corrected for this run.", *changes]) if changes else ""
    peaks = detections.objects.pixels[detections.objects.starts[:-1]]
    with serial_blas():
        return advice_on(engine.cube, engine.bands, engine.valid, peaks)
