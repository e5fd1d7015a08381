"""The grid of chips."""

import numpy as np
from PyQt6.QtCore import QEvent, QPoint, QPointF, QRectF, QSize, Qt, pyqtSignal
from PyQt6.QtGui import (
    QContextMenuEvent,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
)
from PyQt6.QtWidgets import QAbstractScrollArea, QFrame, QScrollBar, QToolTip, QWidget

from hsiviewer.gui.review.chips import Cards
from hsiviewer.gui.review.selecting import click, press
from hsiviewer.gui.state.workspace import Workspace
from hsiviewer.gui.widgets.controls import plain_tip

GAP = 8
LEAST_CHIP = 8.5  # lines of text; chips widen from this to fill the row


class Gallery(QAbstractScrollArea):
    """Paints only the cards in view. Qt's own list view would lay out every item again after each verdict."""

    menu_requested = pyqtSignal(QPoint)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._reviewer = workspace.reviewer
        self._cards = Cards(workspace)
        self._port = QWidget()
        self._bar = QScrollBar()
        self._shown_hand: tuple[int | None, int | None] = None, None
        self.placeholder = ""  # what to say when there is nothing to show
        self.setViewport(self._port)
        self.setVerticalScrollBar(self._bar)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        # A bar that came and went would make the chips jump in size.
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("Gallery")
        self._reviewer.listed.connect(self._lay_out)
        self._reviewer.judged.connect(self._lay_out)
        self._reviewer.chosen_changed.connect(self._follow_hand)
        workspace.display.image_changed.connect(self._port.update)

    def minimumSizeHint(self) -> QSize:
        return QSize(160, 60)

    # Geometry

    @property
    def columns(self) -> int:
        return max(1, int((self._port.width() - GAP) / (LEAST_CHIP * self.fontMetrics().height() + GAP)))

    @property
    def _pitch(self) -> QSize:
        """From one card to the next."""
        across = max(2 * GAP, (self._port.width() - GAP) // self.columns)
        lines = 2 if len(self._reviewer.campaign.scenes) > 1 else 1
        return QSize(across, across + lines * self.fontMetrics().height() + 7)

    def card(self, position: int) -> QRectF:
        """Returns where the card at this position of the lineup lies in the viewport."""
        row, column = divmod(position, self.columns)
        pitch = self._pitch
        top = GAP + row * pitch.height() - self._bar.value()
        return QRectF(GAP + column * pitch.width(), top, pitch.width() - GAP, pitch.height() - GAP)

    def reveal(self, position: int) -> None:
        """Scrolls as little as brings this card, and a little of the row after it, into view."""
        card = self.card(position)
        spare = min(card.height() / 2, max(0, self._port.height() - card.height() - GAP))
        below = max(0, card.bottom() + spare - self._port.height())
        self._bar.setValue(self._bar.value() + int(min(below, card.top() - GAP)))

    def _in_view(self) -> range:
        height = self._pitch.height()
        first = self._bar.value() // height
        last = (self._bar.value() + self._port.height()) // height + 1
        return range(len(self._reviewer.lineup.shown))[first * self.columns : last * self.columns]

    def _item_at(self, point: QPointF) -> int | None:
        position = next(
            (position for position in self._in_view() if self.card(position).contains(point)), None
        )
        return None if position is None else int(self._reviewer.lineup.shown[position])

    def _lay_out(self) -> None:
        rows = -(-len(self._reviewer.lineup.shown) // self.columns)
        self._bar.setRange(0, max(0, rows * self._pitch.height() + GAP - self._port.height()))
        self._bar.setPageStep(self._port.height())
        self._bar.setSingleStep(self._pitch.height() // 4)
        self._port.update()

    def _follow_hand(self) -> None:
        lineup = self._reviewer.lineup
        held = lineup.hand, lineup.position
        if held != self._shown_hand and held[1] is not None:
            self.reveal(held[1])
        self._shown_hand = held
        self.setAccessibleDescription("" if lineup.hand is None else self._cards.description(lineup.hand))
        self._port.update()

    # Events

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._lay_out()
        if (position := self._reviewer.lineup.position) is not None:
            self.reveal(position)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        lineup = self._reviewer.lineup
        with QPainter(self._port) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillRect(self._port.rect(), self.palette().base())
            if not len(lineup.shown):
                painter.setPen(self.palette().placeholderText().color())
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self._port.rect().adjusted(24, 0, -24, 0), flags, self.placeholder)
            for position, material in zip(self._in_view(), self._materials(), strict=True):
                self._cards.paint(
                    painter, self.card(position), int(lineup.shown[position]), self.palette(), material
                )

    def _materials(self) -> list[str]:
        """Returns, for each card in view, its place in its group, if the gallery is grouped."""
        lineup = self._reviewer.lineup
        labels = [""] * len(self._in_view())
        if lineup.arrangement.grouped:
            groups = np.where(lineup.queue.items["sign"] == 0, lineup.queue.groups(), -1)[lineup.shown]
            for index, position in enumerate(self._in_view()):
                members = np.flatnonzero(groups == groups[position])
                if groups[position] >= 0 and len(members) > 1:
                    labels[index] = f"{np.searchsorted(members, position) + 1} of {len(members)} alike"
        return labels

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event and (item := self._item_at(event.position())) is not None:
            click(self._reviewer, item, event)

    def contextMenuEvent(self, event: QContextMenuEvent | None) -> None:
        if event and self._reviewer.lineup.selected:
            self.menu_requested.emit(event.globalPos())

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        if event:
            press(self._reviewer, event, self.columns, max(1, self._port.height() // self._pitch.height()))

    def viewportEvent(self, event: QEvent | None) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            item = self._item_at(QPointF(event.pos()))
            tip = "" if item is None else plain_tip(self._cards.description(item))
            QToolTip.showText(event.globalPos(), tip, self._port)
            return True
        return super().viewportEvent(event)
