"""The linear map that a kernel detector applies to spectra first, learnt from the background."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import DTypeLike

from hsiviewer.algorithms.arrays import Array, centred
from hsiviewer.algorithms.statistics import Moments

ScalingName = Literal["none", "standardize", "whiten"]


@dataclass(frozen=True, eq=False)
class Scaling:
    origin: Array
    factor: Array | None = None  # one a band, or a matrix

    @classmethod
    def learn(cls, name: ScalingName, background: Array) -> "Scaling":
        if name == "none":
            return cls(background.mean(axis=0))
        moments = Moments.of(background)
        return cls(moments.mean, 1 / moments.deviations if name == "standardize" else moments.whitening())

    def __call__(self, spectra: Array, dtype: DTypeLike = np.float64) -> Array:
        values = centred(spectra, self.origin, dtype)
        if self.factor is None:
            return values
        factor = self.factor.astype(dtype, copy=False)
        if factor.ndim == 1:
            return np.asarray(np.multiply(values, factor, out=values))
        return np.asarray((factor.T @ values.T).T)  # band by band, so that a subset is quick to pick
