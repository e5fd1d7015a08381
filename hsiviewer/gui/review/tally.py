"""How far the review has come, and a strip of the latest verdicts."""

from PyQt6.QtCore import QRectF, QSize
from PyQt6.QtGui import QColor, QPainter, QPaintEvent
from PyQt6.QtWidgets import QWidget

from hsiviewer.analysis.review.progress import DRY_SPELL, Progress, dry_spell, verdicts_in_turn
from hsiviewer.gui.shell.theme import VERDICT_COLOURS
from hsiviewer.gui.state.reviewer import Reviewer
from hsiviewer.gui.widgets.controls import Line, column, counted, row

STRIP_VERDICTS = 24
STRIP_PITCH = 5  # screen pixels


class Strip(QWidget):
    """A tall bar for each confirmed object and a low one for each rejected, with the latest on the right."""

    def __init__(self) -> None:
        super().__init__()
        self.verdicts: list[str] = []
        self.setFixedSize(QSize(STRIP_VERDICTS * STRIP_PITCH, self.fontMetrics().height()))
        self.setToolTip("The latest verdicts, from left to right. The tall bars are confirmed objects.")

    def paintEvent(self, event: QPaintEvent | None) -> None:
        latest = self.verdicts[-STRIP_VERDICTS:]
        with QPainter(self) as painter:
            for place, verdict in enumerate(latest + [""] * (STRIP_VERDICTS - len(latest))):
                height = {"confirmed": self.height() - 2, "rejected": 5, "": 2}[verdict]
                colour = QColor(VERDICT_COLOURS[verdict]) if verdict else self.palette().mid().color()
                painter.fillRect(
                    QRectF(place * STRIP_PITCH + 2, self.height() - 1 - height, 3, height), colour
                )


class Tally(QWidget):
    def __init__(self, reviewer: Reviewer) -> None:
        super().__init__()
        self._reviewer = reviewer
        self.counts = Line()
        self.outlook = Line(hint=True)
        self._strip = Strip()
        layout = column(row(self.counts, self._strip), self.outlook)
        layout.setSpacing(2)
        self.setLayout(layout)
        reviewer.listed.connect(self._redraw)
        reviewer.judged.connect(self._redraw)

    def _redraw(self) -> None:
        done = self._reviewer.progress()
        verdicts = verdicts_in_turn(self._reviewer.queue)
        self.counts.setText(f"{done.judged:,} of {done.listed:,} judged, {done.confirmed:,} confirmed")
        self.outlook.setText(_outlook(done, dry_spell(verdicts)))
        self.outlook.setToolTip(self.outlook.text())
        self._strip.verdicts = verdicts
        self._strip.update()


def _outlook(done: Progress, rejections: int) -> str:
    if rejections >= DRY_SPELL and done.judged < done.listed:
        return f"None of the last {rejections:,} was real. {done.listed - done.judged:,} listed to go."
    if rejections >= DRY_SPELL:
        return f"Real objects have stopped turning up: none in the last {rejections:,}."
    if not done.judged:
        return "Arrow keys choose a chip. G confirms it, and B rejects it."
    if done.judged == done.listed:
        return "All listed objects are judged. Any others are under the threshold."
    return f"{counted(done.listed - done.judged, 'listed object')} to go."
