"""Times every feature, through the API, the command line and the window: `make benchmark`."""

import argparse
import compileall
import re
import sys
import tempfile
import time
from importlib import import_module
from itertools import product
from pathlib import Path

import hsiviewer
from benchmarks.cubes import LAYOUTS, SIZES, cube_file

WAYS = ("api", "command", "window")


class Stopwatch:
    """One column of the table."""

    def __init__(self, only):
        self.cells = {}
        self.wants = re.compile(only).fullmatch

    def __call__(self, feature, job, needed=False, stall=lambda: None):
        """A job that later ones need is run even if its time is not wanted."""
        if not (needed or self.wants(feature)):
            return None
        start = time.perf_counter()
        answer = job()
        if self.wants(feature):
            self.record(feature, time.perf_counter() - start, stall())
        return answer

    def record(self, feature, seconds, stall):
        self.cells.setdefault(feature, f"{seconds:.3f}" + ("" if stall is None else f" ({1000 * stall:.0f})"))


def print_table(title, columns):
    features = dict.fromkeys(feature for cells in columns.values() for feature in cells)
    print(f"\n| {title} | {' | '.join(columns)} |\n|{'---|' * (len(columns) + 1)}")
    for feature in features:
        print(
            f"| {feature} | {' | '.join(cells.get(feature, '') for cells in columns.values())} |", flush=True
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts", nargs="*", default=["peers", "peak", *WAYS], help="peers, peak, api, command or window"
    )
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--layouts", nargs="+", choices=LAYOUTS, default=LAYOUTS)
    parser.add_argument(
        "--only", default=".*", metavar="PATTERN", help="a regular expression for the features"
    )
    parser.add_argument("--folder", type=Path, help="where to keep the cubes between runs; they take 20 GB")
    options = parser.parse_args()
    compileall.compile_dir(Path(hsiviewer.__file__).parent, quiet=1)  # as an installed copy is
    held = [import_module(f"benchmarks.{part}").main() for part in options.parts if part not in WAYS]
    with tempfile.TemporaryDirectory() as temporary:
        (folder := (options.folder or Path(temporary)).absolute()).mkdir(parents=True, exist_ok=True)
        for size, way in product(options.sizes, (way for way in WAYS if way in options.parts)):
            through = getattr(import_module(f"benchmarks.{way}"), f"through_{way}")
            columns = {}
            for layout in options.layouts:
                file = cube_file(folder, size, layout)
                timed = Stopwatch(options.only)
                with file.open("rb") as cached:  # so that the disk's speed stays out of it
                    while cached.read(1 << 24):
                        pass
                through(file, Path(tempfile.mkdtemp(dir=temporary)), timed)
                columns[layout] = timed.cells
            unit = "seconds (longest stall in ms)" if way == "window" else "seconds"
            print_table(f"{way}, {' × '.join(map(str, SIZES[size]))}: {unit}", columns)
    return False not in held


sys.exit(not main())
