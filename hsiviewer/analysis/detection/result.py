"""The outcome of a run."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from hsiviewer.algorithms import thresholds
from hsiviewer.algorithms.arrays import Array
from hsiviewer.algorithms.detectors.base import Model
from hsiviewer.algorithms.diagnostics import Diagnostics
from hsiviewer.algorithms.thresholds import Threshold
from hsiviewer.analysis.detection.detections import Detections
from hsiviewer.analysis.detection.engine import Engine
from hsiviewer.analysis.recipe.method import Method, threshold_fields
from hsiviewer.analysis.recipe.recipe import Recipe
from hsiviewer.analysis.recipe.setup import SceneSetup
from hsiviewer.errors import InputError
from hsiviewer.imaging.cube import Cube
from hsiviewer.imaging.pictures.overlay import count_above

NOTHING_STANDS_OUT = (
    "Nothing is stranger than the background's own outliers; exclude those, or raise the rate."
)


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """The scores of one cube, and the objects that its threshold rule lists.

    `scores` is float32 (rows, cols), with NaN where there is no data, and higher is more anomalous. `mask`
    marks the flagged pixels, and `detections` ranks the objects. `recipe` gives the same result again.

    Example:
        result = hsiviewer.detect("scene.hdr")
        print(result.threshold, result.detections[0])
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
    model: Model | None = None  # None after local training, which has one for each tile
    source: "Result | None" = None  # where a model is reused, the result on its own scene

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
        found = f"{self.flagged:,} pixels above {self.threshold:.6g}"
        return f"<Result of {self.method.detector.name} on {self.cube.name!r}: {found}>"

    def with_threshold(
        self,
        threshold: float | None = None,
        *,
        rule: str | None = None,
        rate: float | None = None,
        delta: float | None = None,
    ) -> "Result":
        """The same scores under another threshold. Nothing is rescored."""
        recipe = self.recipe.changed(**threshold_fields(rule, rate, delta, threshold))
        recipe.check_rule()
        return replace(self, recipe=recipe)

    def with_sizes(self, min_pixels: int = 1, max_pixels: int | None = None) -> "Result":
        """The same scores and mask, listing only objects of these sizes."""
        return replace(self, recipe=self.recipe.changed(min_pixels=min_pixels, max_pixels=max_pixels))

    def fields_for(self, score: float) -> dict[str, Any]:
        """The recipe's fields that move the threshold to this score, keeping the rule if it can get there."""
        if self.source:
            return self._on_own_scene.fields_for(score)
        rule = self.recipe.resolved_rule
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
    def rule_threshold(self) -> Threshold:
        if self.source:
            return self._on_own_scene.rule_threshold
        method = self.method
        match self.recipe.resolved_rule:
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
        """Infinite when the rule cannot flag anything."""
        with np.errstate(over="ignore"):
            return float(np.float32(self.rule_threshold.score))

    @cached_property
    def mask(self) -> Array:
        return self.scores > self.threshold

    @property
    def flagged(self) -> int:
        return count_above(self.ranked, self.threshold)

    @cached_property
    def detections(self) -> Detections:
        sizes = self.method.min_pixels, self.method.max_pixels
        return Detections(self.scores, self.mask, self.cube.georeference, *sizes)

    @property
    def notes(self) -> list[str]:
        return [*self.fit_notes, *filter(None, [self.rule_threshold.note])]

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

    def summary(self) -> dict[str, Any]:
        """Plain data, ready for JSON."""
        weights = self.band_weights
        return {
            "detector": self.method.detector.name,
            "settings": dict(self.settings),
            "bands_used": len(self.bands),
            "rule": self.recipe.resolved_rule,
            "threshold": self.threshold if math.isfinite(self.threshold) else None,
            "flagged_pixels": self.flagged,
            "detections": len(self.detections),
            "diagnostics": self.figures(),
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
