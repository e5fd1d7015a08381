"""The offer of work that a crash left unsaved."""

import time
from collections.abc import Callable
from pathlib import Path

from hsiviewer.analysis.project.project import Project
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
        leftover.discard()
        self._offer()

    def _offer(self) -> None:
        leftovers = self._workspace.autosave.leftovers()
        project = self._workspace.project()
        same = [each for each in leftovers if project and _cubes(each.project) & _cubes(project)]
        self._offered = next(iter(same or leftovers), None)
        if self._offered is None or (project and not same and self.isHidden()):
            self.say("")
            return
        scenes = self._offered.project.scenes
        when = time.strftime("%d %b, %H:%M", time.localtime(self._offered.time))
        counts = {
            "region": sum(len(scene.setup.regions) for scene in scenes),
            "run": sum(len(scene.runs) for scene in scenes),
            "verdict": sum(len(scene.reviews) for scene in scenes),
        }
        held = ", ".join(counted(count, noun) for noun, count in counts.items() if count) or "its settings"
        name = scenes[0].cube.name if scenes[0].cube else "the demo"
        if len(scenes) > 1:
            name = f"a campaign of {counted(len(scenes), 'scene')}"
        self.say(f"Unsaved work on {name} was kept from {when}: {held}.", "warning")


def _cubes(project: Project) -> set[Path | None]:
    return {scene.cube for scene in project.scenes}
