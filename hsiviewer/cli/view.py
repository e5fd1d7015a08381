import os
import sys
from pathlib import Path

import click

from hsiviewer.errors import InputError

WITHOUT_WINDOW = "`hsiviewer detect FILE --out DIR` works without one."


@click.command()
@click.argument("file", type=Path, required=False)
@click.option("--demo", is_flag=True, help="Open a synthetic scene with regions ready drawn.")
def view(file: Path | None, demo: bool) -> None:
    """Open the window. This is what runs when no command is named."""
    if file and not file.exists():
        raise InputError(
            f"{file} is neither a file nor a command; check the name, or see `hsiviewer --help`."
        )
    displays = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    if sys.platform not in ("win32", "darwin") and not any(map(os.environ.get, displays)):
        raise InputError(f"There is no display to open a window on; {WITHOUT_WINDOW}")
    try:
        from hsiviewer.gui.app import run
    except ImportError as error:
        raise InputError(f"Qt cannot open a window ({error}); {WITHOUT_WINDOW}") from None
    sys.exit(run(file, demo, f"Error: Qt cannot open a window on this display; {WITHOUT_WINDOW}"))
