"""The steps that can be undone, and how they outlast a step to another scene."""

from collections.abc import Callable, Iterator, Mapping

from PyQt6.QtCore import QSignalBlocker
from PyQt6.QtGui import QUndoCommand, QUndoStack

from hsiviewer.analysis.review.review import Review

Revision = Mapping[tuple[str, str], Review | None]  # by scene and id: the new finding, or None to remove it


class RecipeEdit(QUndoCommand):
    """It applies only to the scene that is open."""

    def __init__(self, text: str, apply: Callable[[], None], revert: Callable[[], None]) -> None:
        super().__init__(text)
        self._apply = apply
        self._revert = revert

    def redo(self) -> None:
        self._apply()

    def undo(self) -> None:
        self._revert()


class FindingsEdit(QUndoCommand):
    """It names its scenes, so it can still be undone after a step to another scene."""

    def __init__(
        self,
        text: str,
        put: Callable[[Revision, Revision], None],
        before: Revision,
        after: Revision,
        typed: bool,
    ) -> None:
        super().__init__(text)
        self._put = put
        self.before = before
        self.after = after
        self._typed = typed

    def copy(self) -> "FindingsEdit":
        return FindingsEdit(self.text(), self._put, self.before, self.after, typed=False)

    def redo(self) -> None:
        self._put(self.after, {})

    def undo(self) -> None:
        self._put(self.before, self.after)

    def id(self) -> int:
        return 1 if self._typed else -1

    def mergeWith(self, other: QUndoCommand | None) -> bool:
        """The letters of one note are one step."""
        assert isinstance(other, FindingsEdit)
        if same := other.text() == self.text() and other.after.keys() == self.after.keys():
            self.after = other.after
        return same


class UndoHistory(QUndoStack):
    replaying = False  # true while steps that were already applied are put back on the stack

    def forget_recipe_edits(self) -> None:
        """They would apply to the wrong scene. Qt cannot take steps out of a stack, so it is built again."""
        if all(isinstance(self.command(index), FindingsEdit) for index in range(self.count())):
            return
        kept = [(index < self.index(), edit.copy()) for index, edit in self._findings_edits()]
        self.replaying = True
        with QSignalBlocker(self):
            self.clear()
            for _, edit in kept:
                self.push(edit)
            self.setIndex(sum(done for done, _ in kept))
        self.replaying = False
        self.indexChanged.emit(self.index())

    def link(self, source: str, target: str, copy: Review) -> None:
        """Makes the steps that edited a finding in `source` apply to its new copy in `target` too."""
        place = {name: getattr(copy, name) for name in ("row", "col", "footprint")}
        for _, edit in self._findings_edits():
            if (source, copy.id) in edit.after:
                edit.before, edit.after = (
                    {**side, (target, copy.id): (review := side[source, copy.id]) and review.changed(**place)}
                    for side in (edit.before, edit.after)
                )

    def _findings_edits(self) -> Iterator[tuple[int, FindingsEdit]]:
        """One that also changed the regions is the first child of its step."""
        for index in range(self.count()):
            step = self.command(index)
            if step and isinstance(edit := step.child(0) or step, FindingsEdit):
                yield index, edit
