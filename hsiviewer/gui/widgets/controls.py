"""Small controls that several panels use."""

import html
import math
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np
from PyQt6.QtCore import QSignalBlocker, Qt, pyqtSignal
from PyQt6.QtGui import QImage, QPainter, QPaintEvent, QPixmap, QResizeEvent
from PyQt6.QtWidgets import (
    QApplication,
    QBoxLayout,
    QCheckBox,
    QComboBox,
    QFormLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QSlider,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from hsiviewer.algorithms.arrays import Array
from hsiviewer.algorithms.detectors.parameters import Slider

MARGIN = 8
SLIDER_STEPS = 200
Widget = TypeVar("Widget", bound=QWidget)


def _box(layout: QBoxLayout, items: tuple[QWidget | QLayout | None, ...], margin: int) -> QBoxLayout:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(5)
    for item in items:
        if item is None:
            layout.addStretch()
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item)
    return layout


def row(*items: QWidget | QLayout | None, margin: int = 0) -> QBoxLayout:
    """None stretches."""
    return _box(QHBoxLayout(), items, margin)


def column(*items: QWidget | QLayout | None, margin: int = 0) -> QBoxLayout:
    return _box(QVBoxLayout(), items, margin)


def form(rows: Mapping[str, QWidget], margin: int = 0) -> QFormLayout:
    layout = QFormLayout()
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setVerticalSpacing(4)
    layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    for text, field in rows.items():
        add_row(layout, text, field)
    return layout


def add_row(layout: QFormLayout, text: str, field: QWidget) -> QLabel:
    caption = label(text)
    caption.setToolTip(field.toolTip())
    layout.addRow(caption, named(field, text))
    return caption


def label(text: str = "", hint: bool = False, wrap: bool = False) -> QLabel:
    """Always plain text, since it may show a user's words."""
    widget = QLabel(text)
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setWordWrap(wrap)
    widget.setObjectName("hint" if hint else "")
    return widget


def button(text: str, tip: str, action: Callable[[], object], style: str = "") -> QPushButton:
    widget = QPushButton(text)
    widget.setToolTip(tip)
    widget.setObjectName(style)
    widget.setAutoDefault(False)  # or Enter in a dialog's text box would press its first button
    widget.clicked.connect(lambda: action())
    return widget


def check_box(text: str, tip: str, action: Callable[[bool], object]) -> QCheckBox:
    """`action` hears only the user, not `setChecked`."""
    widget = QCheckBox(text)
    widget.setToolTip(tip)
    widget.clicked.connect(action)
    return widget


def named(widget: Widget, name: str) -> Widget:
    """For a control with no text of its own: what a screen reader calls it."""
    widget.setAccessibleName(name)
    if isinstance(widget, NumberField):
        for part, suffix in ((widget.slider, "slider"), (widget.box, "value"), (widget.auto, "automatic")):
            part.setAccessibleName(f"{name} {suffix}")
    return widget


def pixmap(image: Array) -> QPixmap:
    """Of a (rows, cols, 4) uint8 picture."""
    rows, cols, _ = image.shape
    data = np.ascontiguousarray(image).tobytes()
    return QPixmap.fromImage(QImage(data, cols, rows, 4 * cols, QImage.Format.Format_RGBA8888).copy())


def copy_picture(widget: QWidget) -> None:
    """Puts the widget on the clipboard as it now looks."""
    if clipboard := QApplication.clipboard():
        clipboard.setPixmap(widget.grab())


