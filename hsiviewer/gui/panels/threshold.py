"""One control for how many objects are listed, with the other threshold rules a click away."""

from PyQt6.QtCore import QSignalBlocker, Qt
from PyQt6.QtWidgets import QSlider, QToolButton, QWidget

from hsiviewer.analysis.detection.result import readable
from hsiviewer.analysis.recipe.recipe import Recipe
from hsiviewer.gui.panels.threshold_rules import RULES, ThresholdRules
from hsiviewer.gui.state.workspace import Workspace
from hsiviewer.gui.widgets.controls import MARGIN, Line, Notice, button, column, counted, label, named, row

SLIDER_TIP = "Move right to list weaker objects too, or left for only the strongest. Nothing is rescored."


class ThresholdPanel(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._document = workspace.document
        self._runner = workspace.runner
        self._feed = workspace.feed
        self.slider = named(QSlider(Qt.Orientation.Horizontal), "Sensitivity")
        self.slider.setRange(0, 100)
        self.slider.setSingleStep(2)
        self.slider.setMinimumWidth(60)
        self._scale = QWidget()
        self._scale.setLayout(row(label("Fewer", hint=True), self.slider, label("More", hint=True)))
        self.other_rule = Line(hint=True)
        self.count = label()
        self.count.setObjectName("heading")
        self.count.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        # A count that changed its width would move the slider under the mouse.
        self.count.setMinimumWidth(self.fontMetrics().horizontalAdvance("00,000 objects"))
        self.disclose = named(QToolButton(), "Threshold rules")
        self.disclose.setToolTip("Show the histogram of the scores, and the other ways to set the threshold.")
        self.disclose.setCheckable(True)
        self.disclose.setAutoRaise(True)
        self.rules = ThresholdRules(workspace)
        self.notice = Notice()
        self.offer = button(
            "Use the objects rule",
            "List the objects that stand out, and choose between fewer and more.",
            lambda: self._document.set(rule="objects"),
        )
        self.exclude = button(
            "Exclude outliers",
            "Outliers inside the background regions are holding the threshold up.",
            self._runner.checker.exclude_outliers,
        )
        top = row(self._scale, self.other_rule, self.count, self.disclose)
        for wide in (self._scale, self.other_rule):
            top.setStretchFactor(wide, 1)
        layout = column(top, self.rules, self.notice, self.offer, self.exclude)
        layout.setContentsMargins(MARGIN, 4, MARGIN, 4)
        self.setLayout(layout)
        self.slider.valueChanged.connect(lambda value: self._document.set(sensitivity=value))
        for signal in (
            self.disclose.toggled,
            self.rules.dropped,
            self._document.changed,
            self._runner.lister.changed,
            self._runner.checker.changed,
        ):
            signal.connect(self._redraw)
        self._feed.changed.connect(self._show_count)
        self._redraw()

    def _redraw(self) -> None:
        recipe = self._document.recipe
        by_objects = recipe.method.rule == "objects"
        self._scale.setVisible(by_objects)
        self.other_rule.setVisible(not by_objects)
        self.other_rule.setText(_described(recipe))
        self.slider.setToolTip(f"Sensitivity {recipe.method.sensitivity:g} of 100. {SLIDER_TIP}")
        with QSignalBlocker(self.slider):
            self.slider.setValue(round(recipe.method.sensitivity))
        self.rules.setVisible(self.disclose.isChecked())
        self.disclose.setArrowType(
            Qt.ArrowType.UpArrow if self.disclose.isChecked() else Qt.ArrowType.DownArrow
        )
        self._show_count()
        if not self.rules.dragging:  # rows that came and went would move the histogram under the mouse
            self._show_advice()

    def _show_count(self) -> None:
        result = self._runner.lister.result
        if result is None:
            stored = self._feed.stored.get(self._document.scene)
            self.count.setText(f"{stored.candidates.listed:,} stored" if stored else "Not run yet")
            self.count.setToolTip("Run this scene to see its scores." if stored else "")
            return
        count = len(result.detections)
        finished = counted(count, "object") if count else "No objects"
        self.count.setText(f"{count:,} so far" if result.unfinished else finished)
        self.count.setToolTip(
            f"{counted(result.flagged, 'pixel')} flagged, at a threshold of {readable(result.threshold)}."
        )

    def _show_advice(self) -> None:
        result = self._runner.lister.result
        checker = self._runner.checker
        rule = self._document.recipe.resolved_rule
        self.notice.say(result.rule_threshold.note if result else "", "warning")
        self.offer.setVisible(result is not None and rule != "objects" and not result.flagged)
        # Rare ground counts as outliers too, so this is advice only when nothing else is found.
        barren = bool(result and checker.check and checker.check.highest_elsewhere <= result.threshold)
        self.exclude.setVisible(rule == "false-alarm" and barren and checker.outlier_count > 0)
        self.exclude.setText(f"Exclude {counted(checker.outlier_count, 'outlier')} from the background")


def _described(recipe: Recipe) -> str:
    method = recipe.method
    match recipe.resolved_rule:
        case "false-alarm":
            return f"False-alarm rate {method.rate:g}"
        case "top-share":
            return f"Top {100 * method.rate:.3g}% of the scores"
        case "manual":
            return f"Scores above {readable(method.threshold)}"
    return RULES[recipe.resolved_rule]
