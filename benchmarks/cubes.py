"""The cubes that are timed, written once into a folder and kept for the next run."""

import h5py
import numpy as np
import rasterio

from tests.scenes import blend, listed, plant

SIZES = {"small": (100, 100, 200), "medium": (512, 512, 200), "line": (3700, 640, 425)}
LAYOUTS = ("bsq", "bil", "bip", "tiff", "hdf5")
AXES = {"bsq": (2, 0, 1), "bil": (0, 2, 1), "bip": (0, 1, 2)}
STRIP = 256  # rows, which is also the height of the GeoTIFF's tiles


def strips(shape):
    """float32, with a target every 37 rows."""
    ground = blend(min(STRIP, shape[0]), *shape[1:], dtype="float32")
    random = np.random.default_rng(1)
    for top in range(0, shape[0], STRIP):
        rows = min(STRIP, shape[0] - top)
        strip = np.roll(ground[:rows], top, axis=1) + random.standard_normal((rows, *shape[1:]), np.float32)
        yield slice(top, top + rows), plant(strip, *((row, 7 * row % shape[1]) for row in range(9, rows, 37)))


def cube_file(folder, size, layout):
    path = folder / f"{size}-{layout}.{ {'tiff': 'tif', 'hdf5': 'h5'}.get(layout, 'img') }"
    if not path.exists():
        unfinished = path.with_suffix(".part")
        {"tiff": _tiff, "hdf5": _hdf5}.get(layout, _envi)(unfinished, SIZES[size], layout)
        unfinished.rename(path)
    return path


def _envi(path, shape, layout):
    axes = AXES[layout]
    samples = np.memmap(path, "<f4", "w+", shape=tuple(shape[axis] for axis in axes)).transpose(
        np.argsort(axes)
    )
    for rows, strip in strips(shape):
        samples[rows] = strip
    path.with_suffix(".hdr").write_text(
        "ENVI\nlines = {}\nsamples = {}\nbands = {}\n".format(*shape)
        + f"data type = 4\ninterleave = {layout}\n"
        + "map info = {UTM, 1, 1, 500000, 4000000, 2, 2, 33, North, WGS-84}\n"
        + listed("wavelength", np.linspace(400, 2500, shape[2]).round(1))
    )


def _tiff(path, shape, _):
    place = {"crs": "EPSG:32633", "transform": rasterio.Affine(2, 0, 500_000, 0, -2, 4_000_000)}
    packing = {
        "compress": "deflate",
        "zlevel": 1,
        "tiled": True,
        "interleave": "band",
        "bigtiff": "yes",
        "num_threads": "all_cpus",
    }
    with rasterio.open(
        path, "w", "GTiff", shape[1], shape[0], shape[2], dtype="float32", **place, **packing
    ) as file:
        for rows, strip in strips(shape):
            file.write(np.moveaxis(strip, 2, 0), window=((rows.start, rows.stop), (0, shape[1])))


def _hdf5(path, shape, _):
    with h5py.File(path, "w") as file:
        samples = file.create_dataset(
            "cube", shape, "f4", chunks=(64, 64, 32), compression="gzip", compression_opts=1
        )
        for rows, strip in strips(shape):
            samples[rows] = strip
