"""Naming the material in a pixel from a library, or finding that none fits."""

from typing import NamedTuple

import numpy as np

from hsiviewer.algorithms.arrays import Array, squared_norms
from hsiviewer.algorithms.matching import Targets, angles
from hsiviewer.algorithms.statistics import WHITENING_RIDGE, Mahalanobis, Moments

MOST_MATCHES = 3
LEAST_FIT = 0.9  # the whitened cosine, once the ground beneath is taken out
RUNNER_UP = 0.02  # another material is named too if its fit is this near the best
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
    grounds = [ground, background.mean]  # inside a wide object, the surroundings are the object itself
    shortlist = _shortlist(spectrum, grounds, ridged, materials.spectra)
    chosen = Targets(tuple(materials.names[place] for place in shortlist), materials.spectra[shortlist])
    found = []
    for places, bands in chosen.groups():
        whitening = Mahalanobis(ridged.of_bands(bands)).whitening
        usual = np.sum(whitening * (background.of_bands(bands).covariance @ whitening))
        ordinary = squared_norms((spectrum - background.mean)[bands] @ whitening) < STANDS_OUT * usual
        for place in places:
            name = chosen.names[place]
            material = chosen.spectra[place]
            fits = [_as_part(name, material, spectrum, beneath, bands, whitening) for beneath in grounds]
            if ordinary:  # whitening hides a material that is common in the scene, so its shape decides
                fits.append(_as_whole(name, material, spectrum, bands))
            found.append(max(fits, key=lambda match: match.fit))
    found.sort(key=lambda match: -match.fit)
    least = max(LEAST_FIT, found[0].fit - RUNNER_UP)
    return [
        match if scaled else match._replace(fill=None) for match in found[:MOST_MATCHES] if match.fit >= least
    ]


def _as_part(
    name: str, material: Array, spectrum: Array, ground: Array, bands: Array, whitening: Array
) -> Match:
    whitened = np.array([spectrum, ground, material])[:, bands] @ whitening
    fit, share, rest = (found.item() for found in _unmixed(whitened[0], whitened[1], whitened[2:]))
    angle = angles(material[None, bands], spectrum[None, bands]).item()
    return Match(name, angle, share * material + rest * ground, fit, min(share, 1))


def _as_whole(name: str, material: Array, spectrum: Array, bands: Array) -> Match:
    angle = angles(material[None, bands], spectrum[None, bands]).item()
    brightness = spectrum[bands] @ material[bands] / (squared_norms(material[bands]) or 1)
    return Match(name, angle, brightness * material, 1 - (1 - LEAST_FIT) * angle / SAME_SHAPE)


def _shortlist(spectrum: Array, grounds: list[Array], background: Moments, materials: Array) -> Array:
    """Returns the places of the likeliest materials. For this first look, gaps in a spectrum are bridged."""
    if len(materials) <= SHORTLIST:
        return np.arange(len(materials))
    bands = np.arange(len(spectrum))
    bridged = np.array(
        [np.interp(bands, bands[np.isfinite(row)], row[np.isfinite(row)]) for row in materials]
    )
    whitening = Mahalanobis(background).whitening
    whitened = bridged @ whitening
    fits = np.max(
        [_unmixed(spectrum @ whitening, ground @ whitening, whitened)[0] for ground in grounds], axis=0
    )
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
