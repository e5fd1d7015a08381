"""Everything that the window shows, and the opening of a scene into it."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PyQt6.QtCore import QObject, QSettings, Qt, pyqtSignal

from hsiviewer.analysis.detection.result import Result
from hsiviewer.analysis.project.project import SUFFIX, Project
from hsiviewer.analysis.project.scene import Run
from hsiviewer.analysis.project.unavailable import UnavailableDetector
from hsiviewer.analysis.recipe.recipe import Recipe
from hsiviewer.errors import InputError
from hsiviewer.formats import SeveralCubes, open_cube
from hsiviewer.gui.search.searcher import Searcher
from hsiviewer.gui.state.autosave import Autosave, Leftover
from hsiviewer.gui.state.campaign.feed import CandidateFeed
from hsiviewer.gui.state.campaign.project import OpenProject
from hsiviewer.gui.state.campaign.runs import SceneRuns
from hsiviewer.gui.state.campaign.scenes import SceneOpener
from hsiviewer.gui.state.display import Display
from hsiviewer.gui.state.document import Document
from hsiviewer.gui.state.files import Files
from hsiviewer.gui.state.jobs import JobQueue, Post
from hsiviewer.gui.state.masking import Masking
from hsiviewer.gui.state.reviewer import Reviewer
from hsiviewer.gui.state.runs.comparer import Comparer
from hsiviewer.gui.state.runs.evaluator import Evaluator
from hsiviewer.gui.state.runs.history import History
from hsiviewer.gui.state.runs.runner import Runner
from hsiviewer.gui.state.runs.sensor import SensorFaults
from hsiviewer.imaging.cube import Cube
from hsiviewer.imaging.demo.scene import DEMO_REGIONS, demo_cube
from hsiviewer.imaging.mends import Mends
from hsiviewer.work import Work

RECENT_FILES = 8


class Workspace(QObject):
    """`memory` is the folder for automatic copies of unsaved work."""

    message = pyqtSignal(str, str)  # text, level
    scene_shown = pyqtSignal()  # and all of its work is in place
    previewed = pyqtSignal(object)  # a first picture of the cube that is opening
    choice_needed = pyqtSignal(Path, list)  # a file, and the cubes in it
    cube_missing = pyqtSignal(Exception, object)  # why, and a function that tries again

    def __init__(self, settings: QSettings, memory: Path) -> None:
        super().__init__()
        self.settings = settings
        self.document = document = Document(self)
        self.display = Display(document)
        self.runner = Runner(document, self.display)
        self.masking = Masking(document)
        self.sensor = SensorFaults(document, self.runner)
        self.history = History(document, self.runner)
        self.comparer = Comparer(document, self.runner, self.history)
        self.reviewer = Reviewer(document, self.display, self.runner)
        self.evaluator = Evaluator(document, self.runner, self.history)
        self.files = Files(document, self.display, self.runner, self.evaluator, self.adopt)
        self.campaign = OpenProject(document, self.display, self.history, self.reviewer)
        self.scenes = SceneOpener(document, self.campaign)
        self.opening = self.scenes.opening
        self.autosave = Autosave(self, memory, self.project)
        self.feed = CandidateFeed(document, self.campaign, self.reviewer)
        self.scene_runs = SceneRuns(
            document, self.display, self.runner, self.campaign, self.autosave.new_candidate_file
        )
        self.searcher = Searcher(document, self.runner, self.reviewer, self.campaign, self.scene_runs)
        self.searcher.message.connect(self.message)
        self.searcher.failed.connect(self.complain)
        for signal in (
            document.changed,
            document.reviews_changed,
            document.truth_changed,
            self.history.changed,
            self.campaign.changed,
        ):
            signal.connect(self.autosave.touch)
        for part in (self.display, self.comparer, self.reviewer, self.autosave, self.files):
            part.failed.connect(self.complain)
        self.files.message.connect(self.message)
        self.feed.failed.connect(self.complain)
        self.scene_runs.failed.connect(self.complain)
        self.reviewer.scene_wanted.connect(self.scenes.step_to)
        self.reviewer.chosen_changed.connect(self._stay_with_chosen)
        self.scenes.message.connect(self.message)
        self.scenes.previewed.connect(self.previewed)
        self.scenes.cube_missing.connect(self.cube_missing)
        self.campaign.warned.connect(lambda text: self.message.emit(text, "warning"))

    @property
    def queues(self) -> list[JobQueue]:
        return self.findChildren(JobQueue)

    @property
    def recent_files(self) -> list[Path]:
        return [Path(name) for name in self.settings.value("recent", [], list)]

    def project(self) -> Project | None:
        """Returns the open project, with all the work done in the window."""
        return self.campaign.snapshot()

    def open(self, path: Path, variable: str | None = None) -> None:
        """Opens a cube, a project, or a folder of cubes."""
        path = path.absolute()
        if path.is_dir():
            self.add_scenes([path])
        elif path.suffix.lower() == SUFFIX:
            self.opening.start(lambda *_: Project.load(path), partial(self._open_saved, path), self.complain)
        else:
            self._open_cube(partial(open_cube, path, variable), Recipe(), path)

    def open_demo(self) -> None:
        self._open_cube(demo_cube, Recipe().changed(regions=DEMO_REGIONS), None)

    def show(self, cube: Cube, recipe: Recipe, result: Result | None = None) -> None:
        """Shows a script's cube, and its result if it has one."""
        if result:
            self.scene_shown.connect(
                partial(self.runner.recall, result), Qt.ConnectionType.SingleShotConnection
            )
        self._open_cube(lambda: cube, recipe, None)

    def add_scenes(self, paths: Sequence[Path]) -> None:
        """Adds the cubes among these files and folders to the open project, or makes a project of them."""
        self.scenes.add(paths, lambda project: self.scenes.open_project(project, self._show_new))

    def recover(self, leftover: Leftover) -> None:
        path = leftover.project.copy_of
        base = leftover.base()
        project = leftover.project.changed(copy_of=None)

        def show(project: Project, cube: Cube) -> None:
            self._show(project, cube)
            self.autosave.take_over(leftover, base)
            self.scene_shown.emit()

        self.scenes.open_project(project.based_on(path, base) if path and base else project, show)

    def save(self, path: Path) -> bool:
        def write() -> None:
            saved = self.campaign.save(path)
            self.autosave.begin(path.absolute(), saved, saved)
            self.autosave.write_copy()
            self._note_recent(path.absolute())

        return self.files.attempt(path, write)

    def adopt(self, text: str, recipe: Recipe, then: Callable[[], object] = lambda: None) -> None:
        """Takes a whole recipe, as one step that can be undone. New file corrections read the cube again."""
        source = self.document.cube
        assert source

        def take(cube: Cube) -> None:
            try:
                self.document.adopt(text, recipe, cube)
            except InputError as error:
                self.complain(error)
            else:
                then()

        def mend(work: Work, _: Post) -> Cube:
            cube = source.mended(recipe.setup.mends)
            cube.scan(work)
            cube.valid_mask(work=work)
            return cube

        if recipe.setup.mends == source.mends:
            take(source)
        else:
            self.opening.start(mend, take, self.complain)

    def mend(self, mends: Mends) -> None:
        recipe = self.document.recipe
        bands = recipe.method.bands and recipe.method.bands.by_number()  # new wavelengths must not move them
        self.adopt("Correct file metadata", recipe.changed(mends=mends, bands=bands))

    def restore_run(self, run: Run) -> None:
        if isinstance(detector := run.recipe.method.detector, UnavailableDetector):
            self.complain(InputError(detector.refusal))
            return
        result = self.history.result(run.number)
        self.adopt(
            "Restore run", run.recipe, partial(self.runner.recall, result) if result else self.runner.run
        )

    def close(self) -> None:
        self.document.history.blockSignals(True)  # or it would call on widgets as it is destroyed
        self.scene_runs.running.close()  # or it might write candidates after their folder has gone
        self.autosave.close()
        for queue in self.queues:
            queue.close(wait_for_job=queue is self.files.writing)

    def complain(self, error: Exception) -> None:
        self.message.emit(str(error), "error")

    def _open_cube(self, read: Callable[[], Cube], recipe: Recipe, path: Path | None) -> None:
        def load(work: Work, post: Post) -> tuple[Project, Cube, list[str]]:
            cube = self.scenes.scanned(read(), work, post)
            return Project.of(cube, recipe), cube, cube.notes

        def show(loaded: tuple[Project, Cube, list[str]]) -> None:
            project, cube, notes = loaded
            self.message.emit(" ".join(notes), "info")
            if path:
                self._note_recent(path)
            self._show_new(project, cube)

        def refuse(error: Exception) -> None:
            if isinstance(error, SeveralCubes) and path:
                self.choice_needed.emit(path, error.names)
            else:
                self.complain(error)

        self.opening.start(load, show, refuse)

    def _open_saved(self, path: Path, saved: Project) -> None:
        def show(project: Project, cube: Cube) -> None:
            self._show(project, cube)
            is_as_saved = project.scenes == saved.scenes  # a cube's new path is worth saving
            self.autosave.begin(path, self.project() if is_as_saved else None, saved)
            self._note_recent(path)
            self.scene_shown.emit()

        self.scenes.open_project(saved, show)

    def _show_new(self, project: Project, cube: Cube) -> None:
        self._show(project, cube)
        self.autosave.begin(None, self.project())
        self.scene_shown.emit()

    def _show(self, project: Project, cube: Cube) -> None:
        self.autosave.leave()
        self.campaign.open(project, cube)
        if project.runs and not project.scene.candidates:
            self.runner.run()

    def _stay_with_chosen(self) -> None:
        """A scene that is still opening is no longer wanted once the object in hand is in the open one."""
        if self.reviewer.chosen:
            self.scenes.stepping.cancel()

    def _note_recent(self, path: Path) -> None:
        recent = [path, *(file for file in self.recent_files if file != path)]
        self.settings.setValue("recent", [str(file) for file in recent[:RECENT_FILES]])
