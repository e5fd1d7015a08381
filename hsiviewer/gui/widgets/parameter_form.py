"""A detector's parameters as controls, built from their declaration."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from PyQt6.QtWidgets import QFormLayout, QLabel

from hsiviewer.algorithms.detectors import Detector
from hsiviewer.algorithms.detectors.parameters import Parameter, Slider, declared
from hsiviewer.gui.widgets.controls import Choice, NumberField, add_row, label

CHOICE_LABELS = {"rbf": "RBF"}


class ParameterForm:
    """Fills a form layout, and shows only the parameters that have an effect."""

    def __init__(self, layout: QFormLayout, kind: type[Detector], edited: Callable[[str, Any], None]) -> None:
        self.kind = kind
        self._layout = layout
        self.fields: dict[str, Choice | NumberField] = {}
        self._rows: list[tuple[Parameter, QLabel, QLabel]] = []
        self._usual: dict[str, float] = {}  # what automatic values last came to
        for parameter in declared(kind):
            action = partial(edited, parameter.name)
            field: Choice | NumberField
            if parameter.choices:
                options = {
                    choice: CHOICE_LABELS.get(choice, choice.capitalize()) for choice in parameter.choices
                }
                field = Choice(options, parameter.help, action)
            else:
                field = NumberField(
                    parameter.help, parameter.slider, parameter.type is int, parameter.default is None
                )
                field.edited.connect(action)
            self.fields[parameter.name] = field
            self._rows.append(
                (parameter, add_row(layout, parameter.label, field), remark := label(hint=True))
            )
            layout.addRow(remark)

    def redraw(self, detector: Detector, settings: Mapping[str, Any], bands: int) -> None:
        """`settings` are those of this detector's last run, if there was one."""
        for parameter, caption, remark in self._rows:
            name = parameter.name
            field = self.fields[parameter.name]
            value = getattr(detector, name)
            caption.setText(detector.label(name))
            remark.setText(detector.remark(name, settings))
            self._layout.setRowVisible(field, detector.uses(name))
            self._layout.setRowVisible(remark, bool(remark.text()))
            if isinstance(field, Choice):
                field.show_value(value)
            else:
                most = detector.most(name, settings, bands)
                field.show_value(
                    value, settings.get(name), self._span(parameter, value, settings.get(name), most)
                )

    def _span(
        self, parameter: Parameter, value: float | None, chosen: float | None, most: int | None
    ) -> Slider | None:
        span = parameter.slider
        if span and most:
            return replace(span, high=most)
        if not (span and span.relative):
            return span
        usual = self._usual.get(parameter.name, 1.0)
        if value is None:
            usual = chosen or usual
        elif not span.low * 0.99 <= value / usual <= span.high * 1.01:
            usual = value
        self._usual[parameter.name] = usual
        return replace(span, low=span.low * usual, high=span.high * usual)
