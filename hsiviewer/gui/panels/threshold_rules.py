"""The choice of threshold rule, its numbers, and the histogram of the scores."""

import math
from functools import partial
from typing import Any

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import pyqtSignal
from PyQt6.QtWidgets import QWidget

from hsiviewer.algorithms.detectors.parameters import Slider
from hsiviewer.analysis.detection.result import Result
from hsiviewer.errors import InputError
from hsiviewer.gui.shell.theme import ACCENT, ALERT
from hsiviewer.gui.state.workspace import Workspace
from hsiviewer.gui.widgets.controls import Choice, Notice, NumberField, add_row, column, form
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
PLOT_HEIGHT = 100


class ThresholdRules(QWidget):
    dropped = pyqtSignal()  # the histogram's line, after a drag

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._document = workspace.document
        self._runner = workspace.runner
        self._logarithmic = False
        self._dragged_from: Result | None = None
        self.rule = Choice(
            {},
            "The Objects rule lists whole objects that stand out. "
            "The other rules flag pixels above a threshold. A false-alarm rate needs background regions.",
            self._choose,
        )
        self.fields = {
            "rate": NumberField(
                "The share of the background, or of the scene, that may be flagged.", Slider(1e-5, 0.1)
            ),
            "delta": NumberField(
                "The probability that the stated false-alarm rate or bound does not hold.",
                Slider(1e-3, 0.5),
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
        self.plot.setFixedHeight(PLOT_HEIGHT)
        self.line = self.plot.handle(ALERT, self._drag)
        self.line.sigPositionChangeFinished.connect(self._drop)
        self.problem = Notice()
        self.setLayout(column(self._form, self.problem, self.plot))
        for name, field in self.fields.items():
            field.edited.connect(partial(self._set, name))
        self._runner.scored.connect(self._draw_histogram)
        for signal in (self._document.changed, self._runner.scored, self._runner.lister.changed):
            signal.connect(self._redraw)

    @property
    def dragging(self) -> bool:
        return self._dragged_from is not None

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
            self.problem.say(str(error), "error")

    def _drag(self, position: float) -> None:
        self._dragged_from = self._dragged_from or self._runner.result
        if self._dragged_from:
            self._document.set(
                **self._dragged_from.fields_for(10**position if self._logarithmic else position)
            )

    def _drop(self) -> None:
        self._dragged_from = None
        self._redraw()
        self.dropped.emit()

    def _draw_histogram(self) -> None:
        result = self._runner.result
        self.plot.start(result is not None)
        self.plot.setVisible(result is not None)
        if result is None:
            return
        ranked = result.ranked
        low, middle, high = ranked[[len(ranked) // 1000, len(ranked) // 2, -1]].tolist()
        self._logarithmic = low > 0 and high > 20 * middle
        if self._logarithmic:
            low = math.log10(low)
            high = math.log10(high)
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
        recipe = self._document.recipe
        result = self._runner.result
        rule = recipe.resolved_rule
        self.rule.set_options({name: RULES[name] for name in recipe.rules})
        self.rule.show_value(rule)
        self.problem.say("")
        self._captions["rate"].setText("Share" if rule == "top-share" else "Rate")
        for name, field in self.fields.items():
            field.show_value(getattr(recipe.method, name))
        if self.dragging:  # rows that came and went would move the plot under the mouse
            return
        chi_squared = rule == "boundary" and result is not None and result.diagnostics.boundary is None
        shown = {
            "rate": rule in ("false-alarm", "top-share") or chi_squared,
            "delta": rule in ("false-alarm", "confidence"),
            "threshold": rule == "manual",
        }
        for name, field in self.fields.items():
            self._form.setRowVisible(field, shown[name])
        if result:
            score = min(result.threshold, 1e300)
            self.line.setValue(math.log10(max(score, 1e-300)) if self._logarithmic else score)
