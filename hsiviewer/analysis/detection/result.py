"""The outcome of a run."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.algorithms.detectors.base import Model
from hsiviewer.analysis.detection.detections import Detection
from hsiviewer.analysis.detection.notes import area_note, sensor_note
from hsiviewer.analysis.detection.thresholded import Thresholded
from hsiviewer.analysis.sensor.description import summary_of
from hsiviewer.errors import InputError
from hsiviewer.formats.interop.data_arrays import to_dataset
from hsiviewer.imaging.pictures.notebook import Pictured


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result(Thresholded, Pictured):
    """The scores of one cube, and the objects that its threshold rule lists.

    `scores` is float32 (rows, cols), with NaN where there is no data, and higher is more anomalous.
    `detections` ranks the listed objects, and `candidates` adds the best of those under the threshold.
    `mask` is boolean (rows, cols). Under the default rule it marks the pixels of the listed objects. Under
    the others it marks the pixels above `threshold`. `recipe` gives the same result again.

    Example:
        result = hsiviewer.detect("scene.hdr")
        print(len(result.detections), result.candidates[0])
    """

    settings: Mapping[str, Any]  # every parameter, with the values that the automatic ones took
    model: Model | None = None  # None after local training, which has one for each tile

    def with_notes(self, notes: Sequence[str]) -> "Result":
        """Returns the same result with these notes before its own."""
        return replace(self, fit_notes=(*notes, *self.fit_notes)) if notes else self

    def __repr__(self) -> str:
        found = f"{len(self.detections):,} detection{'s' * (len(self.detections) != 1)}"
        return f"<Result of {self.method.detector.name} on {self.cube.name!r}: {found}>"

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
        nothing = "None. Nothing stands out enough to be listed."
        return f"{nothing} The best candidates: {places}." if places else nothing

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
        """Returns the diagnostics that are single numbers and apply to this run."""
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
        """Returns the run's settings and counts as plain data, ready for JSON."""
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
    """Returns a figure as people read it."""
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
