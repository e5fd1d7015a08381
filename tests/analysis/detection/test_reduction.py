import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from hsiviewer.analysis.detection.reduction import ReducedScene
from hsiviewer.imaging.blocks import whole

FEATURES = np.random.default_rng(0).random((50, 900, 3), np.float32)


def test_threads_on_overlapping_tiles_work_out_each_cell_once():
    asked = Counter()

    def reduce(cell):
        asked[cell[0].start, cell[1].start] += 1
        time.sleep(0.002)  # lets the other thread reach the same cell
        return FEATURES[cell].reshape(-1, 3)

    scene = ReducedScene(whole(FEATURES.shape[:2]), reduce)
    tiles = [(slice(3, 50), slice(0, 560)), (slice(0, 47), slice(400, 900))]
    with ThreadPoolExecutor(2) as pool:
        for tile, features in zip(tiles, pool.map(scene.__getitem__, tiles), strict=True):
            np.testing.assert_array_equal(features, FEATURES[tile])
    assert set(asked.values()) == {1}
