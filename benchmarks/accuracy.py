"""The table of docs/accuracy.md: `python -m benchmarks.accuracy FOLDER`.

The folder holds MATLAB scenes, each with its truth mask.
"""

import sys
from pathlib import Path

import numpy as np
from scipy.ndimage import binary_dilation
from sklearn.metrics import roc_auc_score, roc_curve

from hsiviewer import DETECTORS, detect, open_cube

WORKING_RATE = 1e-3
# The best AUC that we found in print for each scene, and the method that reached it.
PUBLISHED = {
    "abu-airport-1": "0.9793 SM-HAD",
    "abu-airport-4": "0.9946 PTA",
    "abu-beach-1": "0.9997 2S-GLRT",
    "abu-urban-1": "0.9982 SM-HAD",
    "hydice-urban": "0.9969 CRD",
    "san-diego-1": "0.9957 PCA-TLRSR",
}
VARIANTS = [
    *[(name, {}) for name, kind in DETECTORS.items() if not kind.needs_targets],
    *[(name, {"kernel": "linear"}) for name in ("svdd", "osklad")],
]


def merits(cube, name, parameters, drawn):
    """The AUC, and the detection rate at the working false-alarm rate."""
    clear = ~binary_dilation(cube.truth, iterations=2)
    result = detect(cube, name, background=clear if drawn else None, **parameters)
    truth, scores = cube.truth.ravel(), result.scores.ravel()
    false_alarms, found, _ = roc_curve(truth, scores, drop_intermediate=False)
    return roc_auc_score(truth, scores), found[false_alarms <= WORKING_RATE].max()


def print_row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def main(folder):
    cubes = {path.stem: open_cube(path) for path in sorted(folder.glob("*.mat"))}
    if not cubes or any(cube.truth is None for cube in cubes.values()):
        sys.exit(f"{folder} must hold MATLAB scenes, each with a truth mask.")
    print_row("Detector", *cubes, "Mean", f"Found at {WORKING_RATE:g}")
    print_row(*["---"] * (len(cubes) + 3))
    print_row("Best published", *[PUBLISHED.get(scene, "") for scene in cubes], "", "")
    for drawn in (False, True):
        for name, parameters in VARIANTS:
            aucs, found = np.transpose([merits(cube, name, parameters, drawn) for cube in cubes.values()])
            label = ", ".join([f"`{name}`", *parameters.values(), *["drawn"] * drawn])
            print_row(label, *[f"{auc:.4f}" for auc in (*aucs, aucs.mean())], f"{found.mean():.2f}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
