"""The SKAD solver: the mixture of candidate kernels whose enclosing sphere is smallest.

J(w) = max_α Σ_j w_j c_j(α) is convex in the kernel weights w. Its gradient is c(α), and its Hessian
follows from how α shifts among the pixels on the sphere's surface, so damped Newton steps apply.
"""

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.algorithms.diagnostics import Bounds
from hsiviewer.algorithms.solvers.gram import Gram, RidgedGram
from hsiviewer.algorithms.solvers.quadratic import MOST_AT_ONCE, best_step
from hsiviewer.algorithms.solvers.sphere import Sphere, enclose
from hsiviewer.work import Work

MOST_ROUNDS = 300


class KernelFamily(Protocol):
    """M base kernels on the same training spectra."""

    size: int

    def gram(self, weights: Array) -> Gram:
        """Σ_j weights[j]·K_j."""

    def spreads(self, sphere: Sphere, pixels: Array) -> tuple[Array, Array]:
        """c_j(α) = Σα_i K_j,ii − αᵀK_jα, (M,), and its slopes in these pixels' α, (F, M)."""


@dataclass(frozen=True)
class Mixture:
    """A solved sphere for the weights `shares @ pool`."""

    pool: Array  # (P, M): each candidate is a set of base kernels
    shares: Array  # (P,): μ, on the simplex
    sphere: Sphere
    ridge: float  # on the Gram matrix that `sphere` was solved for
    spreads: Array  # (M,): the gradient of J
    root: Array  # (F, M): rootᵀ·root is the Hessian of J
    damping: float

    @property
    def weights(self) -> Array:
        return np.asarray(self.shares @ self.pool)

    def with_candidates(self, candidates: Array) -> "Mixture":
        """The same mixture, with new candidates in place of those that have no share."""
        active = self.shares > 0
        shares = np.concatenate([self.shares[active], np.zeros(len(candidates))])
        return replace(self, pool=np.vstack([self.pool[active], candidates]), shares=shares)


@dataclass(frozen=True)
class LearntWeights:
    weights: Array
    sphere: Sphere
    convergence: tuple[Bounds, ...]


def heaviest(weights: Array, count: int) -> Array:
    """Returns the weights with all but the greatest few set to zero, and still summing to one."""
    kept = weights.copy()
    kept[np.argsort(-weights, kind="stable")[count:]] = 0
    return np.asarray(kept / kept.sum())


def resume(
    family: KernelFamily, weights: Array, bound: float, last: LearntWeights, work: Work
) -> LearntWeights:
    """Returns the sphere for these weights, solved from that of the last search."""
    alpha = last.sphere.alpha
    start = alpha if alpha.max() <= bound else None
    return replace(last, weights=weights, sphere=enclose(family.gram(weights), bound, work, start))


