"""What the commands share: their common options, a progress bar, and the way facts are printed."""

import glob
import json
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import click

from hsiviewer.analysis.detection.result import readable
from hsiviewer.work import Work

STEPS = 200

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for programs.")
variable_option = click.option("--variable", metavar="NAME", help="Which cube, if the file holds several.")


def arguments() -> list[str]:
    """Returns the program's arguments. The shells of Windows leave `~`, `*` and `?` for it to expand."""
    typed = sys.argv[1:]
    return [name for argument in typed for name in expanded(argument)] if os.name == "nt" else typed


def expanded(argument: str) -> list[str]:
    """Unlike click, this takes brackets as they are, so that `line[1].hdr` never opens `line1.hdr`."""
    argument = os.path.expanduser(argument)  # noqa: PTH111
    if not {"*", "?"} & set(argument):
        return [argument]
    return sorted(glob.glob(argument.replace("[", "[[]"), recursive=True)) or [argument]  # noqa: PTH207


@contextmanager
def progress_bar(label: str) -> Iterator[Work]:
    """Shows progress on standard error, if that is a terminal."""
    with click.progressbar(length=STEPS, label=label, file=sys.stderr, hidden=not sys.stderr.isatty()) as bar:
        yield Work(lambda fraction: bar.update(int(fraction * STEPS) - bar.pos))


def print_json(data: Any) -> None:
    click.echo(json.dumps(data, indent=2))


def print_facts(facts: Mapping[str, object], notes: list[str]) -> None:
    width = max(map(len, facts))
    for label, value in facts.items():
        click.echo(f"{label:<{width}}  {readable(value)}")
    for note in notes:
        click.echo(f"Note: {note}")
