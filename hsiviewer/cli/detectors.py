import textwrap

import click

from hsiviewer.algorithms.detectors import DEFAULT_DETECTOR, DETECTORS
from hsiviewer.algorithms.detectors.parameters import declared
from hsiviewer.analysis.recipe.replay import flag
from hsiviewer.cli.terminal import json_option, print_json


@click.command()
@json_option
def detectors(as_json: bool) -> None:
    """List the detectors and their parameters."""
    if as_json:
        print_json(
            [
                {"name": name, "advice": kind.advice, "parameters": kind.model_json_schema()["properties"]}
                for name, kind in DETECTORS.items()
            ]
        )
        return
    for name, kind in DETECTORS.items():
        click.secho(name + (" (the default)" if name == DEFAULT_DETECTOR else ""), bold=True)
        click.echo(f"  {kind.advice}")
        for parameter in declared(kind):
            default = "auto" if parameter.default is None else parameter.default
            start = f"  {flag(parameter.name):<15}{default:<13}"
            click.echo(
                textwrap.fill(parameter.help, 100, initial_indent=start, subsequent_indent=" " * len(start))
            )
        click.echo()
