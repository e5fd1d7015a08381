"""What the current search looks for, with the way back from it."""

from hsiviewer.analysis.search.units import GIVE_SCALE
from hsiviewer.gui.dialogs.typed import Typed
from hsiviewer.gui.state.workspace import Workspace
from hsiviewer.gui.widgets.controls import Notice, button, plain_tip

MOST_LISTED = 20
SCALE_PROMPT = "What to multiply the spectra by to reach the cube's units. Leave it empty to have it found:"


class SearchNotice(Notice):
    """It sits above the image while the method holds spectra."""

    def __init__(self, workspace: Workspace) -> None:
        end = button(
            "End search", "Go back to looking for anomalies. Findings are kept.", workspace.searcher.end
        )
        scale = button(
            "Set scale…", "Give the factor that brings the spectra to the cube's units.", self._ask
        )
        super().__init__(scale, end)
        self.end = end
        self.scale = scale
        self._workspace = workspace
        workspace.document.changed.connect(self._redraw)
        workspace.runner.state_changed.connect(self._redraw)

    def _ask(self) -> None:
        factor = self._workspace.document.recipe.method.spectra_scale
        set_scale = self._workspace.searcher.set_scale
        Typed(self, "Spectra Scale", SCALE_PROMPT, f"{factor:g}" if factor else "", set_scale).open()

    def _redraw(self) -> None:
        method = self._workspace.document.recipe.method
        spectra = method.spectra
        self.say(f"Searching for {spectra.title}." if spectra else "")
        if spectra:
            refused = GIVE_SCALE in self._workspace.runner.problem
            self.scale.setVisible(refused or not spectra.from_image or method.spectra_scale is not None)
            self.setToolTip(plain_tip("\n".join(spectra.names[:MOST_LISTED])))
