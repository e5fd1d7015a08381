"""The image and its layers. The mouse and keys go on to the current tool."""

import math
from itertools import zip_longest
from typing import Any

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import QEvent, QPoint, QPointF, QRectF, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QTransform, QWheelEvent
from PyQt6.QtWidgets import QApplication, QGraphicsRectItem, QGraphicsView, QLineEdit

from hsiviewer.algorithms.arrays import Array
from hsiviewer.gui.canvas.annotations import Annotations
from hsiviewer.gui.canvas.orientation import Orientation
from hsiviewer.gui.canvas.painting import FOOTER
from hsiviewer.gui.canvas.panes import Pane, panes
from hsiviewer.gui.canvas.tools import REACH, Pen, Pointer, Select, Tool
from hsiviewer.gui.canvas.zoomable import ZoomableView
from hsiviewer.gui.state.workspace import Workspace
from hsiviewer.imaging.blocks import Window
from hsiviewer.imaging.pictures.overlay import any_in_cells, rim

ROOM_FOR_BOTH_BARS = 540  # screen pixels; in a narrower pane the scale bar goes above the colour bar
SURROUND = QColor("#1a1c20")  # dark in either theme, since imagery is judged against it
PEEK_KEY = Qt.Key.Key_H
UNREPRESENTED = np.array([53, 196, 216, 110], np.uint8)
TRUTH = np.array([60, 255, 140, 255], np.uint8)


