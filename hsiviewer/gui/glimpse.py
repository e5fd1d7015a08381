"""A first picture of a large cube, shown while the rest of it is read."""

from PyQt6.QtCore import QRect, Qt
from PyQt6.QtGui import QPainter, QPaintEvent, QPixmap
from PyQt6.QtWidgets import QWidget

from hsiviewer.gui.canvas import SURROUND


class Glimpse(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.picture = QPixmap()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        painter = QPainter(self)
        painter.fillRect(self.rect(), SURROUND)
        room = self.rect().adjusted(8, 8, -8, -8).size()
        place = QRect(
            self.rect().topLeft(), self.picture.size().scaled(room, Qt.AspectRatioMode.KeepAspectRatio)
        )
        place.moveCenter(self.rect().center())
        painter.drawPixmap(place, self.picture)
        painter.end()
