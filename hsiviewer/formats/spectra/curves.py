"""Spectra as one file holds them, before they are put on a library's common wavelengths."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np

from hsiviewer.algorithms.arrays import Array

Quantity = Literal["reflectance", "radiance", ""]  # the last is for a file that does not say

RADIANCE = re.compile(
    r"radian|\brad\b|watt|flick|(?<![a-z])[munµμ]?w\s*[/·*.\s(]\s*\(?\s*(c?m|sr)", re.IGNORECASE
)
REFLECTANCE = re.compile(r"refle[ck]|\brefl?\b|albedo", re.IGNORECASE)
PERCENT = re.compile(r"%|percent", re.IGNORECASE)
FULL_SCALES = {
    1: 2.0,
    100: 150.0,
    10_000: 20_000.0,
}  # the value of 100% reflectance, and the most that occurs


@dataclass(frozen=True, eq=False)
class Curves:
    """Spectra that share their wavelengths. If they are known to be reflectance, they run from 0 to 1."""

    names: list[str]
    wavelengths: Array | None  # nm, in the order of the file
    values: Array  # (n, samples), with NaN for no-data
    quantity: Quantity = ""
    widths: Array | None = None  # FWHM in nm


def quantity_in(units: str) -> Quantity:
    """Returns what a description of units names, such as "W/m2/sr/nm" or "Reflectance (percent)"."""
    if REFLECTANCE.search(units):
        return "reflectance"
    return "radiance" if RADIANCE.search(units) else ""


def level_of(values: Array) -> float:
    """Returns how high the brightest of these (n, samples) spectra runs, ignoring spikes."""
    ordered = np.sort(values, axis=1)  # NaN goes last
    places = 0.9 * (np.isfinite(values).sum(axis=1) - 1).clip(0)
    level = np.fmax.reduce(ordered[np.arange(len(values)), np.ceil(places).astype(int)])
    return float(level if level > 0 else np.fmax.reduce(values, axis=None))  # a lamp is nothing but spikes


def full_scale(level: float) -> int | None:
    """Returns the value of 100% in reflectance that runs this high, or None if no convention does."""
    return next((scale for scale, most in FULL_SCALES.items() if 0 < level <= most), None)
