"""One parameter tried across its useful range."""

from collections.abc import Iterator, Sequence

import numpy as np

from hsiviewer.algorithms.detectors.parameters import Parameter, declared
from hsiviewer.algorithms.memory import Memory
from hsiviewer.analysis.detection.result import Result
from hsiviewer.analysis.detection.run import run
from hsiviewer.errors import InputError
from hsiviewer.work import Work

STEPS = 7


def sweepable(result: Result) -> list[Parameter]:
    detector = result.method.detector
    return [each for each in declared(type(detector)) if each.slider and detector.uses(each.name)]


def sweep_values(result: Result, parameter: Parameter) -> list[float]:
    """Returns values that are spread over the parameter's slider."""
    span = parameter.slider
    assert span
    unit = result.settings[parameter.name] or 1 if span.relative else 1
    high = result.method.detector.most(parameter.name, result.settings, len(result.bands)) or span.high
    values = unit * (np.geomspace if span.log else np.linspace)(span.low, high, STEPS)
    if parameter.type is int:
        return sorted({round(value) | span.odd for value in values})
    return [float(f"{value:.2g}") for value in values]


def sweep(
    result: Result, parameter: str, values: Sequence[float], work: Work | None = None
) -> Iterator[Result | InputError]:
    """Yields the result's recipe run again with each value, or the reason why that value is not possible."""
    work = work or Work()
    memory = Memory()
    recipe = result.recipe
    if recipe.method.rule == "manual":  # a score means nothing on another run's scale
        recipe = recipe.changed(rule="objects")
    for index, value in enumerate(values):
        step = work.part(index / len(values), (index + 1) / len(values))
        try:
            changed = recipe.with_parameters(**{parameter: value})
            yield run(result.cube, changed, step, memory=memory)
        except InputError as error:
            yield error
