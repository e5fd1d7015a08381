"""EMIT granules: a scene in sensor geometry, with its mask, uncertainty and geometry in files beside it."""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.formats.variables import Attributes, Variable, text_of

NAME = "EMIT NetCDF"
COMPANIONS = {"EMIT_L2A_(MASK|RFLUNCERT)_": "EMIT_L2A_RFL_", "EMIT_L1B_OBS_": "EMIT_L1B_RAD_"}
GRANULE = re.compile(r"EMIT_\w+?_(\d{8}T\d{6})")
MASK_NAMES = "sensor_band_parameters/mask_bands"
USUAL_MASKS = ("Cloud flag", "Cirrus flag")  # the first two layers
CLOUD_FLAG = re.compile(r"(?!dilated).*(cloud|cirrus) flag", re.IGNORECASE)


def main_file(path: Path) -> Path:
    """Returns the scene of the granule that this file belongs to, if it is there."""
    for companion, scene in COMPANIONS.items():
        found = path.with_name(re.sub(f"^{companion}", scene, path.name))
        if found != path and found.is_file():
            return found
    return path


def is_cube(name: str, variables: Mapping[str, Variable], root: Attributes) -> bool:
    is_emit = "EMIT" in root.text("instrument", "sensor") or "sensor_band_parameters/wavelengths" in variables
    return is_emit and name in ("reflectance", "radiance")


def are_of_two_granules(first: str, second: str) -> bool:
    """Says whether these file names show different granules, which their sizes would not."""
    return len({found[1] for name in (first, second) if (found := GRANULE.match(name))}) > 1


def clouds(variables: Mapping[str, Variable]) -> dict[str, Array]:
    """Returns the cloud and cirrus flags of a mask product, in sensor geometry."""
    mask = variables.get("mask")
    if mask is None or len(mask.shape) != 3 or not mask.is_real:
        return {}
    if MASK_NAMES not in variables and "downtrack" not in mask.dimensions:
        return {}
    names = list(map(text_of, variables[MASK_NAMES].values())) if MASK_NAMES in variables else USUAL_MASKS
    layers = np.moveaxis(mask.values(), 2, 0)
    return {name: layer > 0 for name, layer in zip(names, layers, strict=False) if CLOUD_FLAG.match(name)}
