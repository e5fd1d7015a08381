"""What is drawn between the scores and the markers: the unsearched ground, faults, band math and regions."""

from functools import partial

import numpy as np
from PyQt6.QtGui import QColor, QPainter, QTransform

from hsiviewer.algorithms.arrays import Array
from hsiviewer.analysis.sensor.corrections import Corrections
from hsiviewer.gui.masks.raster import Raster, tinted
from hsiviewer.gui.masks.region_layer import RegionLayer
from hsiviewer.gui.sensor.spectrum import COLOUR as FAULT_COLOUR
from hsiviewer.gui.state.masking import Trial
from hsiviewer.gui.state.workspace import Workspace
from hsiviewer.imaging.blocks import Window
from hsiviewer.imaging.pictures.overlay import any_in_cells

UNSEARCHED = 58, 62, 72, 190  # a grey veil, as black would not show on water
CHOSEN = 53, 196, 216, 120
LEAST_FAULT = 4.0  # screen pixels


class AreaLayers:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._unsearched = Raster()
        self._faults = Raster(LEAST_FAULT)
        self._trial = Raster()
        self._regions = RegionLayer(workspace.document)

    def paint(self, painter: QPainter, to_screen: QTransform) -> None:
        view = self._workspace.display.view
        masking = self._workspace.masking
        sensor = self._workspace.sensor
        if masking.unsearched is not None:
            self._unsearched.paint(
                painter, to_screen, view, masking.unsearched, partial(_dimmed, masking.unsearched)
            )
        if sensor.marked and sensor.corrections:
            self._faults.paint(
                painter, to_screen, view, sensor.corrections, partial(_marked, sensor.corrections)
            )
        if masking.shown and masking.trial:
            render = partial(_pictured, masking.trial, masking.in_grey)
            self._trial.paint(painter, to_screen, view, masking.trial, render, masking.in_grey)
        self._regions.paint(painter, to_screen, view)


def _dimmed(unsearched: Array, window: Window, step: int) -> Array:
    return tinted(unsearched[window][::step, ::step], UNSEARCHED)


def _marked(corrections: Corrections, window: Window, step: int) -> Array:
    colour = QColor(FAULT_COLOUR)
    cells = any_in_cells(corrections.affected[window], step)
    return tinted(cells, (colour.red(), colour.green(), colour.blue(), 190))


def _pictured(trial: Trial, in_grey: bool, window: Window, step: int) -> Array:
    values = trial.image[window][::step, ::step]
    chosen = trial.holds(values)
    if not (in_grey and trial.comparison):
        return tinted(chosen, CHOSEN)
    greys = np.arange(256)[:, None].repeat(3, axis=1)
    tints = greys + (np.array(CHOSEN[:3]) - greys) * CHOSEN[3] // 255
    colours = np.pad(np.stack([greys, tints]), [(0, 0), (0, 0), (0, 1)], constant_values=255).astype(np.uint8)
    levels = (
        255
        * (np.nan_to_num(values, nan=trial.low).clip(trial.low, trial.high) - trial.low)
        / (trial.high - trial.low)
    )
    return np.asarray(colours[chosen.view(np.uint8), levels.astype(np.uint8)])
