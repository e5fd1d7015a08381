"""The tools that add an object, redraw its outline, and split it."""

import math
from typing import Any

import shapely

from hsiviewer.gui.canvas.tools import DrawPolygon, Pointer, Tool
from hsiviewer.imaging.shapes import Shape


class AddObject(Tool):
    hint = "Click an object that was missed, to outline and confirm it. Drag to pan. V ends this."

    def press(self, at: Pointer) -> bool:
        return False

    def click(self, at: Pointer) -> None:
        self._pen.object_added.emit(*map(math.floor, at.point))


class RedrawOutline(DrawPolygon):
    hint = "Click the corners of the new outline, or drag around it. Enter or a double click closes it."

    def _commit(self, shape: Shape, extend: bool) -> None:
        self.cancel()
        self._pen.outline_drawn.emit(shape)


class SplitObject(Tool):
    hint = "Drag a line across the chosen object to split it in two."

    def release(self, at: Pointer) -> None:
        line = [*self._points, at.point]
        self.cancel()
        if len(line) == 2 and not at.near(line[0]):
            self._pen.cut_drawn.emit(line)

    def sketch(self) -> Any:
        if self.busy and self._hover:
            return shapely.LineString([(col, row) for row, col in (self._points[0], self._hover)])
        return None
