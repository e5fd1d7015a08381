"""Comparing pixels with known spectra."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from hsiviewer.algorithms.arrays import Array, squared_norms
from hsiviewer.algorithms.objects import first_joined
from hsiviewer.algorithms.statistics import Mahalanobis

SHARED_BANDS = 0.9  # spectra are compared on the bands that they share, if that keeps this much of each

Comparison = Callable[[Array], Array]  # (n, bands) spectra to (targets, n) likenesses


@dataclass(frozen=True, eq=False)
class Targets:
    """The spectra to search for, in the bands and the units of the pixels."""

    names: tuple[str, ...]
    spectra: Array  # (n, bands), with NaN in the bands that a spectrum does not cover
    from_image: bool = False  # whether they are examples of objects, and not materials from a library
    notes: tuple[str, ...] = ()

    def groups(self) -> list[tuple[Array, Array]]:
        """Returns the places of the spectra that cover much the same bands, each group with those bands."""
        known = np.isfinite(self.spectra)
        counts = known.sum(axis=1)
        groups: list[list[int]] = []
        for place in np.argsort(-counts, kind="stable"):
            for group in groups:
                if known[[*group, place]].all(axis=0).sum() >= SHARED_BANDS * counts[group[0]]:
                    group.append(place)
                    break
            else:
                groups.append([place])
        return [(np.array(group), np.flatnonzero(known[group].all(axis=0))) for group in groups]


@dataclass(frozen=True, eq=False)
class Labeller:
    """Tells which target each of some (n, bands) spectra matches best."""

    names: Array
    families: Array  # a number for each target, shared by those that may be one material
    compare: Comparison

    def name(self, spectra: Array) -> Array:
        return self.names[self._best(spectra)]

    def family(self, spectra: Array) -> Array:
        return self.families[self._best(spectra)]

    def _best(self, spectra: Array) -> Array:
        return self.compare(spectra).argmax(axis=0) if len(self.names) > 1 else np.zeros(len(spectra), int)


def families(targets: Targets, compare: Comparison, alike: float) -> Array:
    """Numbers the targets so that those which match each other better than `alike` share a number."""
    if targets.from_image or len(targets.names) == 1:  # an example may be any part of an object
        return np.zeros(len(targets.names), int)
    known = np.isfinite(targets.spectra)
    usual = np.nansum(targets.spectra, axis=0) / known.sum(axis=0).clip(1)
    links = np.array(np.nonzero(compare(np.where(known, targets.spectra, usual)) > alike))
    return first_joined(len(targets.names), links)


def by_group(targets: Targets, prepare: Callable[[Array, Array], Comparison]) -> Comparison:
    """Returns a comparison with each target on its own bands. `prepare` gets spectra and their bands."""
    groups = targets.groups()
    parts = [(bands, prepare(targets.spectra[np.ix_(places, bands)], bands)) for places, bands in groups]
    order = np.argsort(np.concatenate([places for places, _ in groups]))

    def compare(spectra: Array) -> Array:
        found = [
            part(spectra if len(bands) == spectra.shape[1] else spectra[:, bands]) for bands, part in parts
        ]
        return np.asarray(np.concatenate(found)[order])

    return compare


class WhitenedTargets:
    """Compares pixels with targets once the background's mean is removed and its covariance is whitened."""

    def __init__(self, background: Mahalanobis, targets: Array) -> None:
        self._background = background
        whitened = (targets - background.mean) @ background.whitening
        lengths = np.sqrt(squared_norms(whitened))[:, None]
        self.lengths = np.where(lengths > 0, lengths, np.inf).astype(np.float32)  # (targets, 1)
        # Carried back through the whitening, a target costs one dot product a pixel.
        self._filters = (whitened / self.lengths) @ background.whitening.T

    def abundances(self, spectra: Array) -> Array:
        """Returns the matched filter: 0 at the background's mean, and 1 at the target."""
        return self._along(self._background.deviation(spectra)) / self.lengths

    def cosines(self, spectra: Array) -> Array:
        return self.cosines_and_abundances(spectra)[0]

    def cosines_and_abundances(self, spectra: Array) -> tuple[Array, Array]:
        deviation = self._background.deviation(spectra)
        along = self._along(deviation)
        with np.errstate(all="ignore"):
            cosines = along / np.sqrt(self._background.of_deviation(deviation))
        cosines[~np.isfinite(cosines)] = 0
        return cosines.clip(-1, 1), along / self.lengths

    def _along(self, deviation: Array) -> Array:
        return np.asarray(self._filters.astype(deviation.dtype) @ deviation.T)


def angles(targets: Array, spectra: Array) -> Array:
    """Returns the (targets, n) angles in degrees. A spectrum of zeros is at right angles to everything."""
    spectra = spectra.astype(np.float64)  # small angles need the digits
    lengths = np.sqrt(np.outer(squared_norms(targets), squared_norms(spectra)))
    cosines = np.divide(targets @ spectra.T, lengths, out=np.zeros_like(lengths), where=lengths > 0)
    return np.asarray(np.degrees(np.arccos(cosines.clip(-1, 1))))
