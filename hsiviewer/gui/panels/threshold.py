"""Where the line between background and anomaly is drawn."""

import math
from functools import partial
from typing import Any

import numpy as np
import pyqtgraph as pg
from PyQt6.QtWidgets import QWidget

from hsiviewer.algorithms.detectors.parameters import Slider
from hsiviewer.analysis.detection.result import Result, readable
from hsiviewer.errors import InputError
from hsiviewer.gui.shell.theme import ACCENT, ALERT
from hsiviewer.gui.state.workspace import Workspace
from hsiviewer.gui.widgets.controls import (
    MARGIN,
    Choice,
    Notice,
    NumberField,
    add_row,
    button,
    column,
    counted,
    form,
    label,
)
from hsiviewer.gui.widgets.plots import Plot

RULES = {
    "objects": "Objects",
    "false-alarm": "False-alarm rate",
    "top-share": "Top percent",
    "boundary": "Detector's boundary",
    "farthest": "Farthest training pixel",
    "confidence": "Confidence bound",
    "manual": "Manual",
}
BINS = 80


class ThresholdPanel(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._document, self._runner = workspace.document, workspace.runner
        self._logarithmic = False
        self._dragged_from: Result | None = None
        self.rule = Choice(
            {}, "How the threshold is set. A false-alarm rate needs background regions.", self._choose
        )
        self.fields = {
            "rate": NumberField(
                "The share of background, or of the scene, that may be flagged.", Slider(1e-5, 0.1)
            ),
            "delta": NumberField(
                "The chance that the promised rate or bound does not hold.", Slider(1e-3, 0.5)
            ),
            "threshold": NumberField("Pixels that score above this are flagged.", None),
        }
        self._form = form({"Rule": self.rule})
        self._captions = {
            name: add_row(self._form, text, field)
            for (name, field), text in zip(self.fields.items(), ("Rate", "δ", "Score"), strict=True)
        }
        self.plot = Plot(
            "Histogram of scores", "How many pixels have each score. Drag the line to move the threshold."
        )
        self.line = self.plot.handle(ALERT, self._drag)
        self.line.sigPositionChangeFinished.connect(self._drop)
        self.count, self.notice = label(), Notice()
        self.offer = button(
            "", "Switch to a rule that can flag something.", lambda: self._document.set(rule="objects")
        )
        self.exclude = button(
            "Exclude outliers",
            "Oddities inside the background regions are holding the threshold up.",
            self._runner.checker.exclude_outliers,
        )
        layout = column(
            self._form, self.plot, self.count, self.notice, self.offer, self.exclude, margin=MARGIN
        )
        layout.setStretchFactor(self.plot, 1)
        self.setLayout(layout)
        for name, field in self.fields.items():
            field.edited.connect(partial(self._set, name))
        self._runner.scored.connect(self._draw_histogram)
        for signal in (
            self._document.changed,
            self._runner.scored,
            self._runner.lister.changed,
            self._runner.checker.changed,
        ):
            signal.connect(self._redraw)

    def _choose(self, rule: str) -> None:
        result = self._runner.result
        if rule == "manual":  # start from where the threshold is
            self._document.set(
                rule=rule, threshold=min(result.threshold, float(result.ranked[-1])) if result else 0
            )
        else:
            self._document.set(rule=rule)

    def _set(self, name: str, value: Any) -> None:
        try:
            self._document.set(**{name: value})
        except InputError as error:
            self._redraw()
            self.notice.say(str(error), "error")

    def _drag(self, position: float) -> None:
        self._dragged_from = self._dragged_from or self._runner.result
        if self._dragged_from:
            self._document.set(
                **self._dragged_from.fields_for(10**position if self._logarithmic else position)
            )

    def _drop(self) -> None:
        self._dragged_from = None
        self._redraw()

    def _draw_histogram(self) -> None:
        result = self._runner.result
        self.plot.start(result is not None)
        if result is None:
            return
        ranked = result.ranked
        low, middle, high = (
            float(ranked[len(ranked) // 1000]),
            float(ranked[len(ranked) // 2]),
            float(ranked[-1]),
        )
        self._logarithmic = low > 0 and high > 20 * middle
        if self._logarithmic:
            low, high = math.log10(low), math.log10(high)
        edges = np.linspace(low, high if high > low else low + 1, BINS + 1)
        inner = (10**edges if self._logarithmic else edges)[1:-1].astype(np.float32)
        counts = np.diff([0, *np.searchsorted(ranked, inner), len(ranked)])
        heights = np.log10(counts.clip(0.4))  # a lone pixel still stands above the floor
        floor = math.log10(0.4)
        self.plot.draw(
            pg.BarGraphItem(x0=edges[:-1], x1=edges[1:], y0=floor, y1=heights, brush=ACCENT, pen=ACCENT)
        )
        self.plot.plotItem.setRange(xRange=edges[[0, -1]], padding=0.03)
        self.plot.plotItem.setYRange(floor, heights.max() + 0.3, padding=0)
        self.plot.mark_decades("left", 0, heights.max())
        self.plot.plotItem.getAxis("bottom").setTicks(None)
        if self._logarithmic:
            self.plot.mark_decades("bottom", low, high)
        self.line.setBounds((edges[0], edges[-1]))

    def _redraw(self) -> None:
        recipe, result, detections = (
            self._document.recipe,
            self._runner.result,
            self._runner.lister.detections,
        )
        rule = recipe.resolved_rule
        self.rule.set_options({name: RULES[name] for name in recipe.rules})
        self.rule.show_value(rule)
        chi_squared = rule == "boundary" and result is not None and result.diagnostics.boundary is None
        shown = {
            "rate": rule in ("false-alarm", "top-share") or chi_squared,
            "delta": rule in ("false-alarm", "confidence"),
            "threshold": rule == "manual",
        }
        self._captions["rate"].setText("Share" if rule == "top-share" else "Rate")
        for name, field in self.fields.items():
            field.show_value(getattr(recipe.method, name))
            if self._dragged_from is None:  # rows that came and went would move the plot under the mouse
                self._form.setRowVisible(field, shown[name])
        unreachable = result is not None and math.isinf(result.threshold)
        self.line.setVisible(result is not None)
        self.offer.setVisible(unreachable)
        self.offer.setText(
            "Use the false-alarm rule" if recipe.setup.has("background") else "Use the top percent"
        )
        if self._dragged_from is None:
            self.notice.say(result.rule_threshold.note if result else "", "warning")
            # Rare ground counts as outliers too, so this is advice only when nothing else is found.
            outliers, check = self._runner.checker.outlier_count, self._runner.checker.check
            barren = result is not None and check is not None and check.highest_elsewhere <= result.threshold
            self.exclude.setVisible(rule == "false-alarm" and barren and outliers > 0)
            self.exclude.setText(f"Exclude {counted(outliers, 'outlier')} from the background")
        if result is None:
            self.count.setText("No scores yet.")
            return
        objects = "" if detections is None else f" in {counted(len(detections), 'object')}"
        self.count.setText(
            f"{counted(result.flagged, 'pixel')}{objects}"
            + ("" if unreachable else f", above {readable(result.threshold)}")
        )
        if self._dragged_from is None:
            score = min(result.threshold, 1e300)
            self.line.setValue(math.log10(max(score, 1e-300)) if self._logarithmic else score)
