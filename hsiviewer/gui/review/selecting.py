"""The clicks and keys that choose objects, which are the same in the gallery and the table."""

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QKeyEvent, QKeySequence, QMouseEvent

from hsiviewer.gui.state.reviewer import Reviewer

Key = Qt.Key
Modifier = Qt.KeyboardModifier


def click(reviewer: Reviewer, item: int, event: QMouseEvent) -> None:
    if event.button() == Qt.MouseButton.RightButton and item in reviewer.lineup.selected:
        return  # its menu applies to the whole selection
    if Modifier.ControlModifier in event.modifiers():
        reviewer.toggle(item)
    else:
        reviewer.take(item, extend=Modifier.ShiftModifier in event.modifiers())


def press(reviewer: Reviewer, event: QKeyEvent, columns: int, rows: int) -> None:
    """Answers a key in a view that shows this many columns and rows of objects at once."""
    lineup = reviewer.lineup
    steps: dict[int, int] = {
        Key.Key_Left: -1,
        Key.Key_Right: 1,
        Key.Key_Up: -columns,
        Key.Key_Down: columns,
        Key.Key_PageUp: -columns * rows,
        Key.Key_PageDown: columns * rows,
        Key.Key_Home: -len(lineup.shown),
        Key.Key_End: len(lineup.shown),
    }
    if event.key() in steps:
        reviewer.step(steps[event.key()], extend=Modifier.ShiftModifier in event.modifiers())
    elif event.key() == Key.Key_Space and lineup.hand is not None:
        reviewer.toggle(lineup.hand)
    elif event.matches(QKeySequence.StandardKey.SelectAll):
        reviewer.select_all()
    else:
        event.ignore()
