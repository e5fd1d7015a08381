"""Work that is never lost: the project file, and an automatic copy of whatever is not yet in it."""

import shutil
import threading
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from PyQt6.QtCore import QLockFile, QObject, QTimer, pyqtSignal

from hsiviewer.analysis.project.layout import SceneTexts
from hsiviewer.analysis.project.project import SUFFIX, Project
from hsiviewer.analysis.project.scene import ProjectScene
from hsiviewer.analysis.project.store import store_of
from hsiviewer.errors import InputError
from hsiviewer.formats.writing.files import staged
from hsiviewer.gui.state.jobs import JobQueue, Post
from hsiviewer.work import Work

AUTOSAVE_DELAY_MS = 150
BASE = ".base"  # beside a copy: its project as last read or saved, against which a later save is merged


@dataclass(frozen=True)
class Leftover:
    """An automatic copy whose window is gone."""

    file: Path
    project: Project
    time: float

    def base(self) -> Project | None:
        try:
            return Project.load(self.file.with_suffix(BASE))
        except InputError:
            return None

    def discard(self) -> None:
        _remove(self.file)
        shutil.rmtree(store_of(self.file), ignore_errors=True)


@dataclass
class _Copy:
    """The files of one automatic copy. Any thread may write them, one at a time."""

    file: Path
    turn: threading.Lock = field(default_factory=threading.Lock)
    texts: SceneTexts = field(default_factory=SceneTexts)
    written_base: Project | None = None

    def write(self, project: Project, base: Project | None, work: Work) -> None:
        with self.turn:
            work.check()  # a later state may have overtaken this one
            if base and base is not self.written_base:
                self._write(base, self.file.with_suffix(BASE))
                self.written_base = base
            self._write(project, self.file)

    def _write(self, project: Project, file: Path) -> None:
        with staged(file.parent) as scratch:
            (scratch / file.name).write_text(project.to_json(file.parent, self.texts), "utf-8")

    def remove(self) -> None:
        with self.turn:
            _remove(self.file)
            self.written_base = None


class Autosave(QObject):
    """A window locks its automatic copy, so a copy with no living lock is what a crash left behind."""

    changed = pyqtSignal()  # `path` or `unsaved`
    failed = pyqtSignal(Exception)

    def __init__(self, parent: QObject, folder: Path, snapshot: Callable[[], Project | None]) -> None:
        super().__init__(parent)
        self._folder = folder
        self._snapshot = snapshot
        self.path: Path | None = None
        self._base: Project | None = None
        self._saved: object = None
        self._waived: object = None
        self._use(self._new_file())
        self._writing = JobQueue(self)
        self._timer = QTimer(self)
        self._timer.setSingleShot(True)
        self._timer.timeout.connect(self._write_in_background)

    @property
    def unsaved(self) -> bool:
        project = self._snapshot()
        return project is not None and _work_in(project) != self._saved

    def new_candidate_file(self) -> Path:
        """Returns a place for a scene's candidates, where they stay until the project is saved."""
        self._hold()
        return store_of(self._copy.file) / f"{uuid.uuid4().hex}.dat"

    def begin(self, path: Path | None, saved: Project | None, base: Project | None = None) -> None:
        """Keeps the work now on show. `saved` is how much of it is safe, and `base` is what `path` held."""
        self.path = path
        self._saved = saved and _work_in(saved)
        self._base = base
        self.touch()
        self.changed.emit()

    def take_over(self, leftover: Leftover, base: Project | None) -> None:
        """Goes on with the copy of the work that has just been restored."""
        self._use(leftover.file)
        self._hold()
        self.begin(leftover.project.copy_of, None, base)

    def touch(self) -> None:
        if not self._timer.isActive():  # restarting would put it off for as long as a drag lasts
            self._timer.start(AUTOSAVE_DELAY_MS)

    def waive(self) -> None:
        """The analyst agrees to lose the work as it now stands, when the project is left."""
        project = self._snapshot()
        self._waived = project and _work_in(project)

    def write_copy(self) -> None:
        """Brings the copy up to date before it returns."""
        self._timer.stop()
        self._writing.cancel()
        try:
            self._update()(Work())
        except InputError as error:
            self._fail(error)
        self.changed.emit()

    def _write_in_background(self) -> None:
        update = self._update()

        def job(work: Work, _: Post) -> None:
            update(work)

        self._writing.start(job, lambda _: None, self._fail)
        self.changed.emit()

    def _update(self) -> Callable[[Work], object]:
        """Returns a function that writes the copy as the work now stands, or removes it if all is saved."""
        project = self._snapshot()
        copy = self._copy
        base = self._base
        if project is None or _work_in(project) == self._saved:
            return lambda _: copy.remove()
        self._hold()
        unsaved = project.changed(copy_of=self.path)
        return lambda work: copy.write(unsaved, base, work)

    def _hold(self) -> None:
        if not self._lock.isLocked():
            with suppress(OSError):  # writing the copy will fail too, and say so
                self._folder.mkdir(parents=True, exist_ok=True)
            self._lock.tryLock(0)

    def _fail(self, _: Exception) -> None:
        self.failed.emit(InputError(f"No automatic copy can be kept in {self._folder}; save the project."))

    def leave(self) -> None:
        """The project is closing. Work that was neither saved nor waived stays, to be offered back."""
        if (project := self._snapshot()) and _work_in(project) == self._waived:
            self._saved = self._waived
        self.write_copy()
        if not self._copy.file.exists():
            shutil.rmtree(store_of(self._copy.file), ignore_errors=True)
        self._lock.unlock()
        self._waived = None
        self._use(self._new_file())

    def close(self) -> None:
        self.leave()
        self._snapshot = lambda: None

    def leftovers(self) -> list[Leftover]:
        """Returns them with the newest first."""
        found = []
        for file in self._folder.glob(f"*{SUFFIX}"):
            if (lock := _lock_of(file)).tryLock(0):
                lock.unlock()
                with suppress(InputError, OSError):  # a newer version's, which that version will offer
                    found.append(Leftover(file, Project.load(file), file.stat().st_mtime))
        return sorted(found, key=lambda leftover: -leftover.time)

    def _new_file(self) -> Path:
        return self._folder / f"{uuid.uuid4().hex}{SUFFIX}"

    def _use(self, file: Path) -> None:
        self._copy = _Copy(file)
        self._lock = _lock_of(file)


def _remove(copy: Path) -> None:
    for file in (copy, copy.with_suffix(BASE)):
        with suppress(OSError):
            file.unlink()


def _lock_of(file: Path) -> QLockFile:
    lock = QLockFile(f"{file}.lock")
    lock.setStaleLockTime(0)  # stale only when its process has died, however old it is
    return lock


def _work_in(project: Project) -> object:
    """Returns what would be a loss. The view is not, and nor is a lone run, which Run gives again."""
    return project.method, project.fitted_on, [_work_on(scene) for scene in project.scenes]


def _work_on(scene: ProjectScene) -> object:
    runs = [(run.number, run.name) for run in scene.runs]
    kept = runs if len(runs) > 1 or any(name for _, name in runs) else []
    setup = {name: value for name, value in scene.setup if name != "scene"}
    return scene.cube, setup, scene.reviews, scene.truth, kept, scene.candidates
