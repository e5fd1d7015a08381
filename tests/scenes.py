"""Seeded scenes and files for the tests and benchmarks."""

import numpy as np

ENVI_TYPES = {"u1": 1, "i2": 2, "i4": 3, "f4": 4, "f8": 5, "c8": 6, "u2": 12}


def blend(rows=30, cols=40, bands=20, seed=0, dtype="float64"):
    """Six bumpy materials in random shares, with noise of four counts."""
    random = np.random.default_rng(seed)
    peaks = random.random((6, 3, 1))
    widths = random.uniform(0.08, 0.3, (6, 3, 1))
    materials = 600 + 1400 * np.exp(-(((np.linspace(0, 1, bands) - peaks) / widths) ** 2)).sum(axis=1)
    cube = np.empty((rows, cols, bands), dtype)
    for line in cube:
        line[:] = random.dirichlet(np.full(6, 0.5), cols) @ materials + random.normal(0, 4, (cols, bands))
    return cube


def plant(cube, *pixels, strength=500):
    ripple = strength * (1 + np.sin(2.0 * np.arange(cube.shape[2])))
    for pixel in pixels:
        cube[pixel] += ripple.astype(cube.dtype)
    return cube


def drifting(rows=400, cols=48, bands=16, seed=0):
    """Haze that builds along the track, and targets that look like the ground of some other stretch."""
    random = np.random.default_rng(seed)
    along = np.linspace(0, 1, rows)
    haze = 200 * np.column_stack([along, np.sin(5 * along)]) @ random.normal(size=(2, bands))
    cube = blend(rows, cols, bands, seed) + haze[:, None]
    truth = np.zeros((rows, cols), bool)
    for row, col in zip(random.integers(rows, size=24), random.integers(cols, size=24), strict=True):
        cube[row, col] += haze[(row + rows // 2) % rows] - haze[row]
        truth[row, col] = True
    return cube, truth


def area(shape, rows, cols=slice(None)):
    mask = np.zeros(shape[:2], bool)
    mask[rows, cols] = True
    return mask


def write_envi(folder, cube, interleave="bil", extra="", name="scene.img", offset=0):
    """Returns the header's path."""
    axes = {"bsq": (2, 0, 1), "bil": (0, 2, 1), "bip": (0, 1, 2)}[interleave.lower()]
    (folder / name).write_bytes(bytes(offset) + cube.transpose(axes).tobytes())
    header = (folder / name).with_suffix(".hdr")
    header.write_text(
        f"ENVI\nsamples = {cube.shape[1]}\nlines = {cube.shape[0]}\nbands = {cube.shape[2]}\n"
        f"header offset = {offset}\ndata type = {ENVI_TYPES[cube.dtype.str[1:]]}\n"
        f"interleave = {interleave}\nbyte order = {int(cube.dtype.str[0] == '>')}\n{extra}\n",
        "utf-8",
    )
    return header


def listed(key, values):
    return f"{key} = {{{', '.join(map(str, values))}}}\n"
