"""The options that say which spectra to search for."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from hsiviewer.formats.spectra.library import Library, read_library

OPTIONS = [
    click.option(
        "--spectra",
        "library_file",
        type=Path,
        metavar="FILE",
        help="A spectral library, or a folder of them, to search for. The detector then defaults to similar.",
    ),
    click.option(
        "--material",
        "materials",
        multiple=True,
        metavar="NAME",
        help="A spectrum of that library, by its name or a part of it. May be repeated. [default: all]",
    ),
    click.option(
        "--spectra-scale",
        type=float,
        metavar="FACTOR",
        help="What to multiply the spectra by to reach the cube's units. [default: found and reported]",
    ),
]


def spectra_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for option in reversed(OPTIONS):
        command = option(command)
    return command


def chosen_spectra(file: Path | None, materials: Sequence[str]) -> Library | None:
    if file is None:
        if materials:
            raise click.UsageError("--material needs --spectra, the library that holds it.")
        return None
    library = read_library(file)
    return library.select(*materials) if materials else library
