"""Moving spectra from one set of wavelengths to a sensor's bands."""

import math

import numpy as np

from hsiviewer.algorithms.arrays import Array

SMALLEST_WIDTH = 1e-3  # nm
SAME = 0.01  # nm; wavelengths this close are one band, written with fewer digits
SIGMAS_IN_FWHM = math.sqrt(8 * math.log(2))
# Where the air leaves a field spectrometer too little sunlight to measure, in nm.
WATER_BANDS = ((1330, 1480), (1770, 1990), (2330, 2600))
NOISY = 0.02  # the roughness, as a share of a spectrum's level, at which its samples are given up
FIELD_SPACING = 5.0  # nm; in a coarser spectrum, noise cannot be told from real features


def resample(
    spectra: Array, centres: Array, widths: Array | None, wanted: Array, wanted_widths: Array | None
) -> Array:
    """Returns (n, len(wanted)) spectra, with NaN in the bands that they do not cover.

    A spectrum is taken as straight between its samples, and averaged under a Gaussian that brings its own
    resolution to that of the wanted band. Widths are FWHM in nm, and default to the spacing of the bands.
    """
    if same_wavelengths(centres, wanted):
        return spectra.copy()
    centres, first = np.unique(centres, return_index=True)
    spectra = spectra[:, first]
    spacing = spacings(centres)
    nearest = np.abs(wanted[:, None] - centres).argmin(axis=1)
    own_widths = (spacing if widths is None else widths[first])[nearest]
    if wanted_widths is None:
        wanted_widths = spacings(wanted) if len(wanted) > 1 else own_widths
    blur = np.sqrt((wanted_widths**2 - own_widths**2).clip(SMALLEST_WIDTH**2)) / SIGMAS_IN_FWHM
    weights = _weights(centres, wanted, blur).T

    known = np.isfinite(spectra)
    shares = known @ weights
    outside = (wanted < centres[0]) | (wanted > centres[-1])
    reach = np.where(outside, spacing[nearest] / 2, np.maximum(2 * spacing[nearest], wanted_widths / 2))
    covered = (shares > 0.5) & (np.abs(wanted - centres[nearest]) <= reach)
    sums = np.where(known, spectra, 0) @ weights
    return np.asarray(np.divide(sums, shares, out=np.full(sums.shape, np.nan), where=covered))


def same_wavelengths(first: Array, second: Array) -> bool:
    return len(first) == len(second) and bool(np.abs(first - second).max() <= SAME)


def _weights(centres: Array, wanted: Array, sigmas: Array) -> Array:
    """Returns each sample's exact share in the Gaussian mean of the line through all of them."""
    from scipy.special import ndtr

    z = (wanted[:, None] - centres) / sigmas[:, None]
    # The Gaussian mean of a ramp that starts at each sample. Two of them make one step of the line.
    ramps = sigmas[:, None] * (z * ndtr(z) + np.exp(-(z**2) / 2) / math.sqrt(2 * math.pi))
    steps = -np.diff(ramps, axis=1) / np.diff(centres)
    return np.asarray(-np.diff(steps, axis=1, prepend=1, append=0))


def spacings(centres: Array) -> Array:
    """Returns each band's distance from its neighbours, not counting a gap or a step backwards."""
    if len(centres) < 2:
        return np.full(len(centres), SMALLEST_WIDTH)
    steps = np.abs(np.diff(centres))
    before = np.r_[steps[0], steps]
    after = np.r_[steps, steps[-1]]
    nearer = np.minimum(before, after)
    mean = (before + after) / 2
    widths = np.where(mean > 2 * nearer, nearer, mean)
    in_order = np.abs(np.sign(np.diff(centres)).sum()) >= len(steps) / 2
    if not in_order and len(distinct := np.unique(centres)) > 1:
        widths = np.interp(centres, distinct, spacings(distinct))
    return np.asarray(np.maximum(widths, SMALLEST_WIDTH))


def without_water_noise(spectra: Array, centres: Array) -> Array:
    """Returns the spectra with NaN where a water band is noise. A laboratory spectrum stays whole."""
    from scipy.ndimage import maximum_filter1d, uniform_filter1d

    wet = np.any([(centres >= low) & (centres <= high) for low, high in WATER_BANDS], axis=0)
    wet &= spacings(centres) <= FIELD_SPACING
    if not wet.any() or wet.all():
        return spectra
    known = np.isfinite(spectra[:, ~wet])
    levels = np.where(known, np.abs(spectra[:, ~wet]), 0).sum(axis=1) / known.sum(axis=1).clip(1)
    bends = np.nan_to_num(np.abs(np.diff(spectra, 2, axis=1, prepend=np.nan, append=np.nan)))
    limits = NOISY * levels[:, None]
    # Capped, so that one step between two detectors does not count as noise.
    noisy = uniform_filter1d(np.minimum(bends, 3 * limits), 11, axis=1) > limits
    return np.where(maximum_filter1d(noisy, 11, axis=1) & wet, np.nan, spectra)
