"""Each feature through the command line. A time covers the whole process, opening the cube included."""

import subprocess
import sys

import hsiviewer


def command(*arguments):
    return lambda: subprocess.run(
        [sys.executable, "-m", "hsiviewer", *map(str, arguments)], check=True, capture_output=True
    )


def through_command(file, scratch, timed):
    cube = hsiviewer.open_cube(file)
    detect = ("detect", file, "--out", scratch / "out")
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
    timed("batch", command("batch", file, "--out", scratch / "batch"), needed=timed.wants("export project"))
    timed("export project", command("export", scratch / "batch/campaign.hsiproj", "--out", scratch / "all"))
    timed("subset", command("subset", file, "--area", "0:100,:", "--out", scratch / "part.img"))
