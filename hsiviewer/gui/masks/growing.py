"""The tool that grows a region from a click."""

import math
from dataclasses import dataclass, replace

import numpy as np
from PyQt6.QtCore import QObject

from hsiviewer.analysis.masks.growing import TOLERANCE, grow_area
from hsiviewer.analysis.sensor.pilot import noise_bands_of
from hsiviewer.gui.canvas.tools import Pen, Pointer, Tool
from hsiviewer.gui.state.jobs import JobQueue, Post
from hsiviewer.gui.state.workspace import Workspace
from hsiviewer.imaging.shapes import Pixels
from hsiviewer.work import Work


class GrowRegion(Tool):
    hint = (
        "Click to grow a region through the similar pixels around it. Hold Shift to add to the selected one."
    )

    def press(self, at: Pointer) -> bool:
        return False

    def click(self, at: Pointer) -> None:
        self._pen.area_clicked.emit(*map(math.floor, at.point), at.shift)


@dataclass(frozen=True)
class _Growth:
    row: int
    col: int
    area: Pixels | None = None


class Grower(QObject):
    """Grows areas in the background. A new tolerance regrows the last, while its region is selected."""

    def __init__(self, workspace: Workspace, pen: Pen) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        self._document = workspace.document
        self._pen = pen
        self._tolerance = TOLERANCE
        self._last: _Growth | None = None
        self._growing = JobQueue(self, "Growing a region")
        pen.area_clicked.connect(lambda row, col, extend: self._grow(_Growth(row, col), extend))
        self._document.cube_changed.connect(self._growing.cancel)

    def set_tolerance(self, percent: int) -> None:
        self._tolerance = percent / 100
        if self._last and self._is_selected(self._last):
            self._grow(self._last, extend=True)

    def _is_selected(self, growth: _Growth) -> bool:
        index = self._document.selected
        return index is not None and self._document.regions[index].shapes[-1] is growth.area

    def _grow(self, growth: _Growth, extend: bool) -> None:
        cube = self._document.cube
        bands = self._document.bands
        tolerance = self._tolerance
        if not (cube and 0 <= growth.row < cube.shape[0] and 0 <= growth.col < cube.shape[1]):
            return

        def grow(work: Work, _: Post) -> Pixels:
            sound = np.setdiff1d(bands, noise_bands_of(cube, bands, cube.valid_mask(bands)))
            return grow_area(cube, growth.row, growth.col, tolerance, sound, work)

        self._growing.start(grow, lambda area: self._place(growth, area, extend), self._workspace.complain)

    def _place(self, growth: _Growth, area: Pixels, extend: bool) -> None:
        document = self._document
        index = document.selected
        if growth.area and not self._is_selected(growth):
            return
        if extend and index is not None:
            region = document.regions[index]
            earlier = region.shapes[:-1] if growth.area else region.shapes
            document.replace_region("Grow region", index, region.changed(shapes=(*earlier, area)))
        else:
            document.add_region(area, self._pen.role)
        if document.selected is not None:  # an area that did not change has left the earlier one in place
            placed = document.regions[document.selected].shapes[-1]
            self._last = replace(growth, area=placed if isinstance(placed, Pixels) else None)
