"""Tax and Duin, "Support Vector Data Description" (2004)."""

from dataclasses import replace

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.algorithms.detectors.base import LIGHT_BLOCK_PIXELS, Model, Training
from hsiviewer.algorithms.detectors.sphere_detector import SphereDetector, sphere_model
from hsiviewer.algorithms.kernels import Anchors
from hsiviewer.algorithms.solvers.sphere import enclose

FEW_SUPPORTS = 500


class Svdd(SphereDetector):
    """The squared distance from the sphere's centre: k(x,x) − 2Σα_i k(x,x_i) + αᵀKα."""

    name = "svdd"
    title = "SVDD"
    advice = "Use it for large scenes and backgrounds. It draws a boundary around the background's spectra."

    def fit(self, training: Training) -> Model:
        space = self._space(training)
        bound = self._bound(len(space.spectra))
        kernel = space.kernel
        sphere = enclose(space.gram, bound, training.work)
        anchors = Anchors(kernel, space.spectra[sphere.support])
        alpha = sphere.alpha[sphere.support]

        def score(spectra: Array) -> Array:
            across, stretch = anchors.combine(spectra, alpha)
            return np.asarray((kernel.diagonal(spectra) - 2 * across + sphere.centre_norm) * stretch)

        model = sphere_model(space, sphere, score, anchors.dtype, {"C": bound})
        return replace(model, block_pixels=LIGHT_BLOCK_PIXELS) if len(alpha) < FEW_SUPPORTS else model
