"""Where a TIFF file keeps its pages.

GDAL decodes the samples, but it does not tell a file that is cut short until it gets there, it
gives a stack's pages one at a time, and it cannot hand over uncompressed samples to be mapped.
"""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.errors import InputError
from hsiviewer.formats.reading import check_claim, check_length, damaged, strided
from hsiviewer.imaging.cube import MOST_BANDS

TAGS = {
    254: "kind",
    256: "cols",
    257: "rows",
    258: "bits",
    259: "compression",
    262: "colours",
    270: "description",
    273: "offsets",
    277: "bands",
    278: "block rows",
    279: "lengths",
    284: "planar",
    285: "name",
    322: "block cols",
    323: "block rows",
    324: "offsets",
    325: "lengths",
    339: "format",
}
TAG_TYPES = {1: "u1", 2: "u1", 3: "u2", 4: "u4", 16: "u8"}
OVERVIEW_OR_MASK = 0b101
UNCOMPRESSED = 1
PLAIN_COLOURS = (0, 1, 2, 3)


@dataclass(frozen=True)
class Page:
    position: int  # of its directory in the file
    first: bool
    order: str
    tags: dict[str, Array]

    def number(self, tag: str, default: int = 0) -> int:
        return int(self.tags[tag][0]) if len(self.tags.get(tag, ())) else default

    def text(self, tag: str) -> str:
        return self.tags[tag].tobytes().decode(errors="replace") if tag in self.tags else ""

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.number("rows"), self.number("cols"), self.number("bands", 1)

    @property
    def sample_type(self) -> tuple[int, int]:
        return self.number("format", 1), self.number("bits", 1)

    @property
    def block(self) -> tuple[int, int, int]:
        rows, cols, bands = self.shape
        depth = 1 if self.number("planar") == 2 else bands
        return min(rows, self.number("block rows") or rows), self.number("block cols") or cols, depth

    def plane_offsets(self, dtype: np.dtype) -> Array | None:
        """Where the samples of each band start, or of all of them if interleaved. None if they are packed."""
        _, cols, bands = self.shape
        block_rows, block_cols, depth = self.block
        plain = self.number("compression", 1) == UNCOMPRESSED and self.number("colours") in PLAIN_COLOURS
        if not plain or block_cols != cols or self.number("bits") != 8 * dtype.itemsize:
            return None
        offsets = self.tags["offsets"].astype(np.int64).reshape(bands // depth, -1)
        adjacent = np.diff(offsets) == block_rows * cols * depth * dtype.itemsize
        return offsets[:, 0] if adjacent.all() and offsets.all() else None


def read_pages(path: Path) -> list[Page]:
    """The full-size images, in order, once each is known to lie within the file."""
    try:
        pages = [page for page in _directories(path) if not page.number("kind") & OVERVIEW_OR_MASK]
    except (struct.error, OverflowError):
        raise damaged(path, "TIFF") from None
    if not pages or not all(all(page.shape) and "offsets" in page.tags for page in pages):
        raise damaged(path, "TIFF")
    for page in pages:
        _check(path, page)
    return pages


def mapped_pages(path: Path, pages: list[Page], dtype: np.dtype, bands: int) -> Array | None:
    """(rows, cols, bands), if the pages are uncompressed and evenly spaced in the file."""
    planes = [offsets for page in pages if (offsets := page.plane_offsets(dtype)) is not None]
    if len(planes) < len(pages):
        return None
    starts = np.concatenate(planes)
    rows, cols, _ = pages[0].shape
    depth = pages[0].block[2]
    size = dtype.itemsize
    plane = rows * cols * depth * dtype.itemsize
    spacing = int(starts[1] - starts[0]) if len(starts) > 1 else plane
    if spacing < plane or (np.diff(starts) != spacing).any():
        return None
    strides = cols * depth * size, depth * size, size if depth > 1 else spacing
    stored = dtype.newbyteorder(">" if pages[0].order == ">" else "<")
    return strided(path, stored, int(starts[0]), (rows, cols, bands), strides)


def _directories(path: Path) -> Iterator[Page]:
    size = path.stat().st_size
    with path.open("rb") as file:

        def take(position: int, count: int) -> bytes:
            if position + count > size:
                raise damaged(path, "TIFF")
            file.seek(position)
            return file.read(count)

        start = take(0, 16)
        order = ">" if start.startswith(b"MM") else "<"
        big = b"+" in start[:4]
        pointer, counter = (struct.Struct(order + code) for code in ("QQ" if big else "IH"))
        entry = struct.Struct(f"{order}HH{'Q8s' if big else 'I4s'}")
        (position,) = pointer.unpack_from(start, pointer.size)
        seen = set[int]()
        while position:
            if position in seen:
                raise damaged(path, "TIFF")
            if len(seen) > 4 * MOST_BANDS:
                raise InputError(f"{path.name} has more than {MOST_BANDS:,} pages; save one cube to a file.")
            seen.add(position)
            (count,) = counter.unpack(take(position, counter.size))
            tags = {}
            entries = take(position + counter.size, count * entry.size + pointer.size)
            for tag, kind, length, value in entry.iter_unpack(entries[: -pointer.size]):
                if tag in TAGS and kind in TAG_TYPES:
                    dtype = np.dtype(order + TAG_TYPES[kind])
                    if length * dtype.itemsize > pointer.size:
                        value = take(pointer.unpack(value)[0], length * dtype.itemsize)
                    tags[TAGS[tag]] = np.frombuffer(value, dtype, length)
            yield Page(position, len(seen) == 1, order, tags)
            (position,) = pointer.unpack(entries[-pointer.size :])


def _check(path: Path, page: Page) -> None:
    sample_bytes = page.number("bits", 1) / 8
    check_claim(path, page.shape, sample_bytes)
    check_claim(path, page.block, sample_bytes)
    offsets, lengths = (page.tags.get(tag, np.zeros(1)).astype(float) for tag in ("offsets", "lengths"))
    blocks = np.prod([-(-length // step) for length, step in zip(page.shape, page.block, strict=True)])
    needed = np.prod([*page.shape, sample_bytes]) if page.number("compression", 1) == UNCOMPRESSED else 0
    if len(offsets) != blocks or len(lengths) != blocks or (lengths.all() and lengths.sum() < needed):
        raise InputError(
            f"{path.name} claims {' × '.join(f'{n:,}' for n in page.shape)} samples, "
            "which is not what it holds; copy or save it again."
        )
    check_length(path, int((offsets + lengths).max()))
