"""Each feature through the command line. A time covers the whole process, opening the cube included."""

import subprocess
import sys

import hsiviewer


def command(*arguments):
    return lambda: subprocess.run(
        [sys.executable, "-m", "hsiviewer", *map(str, arguments)], check=True, capture_output=True
    )


def through_command(file, scratch, timed):
    cube, detect = hsiviewer.open_cube(file), ("detect", file, "--out", scratch / "out")
    timed("launch", command("--help"))
    timed("open", command("info", file))
    for name, kind in hsiviewer.DETECTORS.items():
        areas = (
            ("--background", f"{cube.shape[0] // 2}:,:", "--target", "9:10,63:64")
            if kind.needs_targets
            else ()
        )
        timed(name, command(*detect, "--detector", name, "--export", "scores", *areas))
    for name, kind in hsiviewer.EXPORTS.items():
        if kind.applies(cube):  # after a run of rx
            timed(f"export {name}", command(*detect, "--detector", "rx", "--export", name))
