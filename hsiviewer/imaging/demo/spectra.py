"""Invented reflectance spectra for the demo scene, shaped like the materials that they are named for."""

import numpy as np

from hsiviewer.algorithms.arrays import Array

WAVELENGTHS = np.arange(400.0, 2500.0, 14.0)


def _bump(centre: float, width: float) -> Array:
    return np.asarray(np.exp(-0.5 * ((WAVELENGTHS - centre) / width) ** 2))


def _rise(centre: float, width: float) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh((WAVELENGTHS - centre) / width))


def _plant(visible: float, green: float, infrared: float, moisture: float) -> Array:
    """A green peak, the red edge, and the absorptions of leaf water."""
    leaf = 0.03 + visible * _rise(500, 50) + green * _bump(552, 34) + infrared * _rise(722, 26)
    water = 0.07 * _bump(975, 30) + 0.13 * _bump(1195, 45) + 0.8 * _bump(1450, 65) + 1.4 * _bump(1935, 85)
    return np.asarray(
        leaf
        * np.exp(
            -moisture * (water + 0.45 * _rise(1370, 90) + 0.6 * _rise(1900, 150) + 0.7 * _rise(2400, 110))
        )
    )


def _mineral(blue: float, red: float, infrared: float, clay: float = 0) -> Array:
    base = blue + (red - blue) * _rise(570, 70) + (infrared - red) * _rise(1000, 380)
    return np.asarray(base * (1 - clay * (_bump(2205, 28) + _bump(1415, 35) + 1.5 * _bump(1920, 50))))


def _polymer(colour: Array) -> Array:
    """Hydrocarbons absorb near 1210, 1730 and 2310 nm."""
    bonds = 0.25 * _bump(1210, 22) + 0.5 * _bump(1730, 28) + 0.6 * _bump(2320, 55)
    return np.asarray(colour * (1 - bonds))


GROUND = {
    "grass": _plant(0.06, 0.036, 0.36, 0.8),
    "crop": _plant(0.025, 0.05, 0.50, 1.15),
    "young crop": _plant(0.085, 0.04, 0.33, 0.6),
    "leaves": _plant(0.025, 0.045, 0.38, 1.1),
    "needles": _plant(0.015, 0.034, 0.24, 1.35),
    "reeds": _plant(0.04, 0.03, 0.24, 0.9),
    "stubble": _mineral(0.11, 0.28, 0.42) * (1 - 0.2 * _bump(2100, 70) - 0.3 * _rise(2000, 300)),
    "soil": _mineral(0.04, 0.175, 0.3, 0.16),
    "sand": _mineral(0.11, 0.27, 0.40, 0.08),
    "asphalt": _mineral(0.068, 0.135, 0.17),
    "tile": _mineral(0.06, 0.08, 0.22, 0.1) + 0.17 * _rise(580, 40) - 0.04 * _bump(880, 80),
    "slate": _mineral(0.1, 0.18, 0.2, 0.06),
    "shallows": 0.008 + 0.09 * _bump(535, 105),
    "water": 0.005 + 0.066 * _bump(530, 95),
}
TARGETS = {
    "blue tarpaulin": _polymer(0.05 + 0.25 * _bump(465, 40) + 0.45 * _rise(780, 40) - 0.2 * _rise(1600, 500)),
    "camouflage net": _polymer(0.04 + 0.04 * _bump(545, 45) + 0.36 * _rise(740, 50)),
    "painted steel": _polymer(0.07 + 0.04 * _bump(540, 60) + 0.14 * _rise(1000, 150) + 0.1 * _bump(800, 50)),
    "white plastic": _polymer(0.6 - 0.25 * _rise(1700, 500)),
}


def water_vapour() -> Array:
    """The share of light that the air lets through."""
    return np.asarray(
        np.exp(-0.5 * _bump(940, 20) - 0.5 * _bump(1135, 22) - 7 * _bump(1390, 27) - 9 * _bump(1872, 41))
    )
