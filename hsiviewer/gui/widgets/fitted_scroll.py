"""A scroll area that takes no more height than its contents need."""

from PyQt6.QtCore import QEvent, QObject, QSize, Qt
from PyQt6.QtWidgets import QFrame, QLayout, QScrollArea, QSizePolicy, QWidget

LEAST_HEIGHT = 40


class FittedScroll(QScrollArea):
    def __init__(self, layout: QLayout) -> None:
        super().__init__()
        self._page = QWidget()
        self._page.setLayout(layout)
        self.setWidget(self._page)
        self.setWidgetResizable(True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)

    def sizeHint(self) -> QSize:
        wanted = self._page.sizeHint()
        wrapped = self._page.heightForWidth(self.width())
        return QSize(wanted.width(), wrapped if wrapped > 0 else wanted.height())

    def minimumSizeHint(self) -> QSize:
        return QSize(self._page.minimumSizeHint().width(), min(LEAST_HEIGHT, self.sizeHint().height()))

    def eventFilter(self, watched: QObject | None, event: QEvent | None) -> bool:
        """Qt's scroll area already watches its page, but does not pass on a change of its size."""
        if event and event.type() in (QEvent.Type.LayoutRequest, QEvent.Type.Resize):
            self.updateGeometry()
        return super().eventFilter(watched, event)
