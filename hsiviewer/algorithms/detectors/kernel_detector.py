"""What the kernel detectors share: the training sample, its scaling, and the kernel."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.algorithms.detectors.base import Block, Detector, Model, Sample, Training
from hsiviewer.algorithms.detectors.parameters import (
    Degree,
    KernelChoice,
    SampleLimit,
    ScalingChoice,
    Sigma,
)
from hsiviewer.algorithms.diagnostics import Diagnostics, rademacher_complexity
from hsiviewer.algorithms.kernels import Kernel, Linear, Polynomial, Rbf, median_distance
from hsiviewer.algorithms.scaling import Scaling
from hsiviewer.algorithms.solvers.gram import Gram, KernelGram
from hsiviewer.algorithms.statistics import NO_VARIETY, shrinkage_note
from hsiviewer.algorithms.thresholds import ObjectRule
from hsiviewer.errors import InputError
from hsiviewer.work import Work


@dataclass(frozen=True)
class KernelSpace:
    """Training spectra, scaled, with the kernel that compares them."""

    kernel: Kernel
    scaling: Scaling
    spectra: Array
    sample: Sample  # the same, unscaled
    settings: Mapping[str, Any]
    notes: tuple[str, ...]
    work: Work

    @cached_property
    def gram(self) -> Gram:
        return KernelGram(self.kernel, self.spectra, self.work)

    @property
    def identity(self) -> object:
        """Equal for spaces with the same Gram matrix."""
        return self.kernel, self.scaling

    def thinned(self, most: int) -> "KernelSpace":
        every = slice(None, None, -(-len(self.spectra) // most))
        sample = Sample(self.sample.spectra[every], self.sample.pixels[every], self.sample.pool)
        return replace(self, spectra=self.spectra[every], sample=sample)

    def model(
        self,
        score: Callable[[Array], Array],
        dtype: Any,
        settings: Mapping[str, Any] | None = None,
        notes: tuple[str, ...] = (),
        gram: Gram | None = None,
        **findings: Any,
    ) -> Model:
        """Wrap a function of scaled spectra, adding the diagnostics that every kernel has."""
        gram = gram or self.gram
        scaling = self.scaling
        diagnostics = Diagnostics(
            training_count=len(self.spectra),
            training_pixels=self.sample.pixels,
            mean_spectrum=self.sample.spectra.mean(axis=0),
            rademacher_complexity=rademacher_complexity(gram),
            feature_radius=float(np.sqrt(gram.diagonal.max())),
            **findings,
        )

        if (diagnostics.kkt_residual or 0) > 1e-2:
            notes += ("The solver stopped short of the optimum; try another scaling, or a smaller C.",)

        def score_block(block: Block) -> Array:
            return score(scaling(block.spectra, dtype))

        return Model(score_block, {**self.settings, **(settings or {})}, diagnostics, self.notes + notes)


class KernelDetector(Detector):
    width: ClassVar[float] = 0.5  # the automatic σ, in median distances between training spectra
    object_rule = ObjectRule(height=16)

    kernel: KernelChoice = "rbf"
    sigma: Sigma = None
    degree: Degree = 2
    scaling: ScalingChoice = "whiten"
    max_samples: SampleLimit = None

    def sample_limit(self) -> int:
        return self.max_samples or 1000

    def uses(self, parameter: str) -> bool:
        return {"sigma": "rbf", "degree": "polynomial"}.get(parameter, self.kernel) == self.kernel

    def _space(self, training: Training, sample: Sample | None = None, band_share: float = 1) -> KernelSpace:
        sample = sample or training.background(self.sample_limit())
        count, bands = sample.pool.shape
        scaling, spectra, distance = training.memory.recall(
            "scaled", (sample, self.scaling, self.kernel), lambda: self._scaled(sample)
        )
        settings: dict[str, Any] = {"max_samples": len(spectra)}
        kernel: Kernel = Linear() if self.kernel == "linear" else Polynomial(self.degree)
        if self.kernel == "rbf":
            settings["sigma"] = self._sigma(band_share**0.5 * distance)
            kernel = Rbf(settings["sigma"])
        notes = (shrinkage_note(count, bands),) if self.scaling == "whiten" and count <= bands else ()
        return KernelSpace(kernel, scaling, spectra, sample, settings, notes, training.work)

    def _scaled(self, sample: Sample) -> tuple[Scaling, Array, float]:
        """The scaling, the spectra under it, and the median distance between them."""
        if not np.ptp(sample.pool, axis=0).any():
            raise InputError(NO_VARIETY)
        scaling = Scaling.learn(self.scaling, sample.pool)
        if self.scaling == "none" and self.kernel == "polynomial":
            scaling = Scaling(np.zeros_like(scaling.origin))  # the one kernel that depends on the origin
        spectra = scaling(sample.spectra)
        return scaling, spectra, median_distance(spectra)

    def _sigma(self, distance: float) -> float:
        if self.sigma is None:
            return self.width * distance
        if not 1e-4 < self.sigma / distance < 1e4:
            fault = (
                "large that every spectrum looks the same"
                if self.sigma > distance
                else "small that no two spectra are alike"
            )
            raise InputError(
                f"σ is so {fault}; try about {self.width * distance:.3g}, or leave it automatic."
            )
        return self.sigma

    def _refuse_beyond(self, limit: int, training: Training) -> None:
        if (count := min(training.count, self.sample_limit())) > limit:
            raise InputError(
                f"{self.title} needs the whole Gram matrix, which limits it to {limit:,} training pixels, "
                f"not {count:,}; lower max_samples, or use SVDD."
            )
