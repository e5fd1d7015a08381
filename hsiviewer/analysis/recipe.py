"""Everything that decides a result, in a form that can be saved and run again."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_serializer, field_validator

from hsiviewer.algorithms.detectors import DEFAULT_DETECTOR, Detector, make_detector
from hsiviewer.algorithms.detectors.parameters import plain
from hsiviewer.errors import InputError
from hsiviewer.formats.files import staged
from hsiviewer.imaging.region import Region, Role

FORMAT = 1
Rule = Literal["auto", "false-alarm", "top-share", "boundary", "farthest", "confidence", "manual"]
Probability = Annotated[float, Field(gt=0, lt=1)]


class Recipe(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    format: int = FORMAT
    detector: Detector = make_detector(DEFAULT_DETECTOR)
    regions: tuple[Region, ...] = ()
    bands: tuple[Annotated[int, Field(ge=0)], ...] | None = None  # None is all good bands
    keep_flagged: bool = False  # whether `bands` may overrule the file's bad-band list
    local_tile: Annotated[int, Field(ge=8)] | None = None  # pixels; None trains once for the whole scene
    seed: Annotated[int, Field(ge=0)] = 0

    rule: Rule = "auto"
    rate: Probability = 1e-3
    delta: Probability = 0.05
    threshold: float | None = None  # the score, for the manual rule

    @field_validator("format")
    @classmethod
    def _known_format(cls, number: int) -> int:
        if number != FORMAT:
            raise ValueError(
                f"It is in format {number}, and this version reads format {FORMAT}; update HSI Viewer."
            )
        return number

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

    def changed(self, **fields: Any) -> Self:
        try:
            return self.model_validate(dict(self) | fields)
        except ValidationError as error:
            raise plain(error) from None

    def with_parameters(self, **parameters: Any) -> Self:
        return self.changed(
            detector=make_detector(self.detector.name, **self.detector.model_dump() | parameters)
        )

    def with_detector(self, detector: Detector) -> Self:
        """Drops what does not carry over to another detector, such as a threshold on the old one's scale."""
        if detector.name == self.detector.name:
            return self.changed(detector=detector)
        recipe = self.changed(detector=detector, local_tile=self.local_tile if detector.trained else None)
        return recipe if recipe.rule in set(recipe.rules) - {"manual"} else recipe.changed(rule="auto")

    def has(self, role: Role) -> bool:
        return any(region.role == role for region in self.regions)

    def scores_like(self, other: "Recipe") -> bool:
        """Whether the two differ only in the threshold, or in what regions are called."""

        def essence(recipe: Recipe) -> tuple[object, ...]:
            regions = [(region.role, region.shapes) for region in recipe.regions]
            return recipe.detector, regions, recipe.bands, recipe.keep_flagged, recipe.local_tile, recipe.seed

        return essence(self) == essence(other)

    @property
    def rules(self) -> tuple[str, ...]:
        """The threshold rules that apply, with the automatic choice first."""
        calibrated = ("false-alarm",) if self.has("background") else ()
        own = () if self.local_tile else self.detector.own_rules
        return (*calibrated, "top-share", *own, "manual")

    @property
    def resolved_rule(self) -> str:
        return self.rules[0] if self.rule == "auto" else self.rule

    def check_rule(self) -> None:
        """Raises InputError if the rule cannot be used."""
        rule = self.resolved_rule
        if rule == "false-alarm" and rule not in self.rules:
            raise InputError(
                "A false-alarm rate needs background regions; draw some, or use the top-share rule."
            )
        if rule not in self.rules:
            trained = "with local training" if self.local_tile else f"to {self.detector.name}"
            raise InputError(f"The {rule} rule does not apply {trained}; use one of {', '.join(self.rules)}.")
        if rule == "manual" and self.threshold is None:
            raise InputError("The manual rule needs a score; give one as the threshold.")

    def to_json(self) -> str:
        return self.model_dump_json(indent=2) + "\n"

    def save(self, path: str | os.PathLike[str]) -> None:
        with staged(Path(path).parent) as scratch:
            (scratch / Path(path).name).write_text(self.to_json(), "utf-8")

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        try:
            return cls.model_validate_json(Path(path).read_text("utf-8-sig", errors="replace"))
        except OSError as error:
            raise InputError(
                f"{path} cannot be read ({error.strerror}); check the name and the folder."
            ) from None
        except ValidationError as error:
            raise InputError(f"{Path(path).name} is not a usable recipe: {plain(error)}") from None
