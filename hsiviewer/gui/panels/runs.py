"""Earlier runs: going back to one, and comparing one with the current run."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PyQt6.QtCore import QSignalBlocker, Qt
from PyQt6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from hsiviewer.analysis.project.scene import Run
from hsiviewer.gui.state.comparer import Arrangement
from hsiviewer.gui.state.history import title
from hsiviewer.gui.state.workspace import Workspace
from hsiviewer.gui.widgets.controls import MARGIN, button, column, label, named, plain_tip, row
from hsiviewer.gui.widgets.tables import RIGHT, Columns, Headings, Table


def _rank(rank: int) -> str:
    return f"{rank:,}" if rank else "–"


class RunsPanel(QWidget):
    def __init__(self, workspace: Workspace, ask_for_sweep: Callable[[], None]) -> None:
        super().__init__()
        self._workspace, self._history, self._comparer = workspace, workspace.history, workspace.comparer
        self.list = named(QTreeWidget(), "Runs")
        self.list.setHeaderLabels(["Run", "Settings", "Objects"])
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
        self.summary = label(hint=True, wrap=True)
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
        self._comparer.changed.connect(self._show_comparison)
        self._show_comparison()

    def compare(self, arrangement: Arrangement) -> None:
        """The selected run, or else the one before, against the current one. Asking again ends it."""
        run, comparer = self._earlier(), self._comparer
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
        runs, selected = self._history.runs[::-1], self._selected()
        with QSignalBlocker(self.list):
            while self.list.topLevelItemCount() > len(runs):
                self.list.takeTopLevelItem(len(runs))
            for index, run in enumerate(runs):
                item, font = self.list.topLevelItem(index) or QTreeWidgetItem(self.list), self.font()
                item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
                font.setBold(run.number == self._history.current)
                for place, text in enumerate(
                    (str(run.number), title(run), "…" if run.objects is None else f"{run.objects:,}")
                ):
                    item.setText(place, text)
                    item.setFont(place, font)
                item.setToolTip(1, plain_tip(title(run)))
                item.setTextAlignment(2, RIGHT)
                item.setSelected(selected is not None and run.number == selected.number)
        self._enable()

    def _enable(self) -> None:
        selected, comparer, ran = self._selected(), self._comparer, self._workspace.runner.result is not None
        self.restore.setEnabled(selected is not None)
        self.delete.setEnabled(selected is not None)
        self.sweep.setEnabled(ran)
        for toggle, arrangement in ((self.side, "side"), (self.swipe, "swipe")):
            toggle.setEnabled(ran and self._earlier() is not None)
            toggle.setChecked(comparer.other is not None and comparer.arrangement == arrangement)

    def _show_comparison(self) -> None:
        comparison, table = self._comparer.comparison, self.objects.rows
        self.objects.setVisible(comparison is not None)
        self._enable()
        if comparison is None:
            self.summary.setAlignment(Qt.AlignmentFlag.AlignCenter)
            self.summary.setText(
                "Each run is kept here with its settings.\nMake two, "
                "then compare them side by side or with a swipe."
            )
            table.show({})
            return
        first, second = (
            f"run {number}" if number else "this run"
            for number in (self._history.current, self._comparer.other)
        )
        recipe, (both, only_first, only_second) = comparison.first.recipe, comparison.counts()
        rate = (
            f"At a false-alarm rate of {recipe.method.rate:.2g}"
            if recipe.method.rule == "false-alarm"
            else f"In the top {100 * recipe.method.rate:.2g}%"
        )
        self.summary.setAlignment(Qt.AlignmentFlag.AlignLeft)
        self.summary.setText(
            f"{rate}: {both:,} found by both, {only_first:,} by {first} only, "
            f"{only_second:,} by {second} only."
        )
        table.headings |= {"first": (f"Rank in {first}", _rank), "second": (f"In {second}", _rank)}
        kinds = (comparison.columns["first"] > 0) + 2 * (comparison.columns["second"] > 0)
        table.show(
            comparison.columns
            | {"found": np.array(["", first.capitalize(), second.capitalize(), "Both"])[kinds]}
        )
