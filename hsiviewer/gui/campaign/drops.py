"""Files and folders that are dropped on the window."""

from pathlib import Path

from PyQt6.QtGui import QDropEvent

from hsiviewer.analysis.project.project import SUFFIX
from hsiviewer.gui.state.workspace import Workspace

NOT_SCENES = (SUFFIX, ".json", ".geojson", ".gpkg", ".shp", ".shx", ".dbf", ".prj", ".roi", ".sli", ".csv")


def dropped_paths(event: QDropEvent) -> list[Path]:
    data = event.mimeData()
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()] if data else []


def add_dropped_scenes(workspace: Workspace, paths: list[Path]) -> bool:
    """Adds several cubes, a folder, or any cube that is dropped on a campaign. Says whether it did."""
    scenes = [path for path in paths if path.is_dir() or path.suffix.lower() not in NOT_SCENES]
    is_one_cube = len({path.with_suffix("") for path in scenes}) == 1 and not scenes[0].is_dir()
    if not scenes or (is_one_cube and not workspace.campaign.is_campaign):
        return False
    workspace.add_scenes(scenes)
    return True
