"""What the sensor corrections of a run did, in words and as plain data."""

from typing import Any

import numpy as np

from hsiviewer.analysis.sensor.corrections import Corrections
from hsiviewer.imaging.cube import Cube, band_ranges

MOST_NAMED = 4  # rows or columns in a sentence


def summary_of(found: Corrections) -> dict[str, Any]:
    """Returns data for JSON. Bands count from 1, and rows and columns from 0."""
    gaps = found.gaps.flat[found.pixels]
    return {
        "noise_bands": [band + 1 for band in found.noise_bands],
        "hot_or_dead_samples": int(found.wrong_counts[~gaps].sum()),
        "dropped_pixels": int(gaps.sum()),
        "dead_elements": [
            {"col": col, "bands": (found.bands[dead] + 1).tolist()}
            for col, dead in _own_elements(found).items()
        ],
        "striped_cols": sorted(found.striped_cols),
        "striped_rows": sorted(found.striped_rows),
        "empty_pixels": 0 if found.set_aside is None else int(found.set_aside.sum()),
    }


def changes_of(found: Corrections, cube: Cube) -> list[str]:
    """Returns a short sentence for each kind of fault that was found."""
    summary = summary_of(found)
    samples = summary["hot_or_dead_samples"]
    dropped = summary["dropped_pixels"]
    empty = summary["empty_pixels"]
    dead = [element["col"] for element in summary["dead_elements"]]
    noise = (
        "Predicted the noise in" if np.isin(found.noise_bands, found.bands).any() else "Left out as noise:"
    )
    sentences = {
        f"{noise} {named_bands(found.noise_bands, cube)}.": found.noise_bands,
        f"Replaced {samples:,} hot or dead sample{'s' * (samples != 1)}.": samples,
        f"Filled in {dropped:,} dropped pixel{'s' * (dropped != 1)}.": dropped,
        f"Filled in dead elements in {_lines(dead, 'column')}.": dead,
        f"Evened out stripes in {_lines(summary['striped_cols'], 'column')}.": found.striped_cols,
        f"Evened out stripes in {_lines(summary['striped_rows'], 'row')}.": found.striped_rows,
        f"Left out {empty:,} pixels that hold no measurement.": empty,
    }
    return [sentence for sentence, applies in sentences.items() if applies]


def named_bands(bands: tuple[int, ...], cube: Cube) -> str:
    """Returns a text such as "bands 3-5 (420–440 nm)"."""
    numbers = f"band{'s' * (len(bands) != 1)} {band_ranges(bands)}"
    if cube.wavelengths is None or not bands:
        return numbers
    runs = np.split(cube.wavelengths[list(bands)], np.flatnonzero(np.diff(bands) != 1) + 1)
    ranges = ("–".join(dict.fromkeys(f"{end:.0f}" for end in (run.min(), run.max()))) for run in runs)
    return f"{numbers} ({', '.join(ranges)} nm)" if len(runs) <= MOST_NAMED else numbers


def _own_elements(found: Corrections) -> dict[int, Any]:
    """A band of noise that a reused model needs is held as a dead element in every column."""
    sound = ~np.isin(found.bands, found.noise_bands)
    return {col: dead & sound for col, dead in sorted(found.dead_elements.items()) if (dead & sound).any()}


def _lines(lines: list[int], noun: str) -> str:
    if len(lines) > MOST_NAMED:
        return f"{len(lines):,} {noun}s"
    return f"{noun}{'s' * (len(lines) != 1)} {', '.join(map(str, lines))}"
