"""The row of filters and views above the gallery."""

import qtawesome
from PyQt6.QtCore import QEvent, QSize
from PyQt6.QtWidgets import QApplication, QToolButton, QWidget

from hsiviewer.gui.review.editor import FindingEditor
from hsiviewer.gui.state.reviewer import Reviewer
from hsiviewer.gui.widgets.controls import Choice, named, row

SHOWINGS = {
    "all": "All",
    "listed": "Listed",
    "open": "To judge",
    "confirmed": "Confirmed",
    "rejected": "Rejected",
}
SHOWING_TIP = "Show objects by verdict. All includes the candidates under the threshold, and Listed does not."
SIZES = {
    "Any size": (1, None),
    "1 px": (1, 1),
    "2–9 px": (2, 9),
    "10–99 px": (10, 99),
    "2+ px": (2, None),
    "10+ px": (10, None),
    "100+ px": (100, None),
}
ANY_CLASS = "any"
CLASS = "="  # before a class's name, so that no name can be taken for ANY_CLASS


class Switch(QToolButton):
    """An icon that stays pressed, in the colours of the theme."""

    def __init__(self, name: str, icon: str, tip: str) -> None:
        super().__init__()
        self._icon = icon
        self.setObjectName("switch")
        self.setAccessibleName(name)
        self.setToolTip(tip)
        self.setCheckable(True)
        self.setIconSize(QSize(18, 18))

    def event(self, event: QEvent | None) -> bool:
        if event and event.type() in (QEvent.Type.Show, QEvent.Type.PaletteChange) and self.isVisible():
            self.setIcon(qtawesome.icon(f"mdi6.{self._icon}", color=QApplication.palette().text().color()))
        return super().event(event)


class FilterBar(QWidget):
    def __init__(self, reviewer: Reviewer, editor: FindingEditor) -> None:
        super().__init__()
        self._reviewer = reviewer
        self._editor = editor
        self.showing = Choice(SHOWINGS, SHOWING_TIP, lambda showing: reviewer.arrange(showing=showing))
        self.category = Choice({}, "Show only the findings of one class.", self._choose_class)
        self.sizes = Choice(
            {name: name for name in SIZES}, "Show only objects of this size.", self._choose_size
        )
        self.learning = Switch(
            "Learn from verdicts",
            "school-outline",
            "Learn from verdicts: objects like the confirmed come sooner, and those like the rejected later.",
        )
        self.grouped = Switch(
            "Group by material",
            "shape-outline",
            "Group by material, so that one key judges all the objects that are alike (M).",
        )
        self.as_table = Switch("Show as a table", "table", "Show a table in place of the chips (T).")
        choices = {"Verdict filter": self.showing, "Class filter": self.category, "Size filter": self.sizes}
        layout = row(*map(named, choices.values(), choices), self.learning, self.grouped, self.as_table)
        for choice in choices.values():
            choice.setMinimumContentsLength(3)
            layout.setStretchFactor(choice, 1)
        self.setLayout(layout)
        self.learning.clicked.connect(lambda on: reviewer.arrange(learning=on, sorting=None))
        self.grouped.clicked.connect(lambda on: reviewer.arrange(grouped=on, sorting=None))
        reviewer.listed.connect(self._redraw)
        reviewer.judged.connect(self._redraw)
        self._redraw()

    def _choose_class(self, value: str) -> None:
        self._reviewer.arrange(category=None if value == ANY_CLASS else value.removeprefix(CLASS))

    def _choose_size(self, name: str) -> None:
        least, most = SIZES[name]
        self._reviewer.arrange(least_pixels=least, most_pixels=most)

    def _redraw(self) -> None:
        arrangement = self._reviewer.lineup.arrangement
        names = sorted({*self._editor.classes, arrangement.category or ""})
        self.category.set_options(
            {ANY_CLASS: "Any class"} | {CLASS + name: name or "No class" for name in names}
        )
        self.category.show_value(ANY_CLASS if arrangement.category is None else CLASS + arrangement.category)
        self.showing.show_value(arrangement.showing)
        self.sizes.setCurrentIndex(
            list(SIZES.values()).index((arrangement.least_pixels, arrangement.most_pixels))
        )
        self.learning.setChecked(arrangement.learning)
        self.grouped.setChecked(arrangement.grouped)
