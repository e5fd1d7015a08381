"""Keeps the window's shortcuts working while a text box has the keyboard."""

from PyQt6.QtCore import QEvent, QObject, Qt
from PyQt6.QtGui import QKeyEvent, QKeySequence
from PyQt6.QtWidgets import QApplication, QWidget

# Under X11 a text box takes these for moving its cursor, as Emacs does.
EMACS_KEYS = ("Ctrl+E", "Ctrl+B")
TAKES_TEXT = Qt.WidgetAttribute.WA_InputMethodEnabled


class TextKeys(QObject):
    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusChanged.connect(self._watch)

    def _watch(self, _: QWidget | None, focused: QWidget | None) -> None:
        if focused and focused.window() is self._window and focused.testAttribute(TAKES_TEXT):
            focused.installEventFilter(self)

    def eventFilter(self, watched: QObject | None, event: QEvent | None) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride:
            return QKeySequence(event.keyCombination()).toString() in EMACS_KEYS
        return False
