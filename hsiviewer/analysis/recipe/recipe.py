"""Everything that decides a result, in a form that can be saved and run again."""

from pathlib import Path
from typing import Any, Self

from hsiviewer.algorithms.detectors import Detector, make_detector
from hsiviewer.analysis.recipe.method import Method
from hsiviewer.analysis.recipe.migration import recipe_from_format_1
from hsiviewer.analysis.recipe.setup import SceneSetup
from hsiviewer.analysis.recipe.versioned import Versioned
from hsiviewer.errors import InputError
from hsiviewer.formats.writing.json_text import json_text
from hsiviewer.imaging.cube import Cube


class Recipe(Versioned):
    """A `method` and the `setup` of the scene that it was run on, saved as JSON.

    `fitted_on` is set only where the model of another scene is reused, and is the setup of that scene.

    Example:
        hsiviewer.detect("scene.hdr", "rx", min_pixels=2).recipe.save("recipe.json")
        result = hsiviewer.detect("lines/first.hdr", hsiviewer.Recipe.load("recipe.json"))
    """

    noun = "recipe"
    migrations = (recipe_from_format_1,)

    format: int = 2
    method: Method = Method()
    setup: SceneSetup = SceneSetup()
    fitted_on: SceneSetup | None = None

    def changed(self, **fields: Any) -> Self:
        """Returns the recipe with these fields changed, be they its own, its method's or its setup's."""
        for name in ("method", "setup"):
            part = fields.get(name, getattr(self, name))
            if own := {key: fields.pop(key) for key in type(part).model_fields if key in fields}:
                fields[name] = part.changed(**own)
        return super().changed(**fields)

    @property
    def fields(self) -> dict[str, Any]:
        """Every field that `changed` takes, with its value."""
        return {**dict(self.method), **dict(self.setup), "fitted_on": self.fitted_on}

    def with_parameters(self, **parameters: Any) -> Self:
        """Returns the recipe with these parameters of its detector changed."""
        return self.changed(method=self.method.with_parameters(**parameters))

    def with_detector(self, detector: Detector) -> Self:
        """Returns the recipe for another detector, less what does not suit it, such as a manual score."""
        if detector.name == self.method.detector.name:
            return self.changed(detector=detector)
        local_tile = self.method.local_tile if detector.trained else None
        spectra = self.method.spectra if detector.takes_spectra else None
        recipe = self.changed(
            detector=detector, local_tile=local_tile, sensor_corrections=None, spectra=spectra
        )
        suits = recipe.resolved_rule in set(recipe.rules) - {"manual"}
        return recipe if suits else recipe.changed(rule="objects")

    def searching_for(self, spectra: Any) -> Self:
        """Returns the recipe as a search for these spectra, by `similar` unless it is a search already."""
        recipe = self if self.method.detector.takes_spectra else self.with_detector(make_detector("similar"))
        return recipe.changed(spectra=spectra, spectra_scale=None)

    def on(self, cube: Cube) -> Self:
        """Returns the recipe with this cube recorded as the one that its pixels and bands refer to."""
        recipe = self.changed(setup=self.setup.on(cube))
        if self.method.bands is None or self.fitted_on:
            return recipe
        return recipe.changed(bands=self.method.bands.chosen_on(self.setup.corrected(cube)))

    def reusing_model(self) -> Self:
        """Returns a recipe that fits on this one's scene, whichever cube it scores."""
        if self.fitted_on:
            return self
        return self.changed(fitted_on=self.setup, regions=())

    @property
    def training_setup(self) -> SceneSetup:
        """The setup of the scene that the model learns from."""
        return self.fitted_on or self.setup

    def scores_like(self, other: "Recipe") -> bool:
        """Says whether the two give the same scores, whatever their thresholds and size limits."""
        return self._scoring == other._scoring

    @property
    def _scoring(self) -> tuple[object, ...]:
        return self.method.scoring, self.setup.scoring, self.fitted_on

    @property
    def rules(self) -> tuple[str, ...]:
        """The threshold rules that apply, with the default first, and then the one that a rate selects."""
        false_alarm = ("false-alarm",) if self.training_setup.has("background") else ()
        own = () if self.method.local_tile else self.method.detector.own_rules
        return ("objects", *false_alarm, "top-share", *own, "manual")

    @property
    def resolved_rule(self) -> str:
        return self.rules[1] if self.method.rule == "auto" else self.method.rule

    def check_rule(self) -> None:
        """Raises InputError if the rule cannot be used."""
        rule = self.resolved_rule
        method = self.method
        if rule == "false-alarm" and rule not in self.rules:
            raise InputError(
                "A false-alarm rate needs background regions; draw some, or use the top-share rule."
            )
        if rule not in self.rules:
            trained = "with local training" if method.local_tile else f"to {method.detector.name}"
            raise InputError(f"The {rule} rule does not apply {trained}; use one of {', '.join(self.rules)}.")
        if rule == "manual" and method.threshold is None:
            raise InputError("The manual rule needs a score; give one as the threshold.")

    def relative_to(self, folder: Path | None) -> Self:
        fitted_on = self.fitted_on and self.fitted_on.relative_to(folder)
        return self.model_copy(update={"setup": self.setup.relative_to(folder), "fitted_on": fitted_on})

    def found_from(self, folder: Path) -> Self:
        fitted_on = self.fitted_on and self.fitted_on.found_from(folder)
        return self.model_copy(update={"setup": self.setup.found_from(folder), "fitted_on": fitted_on})

    def to_json(self, folder: Path | None = None) -> str:
        """Returns the text of a file in `folder`. Without one, each path is cut down to its name."""
        return json_text(self.relative_to(folder))
