"""Naming the material in a pixel from a library, or finding that none fits."""

from typing import NamedTuple

import numpy as np

from hsiviewer.algorithms.arrays import Array, squared_norms
from hsiviewer.algorithms.matching import Targets, angles
from hsiviewer.algorithms.statistics import WHITENING_RIDGE, Mahalanobis, Moments

MOST_MATCHES = 3
LEAST_FIT = 0.75  # the whitened cosine, once the ground beneath is taken out
RUNNER_UP = 2.0  # another material is named too if it leaves at most this much more unexplained
SAME_SHAPE = 3.0  # degrees
STANDS_OUT = 4.0  # times the background's own squared distance
SHORTLIST = 40  # materials that are fitted on exactly their own bands


class Match(NamedTuple):
    """A library material that fits a pixel."""

    name: str
    angle: float  # degrees between the two spectra
    spectrum: Array  # the material, mixed with the ground as it best fits the pixel
    fit: float = 1.0  # from 0 to 1: how well it explains what sets the pixel apart
    fill: float | None = None  # the share of the pixel that it fills, if the units are known


def identify(
    spectrum: Array, ground: Array, background: Moments, materials: Targets, scaled: bool
) -> list[Match]:
    """Returns the materials that fit the pixel, best first. There may be none.

    The pixel is modelled as a·material + b·ground, where `ground` is the spectrum around it. The fit is
    judged after whitening by the `background`, which discounts the ways in which the ground itself varies.
    `scaled` says whether the materials are in the pixel's units, so that a is the share that they fill.
    """
    ridged = background.ridged(WHITENING_RIDGE)
    shortlist = _shortlist(spectrum, ground, ridged, materials.spectra)
    chosen = Targets(tuple(materials.names[place] for place in shortlist), materials.spectra[shortlist])
    found = []
    for places, bands in chosen.groups():
        whitening = Mahalanobis(ridged.of_bands(bands)).whitening
        targets = chosen.spectra[np.ix_(places, bands)]
        fits, shares, rests = _unmixed(
            spectrum[bands] @ whitening, ground[bands] @ whitening, targets @ whitening
        )
        apart = angles(targets, spectrum[None, bands])[:, 0]
        usual = np.trace(whitening.T @ background.of_bands(bands).covariance @ whitening)
        ordinary = squared_norms((spectrum - background.mean)[bands] @ whitening) < STANDS_OUT * usual
        nearer = apart < angles(ground[None, bands], spectrum[None, bands])[0, 0]
        for index, place in enumerate(places):
            material = chosen.spectra[place]
            # Whitening hides a material that is itself common in the scene, so its plain shape decides.
            if apart[index] < SAME_SHAPE and ordinary and (nearer[index] or fits[index] < LEAST_FIT):
                brightness = spectrum[bands] @ targets[index] / squared_norms(targets[index])
                fit = 1 - (1 - LEAST_FIT) * apart[index] / SAME_SHAPE
                match = Match(chosen.names[place], float(apart[index]), brightness * material, float(fit))
            else:
                mixture = shares[index] * material + rests[index] * ground
                fill = float(min(shares[index], 1)) if scaled else None
                match = Match(chosen.names[place], float(apart[index]), mixture, float(fits[index]), fill)
            found.append(match)
    found.sort(key=lambda match: -match.fit)
    least = max(LEAST_FIT, 1 - RUNNER_UP * (1.01 - found[0].fit))
    return [match for match in found[:MOST_MATCHES] if match.fit >= least]


def _shortlist(spectrum: Array, ground: Array, background: Moments, materials: Array) -> Array:
    """Returns the places of the likeliest materials. For this first look, gaps in a spectrum are bridged."""
    if len(materials) <= SHORTLIST:
        return np.arange(len(materials))
    bands = np.arange(len(spectrum))
    bridged = np.array(
        [np.interp(bands, bands[np.isfinite(row)], row[np.isfinite(row)]) for row in materials]
    )
    whitening = Mahalanobis(background).whitening
    fits = _unmixed(spectrum @ whitening, ground @ whitening, bridged @ whitening)[0]
    shared = np.where(np.isfinite(materials), spectrum, 0)
    cosines = np.nansum(materials * shared, axis=1) / np.sqrt(
        squared_norms(shared) * np.nansum(materials**2, axis=1) + np.finfo(float).tiny
    )
    return np.union1d(np.argsort(-fits)[: SHORTLIST // 2], np.argsort(-cosines)[: SHORTLIST // 2])


def _unmixed(pixel: Array, ground: Array, materials: Array) -> tuple[Array, Array, Array]:
    """Fits pixel = a·material + b·ground. Returns the cosine beyond the ground, a and b for each material."""
    tiny = np.finfo(float).tiny
    towards = ground / (squared_norms(ground) + tiny)
    own = pixel - (pixel @ towards) * ground
    theirs = materials - np.outer(materials @ towards, ground)
    products = theirs @ own
    fits = products / np.sqrt(squared_norms(own) * squared_norms(theirs) + tiny)
    shares = products / (squared_norms(theirs) + tiny)
    return fits.clip(0, 1), shares, pixel @ towards - shares * (materials @ towards)
