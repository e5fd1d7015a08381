"""Everything that decides a result, in a form that can be saved and run again."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    Field,
    ValidationError,
    field_serializer,
    field_validator,
    model_validator,
)

from hsiviewer.algorithms.detectors import DEFAULT_DETECTOR, Detector, make_detector
from hsiviewer.algorithms.detectors.parameters import plain
from hsiviewer.analysis.recipe.scene import Scene
from hsiviewer.analysis.recipe.versioned import Versioned
from hsiviewer.errors import InputError
from hsiviewer.imaging.cube import Cube
from hsiviewer.imaging.mends import Mends
from hsiviewer.imaging.region import Region, Role

Rule = Literal["auto", "false-alarm", "top-share", "boundary", "farthest", "confidence", "manual"]
Probability = Annotated[float, Field(gt=0, lt=1)]
# These are saved only when they are in use, so that a recipe without them opens in version 0.1.
LATER_FIELDS = ("min_pixels", "max_pixels", "mends", "scene", "reuse_model")


class Recipe(Versioned):
    noun = "recipe"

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
    min_pixels: Annotated[int, Field(ge=1)] = 1  # objects outside these sizes are not listed
    max_pixels: Annotated[int, Field(ge=1)] | None = None

    mends: Mends = Mends()
    scene: Scene | None = None  # the one that its pixels and band numbers refer to
    reuse_model: bool = False  # whether to fit on `scene`, whichever cube is scored

    @model_validator(mode="after")
    def _sizes_in_order(self) -> Self:
        if self.max_pixels and self.max_pixels < self.min_pixels:
            raise ValueError("The largest object size is below the smallest; raise it, or lower the other.")
        return self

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

    def on(self, cube: Cube) -> Self:
        """With this cube as its scene, and with the cube's mends where it has none of its own."""
        mends = overlaid(cube.mends, self.mends)
        numbers_bands = self.bands is not None or bool(mends.bad_bands)
        wavelengths = (mends.wavelengths or cube.wavelengths) if numbers_bands else None
        return self.changed(mends=mends, scene=Scene.of(cube, wavelengths))

    def has(self, role: Role) -> bool:
        return any(region.role == role for region in self.regions)

    def scores_like(self, other: "Recipe") -> bool:
        """Whether the two differ only in threshold, size limits, scene, or what regions are called."""

        def essence(recipe: Recipe) -> tuple[object, ...]:
            regions = [(region.role, region.shapes) for region in recipe.regions]
            bands = recipe.bands, recipe.keep_flagged
            fit = recipe.detector, recipe.local_tile, recipe.seed, recipe.reuse_model
            return regions, bands, fit, recipe.mends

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

    def to_json(self, folder: Path | None = None) -> str:
        """For a file in `folder`. Without one, the scene's path is cut down to its name."""
        saved = self.model_copy(update={"scene": self.scene and self.scene.relative_to(folder)})
        unused = {name for name in LATER_FIELDS if getattr(self, name) == Recipe.model_fields[name].default}
        return saved.model_dump_json(indent=2, exclude=unused) + "\n"

    def found_from(self, folder: Path) -> Self:
        return self.changed(scene=self.scene and self.scene.found_from(folder))


def overlaid(under: Mends, over: Mends) -> Mends:
    return under.model_copy(update={name: value for name, value in over if value not in (None, ())})
