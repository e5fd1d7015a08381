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
        self.candidates: Detections | None = None  # the detections, and then the best under the threshold
        self.result: Result | None = None  # the one that they belong to
        self._listing = JobQueue(self)

    def start(self, result: Result) -> None:
        """The earlier list stays on show until this one is ready."""
        self._listing.start(lambda *_: listed(result), self._keep, self.failed.emit)

    def clear(self) -> None:
        self._listing.cancel()
        self._keep(None)

    def _keep(self, result: Result | None) -> None:
        self.result = result
        self.detections = result.detections if result else None
        self.candidates = result.candidates if result else None
        self.changed.emit()


def listed(result: Result) -> Result:
    """Works out the result's lists, so that the window's thread finds them ready."""
    for found in (result.detections, result.candidates):
        _ = found.columns, found.boxes
    return result
