"""Prints the tables of docs/accuracy.md: `python -m benchmarks.accuracy FOLDER [DETECTOR ...]`.

The folder and its subfolders hold MATLAB scenes. Those without a truth mask count as quiet ground.
"""

import argparse
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.ndimage import binary_dilation

from hsiviewer import DETECTORS, detect, evaluate, open_cube
from hsiviewer.analysis.assessment.evaluation import WORKING_RATE

# The best AUC that we found in print for each scene, and the method that reached it.
PUBLISHED = {
    "abu-airport-1": "0.9793 SM-HAD",
    "abu-airport-4": "0.9946 PTA",
    "abu-beach-1": "0.9997 2S-GLRT",
    "abu-urban-1": "0.9982 SM-HAD",
    "hydice-urban": "0.9969 CRD",
    "san-diego-1": "0.9957 PCA-TLRSR",
}
UNSUPERVISED = [name for name, kind in DETECTORS.items() if not kind.needs_targets]


@dataclass(frozen=True)
class Trial:
    """One detector's evaluation on each labelled scene, and the length of its lists on quiet ground."""

    label: str
    evaluations: list
    on_quiet_ground: str

    def each(self, figure):
        return np.array([getattr(evaluation, figure) for evaluation in self.evaluations])


def run_unaided(name, labelled, quiet):
    evaluations = [evaluate(detect(cube, name)) for cube in labelled]
    listed = sum(len(detect(cube, name).detections) for cube in quiet)
    return Trial(f"`{name}`", evaluations, str(listed) if quiet else "")


def run_drawn(name, labelled):
    """Stands in for a careful analyst, who draws all that is over two pixels from an anomaly."""
    backgrounds = [~binary_dilation(cube.truth, iterations=2) for cube in labelled]
    results = (detect(cube, name, background=area) for cube, area in zip(labelled, backgrounds, strict=True))
    return Trial(f"`{name}`, drawn", [evaluate(result) for result in results], "")


def print_table(title, header, rows):
    print(f"\n## {title}\n")
    for cells in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(str, cells)), "|")


def object_row(trial):
    totals = [trial.each(figure).sum() for figure in ("objects_found", "objects_missed", "false_objects")]
    return [trial.label, *totals, f"{trial.each('f1').mean():.2f}", trial.on_quiet_ground]


def scene_row(trial):
    counts = [f"{one.objects_found}/{one.objects_missed}/{one.false_objects}" for one in trial.evaluations]
    return [trial.label, *counts]


def pixel_row(trial):
    aucs = [f"{auc:.4f}" for auc in (*trial.each("auc"), trial.each("auc").mean())]
    return [trial.label, *aucs, f"{trial.each('detection_rate').mean():.2f}"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("detectors", nargs="*", default=UNSUPERVISED)
    arguments = parser.parse_args()
    cubes = {path.stem: open_cube(path) for path in sorted(arguments.folder.rglob("*.mat"))}
    labelled = {name: cube for name, cube in cubes.items() if cube.truth is not None}
    quiet = [cube for cube in cubes.values() if cube.truth is None]
    if not labelled:
        parser.error(f"{arguments.folder} must hold at least one MATLAB scene with a truth mask.")

    trials = [run_unaided(name, labelled.values(), quiet) for name in arguments.detectors]
    trials += [run_drawn(name, labelled.values()) for name in arguments.detectors]
    print_table(
        "Objects found, missed and false",
        ["Detector", "Found", "Missed", "False", "Mean F1", "Listed on quiet ground"],
        map(object_row, trials),
    )
    print_table("Found/missed/false in each scene", ["Detector", *labelled], map(scene_row, trials))
    published = ["Best published", *[PUBLISHED.get(name, "") for name in labelled], "", ""]
    print_table(
        "ROC AUC of the pixels",
        ["Detector", *labelled, "Mean", f"Found at {WORKING_RATE:g}"],
        [published, *map(pixel_row, trials)],
    )


if __name__ == "__main__":
    main()
