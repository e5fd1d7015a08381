"""What the fitted model looks like inside, and whether its background can be trusted."""

import math

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QWidget

from hsiviewer.analysis.assessment.model_summary import model_summary
from hsiviewer.analysis.detection.result import FIGURE_LABELS, Result
from hsiviewer.gui.shell.theme import ACCENT, ALERT, GREY
from hsiviewer.gui.state.workspace import Workspace
from hsiviewer.gui.widgets.controls import MARGIN, button, check_box, column, counted, label, row
from hsiviewer.gui.widgets.plots import Plot, band_axis, spectrum_curve

LEAST_EIGENVALUE = 1e-14
HEADROOM = 1.5  # weights reach 1, and the legend lies above them


class ModelPanel(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._document = workspace.document
        self._display = workspace.display
        self._runner = workspace.runner
        self.summary = label(wrap=True)
        self._names = label(hint=True)
        self.figures = label()
        self.verdict = label(hint=True, wrap=True)
        for text in (self._names, self.figures):
            text.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.weights = Plot(
            "Band weights", "The weight that each band was given, over the background's mean spectrum."
        )
        self.convergence = Plot(
            "Convergence", "The bounds on the optimum at each round. The fit ends when they meet."
        )
        self.eigenvalues = Plot(
            "Eigenvalues",
            "The variance along each direction, relative to the largest. Drag the floor to move it.",
        )
        self.floor = self.eigenvalues.handle(ALERT, self._drag_floor, angle=0, text="floor")
        self.floor.setBounds((math.log10(LEAST_EIGENVALUE), -0.3))
        self.floor.label.setPosition(0.15)
        self.support = check_box(
            "Support vectors",
            "Mark the support vectors, which are the training pixels that define the boundary.",
            lambda on: self._display.set_marks(support_vectors=on),
        )
        self.check = check_box(
            "Background check",
            "Mark outliers inside the background regions in red, and ground unlike any of them in blue.",
            lambda on: self._display.set_marks(background_check=on),
        )
        self.exclude = button(
            "Exclude outliers",
            "Keep the outliers out of the background. They are still searched.",
            self._runner.checker.exclude_outliers,
        )
        self.keep = button(
            "Keep chosen bands",
            "Use only the B bands with the greatest weights, in every detector.",
            self._keep_bands,
        )
        side = QWidget()
        side.setLayout(column(self.keep, self.support, self.check, self.verdict, self.exclude, None))
        side.setFixedWidth(self.keep.sizeHint().width() + 30)
        details = row(self._names, self.figures, self.weights, self.eigenvalues, self.convergence, None, side)
        for plot, stretch in ((self.weights, 30), (self.eigenvalues, 22), (self.convergence, 20)):
            details.setStretchFactor(plot, stretch)
        layout = column(self.summary, details, margin=MARGIN)
        layout.setStretchFactor(details, 1)
        self.setLayout(layout)
        self._runner.scored.connect(self._draw_plots)
        for signal in (self._runner.scored, self._runner.checker.changed, self._document.changed):
            signal.connect(self._redraw)

    def _drag_floor(self, position: float) -> None:
        self._document.set_parameter("eigen_floor", float(f"{10**position:.2g}"))

    def _keep_bands(self) -> None:
        assert self._runner.result
        self._document.keep_bands(self._runner.result.chosen_bands)

    def _redraw(self) -> None:
        result = self._runner.result
        check = self._runner.checker.check
        detector = self._document.recipe.method.detector
        self.summary.setText(model_summary(result) if result else "Press Run to fit a model.")
        figures = result.figures() if result else {}
        self._names.setText("\n".join(FIGURE_LABELS[name] for name in figures))
        self.figures.setText(
            "\n".join(
                f"{value:,}" if isinstance(value, int) else f"{value:.2g}" for value in figures.values()
            )
        )
        self.keep.setVisible(result is not None and result.band_weights is not None)
        self.support.setVisible("support_vectors" in figures)
        self.check.setVisible(result is not None)
        self.check.setEnabled(check is not None)
        self.exclude.setVisible(self._runner.checker.outlier_count > 0)
        if check:
            self.verdict.setText(
                f"The background holds {counted(len(check.outlier_pixels), 'outlier')}, "
                f"and {check.unrepresented_share:.0%} of the scene is unlike it."
            )
        else:
            self.verdict.setText(
                "This check needs background regions." if result and result.held_out is None else ""
            )
        # Local RX's floor is a ridge, and no line among these eigenvalues.
        same = result is not None and result.method.detector.name == detector.name and detector.trained
        floor = getattr(detector, "eigen_floor", None) if same else None
        self.floor.setVisible(floor is not None)
        if floor and not self.floor.moving:
            self.floor.setValue(math.log10(floor))

    def _draw_plots(self) -> None:
        result = self._runner.result
        for plot, draw in (
            (self.weights, self._draw_weights),
            (self.eigenvalues, self._draw_eigenvalues),
            (self.convergence, self._draw_convergence),
        ):
            plot.wipe()
            plot.setVisible(result is not None and draw(result))

    def _draw_weights(self, result: Result) -> bool:
        weights = result.diagnostics.band_weights
        mean = result.diagnostics.mean_spectrum
        if weights is None or mean is None:
            return False
        axis, title = band_axis(result.cube)
        spectrum = np.full(len(axis), np.nan)
        order = np.argsort(axis)
        spectrum[result.bands] = (mean - mean.min()) / (np.ptp(mean) or 1)
        width = np.ptp(axis) / len(axis) or 1
        self.weights.draw(
            pg.BarGraphItem(
                x=axis[result.bands], height=weights, width=width, brush=ACCENT, pen=pg.mkPen(None)
            ),
            "Weight",
        )
        self.weights.draw(
            spectrum_curve(axis[order], spectrum[order], pen=pg.mkPen(ALERT, width=1.5)), "Mean spectrum"
        )
        self.weights.plotItem.setLabel("bottom", title)
        self.weights.plotItem.setYRange(0, HEADROOM, padding=0)
        return True

    def _draw_eigenvalues(self, result: Result) -> bool:
        values = result.diagnostics.eigenvalues
        kept = result.diagnostics.eigenvalues_kept
        if values is None:
            return False
        logs = np.log10(values.clip(LEAST_EIGENVALUE))
        ranks = np.arange(1, len(values) + 1)
        self.eigenvalues.draw(
            pg.PlotCurveItem(ranks, logs, pen=pg.mkPen(GREY)), "" if kept == len(values) else "Weaker"
        )
        self.eigenvalues.draw(
            pg.PlotCurveItem(ranks[:kept], logs[:kept], pen=pg.mkPen(ACCENT, width=2)), "Kept"
        )
        self.eigenvalues.plotItem.setLabel("bottom", "Eigenvalues, largest first")
        if not self.floor.moving:
            low = (
                min(logs[int(0.98 * (len(logs) - 1))], math.log10(result.settings.get("eigen_floor", 1))) - 1
            )
            self.eigenvalues.plotItem.setYRange(low, 0)
            self.eigenvalues.mark_decades("left", low, 0)
        return True

    def _draw_convergence(self, result: Result) -> bool:
        if not (history := result.diagnostics.convergence):
            return False
        curves = (
            ("Upper bound", [each.upper for each in history], ACCENT),
            ("Lower bound", [each.lower for each in history], GREY),
        )
        for name, bounds, colour in curves:
            dots = {"symbol": "o", "symbolSize": 4, "symbolPen": None, "symbolBrush": colour}
            self.convergence.draw(
                pg.PlotDataItem(
                    np.arange(1, len(history) + 1), bounds, pen=pg.mkPen(colour, width=1.5), **dots
                ),
                name,
            )
        self.convergence.plotItem.setLabel("bottom", "Round of the search")
        return True
