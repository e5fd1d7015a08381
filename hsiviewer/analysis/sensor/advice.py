"""Whether the list of a run without sensor corrections holds faults that they would remove."""

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.analysis.sensor.corrections import Corrections
from hsiviewer.analysis.sensor.description import named_bands
from hsiviewer.analysis.sensor.examination import examine, faulty_pixels
from hsiviewer.analysis.sensor.lines import stripes_among
from hsiviewer.analysis.sensor.pilot import noise_bands_of, predictor_of
from hsiviewer.imaging.cube import Cube

MOST_PEAKS = 50
MOST_LINES = 8  # the peaks whose rows and columns are tested for stripes
ARM = 10  # pixels along the row and the column of each peak, which tell a line from a patch
OFFER = "Turn on sensor corrections to set them aside."


def advice_on(cube: Cube, bands: Array, valid: Array, peaks: Array) -> str:
    """Returns an offer of the corrections, or "". `peaks` are the flat indexes of the list, in rank order.

    Only the pixels near the first few peaks are read.
    """
    peaks = peaks[:MOST_PEAKS]
    if not len(peaks):
        return ""
    noisy = noise_bands_of(cube, bands, valid)
    kept = np.setdiff1d(bands, noisy)
    found = Corrections(kept, valid, predictor_of(cube, kept, valid))
    signs = []
    if count := np.count_nonzero(_on_faults(cube, found, peaks)) if found.predictor else 0:
        first = "first " * (len(peaks) == MOST_PEAKS)
        signs.append(f"Sensor faults lie under {count} of the {first}{len(peaks)} detections.")
    if len(noisy):
        signs.append(f"The run includes the noise of {named_bands(tuple(noisy.tolist()), cube)}.")
    return " ".join([*signs, OFFER]) if signs else ""


def _on_faults(cube: Cube, found: Corrections, peaks: Array) -> Array:
    rows, cols = np.divmod(peaks[:, None], cube.shape[1])
    steps = np.arange(-ARM, ARM + 1)
    arms = [
        np.ravel_multi_index(arm, found.valid.shape, mode="clip")
        for arm in ((rows + steps, cols), (rows, cols + steps))
    ]
    pixels = np.unique(arms)
    pixels = pixels[found.valid.flat[pixels]]
    examined = examine(cube, found, pixels, found.gather(cube, pixels).astype(np.float64))
    on_faults = np.isin(peaks, faulty_pixels(examined, found.valid.shape)[0])
    for axis, lines in enumerate((rows[:, 0], cols[:, 0])):
        for line in set(lines[:MOST_LINES].tolist()):
            if stripes_among(cube, found, slice(line, line + 1), axis):
                on_faults |= lines == line
    return on_faults
