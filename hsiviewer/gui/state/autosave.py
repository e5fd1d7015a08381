"""Work that is never lost: the project file, and an automatic copy of whatever is not yet in it."""

import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from PyQt6.QtCore import QLockFile, QObject, QTimer, pyqtSignal

from hsiviewer.analysis.project.project import SUFFIX, Project
from hsiviewer.errors import InputError

AUTOSAVE_DELAY_MS = 300


@dataclass(frozen=True)
class Leftover:
    """An automatic copy whose window is gone."""

    file: Path
    project: Project
    time: float


class Autosave(QObject):
    """A window locks its automatic copy, so a copy with no living lock is what a crash left behind."""

    changed = pyqtSignal()  # `path` or `unsaved`
    failed = pyqtSignal(Exception)

    def __init__(self, parent: QObject, folder: Path, snapshot: Callable[[], Project | None]) -> None:
        super().__init__(parent)
        self._folder, self._snapshot = folder, snapshot
        self.path: Path | None = None
        self._saved: object = None
        self._waived: object = None
        self._copy, self._lock = self._new_copy()
        self._timer = QTimer(self)
        self._timer.setSingleShot(True)
        self._timer.timeout.connect(self.write_copy)

    @property
    def unsaved(self) -> bool:
        project = self._snapshot()
        return project is not None and _work_in(project) != self._saved

    def begin(self, path: Path | None, saved: Project | None) -> None:
        """Keep the work now on show. `saved` is how much of it is safe already."""
        self.path, self._saved = path, saved and _work_in(saved)
        self.changed.emit()

    def touch(self) -> None:
        if not self._timer.isActive():  # restarting would put it off for as long as a drag lasts
            self._timer.start(AUTOSAVE_DELAY_MS)

    def save(self, path: Path) -> None:
        """Raises InputError, and leaves the automatic copy, if that cannot be done."""
        project = self._snapshot()
        assert project
        project.save(path)
        self.begin(path.absolute(), project)
        self.write_copy()

    def waive(self) -> None:
        """The analyst agrees to lose the work as it now stands, when the scene is left."""
        project = self._snapshot()
        self._waived = project and _work_in(project)

    def write_copy(self) -> bool:
        """Whether the work is now safe."""
        self._timer.stop()
        project, safe = self._snapshot(), True
        try:
            if project and _work_in(project) != self._saved:
                self._folder.mkdir(parents=True, exist_ok=True)
                if not self._lock.isLocked():
                    self._lock.tryLock(0)
                project.model_copy(update={"copy_of": self.path}).save(self._copy)
            elif self._lock.isLocked():
                self._copy.unlink(missing_ok=True)
        except (InputError, OSError):
            safe = False
            self.failed.emit(
                InputError(f"No automatic copy can be kept in {self._folder}; save the project.")
            )
        self.changed.emit()
        return safe

    def leave(self) -> None:
        """The scene is closing. Work that was neither saved nor waived stays, to be offered back."""
        if (project := self._snapshot()) and _work_in(project) == self._waived:
            self._saved = self._waived
        self.write_copy()
        self._lock.unlock()
        self._waived, (self._copy, self._lock) = None, self._new_copy()

    def close(self) -> None:
        self.leave()
        self._snapshot = lambda: None

    def leftovers(self) -> list[Leftover]:
        """Newest first."""
        found = []
        for file in self._folder.glob(f"*{SUFFIX}"):
            if (lock := _lock_of(file)).tryLock(0):
                lock.unlock()
                with suppress(InputError, OSError):  # a newer version's, which that version will offer
                    found.append(Leftover(file, Project.load(file), file.stat().st_mtime))
        return sorted(found, key=lambda leftover: -leftover.time)

    def _new_copy(self) -> tuple[Path, QLockFile]:
        file = self._folder / f"{uuid.uuid4().hex}{SUFFIX}"
        return file, _lock_of(file)


def _lock_of(file: Path) -> QLockFile:
    lock = QLockFile(f"{file}.lock")
    lock.setStaleLockTime(0)  # stale only when its process has died, however old it is
    return lock


def _work_in(project: Project) -> object:
    """What would be a loss. The view is not, and nor is a lone run, which pressing Run gives again."""
    runs = [(run.number, run.name) for run in project.runs]
    kept = runs if len(runs) > 1 or any(name for _, name in runs) else []
    return project.cube, project.recipe, project.reviews, project.truth, kept
