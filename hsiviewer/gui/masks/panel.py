"""Band math: trying an index on the image, and making a mask or a region of it."""

import math
from functools import partial

from PyQt6.QtCore import QSignalBlocker, Qt
from PyQt6.QtGui import QHideEvent
from PyQt6.QtWidgets import QLineEdit, QMenu, QSlider, QWidget

from hsiviewer.analysis.masks.expression import PRESETS
from hsiviewer.gui.state.masking import Trial
from hsiviewer.gui.state.workspace import Workspace
from hsiviewer.gui.widgets.controls import (
    MARGIN,
    Choice,
    Notice,
    button,
    check_box,
    column,
    label,
    named,
    row,
)
from hsiviewer.imaging.region import ROLES

PRESET_TITLES = (
    {"": "Choose a preset…"} | {name: name.capitalize() for name in PRESETS} | {"cloud": "Bright cloud"}
)
SIDES = {">": "Above", "<": "Below"}
STEPS = 200
EXPRESSION_TIP = (
    "R860 is the good band nearest to 860 nm, and B12 is band 12. Press Enter to see the result.\n"
    "Use + - * / ^, comparisons, and, or, not, abs, sqrt, log, exp, min, max and mean.\n"
    "median(...) is the median over the scene. ndvi and ndwi are ready-made."
)


class MaskPanel(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._document = workspace.document
        self._masking = masking = workspace.masking
        self._drawn: Trial | None = None
        self.preset = named(
            Choice(PRESET_TITLES, "Start from a ready-made condition.", self._choose), "Preset"
        )
        self.expression = named(QLineEdit(), "Band math")
        self.expression.setPlaceholderText("Or type one: R860 / R650 > 3")
        self.expression.setToolTip(EXPRESSION_TIP)
        self.expression.returnPressed.connect(lambda: masking.try_out(self.expression.text()))
        self.notice = Notice()
        self.side = named(Choice(SIDES, "Which side of the threshold is chosen.", self._take_side), "Side")
        self.side.setMinimumContentsLength(5)
        self.slider = named(QSlider(Qt.Orientation.Horizontal), "Threshold of the index")
        self.slider.setRange(0, STEPS)
        self.slider.setToolTip("Move the threshold. For an exact one, type it in the expression.")
        self.slider.valueChanged.connect(self._slide)
        self.threshold = label()
        self.threshold.setMinimumWidth(self.fontMetrics().horizontalAdvance("-0.000"))
        self.share = label(hint=True, wrap=True)
        self.shown = check_box("Show", "Tint the chosen pixels on the image.", masking.show)
        self.in_grey = check_box(
            "Index in grey", "Show the index itself in place of the picture.", partial(masking.show, True)
        )
        self.leave_out = button(
            "Leave out",
            "Mask the chosen pixels. The mask is part of the method, so a batch works it out on each scene.",
            partial(masking.use_as_mask, inverted=False),
            "primary",
        )
        self.keep = button(
            "Search only these", "Mask all the other pixels.", partial(masking.use_as_mask, inverted=True)
        )
        self.region = button(
            "Make a region", "Make a region of the chosen pixels, on this scene.", lambda: None
        )
        self.region.setMenu(roles := QMenu(self))
        for role, text in ROLES.items():
            roles.addAction(text.label, partial(masking.make_region, role))
        self.remove = button(
            "Remove", "Search these pixels again.", lambda: self._document.edit("Remove mask", mask=None)
        )
        self.in_use = Notice(self.remove)
        self._lay_out()
        masking.changed.connect(self._redraw)
        self._document.changed.connect(self._redraw)
        self._redraw()

    def _lay_out(self) -> None:
        threshold = row(self.side, self.slider, self.threshold)
        threshold.setStretchFactor(self.slider, 1)
        self.setLayout(
            column(
                self.preset,
                self.expression,
                self.notice,
                threshold,
                row(self.shown, self.in_grey, None),
                self.share,
                row(self.leave_out, self.keep),
                self.region,
                self.in_use,
                None,
                margin=MARGIN,
            )
        )

    def hideEvent(self, event: QHideEvent | None) -> None:
        """The index must not stay over the picture once its controls have gone."""
        if event and not event.spontaneous() and self._masking.shown:
            self._masking.show(False)

    def _choose(self, name: str) -> None:
        self.expression.setText(PRESETS.get(name, ""))
        self._masking.try_out(self.expression.text())

    def _take_side(self, side: str) -> None:
        assert self._masking.trial
        self._masking.set_threshold(side, self._masking.trial.threshold)

    def _slide(self, position: int) -> None:
        trial = self._masking.trial
        assert trial
        step = (trial.high - trial.low) / STEPS
        threshold = round(trial.low + position * step, -math.floor(math.log10(step)))
        self._masking.set_threshold(trial.comparison, threshold)

    def _redraw(self) -> None:
        trial = self._masking.trial
        mask = self._document.recipe.method.mask
        is_index = bool(trial and trial.comparison)
        self.notice.say(self._masking.problem, "error")
        self.in_use.say(f"Left out: {mask}" if mask else "")
        for control in (self.side, self.slider, self.in_grey):
            control.setEnabled(is_index)
        for action in (self.shown, self.leave_out, self.keep, self.region):
            action.setEnabled(trial is not None)
        self.shown.setChecked(self._masking.shown)
        self.in_grey.setChecked(self._masking.in_grey)
        if trial is not self._drawn or trial is None:
            self._drawn = trial
            self._show_trial(trial)

    def _show_trial(self, trial: Trial | None) -> None:
        self.threshold.setText(f"{trial.threshold:.4g}" if trial and trial.comparison else "")
        if trial is None:
            self.share.setText("Choose pixels by their spectra, to leave them out of the search.")
            return
        self.share.setText(f"This chooses {100 * trial.share:.3g}% of the scene.")
        self.expression.setText(trial.condition)
        self.expression.setCursorPosition(0)
        presets = [
            name for name, text in PRESETS.items() if trial.comparison and text.startswith(trial.expression)
        ]
        self.preset.show_value(presets[0] if presets else "")
        if trial.comparison:
            self.side.show_value(trial.comparison[0])
            with QSignalBlocker(self.slider):
                share = (trial.threshold - trial.low) / (trial.high - trial.low)
                self.slider.setValue(round(STEPS * min(max(share, 0), 1)))
