from dataclasses import replace

import numpy as np

import hsiviewer


def scored(scores, threshold):
    """Returns a result with these scores, which lists the connected pixels above the threshold."""
    cube = np.random.default_rng(0).normal(size=(*scores.shape, 4))
    result = hsiviewer.detect(cube, "rx", threshold=threshold)
    scores = scores.astype(np.float32)
    return replace(result, scores=scores, ranked=np.sort(scores.ravel()))
