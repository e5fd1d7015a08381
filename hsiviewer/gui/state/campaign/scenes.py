"""Opening cubes into the window: the first of a project, and then any of its scenes."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PyQt6.QtCore import QObject, pyqtSignal

from hsiviewer.analysis.batch.files import cube_files
from hsiviewer.analysis.project.project import Project
from hsiviewer.analysis.project.relocation import relocated
from hsiviewer.analysis.project.scene import MovedCube, ProjectScene, checksum
from hsiviewer.errors import InputError
from hsiviewer.gui.state.campaign.project import OpenProject
from hsiviewer.gui.state.document import Document
from hsiviewer.gui.state.jobs import JobQueue, Post
from hsiviewer.imaging.cube import Cube
from hsiviewer.imaging.pictures.composite import first_picture
from hsiviewer.work import Work

SLOW_TO_READ = 50_000_000  # samples: a larger cube is previewed while it is scanned
SETTLING = 0.08  # seconds; a scene that the analyst only passes through is not opened

Retry = Callable[[Path | None], None]  # with the cube's new path, or with None to accept a changed cube


class SceneOpener(QObject):
    """The scene on show stays until the next one has been read."""

    previewed = pyqtSignal(object)  # a first picture of the cube that is opening
    cube_missing = pyqtSignal(MovedCube, object)  # why, and a Retry
    message = pyqtSignal(str, str)  # text, level
    changed = pyqtSignal()  # `unreadable`

    def __init__(self, document: Document, project: OpenProject) -> None:
        super().__init__(document)
        self._document = document
        self._project = project
        self.opening = JobQueue(self, "Opening")
        self.stepping = JobQueue(self, "Opening")
        self.finding = JobQueue(self, "Looking for cubes")
        self.unreadable: dict[str, InputError] = {}  # by scene
        project.opened.connect(self._forget)

    def _forget(self) -> None:
        self.stepping.cancel()
        self.unreadable = {}

    def scanned(self, cube: Cube, work: Work, post: Post, preview: bool = True) -> Cube:
        """Reads all that the window will ask of the cube. It is called in a job."""
        if preview and cube.shape[0] * cube.shape[1] * cube.shape[2] > SLOW_TO_READ:
            post(partial(self.previewed.emit, first_picture(cube)[0]))
        cube.scan(work)
        cube.valid_mask(work=work)
        checksum(cube)
        return cube

    def _read(self, scene: ProjectScene, work: Work, post: Post, preview: bool) -> Cube:
        cube = self.scanned(scene.read_cube(), work, post, preview)
        scene.check(cube)
        return cube

    def open_project(self, project: Project, show: Callable[[Project, Cube], None]) -> None:
        """Opens its current scene, or else the first that can be opened."""

        def read(work: Work, post: Post) -> tuple[Project, Cube, dict[str, InputError]]:
            errors: dict[str, InputError] = {}
            for scene in sorted(project.scenes, key=lambda scene: scene is not project.scene):
                try:
                    return project.changed(current=scene.id), self._read(scene, work, post, True), errors
                except InputError as error:
                    errors[scene.id] = error
            raise errors[project.scene.id]

        def done(found: tuple[Project, Cube, dict[str, InputError]]) -> None:
            shown, cube, errors = found
            self.message.emit(" ".join(cube.notes), "info")
            show(shown, cube)
            self.unreadable = errors
            self.changed.emit()

        def retry(path: Path | None) -> None:
            self.open_project(project.with_scenes(relocated(project.scenes, project.scene, path)), show)

        self.opening.start(read, done, partial(self._refuse, retry))

    def _refuse(self, retry: Retry, error: Exception) -> None:
        if isinstance(error, MovedCube):
            self.cube_missing.emit(error, retry)
        else:
            self._complain(error)

    def _complain(self, error: Exception) -> None:
        self.message.emit(str(error), "error")

    def step_to(self, key: str, then: Callable[[], object] = lambda: None) -> None:
        """Shows this scene of the open project. It is not scored again."""
        scene = self._scene(key)
        if scene is None or key == self._document.scene:
            self.stepping.cancel()
            return

        def read(work: Work, post: Post) -> Cube:
            if work.cancel:
                work.cancel.wait(SETTLING)
            work.check()
            return self._read(scene, work, post, False)

        def done(cube: Cube) -> None:
            if latest := self._scene(key):
                self.unreadable.pop(key, None)
                self.message.emit("", "info")
                self._project.switch(latest, cube)
                then()

        def refuse(error: Exception) -> None:
            assert isinstance(error, InputError)
            self.unreadable[key] = error
            self.message.emit(f"{scene.name} cannot be shown, but its findings are kept. {error}", "warning")
            self.changed.emit()

        self.stepping.start(read, done, refuse)

    def ask_for(self, key: str) -> None:
        """Asks where a scene's cube has gone. Other scenes that have moved with it are found too."""

        def retry(path: Path | None) -> None:
            project = self._project.snapshot()
            if project and (scene := self._scene(key)):
                moved = relocated(project.scenes, scene, path)
                self.unreadable = {k: v for k, v in self.unreadable.items() if k not in {m.id for m in moved}}
                self._project.add(moved)
                self.step_to(key)

        error = self.unreadable.get(key)
        self.cube_missing.emit(error if isinstance(error, MovedCube) else MovedCube(str(error)), retry)

    def _scene(self, key: str) -> ProjectScene | None:
        return next((scene for scene in self._project.scenes if scene.id == key), None)

    def add(self, paths: Sequence[Path], begin: Callable[[Project], object]) -> None:
        """Adds the cubes among these files and folders. With no project open, they `begin` one."""
        known = {scene.cube for scene in self._project.scenes}

        def find(work: Work, _: Post) -> list[ProjectScene]:
            if not (files := cube_files(paths, work)):
                raise InputError("No cubes were found there; choose the files themselves.")
            return [ProjectScene(cube=file) for file in files.values() if file not in known]

        def done(scenes: list[ProjectScene]) -> None:
            if not scenes:
                self.message.emit("Those cubes are in the project already.", "info")
            elif self._project.scenes:
                self._project.add(scenes)
            else:
                begin(Project(scenes=tuple(scenes)))

        self.finding.start(find, done, self._complain)

    def remove(self, keys: set[str]) -> None:
        """Takes these scenes out of the project, with their findings. At least one must stay."""
        if self._document.scene not in keys:
            self._project.remove(keys)
            return
        staying = [scene.id for scene in self._project.scenes if scene.id not in keys]
        if readable := [key for key in staying if key not in self.unreadable]:
            self.step_to(readable[0], partial(self._project.remove, keys))
        else:
            self.message.emit("A project needs at least one scene that can be shown.", "warning")
