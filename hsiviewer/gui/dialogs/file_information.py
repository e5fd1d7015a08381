"""How the cube was read, and the place to correct what its file leaves out."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QLineEdit, QWidget

from hsiviewer.algorithms.detectors.parameters import plain
from hsiviewer.analysis.recipe.scene import real_path
from hsiviewer.errors import InputError
from hsiviewer.formats.regions.files import read_area
from hsiviewer.formats.spectra.wavelengths import read_wavelengths
from hsiviewer.gui.dialogs.base import DIALOG_MARGIN, Dialog
from hsiviewer.gui.dialogs.choosers import Choosers
from hsiviewer.gui.dialogs.references import TIP, apply_references_beside
from hsiviewer.gui.state.workspace import Workspace
from hsiviewer.gui.widgets.controls import Notice, button, column, form, label, row, scrolling
from hsiviewer.imaging.cube import Cube, band_ranges
from hsiviewer.imaging.facts import facts
from hsiviewer.imaging.mends import Mends
from hsiviewer.imaging.notation import parse_bands
from hsiviewer.imaging.shapes import Pixels


class FileInformation(Dialog):
    def __init__(self, parent: QWidget, workspace: Workspace, choosers: Choosers) -> None:
        super().__init__(parent, "File Information", 40)
        self._workspace = workspace
        self._document = workspace.document
        self._choosers = choosers
        self._facts = scrolling(None)
        self.notice = Notice()
        self._facts.setFocusPolicy(Qt.FocusPolicy.StrongFocus)  # so that keys can scroll it
        self._facts.setAccessibleName("Facts")
        self.no_data = self._text_field(
            "As stored in the file, such as -9999", lambda text: self._mend(no_data=text or None)
        )
        self.bad_bands = self._text_field(
            "Band numbers from 1, such as 1-4, 108-112",
            lambda text: self._mend(bad_bands=parse_bands(text) if text else ()),
        )
        self.valid = button(
            "Validity mask…",
            "Only pixels inside this mask or these regions have data.",
            partial(self._load_mask, True),
        )
        self.cloud = button(
            "Cloud mask…",
            "Pixels inside this mask, these regions or an EMIT or Tanager cloud mask count as no-data.",
            partial(self._load_mask, False),
        )
        self.unmask = button("Remove", "Remove the mask that you loaded.", partial(self._mend, masked=None))
        self.wavelengths = button(
            "From a list…", "A text or CSV file with a wavelength for each band.", self._load_wavelengths
        )
        self.own_wavelengths = button(
            "Remove", "Go back to the file's own wavelengths.", partial(self._mend, wavelengths=None)
        )
        self.white = button(
            "White…",
            "Choose a white reference with the cube's columns and bands.",
            partial(self._load_reference, "white"),
        )
        self.dark = button(
            "Dark…",
            "Choose a dark reference with the cube's columns and bands.",
            partial(self._load_reference, "dark"),
        )
        self.beside = button("Beside the cube", TIP, partial(apply_references_beside, workspace))
        self.unreference = button(
            "Remove", "Go back to the stored values.", partial(self._mend, white=None, dark=None)
        )
        mends = form({"No-data value": self.no_data, "Bad bands": self.bad_bands})
        mends.addRow("Mask", row(self.valid, self.cloud, self.unmask, None))
        mends.addRow("Wavelengths", row(self.wavelengths, self.own_wavelengths, None))
        mends.addRow("References", row(self.white, self.dark, self.beside, self.unreference, None))
        heading = label("Correct file metadata")
        heading.setObjectName("heading")
        closing = row(
            label("Corrections go into the recipe. The file is never changed.", hint=True),
            None,
            button("Close", "Close this dialog.", self.accept),
        )
        layout = column(self._facts, heading, mends, self.notice, closing, margin=DIALOG_MARGIN)
        layout.setSpacing(8)
        self.setLayout(layout)
        self.resize(self.minimumWidth(), min(parent.height() - 40, 38 * self.fontMetrics().height()))
        self._document.cube_changed.connect(self._redraw)
        workspace.message.connect(self.notice.say)
        self._redraw()

    def _text_field(self, example: str, mend: Callable[[str], None]) -> QLineEdit:
        def edited() -> None:
            if box.isModified():
                box.setModified(False)
                try:
                    mend(box.text().strip())
                except InputError as error:
                    self.notice.say(str(error), "error")

        box = QLineEdit()
        box.setPlaceholderText(example)
        box.setToolTip(f"{example}. It adds to what the file says.")
        box.editingFinished.connect(edited)
        return box

    def _mend(self, **fields: Any) -> None:
        _mend(self._workspace, **fields)

    def _load_mask(self, valid: bool) -> None:
        def read(path: Path, cube: Cube) -> Pixels:
            return Pixels.of(read_area(path, cube) != valid)

        self._load("Load a Mask", read, "masked")

    def _load_wavelengths(self) -> None:
        self._load(
            "Load Wavelengths",
            lambda path, cube: read_wavelengths(path, cube.shape[2]).tolist(),
            "wavelengths",
        )

    def _load_reference(self, kind: str) -> None:
        self._load(f"Load a {kind.capitalize()} Reference", lambda path, _: real_path(path), kind)

    def _load(self, title: str, read: Callable[[Path, Cube], object], field: str) -> None:
        workspace = self._workspace  # the answer may come after this dialog has gone
        self._choosers.existing(
            title,
            lambda path: workspace.files.read(path, read, lambda value: _mend(workspace, **{field: value})),
        )

    def _redraw(self) -> None:
        cube = self._document.cube
        assert cube
        self.notice.say("")
        notes = {"Notes": "\n".join(cube.notes)} if cube.notes else {}
        rows = form({})
        page = QWidget()
        for name, text in (facts(cube) | notes).items():
            value = label(text, wrap=True)
            value.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            value.setMinimumWidth(1)  # or a long path would widen the page
            rows.addRow(label(name, hint=True), value)
        page.setLayout(rows)
        self._facts.setWidget(page)
        self.no_data.setText("" if cube.mends.no_data is None else f"{cube.mends.no_data:.10g}")
        self.bad_bands.setText(band_ranges(cube.mends.bad_bands))
        self.unmask.setEnabled(cube.mends.masked is not None)
        self.own_wavelengths.setEnabled(cube.mends.wavelengths is not None)
        self.white.setEnabled(bool(cube.files))
        self.dark.setEnabled(bool(cube.files))
        self.beside.setEnabled(bool(cube.offered_references))
        self.unreference.setEnabled(bool(cube.mends.references))


def _mend(workspace: Workspace, **fields: Any) -> None:
    try:
        mends = Mends.model_validate(dict(workspace.document.recipe.setup.mends) | fields)
    except ValidationError as error:
        raise plain(error) from None
    workspace.mend(mends)
