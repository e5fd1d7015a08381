"""What the commands share: their common options, a progress bar, and the way facts are printed."""

import json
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


@contextmanager
def progress_bar(label: str) -> Iterator[Work]:
    """On standard error, and only if that is a terminal."""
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
