"""The datasets of an HDF5 file, read on demand. No file stays open between reads."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from isal import isal_zlib

from hsiviewer.algorithms.arrays import Array
from hsiviewer.errors import InputError
from hsiviewer.formats.reading import check_claim, damaged, mapped
from hsiviewer.formats.variables import Attributes, Variable, arranged, last_part
from hsiviewer.imaging.blocks import within
from hsiviewer.imaging.decompression import Box, DecompressedCache, boxes

# HDF5's numbers for these filters
DEFLATE = 1
SHUFFLE = 2
WORTH_INFLATING = 32 << 10  # bytes in a chunk; for smaller ones, Python's overhead outweighs a second core


@contextmanager
def opened(path: Path, kind: str) -> Iterator[Any]:
    import h5py

    try:
        with h5py.File(path, "r") as file:
            yield file
    except (InputError, PermissionError):
        raise
    except BlockingIOError:
        raise InputError(f"{path.name} is being written by another program; close it there first.") from None
    except (OSError, KeyError, RuntimeError, TypeError, ValueError, OverflowError, isal_zlib.error):
        raise damaged(path, kind) from None


def attributes_of(item: Any) -> Attributes:
    held = {}
    for name in item.attrs:
        with suppress(OSError, TypeError):  # of a type that NumPy lacks
            held[name] = item.attrs[name]
    return Attributes(held)


def datasets(file: Any, path: Path, kind: str) -> dict[str, "Dataset"]:
    import h5py

    found = {}

    def visit(name: str | bytes, item: Any) -> None:
        if isinstance(item, h5py.Dataset) and item.shape is not None and isinstance(name, str):
            found[name] = Dataset(item, path, kind)

    file.visititems(visit)
    return found


class Dataset(Variable):
    def __init__(self, item: Any, path: Path, kind: str) -> None:
        named = [dim.label or (last_part(dim[0].name or "") if len(dim) else "") for dim in item.dims]
        super().__init__(item, attributes_of(item), tuple(named))
        self.source = item.name
        self._path = path
        self._kind = kind
        self.chunk = item.chunks or self.chunk
        settings = item.id.get_create_plist()
        self._filters = [settings.get_filter(index)[0] for index in range(settings.get_nfilters())]
        self._offset = item.id.get_offset() if item.id.get_storage_size() == item.nbytes else None
        # NumPy can read the bytes as they are only if HDF5 would not convert them.
        self._verbatim = self.is_real and _is_verbatim(item)

    def values(self) -> Array:
        check_claim(self._path, self.shape, self.dtype.itemsize)
        with opened(self._path, self._kind) as file:
            return np.asarray(file[self.source][()])

    def samples(self, axes: tuple[int, ...]) -> Array | DecompressedCache:
        self.check_readable()
        shape, chunk = (tuple(lengths[axis] for axis in axes) for lengths in (self.shape, self.chunk))
        if self._offset is not None and self._verbatim:
            return mapped(self._path, self.dtype, self._offset, shape, tuple(np.argsort(axes).tolist()))

        def fill(box: Box, out: Array) -> None:
            spans = dict(zip(axes, box, strict=True))
            out[...] = arranged(
                self.read(tuple(spans.get(n, slice(0, 1)) for n in range(len(self.shape)))), axes
            )

        return DecompressedCache(shape, self.dtype, chunk, fill)

    def check_readable(self) -> None:
        from h5py import h5z

        if not self.is_real:
            raise InputError(
                f"{self._path.name} holds complex or compound values; save real numbers instead."
            )
        check_claim(self._path, self.shape, self.dtype.itemsize)
        if missing := [code for code in self._filters if not h5z.filter_avail(code)]:
            raise InputError(
                f"{self._path.name} is compressed with HDF5 filter {missing[0]}, which is not installed; "
                "save it with gzip compression."
            )

    def read(self, box: Box) -> Array:
        """In the file's own order of axes."""
        deflated = self._verbatim and self._filters in ([DEFLATE], [SHUFFLE, DEFLATE])
        with opened(self._path, self._kind) as file:
            item = file[self.source]
            if not deflated or math.prod(self.chunk) * self.dtype.itemsize < WORTH_INFLATING:
                return np.asarray(item[box])
            values = np.empty([span.stop - span.start for span in box], self.dtype)
            for part in boxes(box, self.chunk):
                values[within(part, box)] = self._inflated(item, part)
            return values

    def _inflated(self, item: Any, part: Box) -> Array:
        """Part of one chunk. HDF5 inflates on one thread at a time, and ISA-L on any number, and faster."""
        whole = tuple(slice(s.start - s.start % n, None) for s, n in zip(part, self.chunk, strict=True))
        try:
            skipped, deflated = item.id.read_direct_chunk(tuple(span.start for span in whole))
        except (OSError, RuntimeError):  # it was never written, or is damaged; HDF5 knows which
            skipped = True
        if skipped:
            return np.asarray(item[part])
        size = self.dtype.itemsize
        raw = np.frombuffer(isal_zlib.decompress(deflated, bufsize=math.prod(self.chunk) * size), np.uint8)
        if SHUFFLE in self._filters:
            raw = np.stack(tuple(raw.reshape(size, -1)), axis=1)
        return raw.view(self.dtype).reshape(self.chunk)[within(part, whole)]


def _is_verbatim(item: Any) -> bool:
    from h5py import h5t

    return bool(item.id.get_type() == h5t.py_create(item.dtype))
