"""How far each scene of a campaign is, as the rows of a table."""

from typing import Any, NamedTuple

from PyQt6.QtCore import QAbstractTableModel, QModelIndex, Qt
from PyQt6.QtGui import QColor, QFont
from PyQt6.QtWidgets import QApplication

from hsiviewer.analysis.project.scene import ChangedCube, MovedCube, ProjectScene
from hsiviewer.gui.shell.theme import VERDICT_COLOURS
from hsiviewer.gui.state.workspace import Workspace
from hsiviewer.gui.widgets.controls import counted, plain_tip

Role = Qt.ItemDataRole
ROOT = QModelIndex()
KEPT = "Its findings are kept."


class Standing(NamedTuple):
    text: str
    explanation: str
    colour: QColor | None = None


class SceneRows(QAbstractTableModel):
    """The first row stands for all scenes. Only the rows on screen are worked out."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._scenes: tuple[ProjectScene, ...] = ()
        self._names: dict[str, str] = {}
        self.outdated: set[str] = set()

    def key(self, row: int) -> str | None:
        return self._scenes[row - 1].id if row > 0 else None

    def row_of(self, key: str | None) -> int:
        return next((row for row, scene in enumerate(self._scenes, 1) if scene.id == key), 0)

    def refresh(self) -> None:
        project = self._workspace.project()
        scenes = project.scenes if project else ()
        is_same = [scene.id for scene in scenes] == [scene.id for scene in self._scenes]
        if not is_same:
            self.beginResetModel()
        self._scenes = scenes
        self._names = project.names if project else {}
        self.outdated = {*self._workspace.scene_runs.outdated(), *self._workspace.feed.lost}
        if is_same:
            self.dataChanged.emit(self.index(0, 0), self.index(len(scenes), 1))
        else:
            self.endResetModel()

    def rowCount(self, parent: QModelIndex = ROOT) -> int:
        return 0 if parent.isValid() else len(self._scenes) + 1

    def columnCount(self, parent: QModelIndex = ROOT) -> int:
        return 2

    def data(self, index: QModelIndex, role: int = Role.DisplayRole) -> Any:
        scene = self._scenes[index.row() - 1] if index.row() else None
        is_name = index.column() == 0
        if role == Role.DisplayRole and is_name:
            return self._names[scene.id] if scene else f"All {counted(len(self._scenes), 'scene')}"
        if role == Role.DisplayRole:
            return self._standing(scene).text
        if role == Role.ToolTipRole:
            place = [str(scene.cube)] if scene and scene.cube else []
            return plain_tip("\n".join([*place, self._standing(scene).explanation]))
        if role == Role.ForegroundRole and not is_name:
            return self._standing(scene).colour
        if role == Role.TextAlignmentRole and not is_name:
            return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        if role == Role.FontRole and is_name and scene and scene.id == self._workspace.document.scene:
            font = QFont()
            font.setBold(True)
            return font
        return None

    def _standing(self, scene: ProjectScene | None) -> Standing:
        workspace = self._workspace
        if scene is None:
            not_run = Standing("Not run", "Press Run below to find the objects of every scene.")
            return self._progress(None) if workspace.feed.stored else not_run
        waiting = workspace.scene_runs.waiting
        alarm = QColor(VERDICT_COLOURS["rejected"])
        if scene.id in waiting:
            return Standing("Running" if scene.id == waiting[0] else "Waiting", "It is being run.", _faint())
        if error := workspace.scenes.unreadable.get(scene.id):
            text = "Changed" if isinstance(error, ChangedCube) else "Missing"
            return Standing(text if isinstance(error, MovedCube) else "Failed", f"{error}\n{KEPT}", alarm)
        if scene.problem:
            return Standing("Failed", scene.problem, alarm)
        if scene.candidates is None or scene.id in workspace.feed.lost:
            return Standing("Not run", "Run it to add its objects to the queue.", _faint())
        progress = self._progress(scene.id)
        if scene.id in self.outdated:
            note = "Its objects come from earlier settings. Run it again to bring them up to date."
            return Standing(f"{progress.text} *", f"{progress.explanation}\n{note}", _faint())
        return progress

    def _progress(self, key: str | None) -> Standing:
        judged, listed, confirmed = self._workspace.reviewer.progress(key)
        explanation = f"{judged:,} of {counted(listed, 'listed object')} judged, and {confirmed:,} confirmed."
        if not listed:
            return Standing("None", f"No object is above the threshold. {confirmed:,} confirmed.", _faint())
        if judged >= listed:
            return Standing(f"✓ {listed:,}", explanation, QColor(VERDICT_COLOURS["confirmed"]))
        return Standing(f"{judged:,} / {listed:,}", explanation)


def _faint() -> QColor:
    return QApplication.palette().placeholderText().color()
