"""How to detect, in terms that hold on any scene."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, field_serializer, field_validator, model_validator

from hsiviewer.algorithms.arrays import Array
from hsiviewer.algorithms.detectors import DEFAULT_DETECTOR, Detector, make_detector
from hsiviewer.algorithms.thresholds import LOCAL_RULE, USUAL_SENSITIVITY, ObjectRule
from hsiviewer.analysis.masks.expression import parse_condition
from hsiviewer.analysis.recipe.bands import Bands
from hsiviewer.analysis.recipe.spectra import Spectra
from hsiviewer.analysis.recipe.versioned import Frozen
from hsiviewer.errors import InputError
from hsiviewer.imaging.cube import Cube

# "auto" is the rule of a rate: false-alarm where there are background regions, and otherwise top-share.
Rule = Literal["objects", "auto", "false-alarm", "top-share", "boundary", "farthest", "confidence", "manual"]
Probability = Annotated[float, Field(gt=0, lt=1)]


class Listing(Frozen):
    """The part of a method that turns scores into a list of objects. Changing it rescores nothing."""

    rule: Rule = "objects"
    sensitivity: Annotated[float, Field(ge=0, le=100)] = USUAL_SENSITIVITY  # from fewer objects to more
    rate: Probability = 1e-3
    delta: Probability = 0.05
    threshold: float | None = None  # the score, for the manual rule
    min_pixels: Annotated[int, Field(ge=1)] = 1  # objects outside these sizes are not listed
    max_pixels: Annotated[int, Field(ge=1)] | None = None

    @model_validator(mode="before")
    @classmethod
    def _implied_rule(cls, fields: Any) -> Any:
        return fields | threshold_fields("objects", fields) if isinstance(fields, dict) else fields

    @model_validator(mode="after")
    def _sizes_in_order(self) -> Self:
        if self.max_pixels and self.max_pixels < self.min_pixels:
            raise ValueError("The largest object size is below the smallest; raise it, or lower the other.")
        return self


class Method(Listing):
    """A detector with its parameters, the bands that it uses, and the rule that lists objects.

    A method says nothing about pixels, so it applies to any scene. The fields have the meanings of the
    keywords of `detect`. `detector` is a name, or a dictionary of the name and the parameters.

    Example:
        method = hsiviewer.Method(detector={"name": "svdd", "C": 0.05}, min_pixels=2)
        model = hsiviewer.fit(cube, hsiviewer.SceneSetup(), method)
    """

    detector: Detector = make_detector(DEFAULT_DETECTOR)
    bands: Bands | None = None  # None is all good bands
    local_tile: Annotated[int, Field(ge=8)] | None = None  # pixels; None trains once for the whole scene
    seed: Annotated[int, Field(ge=0)] = 0
    mask: str | None = None  # band math that is true for the pixels to leave out
    sensor_corrections: bool | None = None  # None leaves the choice to the detector
    spectra: Spectra | None = None  # what a search looks for; None is the scene's target regions
    spectra_scale: Annotated[float, Field(gt=0)] | None = None  # to the cube's units; None finds it

    @field_validator("spectra", mode="before")
    @classmethod
    def _from_library(cls, value: Any) -> Any:
        return value if value is None or isinstance(value, Spectra | dict) else Spectra.given(value)

    @field_validator("detector", mode="plain")
    @classmethod
    def _by_name(cls, value: Any) -> Detector:
        if isinstance(value, Detector):
            return value
        parameters = dict(value) if isinstance(value, dict) else {"name": value}
        return make_detector(str(parameters.pop("name", None)), **parameters)

    @field_serializer("detector")
    def _with_name(self, detector: Detector) -> dict[str, Any]:
        return {"name": detector.name, **detector.model_dump()}

    @field_validator("mask", mode="plain")
    @classmethod
    def _as_condition(cls, text: Any) -> str | None:
        if not isinstance(text, str | None):
            raise ValueError(
                "A mask is band math, such as 'ndvi > 0.4'; give an array as the area to ignore."
            )
        if text:
            parse_condition(text)
        return text or None

    @field_validator("bands", mode="before")
    @classmethod
    def _from_indexes(cls, value: Any) -> Any:
        """Indexes or a mask of bands refer to whichever cube the method is first used on."""
        if not isinstance(value, list | tuple | range | np.ndarray):
            return value
        chosen = np.asarray(value)
        return {"indexes": (np.flatnonzero(chosen) if chosen.dtype == bool else chosen).tolist()}

    @property
    def listing(self) -> dict[str, Any]:
        """The fields that decide the list of objects, and not the scores."""
        return {name: getattr(self, name) for name in Listing.model_fields}

    @property
    def scoring(self) -> dict[str, Any]:
        """The fields that decide the scores."""
        fields = {name: value for name, value in self if name not in Listing.model_fields}
        return fields | {
            "bands": self.bands and self.bands.by_number(),
            "sensor_corrections": self.corrects_sensor,
        }

    @property
    def corrects_sensor(self) -> bool:
        """Whether the run corrects sensor faults."""
        return self.detector.corrects_sensor if self.sensor_corrections is None else self.sensor_corrections

    @property
    def needs_target_regions(self) -> bool:
        return self.detector.needs_targets and self.spectra is None

    @property
    def object_rule(self) -> ObjectRule:
        """Local training rescales the scores, so the detector's own constants do not apply to it."""
        return LOCAL_RULE if self.local_tile else self.detector.object_rule

    def bands_in(self, cube: Cube) -> Array:
        """Returns the indexes of the bands of this cube that the method uses."""
        bands = self.bands and self.bands.matched(cube)
        if bands is None:
            return cube.good_bands
        if (last := max(bands.indexes, default=0)) >= cube.shape[2]:
            raise InputError(
                f"Band {last + 1} is past the last of {cube.name}; choose among its {cube.shape[2]} bands."
            )
        unusable = cube.dead_bands if bands.keep_flagged else cube.bad_bands
        return np.setdiff1d(np.array(bands.indexes, int), unusable)

    def with_parameters(self, **parameters: Any) -> Self:
        """Returns the method with these parameters of its detector changed."""
        detector = make_detector(self.detector.name, **self.detector.model_dump() | parameters)
        return self.changed(detector=detector)


def threshold_fields(current_rule: str, arguments: dict[str, Any]) -> dict[str, Any]:
    """Returns the arguments that are not None, with the rule that they imply if they name none."""
    given = {name: value for name, value in arguments.items() if value is not None}
    if "threshold" in given:
        return {"rule": "manual"} | given
    if "sensitivity" in given:
        return {"rule": "objects"} | given
    if current_rule == "objects" and given.keys() & {"rate", "delta"}:
        return {"rule": "auto"} | given
    return given
