"""What the current search looks for, with the way back from it."""

from PyQt6.QtWidgets import QInputDialog

from hsiviewer.analysis.search.units import GIVE_SCALE
from hsiviewer.gui.state.workspace import Workspace
from hsiviewer.gui.widgets.controls import Notice, button, plain_tip

MOST_LISTED = 20


class SearchNotice(Notice):
    """It sits above the image, so it also says why a search could not run."""

    def __init__(self, workspace: Workspace) -> None:
        end = button(
            "End search", "Go back to looking for anomalies. Findings are kept.", workspace.searcher.end
        )
        scale = button(
            "Set scale…", "Give the factor that brings the spectra to the cube's units.", lambda: self._ask()
        )
        super().__init__(scale, end)
        self.end = end
        self.scale = scale
        self._workspace = workspace
        workspace.document.changed.connect(self._redraw)
        workspace.runner.state_changed.connect(self._redraw)

    def _ask(self) -> None:
        document = self._workspace.document
        factor, given = QInputDialog.getDouble(
            self,
            "Spectra Scale",
            "Multiply the spectra by:",
            document.recipe.method.spectra_scale or 1,
            1e-6,
            1e9,
            6,
        )
        if given:
            document.edit("Set the spectra scale", spectra_scale=factor)
            self._workspace.run_everywhere()

    def _redraw(self) -> None:
        runner = self._workspace.runner
        method = self._workspace.document.recipe.method
        if method.spectra is None:
            self.say("")
            return
        self.scale.setVisible(
            bool(method.spectra.library or method.spectra_scale) or GIVE_SCALE in runner.problem
        )
        self.setToolTip(plain_tip("\n".join(method.spectra.names[:MOST_LISTED])))
        if runner.problem:
            self.say(runner.problem, "error")
        else:
            self.say(f"Searching for {method.spectra.title}.")
