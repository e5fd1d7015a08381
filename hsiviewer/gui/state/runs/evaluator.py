"""How good the current run is: against the truth, or against targets implanted for the purpose."""

from collections.abc import Callable
from contextlib import suppress

from PyQt6.QtCore import QObject, pyqtSignal

from hsiviewer.algorithms.arrays import Array
from hsiviewer.analysis.assessment.evaluation import Evaluation, evaluate
from hsiviewer.analysis.assessment.implants import Implants, implant
from hsiviewer.analysis.detection.result import Result
from hsiviewer.errors import InputError
from hsiviewer.gui.state.document import Document
from hsiviewer.gui.state.jobs import JobQueue
from hsiviewer.gui.state.runs.history import History
from hsiviewer.gui.state.runs.runner import Runner
from hsiviewer.imaging.region import Region, covered


class Evaluator(QObject):
    changed = pyqtSignal()

    def __init__(self, document: Document, runner: Runner, history: History) -> None:
        super().__init__(document)
        self._document = document
        self._runner = runner
        self._history = history
        self._evaluating = JobQueue(self)
        self.implanting = JobQueue(self, "Implanting")
        self.truth: Array | None = None
        self.evaluation: Evaluation | None = None
        self.by_run: dict[int, Evaluation] = {}  # for the runs whose scores were at hand, by number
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
            self.implants = implants
            self.problem = ""
            self.changed.emit()

        self.implanting.start(
            lambda work, _: implant(result, spectrum_for(result), work=work), keep, self._refuse
        )

    def _drop_implants(self) -> None:
        self.implanting.cancel()
        self.implants = None
        self.changed.emit()

    def _follow(self) -> None:
        cube = self._document.cube
        marked = self._document.truth
        result = self._runner.result
        if cube is None:
            return
        regions = [
            region for region in self._document.regions if marked == "targets" and region.role == "target"
        ]
        if (source := (cube, marked, regions)) != self._source:
            self._source = source
            self.by_run = {}
            if marked == "targets":
                self.truth = covered(regions, "target", cube.shape) if regions else None
            else:
                self.truth = Region(shapes=(marked,)).mask(cube.shape) if marked else cube.truth
        elif result is self._evaluated:
            return
        self._evaluated = result
        truth = self.truth
        if result is None or truth is None:
            self._evaluating.cancel()
            self._keep(None, {})
            return
        history = self._history
        current = history.current
        earlier = {
            run.number: kept
            for run in history.runs
            if run.number not in (current, *self.by_run) and (kept := history.result(run.number))
        }

        def judge(*_: object) -> tuple[Evaluation, dict[int, Evaluation]]:
            evaluation = evaluate(result, truth)
            by_run = {} if current is None else {current: evaluation}
            for number, other in earlier.items():
                with suppress(InputError):  # that run may have had no data where the truth lies
                    by_run[number] = evaluate(other, truth)
            return evaluation, by_run

        self._evaluating.start(judge, lambda outcome: self._keep(*outcome), self._refuse_truth)

    def _keep(self, evaluation: Evaluation | None, by_run: dict[int, Evaluation]) -> None:
        self.evaluation = evaluation
        self.by_run |= by_run
        self.problem = ""
        self.changed.emit()

    def _refuse_truth(self, error: Exception) -> None:
        self.evaluation = None
        self._refuse(error)

    def _refuse(self, error: Exception) -> None:
        self.problem = str(error)
        self.changed.emit()
