"""Choosing, tuning and running a detector."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PyQt6.QtCore import QSignalBlocker
from PyQt6.QtWidgets import QSpinBox, QWidget

from hsiviewer.algorithms.detectors import DETECTORS
from hsiviewer.algorithms.detectors.parameters import Slider
from hsiviewer.errors import InputError
from hsiviewer.gui.sensor.notice import SensorNotice, sensor_switch
from hsiviewer.gui.state.workspace import Workspace
from hsiviewer.gui.widgets.controls import (
    MARGIN,
    Choice,
    Notice,
    NumberField,
    button,
    check_box,
    column,
    form,
    label,
    named,
    row,
)
from hsiviewer.gui.widgets.fitted_scroll import FittedScroll
from hsiviewer.gui.widgets.parameter_form import ParameterForm

USUAL_TILE = 64
MOST_PIXELS = 999_999
RUN_TIP = "Score the scene (Ctrl+R), or stop the run (Esc)."


class DetectorPanel(QWidget):
    """One row, with the detector's settings a click away."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._document = workspace.document
        self._runner = workspace.runner
        self._rejected = ""  # why the last value typed was not taken
        self._folds = True  # the settings make way for the first results, unless the analyst has a say
        titles = {name: kind.title for name, kind in DETECTORS.items()}
        self.choice = Choice(titles, "The method that scores each pixel.", self._document.choose_detector)
        self._advice = label(hint=True, wrap=True)
        self._status = label(hint=True)
        self.notice = Notice()
        self.disclose = button("Settings", "Show or hide the detector's settings.", self._keep_as_chosen)
        self.disclose.setCheckable(True)
        self.disclose.setChecked(True)
        self.smallest = self._size_box(
            "min_pixels", 1, "Smallest object", "Leave out objects of fewer pixels."
        )
        self.largest = self._size_box("max_pixels", 0, "Largest object", "Leave out objects of more pixels.")
        self.largest.setSpecialValueText("any")
        self.run = button("Run", RUN_TIP, self._run_or_cancel, "primary")
        self.live = check_box(
            "Live", "After the first run, run again whenever something changes.", self._runner.live.switch
        )
        self.refit = button(
            "Fit on this scene",
            "Stop reusing the model of another scene, and learn from this one.",
            lambda: self._document.edit("Fit on this scene", fitted_on=None),
        )
        self._reuse = Notice(self.refit)
        self.corrects = sensor_switch(workspace)
        self.faults = SensorNotice(workspace)
        self._form_holder = column()
        self._page = QWidget()
        sizes = label("List objects of"), self.smallest, label("to"), self.largest, label("pixels")
        self.settings = FittedScroll(
            column(self._advice, self._form_holder, self.corrects, row(*sizes, None, self.live))
        )
        self.run.setMinimumWidth(self.fontMetrics().horizontalAdvance("Cancel") + 44)
        top = row(named(self.choice, "Detector"), self._status, self.disclose, self.run)
        top.setStretchFactor(self.choice, 1)
        layout = column(top, self.settings, self._reuse, self.notice, self.faults)
        layout.setContentsMargins(MARGIN, MARGIN, MARGIN, 0)
        self.setLayout(layout)
        self.disclose.toggled.connect(self.settings.setVisible)
        workspace.reviewer.listed.connect(lambda: self._make_way(len(workspace.reviewer.queue.items) > 0))
        self._build_form()
        self._document.changed.connect(self._accepted)
        self._runner.scored.connect(self._redraw)
        self._runner.state_changed.connect(self._redraw_state)

    def _build_form(self) -> None:
        self._page.hide()
        self._page.deleteLater()
        self._page = QWidget()
        self._layout = form({})
        self.parameters = ParameterForm(
            self._layout, type(self._document.recipe.method.detector), self._set_parameter
        )
        self.local = check_box(
            "Train locally",
            "Fit a model for each tile on the ground around it, "
            "for a background that drifts across the scene.",
            lambda on: self._document.set(local_tile=USUAL_TILE if on else None),
        )
        self.tile = NumberField(
            "The width of a tile in pixels. Smaller tiles follow the drift more closely.",
            Slider(16, 512),
            whole=True,
        )
        self.tile.edited.connect(lambda width: self._attempt(partial(self._document.set, local_tile=width)))
        self.local.setMinimumHeight(self.tile.sizeHint().height())
        self._layout.addRow(self.local, named(self.tile, "Tile width"))
        self._page.setLayout(self._layout)
        self._form_holder.addWidget(self._page)

    def _size_box(self, field: str, least: int, name: str, tip: str) -> QSpinBox:
        box = named(QSpinBox(), name)
        box.setRange(least, MOST_PIXELS)
        box.setToolTip(tip)
        box.setKeyboardTracking(False)
        box.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
        box.setFixedWidth(self.fontMetrics().horizontalAdvance("00000") + 10)
        box.valueChanged.connect(partial(self._limit, field))
        return box

    def _limit(self, field: str, pixels: int) -> None:
        """The other limit gives way."""
        method = self._document.recipe.method
        if field == "min_pixels":
            self._document.set(
                min_pixels=pixels, max_pixels=method.max_pixels and max(pixels, method.max_pixels)
            )
        else:
            self._document.set(
                max_pixels=pixels or None, min_pixels=min(method.min_pixels, pixels or MOST_PIXELS)
            )

    def _keep_as_chosen(self) -> None:
        self._folds = False

    def _make_way(self, reviewable: bool) -> None:
        if reviewable and self._folds and not self.settings.isAncestorOf(self.focusWidget()):
            self._folds = False
            self.disclose.setChecked(False)

    def _set_parameter(self, name: str, value: Any) -> None:
        self._attempt(partial(self._document.set_parameter, name, value))

    def _attempt(self, change: Callable[[], None]) -> None:
        try:
            change()
        except InputError as error:
            self._rejected = str(error)
        self._redraw()

    def _run_or_cancel(self) -> None:
        self._rejected = ""
        (self._runner.cancel if self._runner.scoring.busy else self._runner.run)()

    def _accepted(self) -> None:
        self._rejected = ""
        self._redraw()

    def _redraw(self) -> None:
        recipe = self._document.recipe
        result = self._runner.result
        detector = recipe.method.detector
        if type(detector) is not self.parameters.kind:
            self._build_form()
        self.choice.show_value(detector.name)
        self._advice.setText(detector.advice)
        source = recipe.fitted_on and recipe.fitted_on.scene
        self._reuse.say(f"The model of {source.name} is reused." if source else "")
        settings = result.settings if result and result.method.detector.name == detector.name else {}
        self.parameters.redraw(
            detector, {k: v for k, v in settings.items() if v is not None}, len(self._document.bands)
        )
        self._layout.setRowVisible(self.tile, detector.trained)
        self.local.setChecked(recipe.method.local_tile is not None)
        self.tile.setEnabled(recipe.method.local_tile is not None)
        self.tile.show_value(recipe.method.local_tile or USUAL_TILE)
        for box, pixels in (
            (self.smallest, recipe.method.min_pixels),
            (self.largest, recipe.method.max_pixels or 0),
        ):
            with QSignalBlocker(box):
                box.setValue(min(pixels, MOST_PIXELS))
        self._redraw_state()

    def _redraw_state(self) -> None:
        runner = self._runner
        busy = self._runner.scoring.busy
        self.run.setText("Cancel" if busy else "Run")
        self.live.setChecked(runner.live.on)
        self._status.setText(f"{runner.scoring.progress:.0%}" if busy else "Stale" if runner.stale else "")
        self._status.setToolTip("The settings have changed since the last run." if runner.stale else "")
        self._status.setVisible(bool(self._status.text()))
        took = f" The last run took {runner.seconds:.2g} s." if runner.result else ""
        self.run.setToolTip(f"{RUN_TIP}{took}")
        if problem := self._rejected or runner.problem:
            self.notice.say(problem, "error")
        else:
            self.notice.say(" ".join(runner.result.fit_notes) if runner.result else "", "warning")
