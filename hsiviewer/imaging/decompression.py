"""Samples that cannot be mapped from their file, because it is compressed or cut into chunks."""

import itertools
import math
import mmap
import os
import shutil
import tempfile
import threading
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from hsiviewer.algorithms.arrays import Array
from hsiviewer.errors import InputError
from hsiviewer.imaging.blocks import Window
from hsiviewer.work import Work

Box = tuple[slice, ...]  # rows, cols, bands
Fill = Callable[[Box, Array], None]  # reads a box into a (rows, cols, bands) array, on any thread
Follower = Callable[[Window, Array], None]  # takes the whole spectra of a window, on any thread
Overview = Callable[[int, Sequence[int]], Array]  # reads these bands at this step

IN_MEMORY = 256 << 20  # bytes; a larger cube is unpacked into a temporary file
PIECE = 16 << 20  # bytes that one thread unpacks at a time, if the chunks allow
LARGEST_PIECE = 64 << 20
IN_FLIGHT = 256 << 20  # bytes being unpacked by all threads together
LEAST_WINDOWS = 8
SPACIOUS_FOLDER = "/var/tmp"  # many systems keep /tmp in memory


class DecompressedCache:
    """A run reads a cube several times, in strips, squares and scattered pixels, and no cache of
    chunks serves all of those. So each chunk is unpacked once, and every later read is a mapped one.
    """

    def __init__(self, shape: tuple[int, ...], dtype: DTypeLike, chunk: tuple[int, ...], fill: Fill) -> None:
        self.shape = shape
        self.dtype = np.result_type(dtype).newbyteorder("=")
        if self.dtype == np.float16:  # which has no fast arithmetic
            self.dtype = np.dtype(np.float32)
        self.chunk = tuple(map(min, chunk, shape))  # the least that the file can read
        self.overviews: Mapping[int, Overview] = {}  # reduced copies in the file, by their step
        self.growth = 1, 0, 2  # the axes along which chunks are joined into pieces, the cheapest first
        self._fill = fill
        self._unpacked: Array | None = None
        self._unpacking = threading.Lock()

    @classmethod
    def of(cls, samples: Array) -> "DecompressedCache":
        """For an array whose order or type makes it slow to read in rows."""
        run = samples.shape[0] if samples.strides[0] < samples.strides[1] else 1
        return cls(samples.shape, samples.dtype, (run, 1, 1), lambda box, out: np.copyto(out, samples[box]))

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return np.array(self.decompressed(Work()), dtype, copy=copy)

    def __getitem__(self, key: Any) -> Array:
        """Plain slices are read from the file until it has been unpacked. Any other index unpacks it."""
        plain = isinstance(key, tuple) and all(isinstance(s, slice) and s.step is None for s in key)
        if self._unpacked is not None or not plain:
            return np.asarray(self.decompressed(Work())[key])
        spans = (*key, *[slice(None)] * (3 - len(key)))
        box = tuple(slice(*span.indices(length)[:2]) for span, length in zip(spans, self.shape, strict=True))
        out = np.empty([max(0, span.stop - span.start) for span in box], self.dtype)
        if out.size:
            self._fill(box, out)
        return out

    @property
    def is_decompressed(self) -> bool:
        return self._unpacked is not None

    def decompressed(self, work: Work, follower: Follower | None = None) -> Array:
        """Returns all samples. `follower` gets either every window as it is completed, or none."""
        with self._unpacking:
            if self._unpacked is None:
                self._unpacked = self._unpack(work, follower)
            return self._unpacked

    def _unpack(self, work: Work, follower: Follower | None) -> Array:
        rows, cols, bands = self.shape
        piece = self._piece()
        flat = _scratch(math.prod(self.shape) * self.dtype.itemsize).view(self.dtype)
        # A piece of a few bands would touch every page of a pixel-interleaved array.
        by_band = flat.reshape(bands, rows, cols).transpose(1, 2, 0)
        samples = flat.reshape(self.shape) if piece[2] == bands else by_band
        turns = threading.Semaphore(max(1, IN_FLIGHT // (math.prod(piece) * self.dtype.itemsize)))

        pieces = boxes(tuple(slice(0, n) for n in self.shape), piece)
        layers = -(-bands // piece[2])  # pieces that make up the spectra of one window
        # One thread takes each window, so a few vast ones are better left to a later pass on all cores.
        follows = layers == 1 or len(pieces) // layers >= LEAST_WINDOWS
        done: Counter[tuple[int, int]] = Counter()
        counting = threading.Lock()

        def unpack(box: Box) -> None:
            with turns:
                work.check()
                self._fill(box, samples[box])
            with counting:
                done[corner := (box[0].start, box[1].start)] += 1
                complete = done[corner] == layers
            if follower and follows and complete:
                follower((box[0], box[1]), samples[box[:2]])

        for _ in work.stream(unpack, pieces):
            pass
        samples.flags.writeable = False
        return samples

    def _piece(self) -> tuple[int, ...]:
        """Whole chunks, and whole spectra if that is not too many."""
        piece = list(self.chunk)
        size = self.dtype.itemsize
        if piece[0] * piece[1] * self.shape[2] * size <= LARGEST_PIECE:
            piece[2] = self.shape[2]
        for axis in self.growth:
            times = max(1, PIECE // (math.prod(piece) * size))
            piece[axis] = min(self.shape[axis], piece[axis] * times)
        return tuple(piece)


def boxes(box: Box, piece: tuple[int, ...]) -> list[Box]:
    """Cuts a box along the grid of pieces that starts at the cube's corner."""
    cuts = [
        [
            slice(max(at, s.start), min(at + step, s.stop))
            for at in range(s.start // step * step, s.stop, step)
        ]
        for s, step in zip(box, piece, strict=True)
    ]
    return list(itertools.product(*cuts))


def _scratch(size: int) -> Array:
    """Bytes that are given back when the last view of them is dropped."""
    if size <= IN_MEMORY:
        return np.empty(size, np.uint8)
    spacious = os.name == "posix" and "TMPDIR" not in os.environ and os.access(SPACIOUS_FOLDER, os.W_OK)
    folder = SPACIOUS_FOLDER if spacious else tempfile.gettempdir()
    no_room = InputError(
        f"Decompressing this cube needs {size / 1e9:,.1f} GB in {folder}; "
        "free some space there, or set TMPDIR to a folder that has it."
    )
    try:
        if shutil.disk_usage(folder).free < size:
            raise no_room
        with tempfile.TemporaryFile(dir=folder) as file:
            if reserve := getattr(os, "posix_fallocate", None):  # a disk that fills under a map is a crash
                reserve(file.fileno(), 0, size)
            file.truncate(size)
            mapping = mmap.mmap(file.fileno(), size)
    except OSError:
        raise no_room from None
    with suppress(AttributeError, OSError):  # on Linux, it is several times quicker to fill in large pages
        mapping.madvise(mmap.MADV_HUGEPAGE)
    return np.frombuffer(mapping, np.uint8)
