"""One line that says what the sensor corrections did, or offers them."""

from PyQt6.QtWidgets import QCheckBox, QWidget

from hsiviewer.gui.state.workspace import Workspace
from hsiviewer.gui.widgets.controls import Line, button, check_box, column, label, plain_tip, row

SWITCH_TIP = (
    "Correct hot and dead samples, dead elements, stripes and dropped lines, and leave out bands of noise.\n"
    "This applies to the run only. The file is never changed."
)


class SensorNotice(QWidget):
    """It takes no room while it has nothing to say."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._sensor = workspace.sensor
        self.text = Line(hint=True)
        self.mark = check_box("Show", "Say what was corrected, and mark it on the image.", self._sensor.mark)
        self.switch = button("", SWITCH_TIP, lambda: self._switch(workspace))
        self.details = label(hint=True, wrap=True)
        line = row(self.text, self.mark, self.switch)
        line.setStretchFactor(self.text, 1)
        self.setLayout(column(line, self.details))
        self._sensor.changed.connect(self._redraw)
        self.hide()

    def _switch(self, workspace: Workspace) -> None:
        self._sensor.switch(self._sensor.corrections is None)
        workspace.runner.run()

    def _redraw(self) -> None:
        changes = self._sensor.changes
        offer = self._sensor.offer
        self.setVisible(bool(changes or offer))
        self.text.setText("Sensor faults were corrected." if changes else "The list may hold sensor faults.")
        self.details.setText(" ".join(changes))
        self.details.setVisible(bool(changes) and self._sensor.marked)
        self.text.setToolTip(plain_tip("\n".join(changes) or offer.replace(". ", ".\n")))
        self.mark.setVisible(bool(changes))
        self.mark.setChecked(self._sensor.marked)
        self.switch.setText("Turn off" if changes else "Correct faults")


def sensor_switch(workspace: Workspace) -> QCheckBox:
    """Returns the check box for the detector's settings."""
    document = workspace.document
    box = check_box("Correct sensor faults", SWITCH_TIP, workspace.sensor.switch)
    document.changed.connect(lambda: box.setChecked(document.recipe.method.corrects_sensor))
    return box
