"""The detectors, one to a file. A file here is in the window, the commands and the API, with no more said."""

import pkgutil
from importlib import import_module
from typing import Any

from pydantic import ValidationError

from hsiviewer.algorithms.detectors.base import Detector
from hsiviewer.algorithms.detectors.parameters import plain
from hsiviewer.errors import InputError

__all__ = ["DEFAULT_DETECTOR", "DETECTORS", "Detector", "make_detector"]

DEFAULT_DETECTOR = "auto"


def _discovered() -> dict[str, type[Detector]]:
    modules = [import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__)]
    members = [member for module in modules for member in vars(module).values() if isinstance(member, type)]
    named = {kind.name: kind for kind in members if issubclass(kind, Detector) and "name" in vars(kind)}
    return {name: named[name] for name in (DEFAULT_DETECTOR, *sorted(named))}


DETECTORS = _discovered()


def make_detector(name: str, /, **parameters: Any) -> Detector:
    if name not in DETECTORS:
        raise InputError(f"There is no detector named {name!r}; choose from {', '.join(DETECTORS)}.")
    known = DETECTORS[name].model_fields
    if unknown := [parameter for parameter in parameters if parameter not in known]:
        takers = [other for other, kind in DETECTORS.items() if unknown[0] in kind.model_fields]
        hint = f" For {unknown[0]}, choose one of the detectors {', '.join(takers)}." if takers else ""
        raise InputError(f"{name} has no parameter {unknown[0]!r}; it takes {', '.join(known)}.{hint}")
    try:
        return DETECTORS[name](**parameters)
    except ValidationError as error:
        raise plain(error) from None
