"""What the fitted model looks like inside, and whether its background can be trusted."""

import math

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QWidget

from hsiviewer.analysis.detection.result import FIGURE_LABELS, Result
from hsiviewer.gui.shell.theme import ACCENT, ALERT, GREY
from hsiviewer.gui.state.workspace import Workspace
from hsiviewer.gui.widgets.controls import MARGIN, button, check_box, column, counted, label, row
from hsiviewer.gui.widgets.plots import Plot, band_axis

LEAST_EIGENVALUE = 1e-14


class ModelPanel(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._document, self._display, self._runner = workspace.document, workspace.display, workspace.runner
        self._names, self.figures, self.verdict = label(hint=True), label(), label(hint=True, wrap=True)
        for text in (self._names, self.figures):
            text.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.weights = Plot(
            "Band weights", "The weight that each band was given, over the background's mean spectrum."
        )
        self.convergence = Plot(
            "Convergence", "The bounds on the optimum at each round. The search ends when they meet."
        )
        self.eigenvalues = Plot(
            "Eigenvalues",
            "The variance along each direction, relative to the largest. Drag the floor to move it.",
        )
        self.floor = self.eigenvalues.handle(ALERT, self._drag_floor, angle=0, text="floor")
        self.floor.setBounds((math.log10(LEAST_EIGENVALUE), -0.3))
        self.floor.label.setPosition(0.8)
        self.support = check_box(
            "Support vectors",
            "Mark the training pixels that hold up the boundary.",
            lambda on: self._display.set_marks(support_vectors=on),
        )
        self.check = check_box(
            "Background check",
            "Mark outliers inside the background regions in red, and ground unlike any of them in blue.",
            lambda on: self._display.set_marks(background_check=on),
        )
        self.exclude = button(
            "Exclude outliers",
            "Make an excluded region of the outliers.",
            self._runner.checker.exclude_outliers,
        )
        self.keep = button(
            "Keep chosen bands",
            "Switch off all but the B heaviest bands, for any detector.",
            self._keep_bands,
        )
        side = QWidget()
        side.setLayout(column(self.keep, self.support, self.check, self.verdict, self.exclude, None))
        side.setFixedWidth(self.keep.sizeHint().width() + 30)
        layout = row(
            self._names,
            self.figures,
            self.weights,
            self.eigenvalues,
            self.convergence,
            None,
            side,
            margin=MARGIN,
        )
        for plot, stretch in ((self.weights, 30), (self.eigenvalues, 22), (self.convergence, 20)):
            layout.setStretchFactor(plot, stretch)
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
        result, check, detector = (
            self._runner.result,
            self._runner.checker.check,
            self._document.recipe.method.detector,
        )
        figures = result.figures() if result else {}
        self._names.setText("\n".join(FIGURE_LABELS[name] for name in figures) or "Press Run to fit a model.")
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
                f"{counted(len(check.outlier_pixels), 'outlier')} inside; "
                f"{check.unrepresented_share:.0%} of the scene is unlike it."
            )
        else:
            self.verdict.setText("It needs background regions." if result and result.held_out is None else "")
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
        weights, mean = result.diagnostics.band_weights, result.diagnostics.mean_spectrum
        if weights is None or mean is None:
            return False
        axis, title = band_axis(result.cube)
        spectrum, order = np.full(len(axis), np.nan), np.argsort(axis)
        spectrum[result.bands] = (mean - mean.min()) / (np.ptp(mean) or 1)
        width = np.ptp(axis) / len(axis) or 1
        self.weights.draw(
            pg.BarGraphItem(
                x=axis[result.bands], height=weights, width=width, brush=ACCENT, pen=pg.mkPen(None)
            )
        )
        self.weights.draw(
            pg.PlotCurveItem(axis[order], spectrum[order], connect="finite", pen=pg.mkPen(ALERT, width=1.5))
        )
        self.weights.plotItem.setLabel("bottom", f"Weight by {title.lower()}")
        return True

    def _draw_eigenvalues(self, result: Result) -> bool:
        values, kept = result.diagnostics.eigenvalues, result.diagnostics.eigenvalues_kept
        if values is None:
            return False
        logs, ranks = np.log10(values.clip(LEAST_EIGENVALUE)), np.arange(1, len(values) + 1)
        self.eigenvalues.draw(pg.PlotCurveItem(ranks, logs, pen=pg.mkPen(GREY)))
        self.eigenvalues.draw(pg.PlotCurveItem(ranks[:kept], logs[:kept], pen=pg.mkPen(ACCENT, width=2)))
        self.eigenvalues.plotItem.setLabel("bottom", "Eigenvalues")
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
        for bounds, colour in zip(np.array(history).T, (ACCENT, GREY), strict=True):
            dots = {"symbol": "o", "symbolSize": 4, "symbolPen": None, "symbolBrush": colour}
            self.convergence.draw(
                pg.PlotDataItem(
                    np.arange(1, len(history) + 1), bounds, pen=pg.mkPen(colour, width=1.5), **dots
                )
            )
        self.convergence.plotItem.setLabel("bottom", "Bounds by round")
        return True
