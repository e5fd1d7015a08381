"""The offer to apply the white and dark references that lie beside the open cube."""

from PyQt6.QtWidgets import QPushButton

from hsiviewer.formats.references import OFFER
from hsiviewer.gui.state.workspace import Workspace
from hsiviewer.gui.widgets.controls import button

TIP = "Convert the counts to reflectance with the references in the cube's folder."


def offer_button(workspace: Workspace) -> QPushButton:
    """Returns a button for the message bar, which shows only beside the message that makes the offer."""

    def apply() -> None:
        workspace.message.emit("", "info")
        apply_references_beside(workspace)

    offer = button("Apply References", TIP, apply)
    offer.hide()
    workspace.message.connect(lambda text, _: offer.setVisible(OFFER in text))
    return offer


def apply_references_beside(workspace: Workspace) -> None:
    cube = workspace.document.cube
    if cube:
        workspace.mend(cube.mends.model_copy(update=cube.offered_references))