class WeightSolver:
    """One search, to a relative duality `gap`.

    Where several α tie, J has a kink and its gradient proves nothing. So the search runs with a ridge
    on the Gram matrix, small enough to cost a third of the gap, and the last sphere is solved without.
    """

    def __init__(self, family: KernelFamily, bound: float, gap: float, work: Work) -> None:
        self._family = family
        self._bound = min(bound, 1)
        self._gap = gap
        self._work = work
        self.history: list[Bounds] = []

    def solve(self, prune_to: int) -> LearntWeights:
        """The best convex combination of the base kernels. Pruning leaves at least `prune_to` of them."""
        size = self._family.size
        mixture = self.start(np.eye(size), np.full(size, 1 / size))
        while not self.settled(mixture, mixture.spreads.min()) and (better := self.improve(mixture)):
            mixture = better
        return self._pruned(self.finish(mixture), prune_to)

    def _pruned(self, learnt: LearntWeights, fewest: int) -> LearntWeights:
        """Drops the lighter half of the kernels for as long as that brings the sphere nearer the optimum.

        The search stops while weights that are on their way to zero still remain, and each costs a pass.
        """
        while (count := int(np.count_nonzero(learnt.weights))) > fewest:
            weights = heaviest(learnt.weights, max(count // 2, fewest))
            lighter = resume(self._family, weights, self._bound, learnt, self._work)
            if lighter.sphere.objective >= learnt.sphere.objective:
                break
            last = Bounds(lighter.sphere.objective, learnt.convergence[-1].lower)
            learnt = replace(lighter, convergence=(*learnt.convergence[:-1], last))
        return learnt

    def start(self, pool: Array, shares: Array) -> Mixture:
        sphere = enclose(self._family.gram(shares @ pool), self._bound, self._work)
        return self._smoothed(pool, shares, sphere.alpha, self._ridge_for(sphere.objective), None)

    def settled(self, mixture: Mixture, lower: float) -> bool:
        """Record a round's bounds, report progress, and say whether to stop."""
        lower = max(lower, self.history[-1].lower) if self.history else lower
        self.history.append(Bounds(self._upper(mixture), float(lower)))
        reached = self.history[-1].gap
        self._work.report(float(np.log(np.clip(reached, self._gap, 1)) / np.log(self._gap)))
        return reached <= self._gap or len(self.history) >= MOST_ROUNDS

    def improve(self, mixture: Mixture) -> Mixture | None:
        """One Newton step over the pool, warm-started. None if no step lowers the objective."""
        pool = mixture.pool
        shares = mixture.shares
        damping = mixture.damping
        if mixture.ridge > 1.5 * (ridge := self._ridge_for(self._upper(mixture))):
            mixture = self._smoothed(pool, shares, mixture.sphere.alpha, ridge, damping)
        projected = pool @ mixture.root.T
        curvature = projected @ projected.T
        overlap = pool @ pool.T
        slopes = pool @ mixture.spreads
        for _ in range(20):
            step = best_step(curvature + damping * overlap, slopes, -shares, 1 - shares)
            promised = -(slopes @ step + step @ curvature @ step / 2)
            if promised <= 0:
                break
            trial = (shares + step).clip(0)
            gram = RidgedGram(self._family.gram(trial @ pool), mixture.ridge)
            sphere = enclose(gram, self._bound, self._work, mixture.sphere.alpha)
            kept = (mixture.sphere.objective - sphere.objective) / promised
            damping *= 1 / 3 if kept > 0.7 else 1 if kept > 0.3 else 4
            if kept > 0:
                return Mixture(pool, trial, sphere, mixture.ridge, *self._derivatives(gram, sphere), damping)
        return None

    def finish(self, mixture: Mixture) -> LearntWeights:
        weights = mixture.weights.clip(0, 1)
        sphere = enclose(self._family.gram(weights), self._bound, self._work, mixture.sphere.alpha)
        return LearntWeights(
            weights, sphere, (*self.history[:-1], Bounds(sphere.objective, self.history[-1].lower))
        )

    def _ridge_for(self, objective: float) -> float:
        return max(objective, 0) * self._gap / (3 * self._bound)

    def _upper(self, mixture: Mixture) -> float:
        """The ridge adds ridge·(1 − ‖α‖²) to the objective, and ‖α‖² is at most C."""
        return mixture.sphere.objective - mixture.ridge * (1 - self._bound)

    def _smoothed(
        self, pool: Array, shares: Array, alpha: Array, ridge: float, damping: float | None
    ) -> Mixture:
        gram = RidgedGram(self._family.gram(shares @ pool), ridge)
        sphere = enclose(gram, self._bound, self._work, alpha)
        spreads, root = self._derivatives(gram, sphere)
        return Mixture(pool, shares, sphere, ridge, spreads, root, damping or float(spreads.mean()))

    def _derivatives(self, gram: Gram, sphere: Sphere) -> tuple[Array, Array]:
        # A pixel that is nearly on the surface will join it within a step. Counting it in,
        # stiffened by its distance, cuts the rounds from hundreds to about fifteen.
        slack = np.abs(sphere.distances - sphere.radius_squared)
        count = min(MOST_AT_ONCE, max(len(sphere.on_surface), self._family.size, 32))
        near = np.argsort(slack, kind="stable")[:count]
        spreads, slopes = self._family.spreads(sphere, near)
        stiffness = 2 * gram.block(near, near)
        usual = min(1 / len(near), np.median(sphere.alpha[sphere.support]) / 2)
        ridge = 1e-6 * abs(sphere.objective) + 1e-10 * gram.diagonal.max() + 1e-300
        stiffness[np.diag_indices_from(stiffness)] += slack[near] / usual + ridge
        solved = np.linalg.solve(np.linalg.cholesky(stiffness), np.column_stack([slopes, np.ones(len(near))]))
        root = solved[:, :-1]
        balance = solved[:, -1] / np.linalg.norm(solved[:, -1])
        return spreads, root - np.outer(balance, balance @ root)  # α must keep summing to one