class Canvas(ZoomableView):
    """Each layer draws only what is in view, at the screen's resolution, so size costs nothing."""

    menu_requested = pyqtSignal(object, QPoint)  # (row, col), and the place on the screen
    hovered = pyqtSignal(object)  # (row, col), or None
    _redraw_wanted = pyqtSignal()

    def __init__(self, workspace: Workspace, pen: Pen, twin: bool = False) -> None:
        """The `twin` shows the earlier of two runs side by side."""
        super().__init__(workspace.document, workspace.display)
        self._workspace = workspace
        self._twin = twin
        self._runner = workspace.runner
        self._grab: QPointF | None = None  # where a pan last was
        self._pressed_at: QPointF | None = None  # where a left press that may be a click began
        self._held: set[int] = set()
        self.divider = 0.5  # as a share of the width
        self._swiping = False
        self.pen = pen
        self.tool: Tool = Select(self._document, self._display, self.pen)
        self.base, self.shading, self.truth, self.overlay, self.other_overlay = (
            pg.ImageItem(axisOrder="row-major") for _ in range(5)
        )
        self._clips = QGraphicsRectItem(), QGraphicsRectItem()
        for layer in (self.base, self.shading, *self._clips, self.truth):
            self.addItem(layer)
        for clip, layer in zip(self._clips, (self.overlay, self.other_overlay), strict=True):
            clip.setPen(pg.mkPen(None))
            clip.setFlag(QGraphicsRectItem.GraphicsItemFlag.ItemClipsChildrenToShape)
            layer.setParentItem(clip)
        self.orientation = Orientation(workspace)
        self._steering: QRectF | None = None  # the overview, while the view is dragged in it
        self._annotations = Annotations(workspace)
        self.setViewportUpdateMode(QGraphicsView.ViewportUpdateMode.FullViewportUpdate)
        self.setAcceptDrops(False)  # so that they reach the window
        self.setAccessibleName("Earlier run" if twin else "Image")
        self._document.opened.connect(lambda: self.tool.cancel())
        self._is_redraw_due = False
        self._redraw_wanted.connect(self._redraw, Qt.ConnectionType.QueuedConnection)
        self._display.moved.connect(self._redraw)
        for signal in (
            self._display.image_changed,
            self._display.style_changed,
            self._runner.overlay_changed,
            self._runner.lister.changed,
            self._runner.checker.changed,
            workspace.comparer.changed,
            workspace.evaluator.changed,
        ):
            signal.connect(self._redraw_soon)
        for signal in (
            self._document.changed,
            self._document.selection_changed,
            self._display.probes_changed,
            self._runner.state_changed,
            workspace.reviewer.listed,
            workspace.reviewer.judged,
            workspace.reviewer.chosen_changed,
            workspace.masking.changed,
            workspace.sensor.changed,
        ):
            signal.connect(self.repaint_marks)

    def choose_tool(self, kind: type[Tool]) -> None:
        self.tool = kind(self._document, self._display, self.pen)
        self.repaint_marks()

    # Drawing

    def _place(self, layer: Any, image: Array | None, cells: Window, step: int, magnify: int = 1) -> None:
        if image is None or not image.size:
            layer.clear()
            return
        layer.setImage(np.ascontiguousarray(image), autoLevels=False)
        corner = QTransform.fromScale(step, step).translate(cells[1].start, cells[0].start)
        layer.setTransform(corner.scale(1 / magnify, 1 / magnify) * self.to_screen)

    def _redraw_soon(self) -> None:
        """The end of a run sends several signals, and one drawing before the next painting serves all."""
        if not self._is_redraw_due:
            self._is_redraw_due = True
            self._redraw_wanted.emit()

    def _redraw(self) -> None:
        self._is_redraw_due = False
        if self._document.cube is None or (self._twin and self.isHidden()):
            return
        self._display.view = self._cells(1)
        self._display.fitting_zoom = self._fitting_zoom()
        self._display.room = self.height(), self.width()
        pixels = 1 / (self.zoom * self.devicePixelRatioF())  # of the image, behind one of the screen
        step = max(1, int(pixels))
        cells = self._cells(step)
        image = self._display.image
        check = self._runner.checker.check
        self._place(self.base, None if image is None else image[::step, ::step][cells], cells, step)
        shaded = (
            check.unrepresented[::step, ::step][cells]
            if check and self._display.marks.background_check
            else None
        )
        self._place(self.shading, None if shaded is None else shaded[..., None] * UNREPRESENTED, cells, step)
        # Zoomed out, a cell is at least two screen pixels wide and takes the highest score in it.
        step = 1 if pixels <= 1.001 else 2 ** math.ceil(math.log2(2 * pixels))
        cells = self._cells(step)
        finer = max(1, int(self.zoom / 2))
        peeking = PEEK_KEY in self._held
        magnify = finer if self._display.style.mode == "outlines" else 1
        layers = self.overlay, self.other_overlay
        for layer, clip, pane in zip_longest(layers, self._clips, [] if peeking else self._panes()):
            overlay = pane and pane.overlay
            self._place(
                layer, overlay.render(cells, step, magnify) if overlay else None, cells, step, magnify
            )
            clip.setRect(pane.area if pane else QRectF())
        truth = self._workspace.evaluator.truth if self._display.marks.truth and not peeking else None
        outline = None if truth is None else rim(_reduced(truth, cells, step), finer)[..., None] * TRUTH
        self._place(self.truth, outline, cells, step, finer)
        self.repaint_marks()

    def _panes(self) -> list[Pane]:
        found = panes(self._workspace, QRectF(self.rect()))
        if len(found) == 1 or self._workspace.comparer.arrangement == "side":
            return [found[-self._twin]]
        edge = self.divider * self.width()
        found[0].area.setRight(edge)
        found[1].area.setLeft(edge)
        return found

    def _on_divider(self, position: QPointF) -> bool:
        return len(self._panes()) > 1 and abs(position.x() - self.divider * self.width()) <= REACH

    def repaint_marks(self) -> None:
        self._show_cursor(self._swiping)
        self.viewport().update()

    def _show_cursor(self, on_divider: bool) -> None:
        usual = Qt.CursorShape.SplitHCursor if on_divider else self.tool.cursor
        panning = self._grab is not None and self._pressed_at is None
        hand = Qt.CursorShape.ClosedHandCursor if panning else Qt.CursorShape.OpenHandCursor
        self.viewport().setCursor(hand if panning or Qt.Key.Key_Space in self._held else usual)

    def drawBackground(self, painter: QPainter, area: QRectF) -> None:
        painter.fillRect(area, SURROUND)

    def drawForeground(self, painter: QPainter, area: QRectF) -> None:
        if self._document.cube and PEEK_KEY not in self._held:
            shown = self._panes()
            self._annotations.paint(painter, self.to_screen, shown, self.tool.sketch())
            crowded = shown[0].overlay is not None and shown[0].area.width() < ROOM_FOR_BOTH_BARS
            self.orientation.paint(
                painter, QRectF(self.rect()).adjusted(0, 0, 0, -FOOTER * crowded), self.zoom
            )

    # Events

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        if "_annotations" in vars(self):  # pyqtgraph calls this from its own constructor
            self._redraw()

    def _pointer(self, event: QMouseEvent) -> Pointer:
        shift = Qt.KeyboardModifier.ShiftModifier in event.modifiers()
        return Pointer(self.point_at(event.position()), self.zoom, shift)

    def _steer(self, position: QPointF) -> None:
        assert self._steering
        self._move_to(self.orientation.to_overview(self._steering).inverted()[0].map(position), self.zoom)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.RightButton and self.tool.busy:
            self.tool.finish()
        elif event.button() == Qt.MouseButton.RightButton:
            self.menu_requested.emit(self.point_at(event.position()), event.globalPosition().toPoint())
        elif event.button() == Qt.MouseButton.MiddleButton or Qt.Key.Key_Space in self._held:
            self._grab = event.position()
        elif (box := self.orientation.overview(QRectF(self.rect()))) and box.contains(event.position()):
            self._steering = box
            self._steer(event.position())
        elif self._on_divider(event.position()):
            self._swiping = True
        elif event.button() == Qt.MouseButton.LeftButton and not self.tool.press(self._pointer(event)):
            self._grab = self._pressed_at = event.position()
        self.repaint_marks()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        at = self._pointer(event)
        position = event.position()
        if self._pressed_at is not None and (position - self._pressed_at).manhattanLength() > REACH / 2:
            self._pressed_at = None
        if self._steering:
            self._steer(position)
        elif self._swiping:
            self.divider = min(max(position.x() / self.width(), 0.01), 0.99)
            self._redraw()
        elif self._grab is not None:
            if self._pressed_at is None:
                self._move_to(self._centre - (position - self._grab) / self.zoom, self.zoom)
                self._grab = position
        elif Qt.MouseButton.LeftButton in event.buttons():
            self.tool.drag(at)
        else:
            self.tool.hover(at.point)
            self._show_cursor(self._on_divider(position))
        self.hovered.emit(tuple(map(math.floor, self.point_at(position))))
        if self.tool.sketch() is not None:
            self.repaint_marks()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._steering:
            self._steering = None
        elif self._pressed_at is not None:
            self.tool.click(self._pointer(event))
        elif self._grab is None and not self._swiping and event.button() == Qt.MouseButton.LeftButton:
            self.tool.release(self._pointer(event))
        self._grab = None
        self._pressed_at = None
        self._swiping = False
        self.repaint_marks()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)
        if event.button() == Qt.MouseButton.LeftButton:
            self.tool.finish()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_by(1.25 ** (event.angleDelta().y() / 120), event.position())

    def enterEvent(self, event: Any) -> None:
        if not isinstance(QApplication.focusWidget(), QLineEdit):  # the held keys need the focus
            self.setFocus()

    def leaveEvent(self, event: QEvent) -> None:
        self.tool.hover(None)
        self.hovered.emit(None)
        self.repaint_marks()

    def event(self, event: QEvent) -> bool:
        # While a shape is unfinished, these keys are the tool's and not the menus'.
        if (
            event.type() == QEvent.Type.ShortcutOverride
            and isinstance(event, QKeyEvent)
            and self.tool.busy
            and event.key() in self._tool_keys()
        ):
            event.accept()
            return True
        return bool(super().event(event))

    def _tool_keys(self) -> dict[int, Any]:
        key = Qt.Key
        tool = self.tool
        return {
            key.Key_Return: tool.finish,
            key.Key_Enter: tool.finish,
            key.Key_Backspace: tool.back,
            key.Key_Escape: tool.cancel,
        }

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Space, PEEK_KEY):
            self._held.add(event.key())
        elif action := self._tool_keys().get(event.key()):
            action()
        else:
            event.ignore()
        self._redraw()

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if not event.isAutoRepeat():
            self._held.discard(event.key())
            self._redraw()

    def focusOutEvent(self, event: Any) -> None:
        self._held.clear()
        self._redraw()


def _reduced(mask: Array, cells: Window, step: int) -> Array:
    """Whether each cell holds any of the mask."""
    return any_in_cells(mask[tuple(slice(span.start * step, span.stop * step) for span in cells)], step)
