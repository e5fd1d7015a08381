"""The runs made on this scene, each with its recipe."""

from typing import Any

from PyQt6.QtCore import QObject, pyqtSignal

from hsiviewer.analysis.detection.result import Result
from hsiviewer.analysis.project.scene import Run
from hsiviewer.analysis.recipe.recipe import Recipe
from hsiviewer.gui.state.document import Document
from hsiviewer.gui.state.runs.runner import Runner

KEPT_PIXELS = 30_000_000  # of earlier scores; older runs are scored again when they are wanted
KEPT_RESULTS = 12


class History(QObject):
    """A drag of one slider is one run, however many times it reran on the way."""

    changed = pyqtSignal()

    def __init__(self, document: Document, runner: Runner) -> None:
        super().__init__(document)
        self._runner = runner
        self.runs: tuple[Run, ...] = ()
        self.current: int | None = None  # the number of the run on show
        self._results: dict[int, Result] = {}
        self._tuning: set[str] = set()  # what Live last changed to make the current run
        document.opened.connect(self.restore)
        runner.scored.connect(self._record)
        runner.lister.changed.connect(self._follow_list)

    def restore(self, runs: tuple[Run, ...] = ()) -> None:
        self.runs = runs
        self.current = None
        self._results = {}
        self._tuning = set()
        self.changed.emit()

    def run(self, number: int | None) -> Run | None:
        return next((run for run in self.runs if run.number == number), None)

    def result(self, number: int) -> Result | None:
        return self._results.get(number)

    def keep(self, number: int, result: Result) -> None:
        self._results.pop(number, None)
        self._results[number] = result
        while len(self._results) > min(KEPT_RESULTS, max(2, KEPT_PIXELS // result.scores.size)):
            del self._results[next(iter(self._results))]

    def rename(self, number: int, name: str) -> None:
        self._tuning = set()
        self._update(number, name=name)

    def delete(self, number: int) -> None:
        self.runs = tuple(run for run in self.runs if run.number != number)
        self._results.pop(number, None)
        self.current = None if number == self.current else self.current
        self.changed.emit()

    def _update(self, number: int, **fields: Any) -> None:
        self.runs = tuple(run.model_copy(update=fields) if run.number == number else run for run in self.runs)
        self.changed.emit()

    def _record(self) -> None:
        if (result := self._runner.result) is None:
            return
        recipe = result.recipe.changed(scene=None)
        before = self.run(self.current)
        tuning = _differences(before.recipe, recipe) if before and self._runner.was_live else set()
        if same := next((run for run in self.runs if run.recipe.scores_like(recipe)), None):
            self.current = same.number
            tuning = set()
        elif self.current is None or not tuning or tuning != self._tuning or "name" in tuning:
            self.current = max((run.number for run in self.runs), default=0) + 1
            self.runs += (Run(number=self.current, recipe=recipe),)
        self._tuning = tuning
        self._follow_threshold()

    def _follow_list(self) -> None:
        if self._runner.lister.result is self._runner.result:  # and not an early list of the next run
            self._follow_threshold()

    def _follow_threshold(self) -> None:
        result = self._runner.result
        if result and self.current is not None:
            self.keep(self.current, result)
            objects = len(result.detections) if self._runner.lister.result is result else None
            self._update(self.current, recipe=result.recipe.changed(scene=None), objects=objects)


def _differences(first: Recipe, second: Recipe) -> set[str]:
    before, after = (
        recipe.fields | {"detector": None, "name": recipe.method.detector.name} | dict(recipe.method.detector)
        for recipe in (first, second)
    )
    return {name for name in before | after if before.get(name) != after.get(name)}


def title(run: Run) -> str:
    """Returns the run's name, or else the detector with whatever was changed from the defaults."""
    recipe = run.recipe
    detector = recipe.method.detector
    sought = f": {recipe.method.spectra.title}" if recipe.method.spectra else ""
    parts = [detector.title + sought] + [
        f"{detector.label(name)} {format(value, 'g') if isinstance(value, float) else value}"
        for name, value in detector.model_dump(exclude_defaults=True).items()
        if detector.uses(name)
    ]
    extras = {
        f"{len(recipe.setup.regions)} region{'s' * (len(recipe.setup.regions) != 1)}": recipe.setup.regions,
        f"{len(recipe.method.bands.indexes) if recipe.method.bands else 0} bands": recipe.method.bands,
        "trained locally": recipe.method.local_tile,
    }
    return run.name or ", ".join(parts + [text for text, applies in extras.items() if applies])
