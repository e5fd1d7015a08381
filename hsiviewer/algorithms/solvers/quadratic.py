"""The one quadratic solver, behind SVDD, SKAD, OSKLAD and the SVM.

It minimizes ½xᵀKx + pᵀx inside a box while keeping Σx as it starts. Each round hands a small
working set to qpsolvers and fetches only the columns of K that moved, so memory is linear in N.
"""

from dataclasses import dataclass

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.algorithms.solvers.gram import Gram
from hsiviewer.work import Work

VIOLATORS = 32  # taken from each side in a round
WORKING_SET = 160
MOST_AT_ONCE = 1500
MOST_ROUNDS = 20_000
PATIENCE = 30


@dataclass(frozen=True)
class Optimum:
    x: Array
    gradient: Array
    free: Array  # indexes strictly inside the box
    multiplier: float  # the gradient's common value on them
    residual: float  # the largest violation of the KKT conditions, relative to the problem's scale


def minimize(
    gram: Gram,
    linear: Array,
    lower: Array,
    upper: Array,
    start: Array,
    work: Work,
    scale: float,
    tolerance: float = 1e-6,
) -> Optimum:
    """Solve from a feasible `start`, until the KKT conditions hold to `tolerance` of `scale`."""
    x = start.copy()
    used = np.flatnonzero(x)
    gradient = linear + gram.times(used, x[used])
    last_moved = np.zeros(len(x))
    objective = np.inf
    for round_number in range(1, MOST_ROUNDS + 1):
        work.check()
        rising = np.where(x < upper, gradient, np.inf)
        falling = np.where(x > lower, gradient, -np.inf)
        violation = max(0.0, falling.max() - rising.min())
        if violation <= tolerance * scale:
            break
        if round_number % PATIENCE == 0:  # near a flat optimum, rounds can go on without gain
            objective, before = x @ (gradient + linear) / 2, objective
            if before - objective < 0.01 * tolerance * scale * np.abs(x).sum():
                break
        crowded = WORKING_SET - 2 * VIOLATORS < np.count_nonzero(rising == falling) <= MOST_AT_ONCE
        all_at_once = crowded and round_number % 3 == 1
        chosen = _unsettled(rising, falling) if all_at_once else _working_set(rising, falling, last_moved)
        below = lower[chosen] - x[chosen]
        above = upper[chosen] - x[chosen]
        solve = _newton_step if all_at_once else best_step
        step = solve(gram.block(chosen, chosen), gradient[chosen], below, above)
        moved = np.flatnonzero(step)
        if not len(moved) and not all_at_once:
            break  # rounding error is all that is left
        gradient += gram.times(chosen[moved], step[moved])
        inside = np.where(step == above, upper[chosen], x[chosen] + step)
        x[chosen] = np.where(step == below, lower[chosen], inside)
        last_moved[chosen[moved]] = round_number
    free = np.flatnonzero((x > lower) & (x < upper))
    ends = np.array([gradient[x > lower].max(initial=-np.inf), gradient[x < upper].min(initial=np.inf)])
    multiplier = gradient[free].mean() if len(free) else ends[np.isfinite(ends)].mean()
    return Optimum(x, gradient, free, float(multiplier), float(violation / scale))


def _working_set(rising: Array, falling: Array, last_moved: Array) -> Array:
    """The worst violators on each side, then the free variables, which must move along with them."""
    up = np.argsort(rising)[:VIOLATORS]
    down = np.argsort(-falling)[:VIOLATORS]
    violators = np.union1d(up[rising[up] < falling.max()], down[falling[down] > rising.min()])
    free = np.setdiff1d(np.flatnonzero(rising == falling), violators)
    recent = free[np.argsort(-last_moved[free], kind="stable")]
    return np.concatenate([violators, recent[: WORKING_SET - len(violators)]])


def _unsettled(rising: Array, falling: Array) -> Array:
    """The free variables, then those that press hardest to leave a bound."""
    free = rising == falling
    level = np.median(rising[free])
    pressure = np.where(free, np.inf, np.maximum(level - rising, falling - level))
    return np.argsort(-pressure, kind="stable")[: min(MOST_AT_ONCE, np.count_nonzero(pressure > 0))]


def _newton_step(hessian: Array, gradient: Array, below: Array, above: Array) -> Array:
    """Move more free variables than a working set holds; small sets would zigzag among them.

    Whatever overshoots is pinned to its bound. The step is zero unless it lowers the objective.
    """
    step = np.zeros(len(gradient))
    loose = np.arange(len(gradient))
    hessian, gradient = _on_the_plane(hessian, gradient)
    curvature = np.trace(hessian) / len(hessian) + 1e-300
    while len(loose) > 1:
        step[loose] = 0
        system = hessian[np.ix_(loose, loose)] + curvature / len(loose)
        system[np.diag_indices_from(system)] += 1e-10 * curvature
        sides = np.column_stack([-(gradient + hessian @ step)[loose], np.ones(len(loose))])
        descent, balance = np.linalg.solve(system, sides).T
        step[loose] = descent - balance * (descent.sum() + step.sum()) / balance.sum()
        step[loose] -= step.sum() / len(loose)  # rounding error must not leak into Σx
        inside = (step[loose] >= below[loose]) & (step[loose] <= above[loose])
        if inside.all():
            return step * (gradient @ step + step @ hessian @ step / 2 < 0)
        step = step.clip(below, above)
        loose = loose[inside]
    return np.zeros(len(gradient))


def best_step(hessian: Array, gradient: Array, below: Array, above: Array) -> Array:
    """Minimize ½sᵀHs + gᵀs with Σs = 0 and below ≤ s ≤ above. A bound that is met is met exactly."""
    import qpsolvers

    hessian, gradient = _on_the_plane(hessian, gradient)
    size = len(gradient)
    slope = np.abs(gradient).max()
    if slope == 0:
        return np.zeros(size)
    # The solver's tolerances are absolute, so pose the problem in units of a typical step.
    curvature = max(np.trace(hessian) / size, 1e-6 * slope / (above - below).max())
    unit = slope / curvature
    for ridge in (1e-8, 1e-5, 1e-2):  # repeated spectra make H singular; a ridge only shortens the step
        problem = qpsolvers.Problem(
            hessian / curvature + 1 / size + ridge * np.eye(size),
            gradient / slope,
            A=np.ones((1, size)),
            b=np.zeros(1),
            lb=below / unit,
            ub=above / unit,
        )
        solution = qpsolvers.solve_problem(problem, solver="daqp", primal_tol=1e-9, eps_prox=0)
        if solution.found:
            return _snapped(solution.x * unit, solution.z_box, below, above)
    return np.zeros(size)


def _on_the_plane(hessian: Array, gradient: Array) -> tuple[Array, Array]:
    """Steps sum to zero, so centring changes nothing but the conditioning."""
    hessian = hessian - hessian.mean(axis=0)
    hessian -= hessian.mean(axis=1, keepdims=True)
    return hessian, gradient - gradient.mean()


def _snapped(step: Array, multipliers: Array, below: Array, above: Array) -> Array:
    """Put active variables exactly on their bounds, and let the roomiest one keep the sum at zero."""
    hair = 1e-12 * np.abs(step).max()
    step = np.where((multipliers < 0) | (step < below + hair), below, step)
    step = np.where((multipliers > 0) | (step > above - hair), above, step)
    room = np.minimum(step - below, above - step)
    if room.max() > abs(step.sum()):
        step[room.argmax()] -= step.sum()
    return step
