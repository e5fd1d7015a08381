"""The offer of work that a crash left unsaved."""

import time
from collections.abc import Callable
from pathlib import Path

from hsiviewer.gui.state.autosave import Leftover
from hsiviewer.gui.state.workspace import Workspace
from hsiviewer.gui.widgets.controls import Notice, button, counted


class Recovery(Notice):
    """Dismissing it deletes nothing: the offer comes back with the next window, or with that cube."""

    def __init__(self, workspace: Workspace, recover: Callable[[Leftover], None]) -> None:
        self.restore = button("Restore", "Open that work again.", lambda: self._act(recover))
        self.discard = button("Discard", "Delete that work for good.", lambda: self._act(self._discard))
        super().__init__(self.restore, self.discard, closable=True)
        self._workspace = workspace
        self._offered: Leftover | None = None
        workspace.scene_shown.connect(self._offer)
        self._offer()

    def _act(self, action: Callable[[Leftover], None]) -> None:
        assert self._offered
        action(self._offered)

    def _discard(self, leftover: Leftover) -> None:
        leftover.file.unlink(missing_ok=True)
        self._offer()

    def _offer(self) -> None:
        leftovers, project = self._workspace.autosave.leftovers(), self._workspace.project()
        same = [
            each for each in leftovers if project and _resolved(each.project.cube) == _resolved(project.cube)
        ]
        self._offered = next(iter(same or leftovers), None)
        if self._offered is None or (project and not same and self.isHidden()):
            self.say("")
            return
        work, when = self._offered.project, time.strftime("%d %b, %H:%M", time.localtime(self._offered.time))
        counts = {
            "region": len(work.recipe.setup.regions),
            "run": len(work.runs),
            "verdict": len(work.reviews),
        }
        held = ", ".join(counted(count, noun) for noun, count in counts.items() if count) or "its settings"
        name = work.cube.name if work.cube else "the demo"
        self.say(f"Unsaved work on {name} was kept from {when}: {held}.", "warning")


def _resolved(path: Path | None) -> Path | None:
    return path and path.resolve()
