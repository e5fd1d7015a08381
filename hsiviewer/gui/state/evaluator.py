"""How good the current run is: against the truth, or against targets implanted for the purpose."""

from collections.abc import Callable

from PyQt6.QtCore import QObject, pyqtSignal

from hsiviewer.algorithms.arrays import Array
from hsiviewer.analysis.assessment.evaluation import Evaluation, evaluate
from hsiviewer.analysis.assessment.implants import Implants, implant
from hsiviewer.analysis.detection.result import Result
from hsiviewer.gui.state.document import Document
from hsiviewer.gui.state.jobs import JobQueue
from hsiviewer.gui.state.runner import Runner
from hsiviewer.imaging.region import Region, covered


class Evaluator(QObject):
    changed = pyqtSignal()

    def __init__(self, document: Document, runner: Runner) -> None:
        super().__init__(document)
        self._document, self._runner = document, runner
        self._evaluating, self.implanting = JobQueue(self), JobQueue(self, "Implanting")
        self.truth: Array | None = None
        self.evaluation: Evaluation | None = None
        self.implants: Implants | None = None
        self.problem = ""
        self._source: object = None
        self._evaluated: Result | None = None
        for signal in (document.changed, document.truth_changed, runner.lister.changed):
            signal.connect(self._follow)
        runner.scored.connect(self._drop_implants)

    def implant(self, spectrum_for: Callable[[Result], Array]) -> None:
        result = self._runner.result
        assert result

        def keep(implants: Implants) -> None:
            self.implants, self.problem = implants, ""
            self.changed.emit()

        self.implanting.start(
            lambda work, _: implant(result, spectrum_for(result), work=work), keep, self._refuse
        )

    def _drop_implants(self) -> None:
        self.implanting.cancel()
        self.implants = None
        self.changed.emit()

    def _follow(self) -> None:
        cube, marked, result = self._document.cube, self._document.truth, self._runner.result
        if cube is None:
            return
        regions = [
            region for region in self._document.regions if marked == "targets" and region.role == "target"
        ]
        if (source := (cube, marked, regions)) != self._source:
            self._source, self._evaluated = source, None
            if marked == "targets":
                self.truth = covered(regions, "target", cube.shape) if regions else None
            else:
                self.truth = Region(shapes=(marked,)).mask(cube.shape) if marked else cube.truth
        elif result is self._evaluated:
            return
        self._evaluated, truth = result, self.truth
        if result is None or truth is None:
            self._evaluating.cancel()
            self._keep(None)
        else:
            self._evaluating.start(lambda *_: evaluate(result, truth), self._keep, self._refuse_truth)

    def _keep(self, evaluation: Evaluation | None) -> None:
        self.evaluation, self.problem = evaluation, ""
        self.changed.emit()

    def _refuse_truth(self, error: Exception) -> None:
        self.evaluation = None
        self._refuse(error)

    def _refuse(self, error: Exception) -> None:
        self.problem = str(error)
        self.changed.emit()
