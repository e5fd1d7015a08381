"""Detectors that a project names, and that this installation does not have."""

from functools import cache
from typing import Any

from pydantic import ConfigDict

from hsiviewer.algorithms.detectors import DETECTORS, Detector
from hsiviewer.algorithms.detectors.base import Model, Training
from hsiviewer.errors import InputError


class UnavailableDetector(Detector):
    """Holds the name and parameters as they were saved, so that saving the project again keeps them."""

    model_config = ConfigDict(extra="allow")

    @property
    def refusal(self) -> str:
        return f"This version has no detector named {self.name!r}; update HSI Viewer, or choose another."

    def fit(self, training: Training) -> Model:
        raise InputError(self.refusal)

    def label(self, parameter: str) -> str:
        return parameter


def with_any_detector(method: Any) -> Any:
    """Returns the JSON of a method, with a placeholder for its detector if that is unknown."""
    detector = method.get("detector") if isinstance(method, dict) else None
    parameters = dict(detector) if isinstance(detector, dict) else {"name": detector}
    name = parameters.pop("name", None)
    if not isinstance(name, str) or name in DETECTORS:
        return method
    return method | {"detector": _placeholder(name).model_validate(parameters)}


@cache
def _placeholder(name: str) -> type[UnavailableDetector]:
    """A detector's name belongs to its class, so each name needs one."""

    class Named(UnavailableDetector):
        pass

    Named.name = name
    Named.title = f"{name} (not available)"
    return Named
