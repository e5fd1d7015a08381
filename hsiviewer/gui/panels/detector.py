"""Choosing, tuning and running a detector."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QWidget

from hsiviewer.algorithms.detectors import DETECTORS
from hsiviewer.algorithms.detectors.parameters import Slider
from hsiviewer.errors import InputError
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
    scrolling,
)
from hsiviewer.gui.widgets.parameter_form import ParameterForm

USUAL_TILE = 64


class DetectorPanel(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._document, self._runner = workspace.document, workspace.runner
        self._rejected = ""  # why the last value typed was not taken
        titles = {name: kind.title for name, kind in DETECTORS.items()}
        self.choice = Choice(titles, "The method that scores each pixel.", self._document.choose_detector)
        self._advice, self._status, self.notice = label(hint=True, wrap=True), label(hint=True), Notice()
        self.run = button(
            "Run", "Score the scene (Ctrl+R), or stop the run (Esc).", self._run_or_cancel, "primary"
        )
        self.live = check_box(
            "Live", "After the first run, run again whenever something changes.", self._runner.live.switch
        )
        self.refit = button(
            "Fit on this scene",
            "Stop reusing the model of another scene, and learn from this one.",
            lambda: self._document.edit("Fit on this scene", fitted_on=None),
        )
        self._reuse = Notice(self.refit)
        self._scroll = scrolling(None)
        self._scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        controls = row(self.run, self.live, None, self._status)
        self.setLayout(
            column(
                named(self.choice, "Detector"),
                self._advice,
                self._scroll,
                self._reuse,
                self.notice,
                controls,
                margin=MARGIN,
            )
        )
        self._build_form()
        self._document.changed.connect(self._accepted)
        self._runner.scored.connect(self._redraw)
        self._runner.state_changed.connect(self._redraw_state)

    def _build_form(self) -> None:
        self._layout, page = form({}), QWidget()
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
            "The width of a tile in pixels. Smaller follows the drift more closely.",
            Slider(16, 512),
            whole=True,
        )
        self.tile.edited.connect(lambda width: self._attempt(partial(self._document.set, local_tile=width)))
        self.local.setMinimumHeight(self.tile.sizeHint().height())
        self._layout.addRow(self.local, named(self.tile, "Tile width"))
        page.setLayout(self._layout)
        self._scroll.setWidget(page)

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
        recipe, result = self._document.recipe, self._runner.result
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
        self._redraw_state()

    def _redraw_state(self) -> None:
        runner, busy = self._runner, self._runner.scoring.busy
        self.run.setText("Cancel" if busy else "Run")
        self.live.setChecked(runner.live.on)
        finished = "Stale" if runner.stale else f"Done in {runner.seconds:.2g} s" if runner.result else ""
        self._status.setText(f"Running, {runner.scoring.progress:.0%}" if busy else finished)
        if problem := self._rejected or runner.problem:
            self.notice.say(problem, "error")
        else:
            self.notice.say(" ".join(runner.result.fit_notes) if runner.result else "", "warning")
