"""What makes the window a finished product, checked on every panel and dialog."""

import pytest
from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QComboBox,
    QHeaderView,
    QLabel,
    QLineEdit,
    QSlider,
)

import hsiviewer

CONTROLS = (QAbstractButton, QAbstractItemView, QAbstractSpinBox, QComboBox, QLineEdit, QSlider)
DIALOGS = ["Export", "File Information", "Batch", "Sweep a Parameter", "Shortcuts", "Go to Pixel"]


def check_controls(widget):
    controls = [
        control
        for control in widget.findChildren(CONTROLS)
        if control.isVisible()
        and not isinstance(control, QHeaderView)
        and not isinstance(control.parent(), CONTROLS)
    ]
    assert controls
    for control in controls:
        name = control.accessibleName() or (isinstance(control, QAbstractButton) and control.text())
        assert name, control
        assert control.toolTip() or control.parent().toolTip(), name
        assert control.focusPolicy().value & Qt.FocusPolicy.TabFocus.value, name


@pytest.mark.parametrize(
    "detector", [name for name, kind in hsiviewer.DETECTORS.items() if not kind.needs_targets]
)
def test_it_fits_a_small_screen_and_every_control_is_named_explained_and_reachable(analyst, detector):
    window = analyst.window
    analyst.document.choose_detector(detector)
    analyst.run()
    analyst.click(window.detector.disclose)
    analyst.click(window.threshold.disclose)
    for index in range(window.tabs.count()):
        analyst.press(f"Ctrl+{index + 1}")
        assert window.minimumSizeHint().width() <= 1366
        assert window.minimumSizeHint().height() <= 700
        if window.tabs.currentWidget() is not window.model:
            check_controls(window.tabs)
    for title in window.docks.by_title.keys() - {"Lower Tabs"}:
        window.docks.reveal(title)
        check_controls(window.docks.by_title[title].widget())


@pytest.mark.parametrize("size", [(1280, 640), (960, 500), (683, 360)])
def test_on_a_smaller_screen_the_panels_make_way_and_the_window_does_not_grow(launch, scene, size):
    analyst = launch()
    analyst.window.resize(*size)
    analyst.open(scene)
    analyst.click(analyst.window.detector.run)
    analyst.settle()
    assert analyst.runner.result
    assert (analyst.window.width(), analyst.window.height()) == size


@pytest.mark.parametrize("name", DIALOGS)
def test_so_does_every_dialog(analyst, name):
    analyst.document.choose_detector("rx")
    analyst.run()
    analyst.menu(name)
    check_controls(analyst.dialog)
    assert analyst.dialog.width() <= 1366
    assert analyst.dialog.height() <= 700


def test_no_two_actions_share_a_key_and_all_are_listed(analyst):
    actions = analyst.window.commands.actions
    keys = [key.toString() for action in actions.values() for key in action.shortcuts()]
    analyst.document.add_region(hsiviewer.Rectangle.between((2, 3), (9, 9)), "background")
    analyst.press("F1")
    assert analyst.dialog.groups["Edit"]["Undo"] == "Ctrl+Z"
    assert len(keys) == len(set(keys))
    assert analyst.dialog.groups["Review"]["Reject and Refit"] == "L"
    listed = {label.text() for label in analyst.dialog.findChildren(QLabel)}
    assert {action.shortcut().toString() for action in actions.values() if action.shortcuts()} <= listed
