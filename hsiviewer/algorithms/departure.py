"""How one spectrum departs from the background that is most like it."""

from dataclasses import dataclass

import numpy as np

from hsiviewer.algorithms.arrays import Array, squared_norms

NEIGHBOURS = 60
MOST_DIRECTIONS = 6
SIGNIFICANT = 4.0  # spreads
MOST_RANGES = 3


@dataclass(frozen=True)
class Departure:
    neighbours: Array  # (k, bands), nearest first
    expected: Array  # (bands,): what background like them would be here
    excess: Array  # (bands,): the spectrum less that, in units of the background's own misfit

    def ranges(self) -> list[slice]:
        """The runs of bands that do most to set it apart, strongest first."""
        size = np.abs(self.excess)
        runs = []
        for side in (self.excess > SIGNIFICANT, self.excess < -SIGNIFICANT):
            side[1:-1] |= side[:-2] & side[2:]  # one quiet band does not split a feature
            for start, stop in runs_of(side).tolist():
                if (peak := size[start:stop].max()) > size.max() / 5:
                    core = start + np.flatnonzero(size[start:stop] > peak / 3)
                    runs.append(slice(core[0], core[-1] + 1))
        return sorted(runs, key=lambda run: -squared_norms(size[run]))[:MOST_RANGES]


def runs_of(mask: Array) -> Array:
    """(start, stop) of each run of true values."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def depart(spectrum: Array, background: Array) -> Departure:
    """Fit the spectrum with the ways in which its neighbours vary, ignoring the bands that will not fit.

    Least squares would smear one absorption feature over every band.
    """
    spread = background.std(axis=0)
    spread[spread == 0] = spread.max() or 1
    # Absolute differences, so that the feature itself has little say in who the neighbours are.
    neighbours = background[np.argsort(np.abs((background - spectrum) / spread).sum(axis=1))[:NEIGHBOURS]]
    mean = neighbours.mean(axis=0)
    others = (neighbours - mean) / spread
    own = (spectrum - mean) / spread
    left, sizes, axes = np.linalg.svd(others, full_matrices=False)
    kept = min(MOST_DIRECTIONS, len(own) // 3, len(others) // 4)
    basis = axes[:kept].T * sizes[:kept] / np.sqrt(len(others))
    misfit = (others - left[:, :kept] * sizes[:kept] @ axes[:kept]).std(axis=0)
    misfit = np.maximum(misfit, max(np.median(misfit) / 2, 1e-6))
    fitted = np.zeros(len(own))
    for _ in range(30):
        weights = 1 / (misfit**2 + ((own - fitted) / 2) ** 2)
        weighted = basis.T * weights
        fitted = basis @ np.linalg.solve(weighted @ basis + np.eye(kept) / 4, weighted @ own)
    return Departure(neighbours, mean + fitted * spread, (own - fitted) / misfit)
