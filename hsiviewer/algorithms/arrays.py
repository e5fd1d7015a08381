"""The array type and the few row-wise operations that the algorithms share."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]

SHORT_ROW = 32


def squared_norms(rows: Array) -> Array:
    # Each is several times the quicker in its own layout.
    if rows.strides[-1] == rows.itemsize and rows.shape[-1] > SHORT_ROW:
        with np.errstate(over="ignore"):
            return np.asarray(np.vecdot(rows, rows))
    return np.asarray(np.einsum("...j,...j->...", rows, rows))


def centred(spectra: Array, origin: Array, dtype: DTypeLike) -> Array:
    """Subtract before narrowing, so that a large offset costs no precision."""
    wide = np.result_type(spectra.dtype, dtype)
    values = spectra.astype(wide)
    values -= origin.astype(wide)
    return values.astype(dtype, copy=False)


def spans(length: int, most: int) -> list[slice]:
    """Cut a range into near-equal slices of at most `most`."""
    count = -(-length // max(1, most))
    return [slice(length * i // count, length * (i + 1) // count) for i in range(count)]


def thinned(pixels: Array, most: int, seed: int = 0) -> Array:
    """A random choice of at most `most` indexes, sorted so that a disk is read in order."""
    return np.sort(np.random.default_rng(seed).choice(pixels, min(len(pixels), most), replace=False))
