"""The outcome of a run."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from hsiviewer.algorithms import thresholds
from hsiviewer.algorithms.arrays import Array, spans
from hsiviewer.algorithms.detectors.base import BLOCK_PIXELS, Model
from hsiviewer.algorithms.diagnostics import Diagnostics
from hsiviewer.algorithms.objects import Objects, connected_objects
from hsiviewer.algorithms.thresholds import ObjectScale, Threshold
from hsiviewer.analysis.detection.detections import Detection, Detections
from hsiviewer.analysis.detection.engine import Engine
from hsiviewer.analysis.detection.notes import area_note, sensor_note
from hsiviewer.analysis.detection.segmentation import Segmentation, complete
from hsiviewer.analysis.recipe.method import Method, threshold_fields
from hsiviewer.analysis.recipe.recipe import Recipe
from hsiviewer.analysis.recipe.setup import SceneSetup
from hsiviewer.analysis.sensor.description import summary_of
from hsiviewer.errors import InputError
from hsiviewer.formats.interop.data_arrays import to_dataset
from hsiviewer.imaging.cube import Cube
from hsiviewer.imaging.pictures.notebook import Pictured
from hsiviewer.imaging.pictures.overlay import count_above

NEAR_MISSES = 200  # the most candidates that follow the listed objects
SCANT_BACKGROUND = "The background has no more pixels than bands, so the list is unreliable. Draw more."
NOTHING_STANDS_OUT = (
    "Nothing scores higher than the outliers in the background regions. "
    "Exclude those, raise the rate, or use the objects rule."
)


@dataclass(frozen=True, eq=False, repr=False)
class Result(Pictured):
    """The scores of one cube, and the objects that its threshold rule lists.

    `scores` is float32 (rows, cols), with NaN where there is no data, and higher is more anomalous.
    `detections` ranks the listed objects, and `candidates` adds the best of those under the threshold.
    `mask` is boolean (rows, cols). Under the default rule it marks the pixels of the listed objects. Under
    the others it marks the pixels above `threshold`. `recipe` gives the same result again.

    Example:
        result = hsiviewer.detect("scene.hdr")
        print(len(result.detections), result.candidates[0])
    """

    engine: Engine
    recipe: Recipe
    scores: Array  # float32 (rows, cols); higher is more anomalous; NaN where invalid
    settings: Mapping[str, Any]  # every parameter, with the values that the automatic ones took
    diagnostics: Diagnostics
    fit_notes: tuple[str, ...]
    ranked: Array  # the valid scores, sorted
    held_out: Array | None  # sorted scores of background that the model did not learn from
    farthest: float  # the largest training score
    labeller: Callable[[Array], Array] | None = None  # of a search: names the best target of each spectrum
    model: Model | None = None  # None after local training, which has one for each tile
    source: "Result | None" = None  # where a model is reused, the result on its own scene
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

    def with_notes(self, notes: Sequence[str]) -> "Result":
        """Returns the same result with these notes before its own."""
        return replace(self, fit_notes=(*notes, *self.fit_notes)) if notes else self

    @cached_property
    def _on_own_scene(self) -> "Result":
        """A reused model's threshold is set on the scene that it was fitted on."""
        assert self.source
        return replace(self.source, recipe=self.source.recipe.changed(**self.method.listing))

    def __repr__(self) -> str:
        found = f"{len(self.detections):,} detection{'s' * (len(self.detections) != 1)}"
        return f"<Result of {self.method.detector.name} on {self.cube.name!r}: {found}>"

    def with_threshold(
        self,
        threshold: float | None = None,
        *,
        rule: str | None = None,
        sensitivity: float | None = None,
        rate: float | None = None,
        delta: float | None = None,
    ) -> "Result":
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

    def with_sizes(self, min_pixels: int = 1, max_pixels: int | None = None) -> "Result":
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
                return (
                    cut
                    if cut.note or cut.score < self.ranked[-1]
                    else Threshold(cut.score, NOTHING_STANDS_OUT)
                )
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

    @property
    def best_unlisted(self) -> list[Detection]:
        """The three candidates that come next after the listed objects."""
        return self.candidates[len(self.detections) : len(self.detections) + 3]

    @property
    def empty_list_advice(self) -> str:
        """What to tell the analyst when no object is listed."""
        places = "; ".join(
            f"row {each.row}, column {each.col} (score {readable(each.peak)})" for each in self.best_unlisted
        )
        return "None. Nothing stands out enough to be listed." + (
            places and f" The best candidates: {places}."
        )

    @cached_property
    def _whole(self) -> Objects:
        objects = self._sized(self._segmentation.objects(self.object_scale))
        return complete(objects, self.scores, self.engine.valid) if self.unfinished else objects

    def _sized(self, objects: Objects) -> Objects:
        return objects.sized(self.method.min_pixels, self.method.max_pixels)

    def _placed(self, objects: Objects) -> Detections:
        return Detections(objects, self.scores.shape, self.cube.georeference, self._materials(objects))

    def _materials(self, objects: Objects) -> Array | None:
        """Returns the target that each object's peak matches best, if this is a search."""
        if self.labeller is None:
            return None
        peaks = objects.pixels[objects.starts[:-1]]
        names = [self.labeller(self.engine.spectra(peaks[span])) for span in spans(len(peaks), BLOCK_PIXELS)]
        return np.concatenate([np.empty(0, str), *names])

    @property
    def notes(self) -> list[str]:
        later = area_note(self.engine, self.recipe), self.sensor_note, self.rule_threshold.note
        return [*self.fit_notes, *filter(None, later)]

    @property
    def sensor_corrections(self) -> dict[str, Any] | None:
        """What the run set aside as faults of the sensor, or None if the corrections were off."""
        return summary_of(self.engine.corrections) if self.engine.corrections else None

    @cached_property
    def sensor_note(self) -> str:
        """Says what was corrected, or offers the corrections if they were off and the list holds faults."""
        return sensor_note(self.engine, self.detections)

    @property
    def band_weights(self) -> Array | None:
        """Linear OSKLAD and SKAD: one weight for each band of the cube, 0 for those not in use."""
        if self.diagnostics.band_weights is None:
            return None
        weights = np.zeros(self.cube.shape[2])
        weights[self.bands] = self.diagnostics.band_weights
        return weights

    @property
    def chosen_bands(self) -> list[int]:
        """The B bands of greatest weight, to give to another detector as `bands`."""
        if self.diagnostics.band_weights is None:
            raise InputError("This run chose no bands; use OSKLAD with a linear kernel.")
        heaviest = np.argsort(-self.diagnostics.band_weights, kind="stable")[: self.settings["budget"]]
        return sorted(self.bands[heaviest].tolist())

    def figures(self) -> dict[str, int | float]:
        """The diagnostics that are single numbers and apply to this run."""
        found = self.diagnostics
        figures = {
            "training_pixels": found.training_count,
            "held_out_pixels": None if self.held_out is None else len(self.held_out),
            "support_vectors": None if found.support_pixels is None else len(found.support_pixels),
            "eigenvalues_kept": found.eigenvalues_kept,
            "kernels_kept": None
            if found.kernel_weights is None
            else int(np.count_nonzero(found.kernel_weights)),
            "kkt_residual": found.kkt_residual,
            "duality_gap": found.duality_gap,
            "rounds": len(found.convergence) or None,
            "mean_error_bound": found.mean_error_bound(self.method.delta),
            "rademacher_complexity": found.rademacher_complexity,
        }
        return {name: value for name, value in figures.items() if value is not None}

    def to_xarray(self) -> Any:
        """Returns an xarray Dataset of `scores`, `mask` and each pixel's object `rank`, on the cube's map."""
        images = {"scores": self.scores, "mask": self.mask, "rank": self.detections.rank_image()}
        facts = {"scene": self.cube.name, "detector": self.method.detector.name, "threshold": self.threshold}
        return to_dataset(images, self.cube.georeference, facts)

    def to_dataframe(self) -> Any:
        """Returns a pandas DataFrame with a row for each detection, and a column for each of its fields."""
        import pandas

        return pandas.DataFrame(self.detections.columns)

    def summary(self) -> dict[str, Any]:
        """Plain data, ready for JSON."""
        weights = self.band_weights
        return {
            "detector": self.method.detector.name,
            "settings": dict(self.settings),
            "bands_used": len(self.bands),
            "rule": self.recipe.resolved_rule,
            "sensitivity": self.method.sensitivity if self.lists_whole_objects else None,
            "threshold": self.threshold if math.isfinite(self.threshold) else None,
            "flagged_pixels": self.flagged,
            "detections": len(self.detections),
            "best_unlisted": [asdict(each) for each in self.best_unlisted],
            "diagnostics": self.figures(),
            "sensor_corrections": self.sensor_corrections,
            "band_weights": None if weights is None else weights.tolist(),
            "notes": self.notes,
        }


def readable(value: object) -> str:
    """A figure as people read it."""
    if isinstance(value, float):
        return f"{value:,.0f}" if 1e4 <= abs(value) < 1e9 else f"{value:.4g}"
    return f"{value:,}" if isinstance(value, int) and not isinstance(value, bool) else str(value)


FIGURE_LABELS = {
    "training_pixels": "Training pixels",
    "held_out_pixels": "Held-out pixels",
    "support_vectors": "Support vectors",
    "eigenvalues_kept": "Eigenvalues kept",
    "kernels_kept": "Subsets kept",
    "kkt_residual": "KKT residual",
    "duality_gap": "Duality gap",
    "rounds": "Rounds",
    "mean_error_bound": "Bound on the mean's error",
    "rademacher_complexity": "Rademacher complexity",
}
