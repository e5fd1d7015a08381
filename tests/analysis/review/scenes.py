from dataclasses import replace

import numpy as np

import hsiviewer
from hsiviewer.analysis.review.candidates import Candidates
from hsiviewer.analysis.review.outlines import outline_of
from tests.scenes import blend

ROOFS = [(12, 10), (12, 40), (14, 70)]
VANS = [(56, 12), (58, 44), (52, 76), (34, 25)]


def scored(scores, threshold):
    """Returns a result with these scores, which lists the connected pixels above the threshold."""
    cube = np.random.default_rng(0).normal(size=(*scores.shape, 4))
    result = hsiviewer.detect(cube, "rx", threshold=threshold)
    scores = scores.astype(np.float32)
    return replace(result, scores=scores, ranked=np.sort(scores.ravel()))


def two_materials(seed=0):
    """Returns a cube with strong pixels of one material at ROOFS, and weaker ones of another at VANS."""
    bands = np.arange(30)
    cube = blend(70, 90, len(bands), dtype="float32", seed=seed)
    for index, pixel in enumerate(ROOFS):
        cube[pixel] += (420 - 10 * index) * np.cos(0.9 * bands)
    for index, pixel in enumerate(VANS):
        cube[pixel] += (200 - 10 * index) * np.sin(2.1 * bands)
    return cube


def stored(materials, sensor="sensor", listed=None):
    """Returns single-pixel candidates of these materials (0 to 3), as a campaign stores them."""
    index = np.arange(len(materials))
    rows, cols = 3 * np.array(np.divmod(index, 300))
    strength = 0.5 - index / (2 * len(index))
    columns = {"rank": index + 1, "row": rows, "col": cols, "peak": np.exp(strength), "pixels": index * 0 + 1}
    return Candidates(
        columns=columns,
        listed=len(index) if listed is None else listed,
        outline=lambda at: outline_of(rows[at : at + 1], cols[at : at + 1]),
        strength=strength,
        descriptors=np.eye(4)[materials],
        sensor=sensor,
    )
