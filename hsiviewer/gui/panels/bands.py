"""Which bands make the picture, and how they are stretched."""

from functools import partial

from PyQt6.QtCore import QSignalBlocker, Qt
from PyQt6.QtWidgets import QSlider, QWidget

from hsiviewer.gui.state.workspace import Workspace
from hsiviewer.gui.widgets.controls import MARGIN, Choice, add_row, button, form, label, named, row
from hsiviewer.imaging.pictures.composite import Composite, default_composite, presets

SINGLE = "Single band"
ANY_THREE = "Any three bands"
TRANSFORMS = {  # the transform, and how many of its components are shown
    "Principal components": ("pca", 3),
    "One principal component": ("pca", 1),
    "MNF components": ("mnf", 3),
    "One MNF component": ("mnf", 1),
}
COMPONENT_NAMES = {"pca": "PC", "mnf": "MNF"}
STRETCHES = {"percent": "2–98%", "min-max": "Min–max", "equalized": "Equalized", "square-root": "Square root"}
CHANNELS = ("Red", "Green", "Blue")


class _BandSlider(QWidget):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.value = label(hint=True)
        self.value.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.slider.setAccessibleName(f"{name} band")
        self.setToolTip(f"The band or component shown as {name.lower()}.")
        self.setLayout(row(self.slider, self.value))


class BandsPanel(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._document = workspace.document
        self._display = workspace.display
        self._presets: dict[str, tuple[int, ...]] = {}
        self._chosen: tuple[str, tuple[int, ...]] = ("", ())
        self.preset = Choice(
            {},
            "What the picture is made of. Principal components are in order of variance. The minimum noise "
            "fraction (MNF) orders them by signal to noise, which shows faint materials better.",
            self._choose,
        )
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
        if name in TRANSFORMS:
            transform, count = TRANSFORMS[name]
            self._display.set_composite(bands=(), transform=transform, components=tuple(range(count)))
            return
        bands = self._display.composite.bands
        usual = default_composite(self._document.cube).bands
        others = {SINGLE: (bands or usual)[:1], ANY_THREE: bands if len(bands) == 3 else (usual * 3)[:3]}
        self._chosen = name, (self._presets | others)[name]
        self._display.set_composite(bands=self._chosen[1])

    def _use_view(self) -> None:
        self._display.set_composite(stretch_window=self._display.view if self.from_view.isChecked() else None)

    def _redraw(self) -> None:
        cube = self._document.cube
        composite = self._display.composite
        assert cube
        self._presets = presets(cube)
        shown = composite.bands or composite.components
        self.preset.set_options({name: name for name in (*self._presets, ANY_THREE, SINGLE, *TRANSFORMS)})
        self.preset.show_value(self._name_of(composite))
        self.stretch.show_value(composite.stretch)
        self.from_view.setChecked(composite.stretch_window is not None)
        self._captions[0].setText("Grey" if len(shown) == 1 else CHANNELS[0])
        last = (cube.shape[2] if composite.bands else max(1, len(cube.good_bands))) - 1

        def caption(index: int) -> str:
            return (
                cube.band_label(index)
                if composite.bands
                else f"{COMPONENT_NAMES[composite.transform]} {index + 1}"
            )

        widest = self.fontMetrics().horizontalAdvance(caption(last)) + 2
        for index, channel in enumerate(self.channels):
            self._form.setRowVisible(channel, index < len(shown))
            if index < len(shown):
                with QSignalBlocker(channel.slider):
                    channel.slider.setMaximum(last)
                    channel.slider.setValue(shown[index])
                channel.value.setText(caption(min(shown[index], last)))
                channel.value.setMinimumWidth(widest)

    def _name_of(self, composite: Composite) -> str:
        if not composite.bands:
            choice = composite.transform, len(composite.components)
            return next(name for name, option in TRANSFORMS.items() if option == choice)
        if self._chosen == (ANY_THREE, composite.bands):  # or the arrow keys could not get past it
            return ANY_THREE
        matching = (name for name, bands in self._presets.items() if bands == composite.bands)
        return next(matching, SINGLE if len(composite.bands) == 1 else ANY_THREE)
