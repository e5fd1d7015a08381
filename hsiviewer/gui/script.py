"""Opening the window from a script. Qt is imported only when that happens."""

import os
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from hsiviewer.analysis.detection.result import Result
from hsiviewer.analysis.recipe.recipe import Recipe
from hsiviewer.analysis.review.review import Review
from hsiviewer.errors import InputError
from hsiviewer.formats.interop.cubes import as_cube

DISPLAYS = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
WITHOUT_WINDOW = "`hsiviewer detect FILE --out DIR` works without one."
NO_DISPLAY = f"Error: Qt cannot open a window on this display; {WITHOUT_WINDOW}"


def view(subject: Any) -> tuple[Review, ...]:
    """Opens the window, waits until it is closed, and returns the findings that were made on this scene.

    Args:
        subject: A Result, which is shown without scoring again; the path of a cube or a project; or any
            image that `detect` takes.

    Example:
        reviews = hsiviewer.view(result)
        hsiviewer.export(result, "reviewed", reviews=reviews, include="confirmed")
    """
    result = subject if isinstance(subject, Result) else None
    cube = None if isinstance(subject, str | os.PathLike) else result.cube if result else as_cube(subject)
    findings: list[Review] = []

    def start(workspace: Any) -> None:
        def remember() -> None:
            shown = workspace.document.cube
            if cube is None or (shown.unmended or shown) is (cube.unmended or cube):
                findings[:] = workspace.document.reviews

        workspace.document.reviews_changed.connect(remember)
        workspace.scene_shown.connect(remember)
        if cube is None:
            workspace.open(Path(subject).expanduser())
        else:
            workspace.show(cube, result.recipe if result else Recipe().changed(mends=cube.mends), result)

    load_app().run(start, NO_DISPLAY)
    return tuple(findings)


def load_app() -> ModuleType:
    """Imports the module that runs the window, or raises InputError if there can be no window here."""
    if sys.platform not in ("win32", "darwin") and not any(map(os.environ.get, DISPLAYS)):
        raise InputError(f"There is no display to open a window on; {WITHOUT_WINDOW}")
    try:
        from hsiviewer.gui import app
    except ImportError as error:
        raise InputError(f"Qt cannot open a window ({error}); {WITHOUT_WINDOW}") from None
    return app
