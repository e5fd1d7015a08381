"""Everything that the window shows, and the opening of a scene into it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PyQt6.QtCore import QObject, QSettings, pyqtSignal

from hsiviewer.analysis.project.project import SUFFIX, MovedCube, Project, Run
from hsiviewer.analysis.recipe.recipe import Recipe
from hsiviewer.errors import InputError
from hsiviewer.formats import SeveralCubes, open_cube
from hsiviewer.gui.state.autosave import Autosave, Leftover
from hsiviewer.gui.state.comparer import Comparer
from hsiviewer.gui.state.display import Display
from hsiviewer.gui.state.document import Document
from hsiviewer.gui.state.evaluator import Evaluator
from hsiviewer.gui.state.files import Files
from hsiviewer.gui.state.history import History
from hsiviewer.gui.state.jobs import JobQueue, Post
from hsiviewer.gui.state.reviewer import Reviewer
from hsiviewer.gui.state.runner import Runner
from hsiviewer.imaging.cube import Cube
from hsiviewer.imaging.demo import DEMO_REGIONS, demo_cube
from hsiviewer.imaging.mends import Mends
from hsiviewer.imaging.pictures.composite import first_picture
from hsiviewer.work import Work

RECENT_FILES = 8
SLOW_TO_READ = 50_000_000  # samples: a larger cube is previewed while it is scanned


class Workspace(QObject):
    """`memory` is the folder for automatic copies of unsaved work."""

    message = pyqtSignal(str, str)  # text, level
    scene_shown = pyqtSignal()  # and all of its work is in place
    previewed = pyqtSignal(object)  # a first picture of the cube that is opening
    choice_needed = pyqtSignal(Path, list)  # a file, and the cubes in it
    cube_missing = pyqtSignal(str, object)  # why, and a function of the cube's new path that tries again

    def __init__(self, settings: QSettings, memory: Path) -> None:
        super().__init__()
        self.settings, self._memory = settings, memory
        self.document = document = Document(self)
        self.display = Display(document)
        self.runner = Runner(document, self.display)
        self.history = History(document, self.runner)
        self.comparer = Comparer(document, self.runner, self.history)
        self.reviewer = Reviewer(document, self.display, self.runner)
        self.evaluator = Evaluator(document, self.runner)
        self.autosave, self.files, self.opening = (
            Autosave(self, memory, self.project),
            Files(document, self.display, self.runner, self.evaluator, self.adopt),
            JobQueue(self, "Opening"),
        )
        for signal in (
            document.changed,
            document.reviews_changed,
            document.truth_changed,
            self.history.changed,
        ):
            signal.connect(self.autosave.touch)
        for part in (self.display, self.comparer, self.reviewer, self.autosave, self.files):
            part.failed.connect(self.complain)
        self.files.message.connect(self.message)

    @property
    def queues(self) -> list[JobQueue]:
        return self.findChildren(JobQueue)

    @property
    def recent_files(self) -> list[Path]:
        return [Path(name) for name in self.settings.value("recent", [], list)]

    def project(self) -> Project | None:
        document = self.document
        if document.cube is None:
            return None
        return _blank(document.cube).model_copy(
            update={
                "recipe": document.recipe,
                "reviews": document.reviews,
                "truth": document.truth,
                "runs": self.history.runs,
                "library": self.reviewer.library_file,
                "view": self.display.saved_view(),
            }
        )

    def open(self, path: Path, variable: str | None = None) -> None:
        """A cube, or a project."""
        path = path.absolute()
        if path.suffix.lower() != SUFFIX:
            self._load(partial(open_cube, path, variable), partial(self._show_cube, path, Recipe()), path)
            return
        try:
            saved = Project.load(path)
        except InputError as error:
            self.complain(error)
            return
        self._load_project(saved, partial(self._show_saved, path, saved))

    def open_demo(self) -> None:
        self._load(demo_cube, partial(self._show_cube, None, Recipe().changed(regions=DEMO_REGIONS)))

    def recover(self, leftover: Leftover) -> None:
        def show(project: Project, cube: Cube) -> None:
            self._show(project, cube)
            self.autosave.begin(project.copy_of, None)
            if self.autosave.write_copy():
                leftover.file.unlink(missing_ok=True)

        self._load_project(leftover.project, show)

    def save(self, path: Path) -> bool:
        if saved := self.files.attempt(path, partial(self.autosave.save, path)):
            self._note_recent(path.absolute())
        return saved

    def adopt(self, text: str, recipe: Recipe, then: Callable[[], object] = lambda: None) -> None:
        """Take a whole recipe, as one step that can be undone. Other mends mean reading the cube again."""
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
        result = self.history.result(run.number)
        self.adopt(
            "Restore run", run.recipe, partial(self.runner.recall, result) if result else self.runner.run
        )

    def close(self) -> None:
        self.document.history.blockSignals(True)  # or it would call on widgets as it is destroyed
        self.autosave.close()
        for queue in self.queues:
            queue.close(wait_for_job=queue is self.files.writing)

    def complain(self, error: Exception) -> None:
        self.message.emit(str(error), "error")

    def _load_project(self, project: Project, show: Callable[[Project, Cube], None]) -> None:
        def retry(path: Path) -> None:
            self._load_project(project.model_copy(update={"cube": path.absolute()}), show)

        self._load(project.open_cube, partial(show, project), retry=retry)

    def _load(
        self,
        read: Callable[[], Cube],
        show: Callable[[Cube], None],
        path: Path | None = None,
        retry: Callable[[Path], None] | None = None,
    ) -> None:
        """The scene on show stays until the new one has been read."""

        def load(work: Work, post: Post) -> tuple[Cube, list[str]]:
            cube = read()
            if cube.shape[0] * cube.shape[1] * cube.shape[2] > SLOW_TO_READ:
                post(partial(self.previewed.emit, first_picture(cube)[0]))
            cube.scan(work)
            return cube, cube.notes

        def done(loaded: tuple[Cube, list[str]]) -> None:
            self.message.emit(" ".join(loaded[1]), "info")
            show(loaded[0])
            self.scene_shown.emit()

        def refuse(error: Exception) -> None:
            if isinstance(error, SeveralCubes) and path:
                self.choice_needed.emit(path, error.names)
            elif isinstance(error, MovedCube):
                self.cube_missing.emit(str(error), retry)
            else:
                self.complain(error)

        self.opening.start(load, done, refuse)

    def _show(self, project: Project, cube: Cube) -> None:
        self.autosave.leave()
        self.document.open(cube, project)
        self.history.restore(project.runs)
        self.display.restore(project.view)
        if project.library:
            self.reviewer.load_library(project.library)
        if project.runs:
            self.runner.run()

    def _show_saved(self, path: Path, saved: Project, project: Project, cube: Cube) -> None:
        self._show(project, cube)
        self.autosave.begin(path, self.project() if project is saved else saved)  # a new path is worth saving
        self._note_recent(path)

    def _show_cube(self, path: Path | None, recipe: Recipe, cube: Cube) -> None:
        self._show(_blank(cube).model_copy(update={"recipe": recipe}), cube)
        self.autosave.begin(None, self.project())
        if path:
            self._note_recent(path)

    def _note_recent(self, path: Path) -> None:
        recent = [path, *(file for file in self.recent_files if file != path)]
        self.settings.setValue("recent", [str(file) for file in recent[:RECENT_FILES]])


def _blank(cube: Cube) -> Project:
    return Project(cube=cube.files[0] if cube.files else None, variable=cube.variable, shape=cube.shape)
