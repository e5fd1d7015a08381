"""The menu for a project of many scenes."""

from functools import partial

from PyQt6.QtWidgets import QMenu

from hsiviewer.gui.campaign.panel import ScenesPanel
from hsiviewer.gui.dialogs.choosers import Choosers
from hsiviewer.gui.shell.commands import Commands
from hsiviewer.gui.state.workspace import Workspace


def add_scene_actions(
    menu: QMenu, commands: Commands, workspace: Workspace, choosers: Choosers, panel: ScenesPanel
) -> None:
    commands.add(menu, "Add Scenes…", choosers.add_scenes, "Ctrl+Shift+O")
    commands.add(menu, "Add a Folder of Scenes…", choosers.add_folder)
    menu.addSeparator()
    add = partial(commands.add, menu, when=lambda: workspace.campaign.is_campaign)
    add("Run All Scenes", panel.run_or_stop, "Ctrl+Shift+R")
    menu.addSeparator()
    add("Next Scene", partial(panel.step, 1), "Ctrl+PgDown")
    add("Previous Scene", partial(panel.step, -1), "Ctrl+PgUp")
    add("Review All Scenes", panel.show_all, "Ctrl+Shift+A")
    workspace.campaign.changed.connect(commands.enable)
