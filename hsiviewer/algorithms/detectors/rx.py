"""Reed and Yu, "Adaptive Multiple-Band CFAR Detection of an Optical Pattern with Unknown Spectral
Distribution" (1990)."""

import math
from typing import Annotated

import numpy as np
from pydantic import Field

from hsiviewer.algorithms.arrays import Array
from hsiviewer.algorithms.detectors.base import LIGHT_BLOCK_PIXELS, Block, Detector, Model, Training
from hsiviewer.algorithms.detectors.parameters import Slider
from hsiviewer.algorithms.diagnostics import Diagnostics
from hsiviewer.algorithms.statistics import Mahalanobis


class Rx(Detector):
    """(x−μ)ᵀΣ⁻¹(x−μ) over every background pixel, with N−1 in Σ.

    For larger targets, x−μ is first correlated with a flat square pattern of unit norm.
    """

    name = "rx"
    title = "RX"
    advice = "This is the classic baseline. It is fast, and suits a background of one kind of ground."

    target_size: Annotated[
        int,
        Field(
            ge=1,
            le=25,
            title="Target size",
            description="The width in pixels of the objects sought. Above 1, faint wide objects stand out.",
        ),
        Slider(1, 15, log=False),
    ] = 1

    def fit(self, training: Training) -> Model:
        moments = training.moments()
        distance = Mahalanobis(moments)
        variances = np.linalg.eigvalsh(moments.covariance)[::-1].clip(0)

        def score(block: Block) -> Array:
            if self.target_size == 1:
                return distance(block.spectra)
            return distance.of_deviation(self._matched(distance.deviation(block.values), block))

        diagnostics = Diagnostics(
            moments.count,
            eigenvalues=variances / variances[0],
            eigenvalues_kept=distance.rank,
            degrees_of_freedom=distance.rank,
        )
        notes = (distance.note,) if distance.note else ()
        return Model(score, {}, diagnostics, notes, self.target_size // 2, LIGHT_BLOCK_PIXELS)

    def _matched(self, deviation: Array, block: Block) -> Array:
        """The pattern keeps unit norm where edges or no-data cut it short."""
        from scipy.ndimage import uniform_filter

        size = self.target_size
        deviation[~block.valid] = 0
        means = uniform_filter(deviation, (size, size, 1), mode="constant")[block.core][block.wanted]
        cover = uniform_filter(block.valid.astype(means.dtype), size, mode="constant")[block.core][
            block.wanted
        ]
        return np.asarray(means * (size / np.sqrt(cover))[:, None])

    def fold_count(self, pixels: int, bands: int) -> int:
        """Near N = bands the scores change fast with N, so each fold must give up few pixels."""
        return (
            int(np.clip(math.ceil(4 * pixels / (pixels - bands)), 4, 40))
            if bands < pixels < 10 * bands
            else 4
        )
