"""Which bands make the picture, and how they are stretched."""

from functools import partial

from PyQt6.QtCore import QSignalBlocker, Qt
from PyQt6.QtWidgets import QSlider, QWidget

from hsiviewer.gui.state.workspace import Workspace
from hsiviewer.gui.widgets.controls import MARGIN, Choice, add_row, button, form, label, named, row
from hsiviewer.imaging.pictures.composite import default_composite, presets

SINGLE, COMPONENTS, ANY_THREE = "Single band", "Principal components", "Any three bands"
STRETCHES = {"percent": "2–98%", "min-max": "Min–max", "equalized": "Equalized", "square-root": "Square root"}
CHANNELS = ("Red", "Green", "Blue")


class _BandSlider(QWidget):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.slider, self.value = QSlider(Qt.Orientation.Horizontal), label(hint=True)
        self.value.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.slider.setAccessibleName(f"{name} band")
        self.setToolTip(f"The band shown as {name.lower()}.")
        self.setLayout(row(self.slider, self.value))


class BandsPanel(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._document, self._display = workspace.document, workspace.display
        self._presets: dict[str, tuple[int, ...]] = {}
        self.preset = Choice({}, "A ready-made choice of bands.", self._choose)
        self.channels = [_BandSlider(name) for name in CHANNELS]
        self.stretch = Choice(
            STRETCHES, "How values become brightness.", lambda name: self._display.set_composite(stretch=name)
        )
        self.from_view = button(
            "From view",
            "Set the stretch from the pixels now in view. Press again for the whole scene.",
            self._use_view,
        )
        self.from_view.setCheckable(True)
        self._form = form({"Show": self.preset}, MARGIN)
        self._captions = [
            add_row(self._form, name, field) for name, field in zip(CHANNELS, self.channels, strict=True)
        ]
        self._form.addRow("Stretch", row(named(self.stretch, "Stretch"), self.from_view))
        self.setLayout(self._form)
        for index, channel in enumerate(self.channels):
            channel.slider.valueChanged.connect(partial(self._display.set_band, index))
        self._display.composite_changed.connect(self._redraw)

    def _choose(self, name: str) -> None:
        assert self._document.cube
        bands, usual = self._display.composite.bands, default_composite(self._document.cube).bands
        others = {
            SINGLE: (bands or usual)[:1],
            COMPONENTS: (),
            ANY_THREE: bands if len(bands) == 3 else (usual * 3)[:3],
        }
        self._display.set_composite(bands=(self._presets | others)[name])

    def _use_view(self) -> None:
        self._display.set_composite(stretch_window=self._display.view if self.from_view.isChecked() else None)

    def _redraw(self) -> None:
        cube, composite = self._document.cube, self._display.composite
        assert cube
        self._presets, count = presets(cube), len(composite.bands)
        self.preset.set_options({name: name for name in (*self._presets, ANY_THREE, SINGLE, COMPONENTS)})
        named = (name for name, bands in self._presets.items() if bands == composite.bands)
        self.preset.show_value(next(named, {0: COMPONENTS, 1: SINGLE, 3: ANY_THREE}[count]))
        self.stretch.show_value(composite.stretch)
        self.from_view.setChecked(composite.stretch_window is not None)
        self._captions[0].setText("Grey" if count == 1 else CHANNELS[0])
        widest = self.fontMetrics().horizontalAdvance(cube.band_label(cube.shape[2] - 1)) + 2
        for index, channel in enumerate(self.channels):
            self._form.setRowVisible(channel, index < count)
            if index < count:
                with QSignalBlocker(channel.slider):
                    channel.slider.setMaximum(cube.shape[2] - 1)
                    channel.slider.setValue(composite.bands[index])
                channel.value.setText(cube.band_label(composite.bands[index]))
                channel.value.setMinimumWidth(widest)
