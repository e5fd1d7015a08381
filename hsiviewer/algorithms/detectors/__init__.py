"""The detectors, one to a file. Listing one here puts it in the window, the commands and the API."""

from typing import Any

from pydantic import ValidationError

from hsiviewer.algorithms.detectors.auto import Auto
from hsiviewer.algorithms.detectors.base import Detector
from hsiviewer.algorithms.detectors.kernel_mean import KernelMean
from hsiviewer.algorithms.detectors.kernel_rx import KernelRx
from hsiviewer.algorithms.detectors.local_rx import LocalRx
from hsiviewer.algorithms.detectors.osklad import Osklad
from hsiviewer.algorithms.detectors.parameters import plain
from hsiviewer.algorithms.detectors.rx import Rx
from hsiviewer.algorithms.detectors.skad import Skad
from hsiviewer.algorithms.detectors.svdd import Svdd
from hsiviewer.algorithms.detectors.svm import Svm
from hsiviewer.errors import InputError

__all__ = ["DEFAULT_DETECTOR", "DETECTORS", "Detector", "make_detector"]

DETECTORS: dict[str, type[Detector]] = {
    kind.name: kind for kind in (Auto, KernelRx, Rx, LocalRx, KernelMean, Svdd, Skad, Osklad, Svm)
}
DEFAULT_DETECTOR = Auto.name


def make_detector(name: str, /, **parameters: Any) -> Detector:
    if name not in DETECTORS:
        raise InputError(f"There is no detector named {name!r}; choose from {', '.join(DETECTORS)}.")
    known = DETECTORS[name].model_fields
    if unknown := [parameter for parameter in parameters if parameter not in known]:
        raise InputError(f"{name} has no parameter {unknown[0]!r}; it takes {', '.join(known)}.")
    try:
        return DETECTORS[name](**parameters)
    except ValidationError as error:
        raise plain(error) from None
