"""A first picture of a large cube, shown while the rest of it is read."""

from PyQt6.QtCore import QRect, Qt
from PyQt6.QtGui import QColor, QPainter, QPaintEvent, QPixmap
from PyQt6.QtWidgets import QWidget

from hsiviewer.gui.canvas.canvas import SURROUND
from hsiviewer.gui.shell.theme import GREY

MARGIN = 32
CAPTION = "A first look, while the rest of the file is read. Esc cancels."


class Preview(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.picture = QPixmap()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        painter = QPainter(self)
        painter.fillRect(self.rect(), SURROUND)
        room = self.rect().adjusted(8, MARGIN, -8, -MARGIN).size()
        place = QRect(
            self.rect().topLeft(), self.picture.size().scaled(room, Qt.AspectRatioMode.KeepAspectRatio)
        )
        place.moveCenter(self.rect().center())
        painter.fillRect(place, SURROUND.lighter(160))  # what has not been read yet
        painter.drawPixmap(place, self.picture)
        painter.setPen(QColor(GREY))
        painter.drawText(QRect(0, 0, self.width(), MARGIN), Qt.AlignmentFlag.AlignCenter, CAPTION)
        painter.end()
