"""What the run on show did about faults of the sensor."""

from contextlib import suppress

import numpy as np
from PyQt6.QtCore import QObject, pyqtSignal

from hsiviewer.algorithms.arrays import Array
from hsiviewer.analysis.sensor.corrections import Corrections
from hsiviewer.analysis.sensor.description import changes_of
from hsiviewer.errors import InputError
from hsiviewer.gui.state.document import Document
from hsiviewer.gui.state.jobs import JobQueue
from hsiviewer.gui.state.runs.runner import Runner


class SensorFaults(QObject):
    changed = pyqtSignal()

    def __init__(self, document: Document, runner: Runner) -> None:
        super().__init__(document)
        self._document = document
        self._lister = runner.lister
        self.corrections: Corrections | None = None
        self.changes: list[str] = []  # what they did, in sentences
        self.offer = ""  # if they were off, and the list holds faults
        self.marked = False  # whether the corrected pixels are marked on the image
        self._advising = JobQueue(self)
        runner.lister.changed.connect(self._follow_list)

    def switch(self, on: bool) -> None:
        usual = on == self._document.recipe.method.detector.corrects_sensor
        text = f"Turn sensor corrections {'on' if on else 'off'}"
        self._document.edit(text, sensor_corrections=None if usual else on)

    def mark(self, on: bool) -> None:
        self.marked = on
        self.changed.emit()

    def corrected_spectrum(self, row: int, col: int) -> Array | None:
        """Returns every band of a pixel as the run saw it, or None if the run changed nothing there."""
        result = self._lister.result
        if not (result and self.corrections and self.corrections.touched[row, col]):
            return None
        spectrum = np.full(result.cube.shape[2], np.nan)
        with suppress(InputError):  # the file has gone, which the next run will say
            spectrum[result.bands] = result.engine.spectra(np.array([row * result.cube.shape[1] + col]))[0]
        return spectrum

    def _follow_list(self) -> None:
        result = self._lister.result
        corrections = result.engine.corrections if result else None
        if corrections is not self.corrections:
            self.corrections = corrections
            self.changes = changes_of(corrections, result.cube) if result and corrections else []
            self.offer = ""
            self.changed.emit()
        if result and not corrections:
            self._advising.start(
                lambda *_: result.sensor_note, self._keep_offer, lambda _: self._keep_offer("")
            )
        else:
            self._advising.cancel()
            self._keep_offer("")

    def _keep_offer(self, offer: str) -> None:
        if offer != self.offer:
            self.offer = offer
            self.changed.emit()
