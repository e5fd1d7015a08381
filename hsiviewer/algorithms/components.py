"""Linear transforms that order a scene's spectra by variance (PCA) or by signal to noise (MNF)."""

import numpy as np

from hsiviewer.algorithms.arrays import Array

SINGULAR = 1e-10  # of the largest eigenvalue; a smaller one is raised to this


def principal_axes(covariance: Array) -> Array:
    """Returns (bands, components), with the greatest variance first."""
    return _upright(np.linalg.eigh(covariance)[1][:, ::-1])


def minimum_noise_fraction(signal: Array, noise: Array) -> Array:
    """Returns (bands, components) for two covariances, with the best signal-to-noise ratio first.

    The noise is whitened, and then the principal axes of the signal are taken (Green et al., 1988).
    """
    whitening = _whitening(noise)
    return _upright(whitening @ principal_axes(whitening.T @ signal @ whitening))


def band_noise(noise: Array) -> Array:
    """Returns the standard deviation of the part of each band that the other bands do not predict.

    Differences between neighbouring pixels hold texture as well as noise. Texture is shared between
    bands, so regressing each band on the others takes it out (Roger and Arnold, 1996).
    """
    return np.asarray((np.diag(noise) > 0) / np.linalg.norm(_whitening(noise), axis=1))


def _whitening(covariance: Array) -> Array:
    deviations = np.sqrt(np.diag(covariance))
    deviations = np.where(deviations > 0, deviations, deviations.max() or 1)
    variances, axes = np.linalg.eigh(covariance / np.outer(deviations, deviations))
    return np.asarray(axes / np.sqrt(variances.clip(SINGULAR * max(variances[-1], 1))) / deviations[:, None])


def _upright(axes: Array) -> Array:
    """An axis has no sign of its own, so it is turned to make bright ground bright."""
    return np.asarray(axes * np.where(axes.sum(axis=0) < 0, -1, 1))
