"""One small object for each thing that the mouse can do on the image. Points are (row, col)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, ClassVar

import shapely
from PyQt6.QtCore import QObject, Qt, pyqtSignal
from PyQt6.QtGui import QGuiApplication

from hsiviewer.gui.state.display import Display
from hsiviewer.gui.state.document import Document
from hsiviewer.imaging.region import Region, Role
from hsiviewer.imaging.shapes import Ellipse, Point, Polygon, Rectangle, Shape, Stroke

REACH = 7  # screen pixels within which a handle is hit, or a click is not a drag


class Pen(QObject):
    """What the tools share, and how they report what is done to objects."""

    picked = pyqtSignal(tuple, bool)  # a clicked point, and whether Ctrl was held
    object_added = pyqtSignal(int, int)  # a row and a col
    area_clicked = pyqtSignal(int, int, bool)  # a row and a col to grow from, and whether Shift was held
    outline_drawn = pyqtSignal(object)  # a Shape
    cut_drawn = pyqtSignal(list)  # two points

    def __init__(self) -> None:
        super().__init__()
        self.role: Role = "background"
        self.width = 7


@dataclass(frozen=True)
class Pointer:
    point: Point
    zoom: float  # screen pixels to an image pixel
    shift: bool = False

    def near(self, point: Point) -> bool:
        return math.dist(self.point, point) * self.zoom <= REACH


class Tool:
    hint: ClassVar[str]
    cursor: ClassVar[Qt.CursorShape] = Qt.CursorShape.CrossCursor

    def __init__(self, document: Document, display: Display, pen: Pen) -> None:
        self._document = document
        self._display = display
        self._pen = pen
        self._points: list[Point] = []
        self._hover: Point | None = None

    @property
    def busy(self) -> bool:
        return bool(self._points)

    def press(self, at: Pointer) -> bool:
        """False leaves the drag to pan the image."""
        self._points = [at.point]
        return True

    def drag(self, at: Pointer) -> None:
        self._hover = at.point

    def hover(self, point: Point | None) -> None:
        self._hover = point

    def release(self, at: Pointer) -> None: ...

    def click(self, at: Pointer) -> None:
        """A press that was left to pan, and did not move."""

    def finish(self) -> None:
        """Enter, a double click or a right click."""

    def back(self) -> None:
        """Backspace."""

    def cancel(self) -> None:
        self._points = []

    def sketch(self) -> Any:
        """The unfinished shape, as a shapely geometry, or None."""

    def _commit(self, shape: Shape, extend: bool) -> None:
        self.cancel()
        document = self._document
        cube = self._document.cube
        assert cube
        if not shape.outline().intersection(shapely.box(0, 0, cube.shape[1], cube.shape[0])).area:
            return
        if extend and (index := document.selected) is not None:
            document.replace_region("Extend region", index, document.regions[index].with_shape(shape))
        else:
            document.add_region(shape, self._pen.role)


class Select(Tool):
    hint = (
        "Click for a spectrum, Shift+click to pin it. Drag to pan, or to move or reshape the selected region."
    )
    cursor = Qt.CursorShape.ArrowCursor
    _handle: tuple[int, int] | None = None  # which shape, and which of its handles
    _changed: Region | None = None

    def press(self, at: Pointer) -> bool:
        if (index := self._document.selected) is None:
            return False
        region = self._document.regions[index]
        hit = (
            (s, h)
            for s, shape in enumerate(region.shapes)
            for h, point in enumerate(shape.handles())
            if at.near(point)
        )
        self._handle = next(hit, None)
        self._changed = None
        return (self._handle is not None or region.holds(at.point)) and super().press(at)

    def drag(self, at: Pointer) -> None:
        index = self._document.selected
        if not self.busy or index is None or (self._changed is None and at.near(self._points[0])):
            return
        region = self._document.regions[index]
        if self._handle is None:
            self._changed = region.moved(
                *(round(now - then) for now, then in zip(at.point, self._points[0], strict=True))
            )
        else:
            shapes: list[Shape] = list(region.shapes)
            shapes[self._handle[0]] = shapes[self._handle[0]].reshaped(self._handle[1], at.point)
            self._changed = region.changed(shapes=tuple(shapes))

    def release(self, at: Pointer) -> None:
        index = self._document.selected
        busy = self.busy
        self.cancel()
        if busy and self._changed and index is not None:
            self._document.replace_region(
                "Reshape region" if self._handle else "Move region", index, self._changed
            )
        elif busy:
            self.click(at)

    def click(self, at: Pointer) -> None:
        cube = self._document.cube
        (row, col) = map(math.floor, at.point)
        if cube and 0 <= row < cube.shape[0] and 0 <= col < cube.shape[1]:
            self._display.probe(row, col, pin=at.shift)
            self._pen.picked.emit(
                at.point, Qt.KeyboardModifier.ControlModifier in QGuiApplication.keyboardModifiers()
            )
        self._document.select(region_at(self._document.regions, at.point))

    def sketch(self) -> Any:
        return self._changed.rough_outline() if self.busy and self._changed else None


def region_at(regions: Sequence[Region], point: Point) -> int | None:
    """Returns the index of the topmost region that holds a point."""
    return max((index for index, region in enumerate(regions) if region.holds(point)), default=None)


class DrawRectangle(Tool):
    hint = "Drag to draw a region. Hold Shift to add to the selected one."
    kind: ClassVar[type[Rectangle | Ellipse]] = Rectangle

    def _shape(self, point: Point) -> Shape:
        """Every pixel that the drag touched, from corner to corner."""
        (top, bottom), (left, right) = (
            sorted(map(math.floor, pair)) for pair in zip(self._points[0], point, strict=True)
        )
        return self.kind(top=top, left=left, bottom=bottom + 1, right=right + 1)

    def release(self, at: Pointer) -> None:
        if self.busy and not at.near(self._points[0]):
            self._commit(self._shape(at.point), at.shift)
        self.cancel()

    def sketch(self) -> Any:
        return self._shape(self._hover).outline() if self.busy and self._hover else None


class DrawEllipse(DrawRectangle):
    kind = Ellipse


class DrawPolygon(Tool):
    hint = (
        "Click corners or drag freehand. Enter, double-click or right-click closes; "
        "Backspace goes back; Esc cancels."
    )
    _extend = False

    def press(self, at: Pointer) -> bool:
        self._extend = at.shift
        if len(self._points) > 2 and at.near(self._points[0]):
            self.finish()
        elif not self._points or not at.near(self._points[-1]):
            self._points.append(at.point)
        return True

    def drag(self, at: Pointer) -> None:
        super().drag(at)
        if self._points and not at.near(self._points[-1]):
            self._points.append(at.point)

    def finish(self) -> None:
        if len(self._points) > 2:
            self._commit(Polygon(points=_tidy(self._points)), self._extend)

    def back(self) -> None:
        del self._points[-1:]

    def sketch(self) -> Any:
        points = [*self._points, self._hover or self._points[-1]] if self.busy else []
        return shapely.LineString([(col, row) for row, col in points]) if points else None


class Brush(Tool):
    hint = "Drag to paint. Strokes join the selected region if it was painted; [ and ] change the width."
    erases: ClassVar[bool] = False

    def _stroke(self, points: list[Point]) -> Stroke:
        # Through pixel centres, so that a brush one pixel wide paints the pixels that it touches.
        centres = ((row // 1 + 0.5, col // 1 + 0.5) for row, col in points)
        return Stroke(
            points=tuple(point for point, _ in groupby(centres)),
            radius=self._pen.width / 2,
            erase=self.erases,
        )

    def drag(self, at: Pointer) -> None:
        super().drag(at)
        if self.busy:
            self._points.append(at.point)

    def release(self, at: Pointer) -> None:
        if not self.busy:
            return
        stroke = self._stroke([*self._points, at.point])
        index = self._document.selected
        if self.erases:
            self.cancel()
            self._document.erase(stroke)
            return
        selected = None if index is None else self._document.regions[index]
        painted = (
            selected is not None
            and selected.role == self._pen.role
            and isinstance(selected.shapes[0], Stroke)
        )
        self._commit(stroke, at.shift or painted)

    def sketch(self) -> Any:
        points = self._points or ([self._hover] if self._hover else [])
        return self._stroke(points).outline() if points else None


class Eraser(Brush):
    hint = "Drag to erase parts of any region; [ and ] change the width."
    erases = True


def _tidy(points: list[Point]) -> tuple[Point, ...]:
    return tuple((round(row, 2), round(col, 2)) for row, col in points)
