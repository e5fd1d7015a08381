"""Typing what is otherwise done with the mouse: a pixel, a rectangle, a choice of bands."""

import re
from collections.abc import Callable

import numpy as np
from PyQt6.QtWidgets import QLineEdit, QWidget

from hsiviewer.errors import InputError
from hsiviewer.gui.canvas.tools import Pen
from hsiviewer.gui.dialogs.base import DIALOG_MARGIN, Dialog
from hsiviewer.gui.state.workspace import Workspace
from hsiviewer.gui.widgets.controls import Notice, button, column, label, named, row
from hsiviewer.imaging.cube import band_ranges
from hsiviewer.imaging.maps.position import pixel_at
from hsiviewer.imaging.notation import parse_bands, parse_rectangle
from hsiviewer.imaging.region import Region


class Typed(Dialog):
    """Stays open, and says why, for as long as `use` refuses the text."""

    def __init__(
        self, parent: QWidget, title: str, prompt: str, start: str, use: Callable[[str], None]
    ) -> None:
        super().__init__(parent, title, 26)
        self._use = use
        self.box = named(QLineEdit(start), title)
        self.notice = Notice()
        self.box.setToolTip(prompt)
        self.box.selectAll()
        take = button("OK", "Use this.", self._take, "primary")
        take.setDefault(True)
        buttons = row(None, button("Cancel", "Change nothing.", self.reject), take)
        self.setLayout(column(label(prompt), self.box, self.notice, buttons, margin=DIALOG_MARGIN))

    def _take(self) -> None:
        try:
            self._use(self.box.text().strip())
        except InputError as error:
            self.notice.say(str(error), "error")
        else:
            self.accept()


def ask_for_pixel(parent: QWidget, workspace: Workspace) -> None:
    assert workspace.document.cube
    rows, cols, _ = workspace.document.cube.shape

    def visit(text: str) -> None:
        found = re.fullmatch(r"(\d{1,9})[,\s]+(\d{1,9})", text)
        if not found or int(found[1]) >= rows or int(found[2]) >= cols:
            raise InputError(
                f"That is no pixel of this scene; type a row up to {rows - 1} and a column up to {cols - 1}."
            )
        workspace.display.visit(int(found[1]), int(found[2]))

    Typed(parent, "Go to Pixel", "Row and column, from 0:", f"{rows // 2}, {cols // 2}", visit).open()


def ask_for_position(parent: QWidget, workspace: Workspace) -> None:
    cube = workspace.document.cube
    assert cube
    assert cube.georeference
    middle = np.array([[(span.start + span.stop) // 2] for span in workspace.display.view])
    if degrees := cube.georeference.longitude_latitude(*middle):
        start = f"{degrees[1][0]:.6f}, {degrees[0][0]:.6f}"
    else:
        start = ", ".join(f"{value[0]:.10g}" for value in cube.georeference.position(*middle))
    prompt = "Latitude and longitude, or x and y on the scene's map:"
    Typed(
        parent,
        "Go to Map Position",
        prompt,
        start,
        lambda text: workspace.display.visit(*pixel_at(cube, text)),
    ).open()


def ask_for_rectangle(parent: QWidget, workspace: Workspace, pen: Pen) -> None:
    document = workspace.document
    (down, across) = workspace.display.view

    def draw(text: str) -> None:
        assert document.cube
        shape = parse_rectangle(text, document.cube.shape)
        if shape is None or not Region(shapes=(shape,)).mask(document.cube.shape).any():
            raise InputError("That is no rectangle in this scene; type rows and columns such as 0:40,10:90.")
        document.add_region(shape, pen.role)

    view = f"{down.start}:{down.stop},{across.start}:{across.stop}"
    Typed(parent, "Type a Rectangle", "Rows and columns, as start:stop from 0:", view, draw).open()


def ask_for_bands(parent: QWidget, workspace: Workspace) -> None:
    document = workspace.document

    def use(text: str) -> None:
        assert document.cube
        bands = np.array(parse_bands(text))
        if bands.max() >= document.cube.shape[2]:
            raise InputError(
                f"Band {bands.max() + 1} is past the last; choose among {document.cube.shape[2]}."
            )
        document.use_bands("Choose bands", bands)

    Typed(parent, "Bands in Use", "Band numbers, from 1:", band_ranges(document.bands.tolist()), use).open()
