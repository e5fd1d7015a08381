"""Flight lines that overlap, cut from one piece of ground."""

import numpy as np

from tests.scenes import blend, listed, plant, write_envi

GROUND = blend(rows=90, cols=60, bands=21)
WAVELENGTHS = listed("wavelength", range(400, 2401, 100))


def flight(folder, name, top, objects, others=(), map_error=0):
    """Rows `top` to `top` + 50 of the ground. `objects` and `others` are of two materials, in its pixels."""
    ground = plant(GROUND.copy(), *objects)
    for pixel in others:
        ground[pixel] += 500 * np.cos(1.1 * np.arange(21))
    ground += np.random.default_rng(top).normal(0, 2, ground.shape)
    place = f"map info = {{UTM, 1, 1, {500000 + map_error}, {41e5 - 2 * top}, 2, 2, 33, North, WGS-84}}"
    return write_envi(folder, ground[top : top + 50], name=f"{name}.img", extra=WAVELENGTHS + place)
