"""Lists the objects of the result on show."""

from PyQt6.QtCore import QObject, pyqtSignal

from hsiviewer.analysis.detection.detections import Detections
from hsiviewer.analysis.detection.result import Result
from hsiviewer.gui.state.jobs import JobQueue


class DetectionLister(QObject):
    changed = pyqtSignal()
    failed = pyqtSignal(Exception)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.detections: Detections | None = None
        self._listing = JobQueue(self)

    def start(self, result: Result) -> None:
        """The earlier list stays on show until this one is ready."""
        self._listing.start(lambda *_: result.detections, self._keep, self.failed.emit)

    def clear(self) -> None:
        self._listing.cancel()
        self._keep(None)

    def _keep(self, detections: Detections | None) -> None:
        self.detections = detections
        self.changed.emit()
