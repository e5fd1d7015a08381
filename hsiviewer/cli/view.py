import sys
from pathlib import Path
from typing import Any

import click

from hsiviewer.errors import InputError
from hsiviewer.gui.script import NO_DISPLAY, load_app


@click.command()
@click.argument("file", type=Path, required=False)
@click.option("--demo", is_flag=True, help="Open a synthetic scene that has planted targets.")
def view(file: Path | None, demo: bool) -> None:
    """Open the window. This is what runs when no command is named."""
    if file and not file.exists():
        raise InputError(
            f"{file} is neither a file nor a command; check the name, or see `hsiviewer --help`."
        )

    def start(workspace: Any) -> None:
        if file:
            workspace.open(file)
        elif demo:
            workspace.open_demo()

    sys.exit(load_app().run(start, NO_DISPLAY))
