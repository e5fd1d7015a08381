import numpy as np
import pytest

from hsiviewer.algorithms.kernels import Anchors, Rbf
from tests.oracles import kernel


@pytest.mark.parametrize(("noise", "directions"), [(1e-3, 5), (0.3, 80)])
def test_anchors_skip_only_the_directions_that_change_no_kernel_value(noise, directions):
    random = np.random.default_rng(0)
    spectra = random.normal(size=(400, 5)) @ random.normal(size=(5, 80)) + random.normal(0, noise, (400, 80))
    training, pixels = np.split(spectra, [300])
    pixels[:10] += random.normal(0, 2, (10, 80))  # unlike anything that the training spectra span
    anchors = Anchors(Rbf(30.0), training)
    assert anchors.kernel.left(pixels).shape[1] == directions + 2
    values, _ = anchors.combine(pixels, np.eye(300))
    expected = kernel("rbf", pixels, training, sigma=30.0)
    np.testing.assert_allclose(values[10:], expected[10:], rtol=3e-6)
    # The error grows with the distance from the axes, and the exponent with its square.
    np.testing.assert_allclose(np.log(values[:10]), np.log(expected[:10]), rtol=1e-3)
