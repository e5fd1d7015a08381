"""A flag for each parameter that any detector has."""

import click

from hsiviewer.algorithms.detectors import DETECTORS
from hsiviewer.algorithms.detectors.parameters import declared
from hsiviewer.analysis.recipe.replay import flag


def parameter_options() -> list[click.Option]:
    """One flag can mean different things to different detectors, so its help names who takes which."""
    meanings: dict[str, dict[str, list[str]]] = {}
    choices: dict[str, dict[str, None]] = {}
    for detector, kind in DETECTORS.items():
        for parameter in declared(kind):
            meanings.setdefault(parameter.name, {}).setdefault(parameter.help, []).append(detector)
            choices.setdefault(parameter.name, {}).update(dict.fromkeys(parameter.choices))
    return [
        click.Option(
            [flag(name), name],
            metavar="|".join(choices[name]) or "NUMBER",
            help=" ".join(f"[{', '.join(detectors)}] {text}" for text, detectors in users.items()),
        )
        for name, users in meanings.items()
    ]
