"""What every reader does with its file, whatever the format."""

import math
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.errors import InputError
from hsiviewer.imaging.decompression import DecompressedCache

BEST_COMPRESSION = 1000
BELIEVABLE = 16 << 30  # bytes that even an almost empty file may claim
MOST_PIXELS = 1 << 30


@contextmanager
def readable(path: str | os.PathLike[str]) -> Iterator[Path]:
    """The absolute path of a file that exists. The system's refusals inside become InputError."""
    file = Path(path).expanduser()
    try:
        if file.is_dir():
            raise InputError(f"{file} is a folder; choose the file inside it.")
        if not file.exists():
            raise InputError(f"{file} does not exist; check the name and the folder.")
        if not file.stat().st_size:
            raise InputError(f"{file.name} is cut short: it is empty; copy or save it again.")
        yield file.absolute()
    except OSError as error:
        raise InputError(
            f"{error.filename or file} cannot be read ({error.strerror}); check the path and its permissions."
        ) from None


def damaged(path: Path, kind: str) -> InputError:
    return InputError(f"{path.name} is cut short or is not a sound {kind} file; copy or save it again.")


def first_bytes(path: Path, count: int) -> bytes:
    with path.open("rb") as file:
        return file.read(count)


def beside(path: Path, name: str) -> Path | None:
    """Returns the file of this name in the same folder, in any letter case. A name never leads elsewhere."""
    found = [file for file in path.parent.iterdir() if file.name.lower() == name.lower() and file.is_file()]
    return min(found, key=lambda file: file.name != name, default=None)


def check_length(path: Path, needed: int) -> None:
    if (size := path.stat().st_size) < needed:
        raise InputError(
            f"{path.name} is too short: it has {size:,} bytes and its header needs {needed:,}; "
            "copy the file again, or correct the header."
        )


def check_size(data: Path, shape: tuple[int, ...], dtype: np.dtype, offset: int) -> list[str]:
    """A wrong size means a wrong header, and a wrong header gives a plausible but wrong picture."""
    size = data.stat().st_size
    needed = offset + math.prod(shape) * dtype.itemsize
    check_length(data, needed)
    # Anything less than one more line, sample or band is padding.
    if size - needed >= (needed - offset) / max(shape):
        raise InputError(
            f"{data.name} is {(size - offset) / (needed - offset):.3g} times the size that its header states "
            f"({size:,} bytes, not {needed:,}); check the header's data type, size and offset."
        )
    return (
        [f"The last {size - needed:,} bytes of {data.name} are not part of the image."]
        if size > needed
        else []
    )


def check_claim(path: Path, shape: tuple[int, ...], sample_bytes: float) -> None:
    """For formats whose length does not follow from their header."""
    size = path.stat().st_size
    too_many = math.prod(sorted(shape)[-2:]) > MOST_PIXELS
    if too_many or math.prod(shape) * sample_bytes > max(BELIEVABLE, BEST_COMPRESSION * size):
        raise InputError(
            f"{path.name} claims {' × '.join(f'{n:,}' for n in shape)} samples in {size:,} bytes, "
            "which is far too large to be true; copy or save it again."
        )


def mapped(
    path: Path, dtype: np.dtype, offset: int, shape: tuple[int, ...], axes: tuple[int, ...]
) -> Array | DecompressedCache:
    """Raw samples as (rows, cols, bands). `axes` lists those three in the order of the file."""
    check_length(path, offset + math.prod(shape) * dtype.itemsize)
    stored = np.memmap(path, dtype, "r", offset, tuple(shape[axis] for axis in axes))
    samples = stored.transpose(np.argsort(axes))
    return DecompressedCache.of(samples) if axes[-1] == 0 else samples


def strided(path: Path, dtype: np.dtype, offset: int, shape: Sequence[int], strides: Sequence[int]) -> Array:
    """Returns raw samples as (rows, cols, bands), given the bytes from one of each to the next."""
    last = sum((length - 1) * stride for length, stride in zip(shape, strides, strict=True))
    check_length(path, offset + last + dtype.itemsize)
    return np.ndarray(tuple(shape), dtype, np.memmap(path, mode="r"), offset, tuple(strides))
