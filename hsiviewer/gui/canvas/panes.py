"""Which scores are on show, and where: the current run's, or those of two runs being compared."""

from typing import NamedTuple

from PyQt6.QtCore import QRectF

from hsiviewer.analysis.detection.detections import Detections
from hsiviewer.analysis.detection.overlay import overlay_of
from hsiviewer.gui.state.runs.history import title
from hsiviewer.gui.state.workspace import Workspace
from hsiviewer.imaging.pictures.overlay import Overlay

STALE = "Stale: the settings have changed since this run"


class Pane(NamedTuple):
    area: QRectF
    overlay: Overlay | None
    compared: Detections | None  # None for the current run, whose objects the review has
    caption: str


def panes(workspace: Workspace, area: QRectF) -> list[Pane]:
    runner = workspace.runner
    comparer = workspace.comparer
    history = workspace.history
    stale = STALE if runner.stale and not runner.scoring.busy else ""
    current = Pane(QRectF(area), runner.overlay, None, stale)
    if comparer.comparison is None:
        return [current]
    first, second = (
        Pane(
            QRectF(area),
            overlay_of(result, workspace.display.style, image),
            result.detections,
            f"Run {run.number}: {title(run)}" if (run := history.run(number)) else "This run",
        )
        for result, image, number in zip(
            (comparer.comparison.first, comparer.comparison.second),
            comparer.images,
            (history.current, comparer.other),
            strict=True,
        )
    )
    return [current if runner.previewing else first._replace(caption=stale or first.caption), second]
