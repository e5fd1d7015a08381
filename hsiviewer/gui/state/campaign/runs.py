"""Running the project's method on its scenes, and keeping their candidates."""

from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path

from PyQt6.QtCore import QObject, pyqtSignal

from hsiviewer.algorithms.memory import Memory
from hsiviewer.analysis.batch.receipt import cause_of
from hsiviewer.analysis.project.scene import ProjectScene, setup_digest
from hsiviewer.analysis.project.scoring import scored, with_candidates
from hsiviewer.analysis.recipe.setup import SceneSetup
from hsiviewer.errors import Cancelled
from hsiviewer.gui.state.campaign.project import OpenProject
from hsiviewer.gui.state.display import Display
from hsiviewer.gui.state.document import Document
from hsiviewer.gui.state.jobs import JobQueue, Post
from hsiviewer.gui.state.runs.runner import Runner
from hsiviewer.work import Work

SETTLING = 0.3  # seconds; a result is not stored while a slider is still changing it


class SceneRuns(QObject):
    changed = pyqtSignal()  # `waiting`
    failed = pyqtSignal(Exception)

    def __init__(
        self,
        document: Document,
        display: Display,
        runner: Runner,
        project: OpenProject,
        new_file: Callable[[], Path],
    ) -> None:
        super().__init__(document)
        self._document = document
        self._display = display
        self._runner = runner
        self._project = project
        self._new_file = new_file
        self.running = JobQueue(self, "Running scenes")
        self._storing = JobQueue(self)
        self._waiting: list[str] = []
        self._stored: object = None  # the list of the scene on show that was last stored
        self._digests: dict[str, tuple[SceneSetup, str]] = {}
        self.running.changed.connect(self.changed)
        project.opened.connect(self.running.cancel)
        project.opened.connect(self._storing.cancel)
        project.changed.connect(self._store_result)
        document.opened.connect(lambda: setattr(self, "_stored", None))
        runner.lister.changed.connect(self._store_result)

    @property
    def waiting(self) -> list[str]:
        """The scenes that are still to be run. The first is running now."""
        return self._waiting if self.running.busy else []

    def outdated(self) -> list[str]:
        """Returns the scenes whose candidates are missing, or come from other settings than today's."""
        project = self._project.snapshot()
        if project is None:
            return []
        method = project.method_digest
        return [scene.id for scene in project.scenes if not self._is_up_to_date(scene, method)]

    def _is_up_to_date(self, scene: ProjectScene, method: str) -> bool:
        if scene.candidates is None or scene.candidates.method != method:
            return False
        if scene.id not in self._digests or self._digests[scene.id][0] is not scene.setup:
            self._digests[scene.id] = scene.setup, setup_digest(scene.setup)
        return scene.candidates.setup == self._digests[scene.id][1]

    def start(self, keys: Collection[str] | None = None) -> None:
        """Runs these scenes, or all that are outdated. Each joins the queue as soon as it is finished."""
        project = self._project.snapshot()
        assert project
        wanted = set(self.outdated() if keys is None else keys)
        runs = [(scene, self._new_file()) for scene in project.scenes if scene.id in wanted]

        def run_all(work: Work, post: Post) -> None:
            memory = Memory()
            for done, (scene, file) in enumerate(runs):
                part = work.part(done / len(runs), (done + 1) / len(runs))
                try:
                    # A failure abandons its own work, and must not abandon that of the other scenes.
                    outcome = scored(project, scene, file, memory, Work(part.progress, part.cancel))
                except Cancelled:
                    raise
                except Exception as error:
                    outcome = scene.changed(problem=cause_of(error))
                post(partial(self._finish, outcome))

        if self._document.scene in wanted and self._runner.stale and not self._runner.live.on:
            self._runner.run()  # the gallery shows this scene's result in place of its stored candidates
        self._waiting = [scene.id for scene, _ in runs]
        self.running.start(run_all, lambda _: None, self.failed.emit)

    def _finish(self, scene: ProjectScene) -> None:
        self._waiting.remove(scene.id)
        self._project.record_run(scene)

    def _store_result(self) -> None:
        """In a campaign, a run of the scene on show is stored too, so that it outlasts a step to another."""
        lister = self._runner.lister
        result = lister.result
        if result is None or lister.detections is self._stored or not self._project.is_campaign:
            return
        project = self._project.snapshot()
        if project is None or self._runner.stale or result is not self._runner.result:
            return
        picture = self._display.image
        file = self._new_file()

        def store(work: Work, _: Post) -> ProjectScene:
            if work.cancel:
                work.cancel.wait(SETTLING)
            return with_candidates(project, project.scene, result, file, work, picture)

        self._stored = lister.detections
        self._storing.start(store, self._project.record_run, self.failed.emit)
