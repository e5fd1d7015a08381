"""What the dialogs share."""

from pathlib import Path

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QDialog, QFileDialog, QLineEdit, QMessageBox, QWidget

from hsiviewer.gui.widgets.controls import button, named, row

Answer = QMessageBox.StandardButton
DIALOG_MARGIN = 12


class Dialog(QDialog):
    """Made afresh each time, and deleted when it closes. Its width is in lines of text."""

    def __init__(self, parent: QWidget, title: str, width: int) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(width * self.fontMetrics().height())


class FolderField(QWidget):
    def __init__(self, name: str, tip: str, start: str) -> None:
        super().__init__()
        self.box = named(QLineEdit(start), name)
        self.setToolTip(tip)
        self.setLayout(row(self.box, button("Browse…", "Choose the folder.", self._browse)))

    @property
    def folder(self) -> Path | None:
        """None unless it is a full path: where a relative one would lead is anyone's guess."""
        path = Path(self.box.text().strip()).expanduser()
        return path if path.is_absolute() else None

    def _browse(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, "Choose a Folder", self.box.text()):
            self.box.setText(name)


def ask(parent: QWidget, title: str, question: str, answers: Answer, default: Answer) -> Answer:
    """As plain text, since it names the user's files."""
    box = QMessageBox(QMessageBox.Icon.Question, title, question, answers, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setDefaultButton(default)
    answer = Answer(box.exec())
    box.deleteLater()
    return answer
