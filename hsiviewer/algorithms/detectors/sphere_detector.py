"""What SVDD, SKAD and OSKLAD share: C, and the sphere that it bounds."""

from collections.abc import Callable, Mapping
from typing import Any, Self

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.algorithms.detectors.base import Model
from hsiviewer.algorithms.detectors.kernel_detector import KernelDetector, KernelSpace
from hsiviewer.algorithms.detectors.parameters import SphereBound
from hsiviewer.algorithms.kernels import Rbf
from hsiviewer.algorithms.solvers.kernel_weights import LearntWeights
from hsiviewer.algorithms.solvers.sphere import Sphere
from hsiviewer.errors import InputError

OUTSIDE_SHARE = 0.05  # of the training pixels, when C is automatic
ON_SURFACE = 3e-5  # of R²: the rounding error of a float32 score


class SphereDetector(KernelDetector):
    """A detector that encloses the background in a sphere."""

    C: SphereBound = None

    def _bound(self, count: int) -> float:
        if self.C is None:
            return 1 / (OUTSIDE_SHARE * count)
        if self.C * count < 1 - 1e-9:
            least = np.format_float_positional(
                _rounded_up(1 / count), precision=3, fractional=False, trim="-"
            )
            raise InputError(
                f"C = {self.C:g} is infeasible with {count:,} training pixels; "
                f"raise it to at least {least}, or leave it automatic."
            )
        return max(self.C, 1 / count)

    def for_fold(self, pixels: int, fold_pixels: int) -> Self:
        """Keep the share that may lie outside, and with it feasibility."""
        if self.C is None:
            return self
        limit = self.sample_limit()
        return self.model_copy(update={"C": self.C * min(pixels, limit) / min(fold_pixels, limit)})

    def remark(self, parameter: str, settings: Mapping[str, Any]) -> str:
        if parameter != "C":
            return ""
        if self.C is not None and self.C >= 1:
            return "Hard sphere: no training pixel lies outside."
        count = settings.get("max_samples", self.sample_limit())
        share = OUTSIDE_SHARE if self.C is None else 1 / (count * self.C)
        return f"Up to {100 * share:.3g}% of training pixels lie outside." if share <= 1 + 1e-9 else ""


def sphere_model(
    space: KernelSpace,
    sphere: Sphere,
    score: Callable[[Array], Array],
    dtype: Any,
    settings: Mapping[str, Any],
    **more: Any,
) -> Model:
    radius = sphere.radius_squared

    def exact_on_surface(spectra: Array) -> Array:
        # Support vectors lie on the surface. Rounding error must not put half of them outside.
        scores = score(spectra)
        return np.where(np.abs(scores - radius) < ON_SURFACE * radius, radius, scores)

    findings: dict[str, Any] = {
        "support_pixels": space.sample.pixels[sphere.support],
        "kkt_residual": sphere.residual,
        "boundary": radius,
    }
    if isinstance(space.kernel, Rbf):  # far from the background, only k(x,x) and the centre's norm remain
        findings["reach"] = 1 + sphere.centre_norm
    return space.model(exact_on_surface, dtype, settings, **(findings | more))


def search_findings(learnt: LearntWeights, gap: float) -> dict[str, Any]:
    reached = learnt.convergence[-1].gap
    notes = (f"The fit stopped at a gap of {reached:.2g}, short of {gap:g}.",) if reached > gap else ()
    return {"convergence": learnt.convergence, "notes": notes}


def checked_budget(budget: int | None, features: int, noun: str) -> int:
    if budget is not None and budget > features:
        raise InputError(
            f"B = {budget} is more than the {features} {noun} in use; lower it, or leave it automatic."
        )
    return budget or max(1, features // 2)


def _rounded_up(value: float) -> float:
    """To three digits, so that the figure in a message is itself allowed."""
    unit = 10 ** (np.floor(np.log10(value)) - 2)
    return float(np.ceil(value / unit - 1e-9) * unit)
