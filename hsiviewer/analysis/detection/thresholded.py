"""Scores under a threshold rule, and the objects that the rule lists."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from hsiviewer.algorithms import thresholds
from hsiviewer.algorithms.arrays import Array, spans
from hsiviewer.algorithms.detectors.base import BLOCK_PIXELS
from hsiviewer.algorithms.diagnostics import Diagnostics
from hsiviewer.algorithms.matching import Labeller
from hsiviewer.algorithms.objects import Objects, connected_objects
from hsiviewer.algorithms.thresholds import ObjectScale, Threshold
from hsiviewer.analysis.detection.detections import Detections
from hsiviewer.analysis.detection.engine import Engine
from hsiviewer.analysis.detection.segmentation import Segmentation, complete
from hsiviewer.analysis.recipe.method import Method, threshold_fields
from hsiviewer.analysis.recipe.recipe import Recipe
from hsiviewer.analysis.recipe.setup import SceneSetup
from hsiviewer.imaging.cube import Cube
from hsiviewer.imaging.pictures.overlay import count_above

LABELLED_SENSITIVITY = 75  # in a search, the pixels that would pass at this are told apart by material
NEAR_MISSES = 200  # the most candidates that follow the listed objects
SCANT_BACKGROUND = "The background has no more pixels than bands, so the list is unreliable. Draw more."
NOTHING_STANDS_OUT = (
    "Nothing scores higher than the outliers in the background regions. "
    "Exclude those, raise the rate, or use the objects rule."
)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Thresholded:
    """The part of a Result that turns its scores into a threshold, a mask and lists of objects."""

    engine: Engine
    recipe: Recipe
    scores: Array  # float32 (rows, cols); higher is more anomalous; NaN where invalid
    diagnostics: Diagnostics
    fit_notes: tuple[str, ...]
    ranked: Array  # the valid scores, sorted
    held_out: Array | None  # sorted scores of background that the model did not learn from
    farthest: float  # the largest training score
    labeller: Labeller | None = None  # of a search: names the best target of each spectrum
    source: Self | None = None  # where a model is reused, the result on its own scene
    unfinished: bool = False  # an early look at a long run, whose scores are NaN where it has yet to reach
    # Copies that keep the scores share this, so that a new threshold only cuts the same list elsewhere.
    _segmentation: Segmentation = field(default=Segmentation(np.empty(0), np.empty(0)))

    def __post_init__(self) -> None:
        if self._segmentation.scores is not self.scores:
            object.__setattr__(self, "_segmentation", Segmentation(self.scores, self.ranked))

    @property
    def cube(self) -> Cube:
        return self.engine.cube

    @property
    def bands(self) -> Array:
        """The indexes of the bands that were used."""
        return self.engine.bands

    @property
    def method(self) -> Method:
        return self.recipe.method

    @property
    def setup(self) -> SceneSetup:
        return self.recipe.setup

    @cached_property
    def _on_own_scene(self) -> Self:
        """A reused model's threshold is set on the scene that it was fitted on."""
        assert self.source
        return replace(self.source, recipe=self.source.recipe.changed(**self.method.listing))

    def with_threshold(
        self,
        threshold: float | None = None,
        *,
        rule: str | None = None,
        sensitivity: float | None = None,
        rate: float | None = None,
        delta: float | None = None,
    ) -> Self:
        """Returns the same scores under another threshold. Nothing is rescored.

        Args:
            threshold: A score. It selects the manual rule, which flags every pixel above it.
            rule: One of `recipe.rules`.
            sensitivity: From 0 for fewer objects to 100 for more. It selects the objects rule.
            rate, delta: Under the objects rule, either selects the false-alarm rule if the run had
                background regions, and otherwise the top-share rule.

        Example:
            more = hsiviewer.detect("scene.hdr").with_threshold(sensitivity=70)
        """
        given = {
            "rule": rule,
            "sensitivity": sensitivity,
            "rate": rate,
            "delta": delta,
            "threshold": threshold,
        }
        recipe = self.recipe.changed(**threshold_fields(self.method.rule, given))
        recipe.check_rule()
        return replace(self, recipe=recipe)

    def with_sizes(self, min_pixels: int = 1, max_pixels: int | None = None) -> Self:
        """Returns the same scores, listing only objects of these sizes."""
        return replace(self, recipe=self.recipe.changed(min_pixels=min_pixels, max_pixels=max_pixels))

    def fields_for(self, score: float) -> dict[str, Any]:
        """Returns the recipe's fields that move the threshold to this score, under its rule if possible."""
        if self.source:
            return self._on_own_scene.fields_for(score)
        rule = self.recipe.resolved_rule
        if rule == "objects":
            return {"sensitivity": round(self.object_scale.sensitivity(score), 1)}
        rate = None
        if rule == "top-share":
            rate = count_above(self.ranked, score) / len(self.ranked)
        elif rule == "false-alarm" and self.held_out is not None:
            rate = thresholds.supported_rate(self.held_out, score, self.method.delta)
        return (
            {"rule": self.method.rule, "rate": rate}
            if rate and rate < 1
            else {"rule": "manual", "threshold": score}
        )

    @cached_property
    def object_scale(self) -> ObjectScale:
        if self.source:
            return self.source.object_scale
        return self.method.object_rule.scale(self.ranked, self.diagnostics.reach)

    @cached_property
    def rule_threshold(self) -> Threshold:
        if self.source:
            return self._on_own_scene.rule_threshold
        method = self.method
        match self.recipe.resolved_rule:
            case "objects":
                scant = self.held_out is not None and self.diagnostics.training_count <= len(self.bands)
                note = SCANT_BACKGROUND if scant and not self.fit_notes else ""
                return Threshold(self.object_scale.threshold(method.sensitivity), note)
            case "false-alarm":
                assert self.held_out is not None
                cut = thresholds.false_alarm_threshold(self.held_out, method.rate, method.delta)
                barren = not cut.note and cut.score >= self.ranked[-1]
                return Threshold(cut.score, NOTHING_STANDS_OUT) if barren else cut
            case "top-share":
                return thresholds.top_share_threshold(self.ranked, method.rate)
            case "boundary":
                return thresholds.boundary_threshold(self.diagnostics, method.rate)
            case "farthest":
                return Threshold(self.farthest)
            case "confidence":
                return thresholds.confidence_threshold(self.farthest, self.diagnostics, method.delta)
        assert method.threshold is not None
        return Threshold(method.threshold)

    @property
    def threshold(self) -> float:
        """The score that an object's peak must pass. It is infinite if the rule cannot flag anything."""
        with np.errstate(over="ignore"):
            return float(np.float32(self.rule_threshold.score))

    @property
    def lists_whole_objects(self) -> bool:
        """Whether objects have outlines of their own. The other rules flag pixels, and then group them."""
        return self.method.rule == "objects"

    @cached_property
    def mask(self) -> Array:
        if not self.lists_whole_objects:
            return self.scores > self.threshold
        mask = np.zeros(self.scores.shape, bool)
        mask.flat[self.detections.objects.pixels] = True
        return mask

    @property
    def flagged(self) -> int:
        """The number of pixels in `mask`."""
        if self.lists_whole_objects:
            return len(self.detections.objects.pixels)
        return count_above(self.ranked, self.threshold)

    @cached_property
    def detections(self) -> Detections:
        """The listed objects, from the highest peak down."""
        if self.lists_whole_objects:
            return self._placed(self._whole[: self._whole.count_above(self.threshold)])
        return self._placed(self._sized(connected_objects(self.scores, self.threshold)))

    @cached_property
    def candidates(self) -> Detections:
        """The listed objects, followed by the best of those whose peaks do not pass the threshold."""
        first = self._whole.count_above(self.threshold)
        return self._placed(self.detections.objects + self._whole[first : first + NEAR_MISSES])

    @cached_property
    def _whole(self) -> Objects:
        kinds = self._families if self.labeller and self.labeller.families.any() else None
        objects = self._sized(self._segmentation.objects(self.object_scale, kinds))
        return complete(objects, self.scores, self.engine.valid) if self.unfinished else objects

    def _sized(self, objects: Objects) -> Objects:
        return objects.sized(self.method.min_pixels, self.method.max_pixels)

    def _placed(self, objects: Objects) -> Detections:
        return Detections(objects, self.scores.shape, self.cube.georeference, self._materials(objects))

    def _materials(self, objects: Objects) -> Array | None:
        """Returns the target that each object's peak matches best, if this is a search."""
        if self.labeller is None:
            return None
        return self._labelled(
            objects.pixels[objects.starts[:-1]], self.labeller.name, self.labeller.names.dtype
        )

    def _families(self, pixels: Array) -> Array:
        """Keeps neighbours of different materials apart. Weak pixels are not read, and may join any."""
        assert self.labeller
        strong = self.scores.ravel()[pixels] > self.object_scale.threshold(LABELLED_SENSITIVITY)
        families = np.full(len(pixels), -1)
        families[strong] = self._labelled(pixels[strong], self.labeller.family, families.dtype)
        return families

    def _labelled(self, pixels: Array, label: Callable[[Array], Array], dtype: np.dtype) -> Array:
        order = np.argsort(pixels)  # a disk is read in order
        labels = np.empty(len(pixels), dtype)
        for span in spans(len(pixels), BLOCK_PIXELS):
            labels[order[span]] = label(self.engine.spectra(pixels[order[span]]))
        return labels
