"""The current run against the truth, or against simulated targets where there is none."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QWidget

from hsiviewer.algorithms.arrays import Array
from hsiviewer.analysis.assessment.evaluation import EVALUATION_LABELS
from hsiviewer.analysis.assessment.implants import as_bright_as
from hsiviewer.analysis.detection.result import Result
from hsiviewer.gui.shell.theme import ACCENT, ALERT
from hsiviewer.gui.state.workspace import Workspace
from hsiviewer.gui.widgets.controls import (
    MARGIN,
    Choice,
    Notice,
    button,
    check_box,
    column,
    counted,
    label,
    named,
    row,
)
from hsiviewer.gui.widgets.plots import Plot

PIXEL_FIGURES = "auc", "detection_rate", "precision", "recall"


class EvaluationPanel(QWidget):
    def __init__(self, workspace: Workspace, ask_for_truth: Callable[[], None]) -> None:
        super().__init__()
        self._document = workspace.document
        self._display = workspace.display
        self._runner = workspace.runner
        self._evaluator = workspace.evaluator
        self._reviewer = workspace.reviewer
        self._ask_for_truth = ask_for_truth
        self.source = named(Choice({}, "Where the real anomalies are marked.", self._choose_truth), "Truth")
        self.source.setMinimumContentsLength(14)
        self.outline = check_box(
            "Show", "Outline the truth on the image, in green.", lambda on: self._display.set_marks(truth=on)
        )
        self.headline = label()
        self.headline.setObjectName("heading")
        self.headline.setToolTip(
            "A true object is found if a detection overlaps it. A detection that overlaps none is false."
        )
        self._names = label(hint=True)
        self.figures = label()
        self.notice = Notice()
        self.figures.setAlignment(Qt.AlignmentFlag.AlignRight)
        self._names.setAlignment(Qt.AlignmentFlag.AlignLeft)
        self.roc = Plot(
            "ROC curve",
            "The share of true pixels found, against the false-alarm rate. The dot marks the listed objects.",
        )
        self.material = named(
            Choice(
                {},
                "The spectrum to implant: a pixel that you clicked, or a library's material.",
                lambda _: None,
            ),
            "Material",
        )
        self.implant = button(
            "Implant",
            "Mix that spectrum into ordinary pixels at several fractions, "
            "and see which the current run would find.",
            self._implant,
        )
        self.curve = Plot(
            "Implants found",
            "The share of implants that score above the threshold, by how much of the pixel they fill.",
        )
        self.outcome = label(hint=True, wrap=True)
        truth = column(
            row(label("Truth"), self.source, self.outline),
            self.headline,
            row(self._names, self.figures),
            self.notice,
            None,
        )
        choice = row(label("Simulate"), self.material, self.implant)
        choice.setStretchFactor(self.material, 1)
        simulation = column(choice, self.curve, self.outcome)
        simulation.setStretchFactor(self.curve, 1)
        layout = row(truth, self.roc, simulation, margin=MARGIN)
        layout.setSpacing(14)
        layout.setStretchFactor(self.roc, 1)
        layout.setStretchFactor(simulation, 1)
        self.setLayout(layout)
        self._evaluator.changed.connect(self._redraw)
        for signal in (self._display.probes_changed, self._reviewer.explained, self._evaluator.changed):
            signal.connect(self._list_materials)

    def _choose_truth(self, source: str) -> None:
        if source == "load":
            self._ask_for_truth()
        elif source != "loaded":
            self._document.use_truth("targets" if source == "targets" else None)
        self._redraw()

    def _list_materials(self) -> None:
        cube = self._document.cube
        library = self._reviewer.library
        options = {name: f"Pixel at {name}" for name in reversed(self._display.spectra())}
        if library and library.wavelengths is not None and cube and cube.wavelengths is not None:
            options |= {str(index): name for index, name in enumerate(library.names)}
        self.material.setEnabled(bool(options))
        self.implant.setEnabled(bool(options) and self._runner.result is not None)
        self.material.set_options(options or {"": "Click a pixel"})

    def _implant(self) -> None:
        chosen = self.material.value
        library = self._reviewer.library
        pixels = self._display.spectra()

        def material(index: int, result: Result) -> Array:
            assert library
            assert result.cube.wavelengths is not None
            return as_bright_as(
                result, library.resampled(result.cube.wavelengths, result.cube.band_widths)[index]
            )

        self._evaluator.implant(
            (lambda _: pixels[chosen]) if chosen in pixels else partial(material, int(chosen))
        )

    def _redraw(self) -> None:
        cube = self._document.cube
        marked = self._document.truth
        evaluation = self._evaluator.evaluation
        own = "None" if cube is None or cube.truth is None else "In the cube's file"
        loaded = {} if marked in (None, "targets") else {"loaded": "The loaded mask"}
        self.source.set_options(
            {"own": own, "targets": "Target regions", **loaded, "load": "Load a mask or regions…"}
        )
        self.source.show_value("loaded" if loaded else "targets" if marked else "own")
        self.outline.setEnabled(self._evaluator.truth is not None)
        self.headline.setVisible(evaluation is not None)
        if evaluation:
            self.headline.setText(
                f"{evaluation.objects_found:,} of {counted(evaluation.true_objects, 'object')} found, "
                f"{evaluation.objects_missed:,} missed, {evaluation.false_objects:,} false"
            )
        figures = {name: getattr(evaluation, name) for name in PIXEL_FIGURES} if evaluation else {}
        waiting = (
            "Load a mask of the real anomalies\nto measure a run against it."
            if self._evaluator.truth is None
            else "Press Run."
        )
        self._names.setText("\n".join(EVALUATION_LABELS[name] for name in figures) or waiting)
        self.figures.setText("\n".join(f"{value:.4f}" for value in figures.values()))
        self.notice.say(self._evaluator.problem, "error")
        self._draw_roc()
        self._draw_implants()

    def _draw_roc(self) -> None:
        evaluation = self._evaluator.evaluation
        self.roc.start(evaluation is not None)
        if evaluation is None:
            return
        rates = evaluation.false_alarm_rates
        least = min(-4, math.floor(math.log10(rates[rates > 0].min())))
        self.roc.draw(
            pg.PlotCurveItem(
                np.log10(rates.clip(10.0**least)), evaluation.detection_rates, pen=pg.mkPen(ACCENT, width=2)
            ),
            "Pixels found",
        )
        working = math.log10(max(evaluation.false_alarm_rate, 10.0**least))
        self.roc.draw(
            pg.ScatterPlotItem([working], [evaluation.recall], size=8, pen=None, brush=ALERT), "This list"
        )
        self.roc.plotItem.setRange(xRange=(least, 0), yRange=(0, 1), padding=0.04)
        self.roc.mark_decades("bottom", least, 0)
        self.roc.plotItem.setLabel("bottom", "False-alarm rate")

    def _draw_implants(self) -> None:
        implants = self._evaluator.implants
        result = self._runner.result
        self.curve.start(implants is not None and result is not None)
        if implants is None or result is None:
            self.outcome.setText("Implant a spectrum to learn how small a target this run would find.")
            return
        places = np.arange(len(implants.fractions))
        smallest = implants.smallest(result.threshold)
        self.curve.draw(
            pg.BarGraphItem(
                x=places, height=implants.found(result.threshold), width=0.7, brush=ACCENT, pen=pg.mkPen(None)
            )
        )
        self.curve.plotItem.setYRange(0, 1, padding=0.04)
        self.curve.plotItem.setLabel("left", "Found")
        self.curve.plotItem.getAxis("bottom").setTicks(
            [[(x, f"{f:.0%}") for x, f in zip(places, implants.fractions, strict=True)]]
        )
        self.outcome.setText(
            f"Simulation: 9 in 10 are found down to {smallest:.0%} of a pixel."
            if smallest
            else "Simulation: even whole pixels of it are often missed."
        )
