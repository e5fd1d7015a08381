"""The project that the window has open, of which the document holds one scene."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from PyQt6.QtCore import QObject, pyqtSignal

from hsiviewer.algorithms.detectors import DEFAULT_DETECTOR, make_detector
from hsiviewer.analysis.project.project import Project
from hsiviewer.analysis.project.scene import ProjectScene, Run
from hsiviewer.analysis.project.scoring import recipe_on
from hsiviewer.analysis.project.unavailable import UnavailableDetector
from hsiviewer.analysis.recipe.method import Method
from hsiviewer.analysis.recipe.recipe import Recipe
from hsiviewer.analysis.review.rejections import with_learnt
from hsiviewer.analysis.review.review import Review
from hsiviewer.gui.state.display import Display
from hsiviewer.gui.state.document import Document
from hsiviewer.gui.state.reviewer import Reviewer
from hsiviewer.gui.state.runs.history import History
from hsiviewer.imaging.cube import Cube


class OpenProject(QObject):
    opened = pyqtSignal()  # another project
    changed = pyqtSignal()  # its scenes, or which of them is on show
    warned = pyqtSignal(str)

    def __init__(self, document: Document, display: Display, history: History, reviewer: Reviewer) -> None:
        super().__init__(document)
        self._document = document
        self._display = display
        self._history = history
        self._reviewer = reviewer
        self._project: Project | None = None
        self._method = Method()  # the project's, when the scene on show was opened
        self._adapted = Method()  # what the document was given for it
        self._is_changing = False  # while true, the document is between two scenes
        document.rejection_withdrawn.connect(self._unlearn)

    @property
    def scenes(self) -> tuple[ProjectScene, ...]:
        """Their findings, and the work on the scene on show, are up to date only in a `snapshot`."""
        return self._project.scenes if self._project else ()

    @property
    def is_campaign(self) -> bool:
        return len(self.scenes) > 1 or any(scene.candidates for scene in self.scenes)

    def snapshot(self) -> Project | None:
        """Returns the project with all the work done in the window."""
        if self._project and not self._is_changing:
            self._project = self._project.changed(
                method=self._shared_method(),
                fitted_on=self._document.recipe.fitted_on,
                library=self._reviewer.library_file,
                scenes=[self._with_work(scene) for scene in self._project.scenes],
            )
        return self._project

    def _shared_method(self) -> Method:
        """What had to change for one scene to be shown does not change the method of the others."""
        shown = self._document.recipe.method
        adapted = {name for name, value in self._adapted if value == getattr(shown, name)}
        method = shown.model_copy(update={name: getattr(self._method, name) for name in adapted})
        if len(self.scenes) > 1 and method.bands and method.bands.among is None and self._document.cube:
            return method.changed(bands=method.bands.chosen_on(self._document.cube))
        return method

    def _with_work(self, scene: ProjectScene) -> ProjectScene:
        document = self._document
        work: dict[str, Any] = {"reviews": document.findings.get(scene.id, ())}
        if scene.id == document.scene:
            work["setup"] = document.recipe.setup.changed(scene=scene.setup.scene)
            work["truth"] = document.truth
            work["runs"] = self._history.runs
            work["view"] = self._display.saved_view()
        is_same = all(getattr(scene, name) is value for name, value in work.items())
        return scene if is_same else scene.model_copy(update=work)

    def _unlearn(self, key: str, review: Review) -> None:
        """Takes a finding out of the background of a scene that is not on show."""
        for scene in self.scenes:
            regions = scene.setup.regions
            if scene.id == key and (kept := with_learnt(regions, review, learn=False)) != regions:
                self.add([scene.changed(setup=scene.setup.changed(regions=kept))])

    def open(self, project: Project, cube: Cube) -> None:
        """Starts afresh with this project. `cube` is that of its current scene."""
        self._show(project, cube, is_new=True)

    def switch(self, scene: ProjectScene, cube: Cube) -> None:
        """Shows another of its scenes, without scoring it."""
        project = self.snapshot()
        assert project
        looks = self._display.saved_view()
        scene = scene.changed(view=scene.view.changed(style=looks.style, circles=looks.circles))
        self._show(project.with_scenes([scene]).changed(current=scene.id), cube, is_new=False)

    def _show(self, project: Project, cube: Cube, is_new: bool) -> None:
        scene = project.scene.opened(cube)
        project = project.with_scenes([scene]).changed(current=scene.id)
        recipe, runs = self._runnable(recipe_on(project, scene, cube), scene.runs)
        shown = project.changed(method=recipe.method, setup=recipe.setup)
        self._project = project
        self._method = project.method
        self._adapted = recipe.method
        self._is_changing = True
        try:
            if is_new:
                self.opened.emit()
                self._document.open(cube, shown, scene.id, {each.id: each.reviews for each in project.scenes})
            else:
                self._document.switch(cube, shown, scene.id)
            self._history.restore(runs)
            self._display.restore(scene.view)
            if is_new and project.library:
                self._reviewer.load_library(project.library)
        finally:
            self._is_changing = False
        self.changed.emit()

    def _runnable(self, recipe: Recipe, runs: tuple[Run, ...]) -> tuple[Recipe, tuple[Run, ...]]:
        """A detector that this version lacks gives way to the default. Its settings are kept as a run."""
        detector = recipe.method.detector
        if not isinstance(detector, UnavailableDetector):
            return recipe, runs
        if not any(run.recipe.method.detector == detector for run in runs):
            runs += (Run(number=max((run.number for run in runs), default=0) + 1, recipe=recipe),)
        self.warned.emit(
            f"This project uses a detector named {detector.name!r}, which this version does not have. "
            "Its settings are kept, and the default detector is shown."
        )
        return recipe.with_detector(make_detector(DEFAULT_DETECTOR)), runs

    def add(self, scenes: Iterable[ProjectScene]) -> None:
        assert self._project
        self._project = self._project.with_scenes(scenes)
        self.changed.emit()

    def remove(self, keys: set[str]) -> None:
        """The scene on show must not be among them."""
        assert self._project
        self._project = self._project.changed(scenes=[scene for scene in self.scenes if scene.id not in keys])
        self._document.history.clear()  # or an undo would bring back findings that have no scene
        self._document.set_findings(dict.fromkeys(keys, ()))
        self.changed.emit()

    def record_run(self, run: ProjectScene) -> None:
        """Takes what a run has learned of a scene, and leaves the work that was done on it meanwhile."""
        project = self.snapshot()
        scene = next((scene for scene in self.scenes if scene.id == run.id), None)
        if project is None or scene is None:
            return
        scene = scene.changed(candidates=run.candidates, problem=run.problem)
        if scene.checksum is None:
            facts = {name: getattr(run, name) for name in ("cube", "shape", "checksum")}
            scene = scene.changed(**facts, setup=scene.setup.changed(scene=run.setup.scene))
        self.add([scene])

    def save(self, path: Path) -> Project:
        """Saves the project, and takes in the findings and scenes that others have saved in that file."""
        mine = self.snapshot()
        assert mine
        merged = mine.saved(path)
        # The document keeps its settings. Others' changes to those stay in the file until it is next opened.
        shown = mine.scene.changed(reviews=merged.reviews, candidates=merged.scene.candidates)
        settings = {"method": mine.method, "fitted_on": mine.fitted_on, "library": mine.library}
        held = merged.with_scenes([shown]).changed(**settings)
        self._project = held.based_on(path, held)
        known = self._document.findings
        findings = dict.fromkeys(known, ()) | {scene.id: scene.reviews for scene in held.scenes}
        if theirs := {key: reviews for key, reviews in findings.items() if reviews != known.get(key, ())}:
            self._document.set_findings(theirs)
        self.changed.emit()
        return held