def scrolling(widget: QWidget | None) -> QScrollArea:
    area = QScrollArea()
    area.setWidgetResizable(True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setWidget(widget)
    return area


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def plain_tip(text: str) -> str:
    """A tooltip that shows a user's words as they are."""
    return f"<p style='white-space: pre'>{html.escape(text)}</p>"


class Choice(QComboBox):
    """A drop-down list of values, each with its label. `action` hears only the user."""

    def __init__(self, options: Mapping[str, str], tip: str, action: Callable[[Any], object]) -> None:
        super().__init__()
        self._options: Mapping[str, str] = {}
        self.setToolTip(tip)
        self.setMinimumContentsLength(8)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.set_options(options)
        self.activated.connect(lambda index: action(list(self._options)[index]))

    def set_options(self, options: Mapping[str, str]) -> None:
        if list(options.items()) != list(self._options.items()):
            self._options = dict(options)
            self.clear()
            self.addItems(options.values())

    def show_value(self, value: str) -> None:
        self.setCurrentIndex(list(self._options).index(value))

    @property
    def value(self) -> str:
        return list(self._options)[self.currentIndex()]


class NumberField(QWidget):
    """A slider beside a box that takes any number, and perhaps an Auto box. Automatic is None."""

    edited = pyqtSignal(object)

    def __init__(self, tip: str, span: Slider | None, whole: bool = False, automatic: bool = False) -> None:
        super().__init__()
        self._span = span
        self._whole = whole
        self._shown = ""
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.box = QLineEdit()
        self.auto = check_box("Auto", "Choose this from the data at each run.", self._switch)
        self.setToolTip(tip)
        self.box.setFixedWidth(self.fontMetrics().horizontalAdvance("0.00000") + 12)
        self.box.setPlaceholderText("auto" if automatic else "")
        self.slider.setMinimumWidth(40)
        self.setLayout(row(self.slider, self.box, self.auto))
        self.auto.setVisible(automatic)
        self.slider.setVisible(span is not None)
        self.slider.valueChanged.connect(lambda _: self.edited.emit(self._slider_value()))
        self.box.editingFinished.connect(self._typed)

    def show_value(
        self, value: float | None, chosen: float | None = None, span: Slider | None = None
    ) -> None:
        """`chosen` is what an automatic value came to, if that is known."""
        number = chosen if value is None else value
        self.auto.setChecked(value is None)
        digits = "d" if self._whole else ".3g" if value is None else ".4g"
        self._shown = "" if number is None else format(number, digits)
        if not (self.box.hasFocus() and self.box.isModified()):
            self.box.setText(self._shown)
            self.box.setCursorPosition(0)
        if self._span and not self.slider.isSliderDown():
            self._span = span or self._span
            with QSignalBlocker(self.slider):
                self.slider.setMaximum(self._steps())
                self.slider.setValue(self._steps() // 2 if number is None else self._position(number))

    def _steps(self) -> int:
        assert self._span
        if self._whole and not self._span.log:  # one step for each value, so that the arrow keys work
            return max(1, round(self._span.high - self._span.low) // (2 if self._span.odd else 1))
        return SLIDER_STEPS

    def _position(self, number: float) -> int:
        assert self._span
        scale: Callable[[float], float] = math.log if self._span.log else float
        low = scale(self._span.low)
        high = scale(self._span.high)
        return round(self._steps() * min(2, (scale(max(number, self._span.low)) - low) / (high - low or 1)))

    def _slider_value(self) -> float:
        assert self._span
        low = self._span.low
        high = self._span.high
        share = self.slider.value() / self._steps()
        value = low * (high / low) ** share if self._span.log else low + share * (high - low)
        return round(value) if self._whole else float(f"{value:.3g}")

    def _typed(self) -> None:
        self.box.setModified(False)
        text = self.box.text().strip()
        if text != self._shown:  # the recipe judges the text, and says what is wrong with it
            self.edited.emit(None if text.lower() in ("", "auto") and not self.auto.isHidden() else text)

    def _switch(self, automatic: bool) -> None:
        self.edited.emit(None if automatic else self._shown or self._slider_value())


class Line(QLabel):
    """Plain text that ends in an ellipsis where it has no room, and so never widens the window."""

    def __init__(self, hint: bool = False) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setObjectName("hint" if hint else "")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width())
        QPainter(self).drawText(self.rect(), self.alignment(), text)


class Notice(QFrame):
    """A message beside its cause. It takes no room while it has nothing to say."""

    def __init__(self, *buttons: QPushButton, closable: bool = False) -> None:
        super().__init__()
        self._text = label(wrap=True)
        self._text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._text.setIndent(4)
        layout = row(self._text, *buttons, margin=5)
        layout.setStretchFactor(self._text, 1)
        if closable:
            close = named(QToolButton(), "Dismiss")
            close.setText("✕")
            close.setToolTip("Dismiss this message.")
            close.setAutoRaise(True)
            close.clicked.connect(lambda: self.say(""))
            layout.addWidget(close)
        self.setLayout(layout)
        self.hide()

    def text(self) -> str:
        return self._text.text()

    def say(self, text: str, level: str = "info") -> None:
        self._text.setText(text)
        if self.property("level") != level and (style := self.style()):
            self.setProperty("level", level)
            style.polish(self)
        self.setVisible(bool(text))
        self._claim_height()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._claim_height()

    def _claim_height(self) -> None:
        """A dock does not ask how tall wrapped text is, and would squeeze its neighbours instead."""
        self.setMinimumHeight(max(0, self.heightForWidth(self.width())) if self.isVisible() else 0)
