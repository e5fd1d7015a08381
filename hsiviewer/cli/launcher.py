"""The `hsiviewer-window` program, for shortcuts and for "Open with". On Windows it opens no console."""

import os
import sys
from pathlib import Path
from typing import Any

import click

from hsiviewer.cli.terminal import arguments
from hsiviewer.errors import InputError
from hsiviewer.gui.script import NO_DISPLAY, load_app


def main() -> None:
    # Without a console these are None, and a library that writes to one would fail.
    sys.stdout = sys.stdout or Path(os.devnull).open("w", encoding="utf-8")  # noqa: SIM115
    sys.stderr = sys.stderr or Path(os.devnull).open("w", encoding="utf-8")  # noqa: SIM115
    _launch(arguments())


# Nobody would see a usage error, so every other argument is a file, which the window reports if it is bad.
@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("files", nargs=-1, type=Path)
@click.option("--demo", is_flag=True, help="Open a synthetic scene that has planted targets.")
def _launch(files: tuple[Path, ...], demo: bool) -> None:
    """Open the window on a cube, a project or a folder. Several cubes open as one campaign."""

    def start(workspace: Any) -> None:
        if len(files) > 1:
            workspace.add_scenes([file.absolute() for file in files])
        elif files:
            workspace.open(files[0])
        elif demo:
            workspace.open_demo()

    try:
        sys.exit(load_app().run(start, NO_DISPLAY))
    except InputError as error:
        raise click.ClickException(str(error)) from None
