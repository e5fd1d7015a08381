"""Earlier runs: going back to one, and comparing one with the current run."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PyQt6.QtCore import QSignalBlocker, Qt
from PyQt6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from hsiviewer.analysis.detection.result import readable
from hsiviewer.analysis.project.scene import Run
from hsiviewer.analysis.recipe.method import Method
from hsiviewer.gui.state.runs.comparer import Arrangement
from hsiviewer.gui.state.runs.history import title
from hsiviewer.gui.state.workspace import Workspace
from hsiviewer.gui.widgets.controls import MARGIN, button, column, counted, label, named, plain_tip, row
from hsiviewer.gui.widgets.tables import RIGHT, Columns, Headings, Table

TRUTH_COLUMNS = {"Found": "objects_found", "Missed": "objects_missed", "False": "false_objects", "AUC": "auc"}
FIRST_TRUTH_COLUMN = 3


def _rank(rank: int) -> str:
    return f"{rank:,}" if rank else "–"


class RunsPanel(QWidget):
    def __init__(self, workspace: Workspace, ask_for_sweep: Callable[[], None]) -> None:
        super().__init__()
        self._workspace = workspace
        self._history = workspace.history
        self._comparer = workspace.comparer
        self._evaluator = workspace.evaluator
        self.list = named(QTreeWidget(), "Runs")
        self.list.setHeaderLabels(["Run", "Settings", "Objects", *TRUTH_COLUMNS])
        self.list.setRootIsDecorated(False)
        self.list.setEditTriggers(QTreeWidget.EditTrigger.NoEditTriggers)
        self.list.setToolTip("The run on show is bold. Double-click a run, or press Enter, to name it.")
        header = self.list.header()
        assert header
        header.setStretchLastSection(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(1, QHeaderView.ResizeMode.Stretch)
        self.restore = button("Restore", "Go back to this run's settings and scores.", self._restore)
        self.side = button(
            "Side by side", "Show this run beside the current one.", partial(self.compare, "side")
        )
        self.swipe = button(
            "Swipe", "Drag a divider between the current run and this one.", partial(self.compare, "swipe")
        )
        self.delete = button("Delete", "Forget this run.", self._delete)
        self.sweep = button("Sweep…", "Try one parameter of the current run across its range.", ask_for_sweep)
        for toggle in (self.side, self.swipe):
            toggle.setCheckable(True)
        headings: Headings = {
            "first": ("", _rank),
            "second": ("", _rank),
            "row": ("Row", str),
            "col": ("Col", str),
            "found": ("Found by", str),
        }
        self.objects = Table(
            Columns(headings), "Objects compared", "Each object's rank in the two runs. Click one to see it."
        )
        self.summary = label(wrap=True)
        self.summary.setAlignment(Qt.AlignmentFlag.AlignTop)
        left = column(self.list, row(self.restore, self.side, self.swipe, self.delete, None, self.sweep))
        layout = row(left, right := column(self.summary, self.objects), margin=MARGIN)
        layout.setSpacing(12)
        layout.setStretchFactor(left, 6)
        layout.setStretchFactor(right, 5)
        self.setLayout(layout)
        self.list.itemSelectionChanged.connect(self._select)
        self.list.itemActivated.connect(lambda item: self.list.editItem(item, 1))
        self.list.itemChanged.connect(self._rename)
        self.objects.chosen.connect(self._visit)
        self._history.changed.connect(self._redraw)
        self._evaluator.changed.connect(self._redraw)
        self._comparer.changed.connect(self._show_comparison)
        self._show_comparison()
        self._redraw()

    def compare(self, arrangement: Arrangement) -> None:
        """Compares the selected run, or else the one before, with the current one. Asking again ends it."""
        run = self._earlier()
        comparer = self._comparer
        if run is None or (comparer.other is not None and comparer.arrangement == arrangement):
            comparer.stop()
        else:
            comparer.start(run.number, arrangement)

    def _selected(self) -> Run | None:
        return next((self._history.run(int(item.text(0))) for item in self.list.selectedItems()), None)

    def _earlier(self) -> Run | None:
        history = self._history
        candidates = self._selected(), history.run(self._comparer.other), *reversed(history.runs)
        return next((run for run in candidates if run and run.number != history.current), None)

    def _select(self) -> None:
        if (
            self._comparer.other is not None
            and (run := self._earlier())
            and run.number != self._comparer.other
        ):
            self._comparer.start(run.number, self._comparer.arrangement)
        self._enable()

    def _restore(self) -> None:
        if run := self._selected():
            self._workspace.restore_run(run)

    def _delete(self) -> None:
        if run := self._selected():
            self._history.delete(run.number)

    def _rename(self, item: QTreeWidgetItem) -> None:
        self._history.rename(int(item.text(0)), item.text(1).strip())

    def _visit(self, place: int) -> None:
        self._workspace.display.visit(
            *(int(self.objects.rows.columns[name][place]) for name in ("row", "col"))
        )

    def _redraw(self) -> None:
        runs = self._history.runs[::-1]
        selected = self._selected()
        with QSignalBlocker(self.list):
            while self.list.topLevelItemCount() > len(runs):
                self.list.takeTopLevelItem(len(runs))
            for index, run in enumerate(runs):
                item = self.list.topLevelItem(index) or QTreeWidgetItem(self.list)
                self._fill(item, run)
                item.setSelected(selected is not None and run.number == selected.number)
        for place in range(FIRST_TRUTH_COLUMN, self.list.columnCount()):
            self.list.setColumnHidden(place, self._evaluator.truth is None)
        if self._comparer.comparison is None:
            self.summary.setText(self._overview())
        self._enable()

    def _fill(self, item: QTreeWidgetItem, run: Run) -> None:
        evaluation = self._evaluator.by_run.get(run.number)
        texts = [str(run.number), title(run), "…" if run.objects is None else f"{run.objects:,}"]
        texts += [
            readable(getattr(evaluation, name)) if evaluation else "–" for name in TRUTH_COLUMNS.values()
        ]
        font = self.font()
        font.setBold(run.number == self._history.current)
        item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
        item.setToolTip(1, plain_tip(title(run)))
        for place, text in enumerate(texts):
            item.setText(place, text)
            item.setFont(place, font)
            if place > 1:
                item.setTextAlignment(place, RIGHT)

    def _overview(self) -> str:
        """Says what the run on show lists, and how that stands among the other runs."""
        history = self._history
        run = history.run(history.current)
        if run is None or run.objects is None:
            return "Each run is kept here with its settings, so that you can go back to it or compare it."
        judged = {number: each for number, each in self._evaluator.by_run.items() if history.run(number)}
        own = judged.get(run.number)
        sentences = [f"Run {run.number} lists {counted(run.objects, 'object')}."]
        if own:
            sentences.append(f"Against the truth: {own.headline}.")
            best = max(judged, key=lambda number: judged[number].f1)
            if judged[best].f1 > own.f1:
                sentences.append(f"Run {best} does better, with {judged[best].headline}.")
            elif len(judged) > 1:
                sentences.append("No other run here does better.")
        if len(history.runs) > 1:
            return " ".join([*sentences, "Side by side and Swipe show the objects on which two runs differ."])
        return " ".join([*sentences, "Change a setting and run again to compare the two."])

    def _enable(self) -> None:
        selected = self._selected()
        comparer = self._comparer
        ran = self._workspace.runner.result is not None
        self.restore.setEnabled(selected is not None)
        self.delete.setEnabled(selected is not None)
        self.sweep.setEnabled(ran)
        for toggle, arrangement in ((self.side, "side"), (self.swipe, "swipe")):
            toggle.setEnabled(ran and self._earlier() is not None)
            toggle.setChecked(comparer.other is not None and comparer.arrangement == arrangement)

    def _show_comparison(self) -> None:
        comparison = self._comparer.comparison
        table = self.objects.rows
        self.objects.setVisible(comparison is not None)
        self._enable()
        if comparison is None:
            self.summary.setText(self._overview())
            table.show({})
            return
        first, second = (
            f"run {number}" if number else "this run"
            for number in (self._history.current, self._comparer.other)
        )
        both, only_first, only_second = comparison.counts()
        self.summary.setText(
            f"{_terms(comparison.first.method)}: {both:,} found by both, {only_first:,} by {first} only, "
            f"{only_second:,} by {second} only."
        )
        table.headings |= {"first": (f"Rank in {first}", _rank), "second": (f"In {second}", _rank)}
        kinds = (comparison.columns["first"] > 0) + 2 * (comparison.columns["second"] > 0)
        table.show(
            comparison.columns
            | {"found": np.array(["", first.capitalize(), second.capitalize(), "Both"])[kinds]}
        )


def _terms(method: Method) -> str:
    if method.rule == "objects":
        return "At the same sensitivity"
    if method.rule == "false-alarm":
        return f"At a false-alarm rate of {method.rate:.2g}"
    return f"In the top {100 * method.rate:.2g}%"
