"""How much of the machine's float32 matrix-product rate each detector uses, over a whole run."""

from functools import partial

import numpy as np

import hsiviewer
from benchmarks.api import regions
from benchmarks.peers import seconds
from hsiviewer.work import Work, core_count
from tests.scenes import blend, plant

SHAPE = 512, 512, 200


def peak_rate(side=1500):
    """Operations a second, with one large product on each core."""
    matrices = [np.ones((side, side), np.float32)] * (4 * core_count())
    return len(matrices) * 2 * side**3 / seconds(partial(Work().map, lambda each: each @ each, matrices))


def operations(result):
    """What the products for one pixel must cost. A symmetric or triangular one counts half."""
    bands = SHAPE[2]
    found = result.diagnostics
    settings = result.settings
    kept = found.eigenvalues_kept
    whitening = 2 * bands**2
    training = found.training_count
    match result.method.detector.name:
        case "auto":
            return bands**2 + 2 * bands * kept
        case "rx":
            return 2 * bands**2
        case "local-rx":
            moved = 2 * (settings["outer"] + settings["inner"])
            return bands**2 + 2 * bands * kept + 2 * moved * kept**2 + kept**3 / 3
        case "kernel-rx":
            return 2 * training * (bands + kept)
        case "kernel-mean":
            return whitening + 2 * training * bands
        case "svdd" | "svm":
            return whitening + 2 * len(found.support_pixels) * bands
        case "skad":
            used = np.count_nonzero(found.kernel_weights)
            return whitening + 2 * len(found.support_pixels) * settings["budget"] * used
        case "osklad":
            return whitening + 2 * training * (bands + training - settings["budget"])
    return np.nan


def main():
    cube = plant(blend(*SHAPE, dtype="float32"), (9, 63))
    peak = peak_rate()
    print(f"\n| Detector | Seconds | GFLOP/s | Share of {peak / 1e9:.0f} GFLOP/s |\n|---|---|---|---|")
    for name, kind in hsiviewer.DETECTORS.items():
        recipe = hsiviewer.Recipe().changed(
            detector=name, regions=regions(SHAPE) if kind.needs_targets else ()
        )
        if kind.takes_spectra:
            continue
        taken = seconds(run := partial(hsiviewer.detect, cube, recipe))
        rate = operations(run()) * SHAPE[0] * SHAPE[1] / taken
        print(f"| `{name}` | {taken:.2f} | {rate / 1e9:.0f} | {rate / peak:.0%} |", flush=True)
