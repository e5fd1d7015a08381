"""Which part of the scene to save as a new file."""

from functools import partial

from PyQt6.QtWidgets import QLineEdit, QWidget

from hsiviewer.errors import InputError
from hsiviewer.formats.writing.subsets import SUBSET_FORMATS, checked_bands, parse_area, subset_files
from hsiviewer.gui.dialogs.base import DIALOG_MARGIN, Answer, Dialog, ask
from hsiviewer.gui.dialogs.choosers import Choosers
from hsiviewer.gui.state.workspace import Workspace
from hsiviewer.gui.widgets.controls import Notice, button, column, counted, form, label, row
from hsiviewer.imaging.blocks import Window, extent, whole
from hsiviewer.imaging.cube import band_ranges
from hsiviewer.imaging.notation import parse_bands

TITLE = "Save a Subset"


class SubsetDialog(Dialog):
    def __init__(self, parent: QWidget, workspace: Workspace, choosers: Choosers) -> None:
        super().__init__(parent, TITLE, 32)
        assert workspace.document.cube
        self._cube = cube = workspace.document.cube
        self._files = workspace.files
        self._choosers = choosers
        view = _area_text(workspace.display.view)
        scene = _area_text(whole(cube.shape))
        every_band = band_ranges(range(cube.shape[2]))
        in_use = band_ranges(workspace.document.bands.tolist())
        self.area = QLineEdit(view)
        self.area.setToolTip(
            "Rows and columns count from 0, so 0:40,10:90 is rows 0 to 39 and columns 10 to 89."
        )
        self.bands = QLineEdit(every_band)
        self.bands.setToolTip("Band numbers from 1, such as 5-100,120.")
        fields = {
            "Rows, columns": _with_presets(self.area, {"In View": view, "All": scene}),
            "Bands": _with_presets(self.bands, {"In Use": in_use, "All": every_band}),
        }
        self.summary = label(hint=True)
        self.notice = Notice()
        self.start = button("Save…", "Choose a name, and ENVI or GeoTIFF.", self._save, "primary")
        self.start.setDefault(True)
        buttons = row(self.summary, None, button("Cancel", "Save nothing.", self.reject), self.start)
        layout = column(form(fields), self.notice, None, buttons, margin=DIALOG_MARGIN)
        layout.setSpacing(10)
        self.setLayout(layout)
        self.area.textChanged.connect(self._redraw)
        self.bands.textChanged.connect(self._redraw)
        self._redraw()

    def _choice(self) -> tuple[Window, list[int]]:
        bands = checked_bands(self._cube, parse_bands(self.bands.text()))
        return parse_area(self.area.text(), self._cube), bands.tolist()

    def _redraw(self) -> None:
        self.notice.say("")
        try:
            window, bands = self._choice()
        except InputError:  # it may be half typed, so the cause is told only on saving
            self.summary.clear()
            return
        rows, cols = extent(window)
        self.summary.setText(
            f"{counted(rows, 'row')} × {counted(cols, 'column')} × {counted(len(bands), 'band')}"
        )

    def _save(self) -> None:
        try:
            window, bands = self._choice()
        except InputError as error:
            self.notice.say(str(error), "error")
            return
        if not (path := self._choosers.new(TITLE, SUBSET_FORMATS, "-subset")):
            return
        # The file chooser has asked only about the name that was typed.
        for other in (file for file in subset_files(path) if file != path and file.exists()):
            question = f"{other.name} already exists. Replace it?"
            if ask(self, TITLE, question, Answer.Yes | Answer.No, Answer.No) != Answer.Yes:
                return
        self._files.save_subset(path, window, bands)
        self.accept()


def _area_text(window: Window) -> str:
    return ",".join(f"{span.start}:{span.stop}" for span in window)


def _with_presets(box: QLineEdit, presets: dict[str, str]) -> QWidget:
    field = QWidget()
    field.setToolTip(box.toolTip())
    field.setFocusProxy(box)
    buttons = [button(name, f"Use {text}.", partial(box.setText, text)) for name, text in presets.items()]
    field.setLayout(row(box, *buttons))
    return field
