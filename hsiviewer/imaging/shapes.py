"""The shapes that regions are made of.

Points are (row, col), and pixel (r, c) covers r to r + 1 and c to c + 1.
A pixel belongs to a shape if its centre is inside.
"""

import base64
import math
import threading
import zlib
from abc import abstractmethod
from functools import lru_cache
from typing import Annotated, Any, Literal, Self

import numpy as np
import shapely
from pydantic import BaseModel, ConfigDict, Field, model_validator

from hsiviewer.algorithms.arrays import Array
from hsiviewer.imaging.blocks import Window, extent, overlap, within

Point = tuple[float, float]
_RASTERIZING = threading.Lock()  # rasterio silences its own warnings in a way that threads would undo

SMALL_MASK = 1000  # pixels


class Shape(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    erase: bool = False  # cuts into the region's earlier shapes

    @abstractmethod
    def outline(self) -> Any:
        """A shapely geometry, with x as the column and y as the row."""

    @abstractmethod
    def moved(self, down: float, across: float) -> Self: ...

    def window(self) -> Window:
        """Pixels outside this cannot belong."""
        left, top, right, bottom = np.nan_to_num(self.outline().bounds)
        return slice(math.floor(top), math.ceil(bottom)), slice(math.floor(left), math.ceil(right))

    def mask(self, window: Window) -> Array:
        from rasterio import Affine, features

        outline = self.outline()
        if outline.is_empty:
            return np.zeros(extent(window), bool)
        grid = Affine.translation(window[1].start, window[0].start)
        with _RASTERIZING:
            burnt = features.rasterize([outline], extent(window), transform=grid, dtype="uint8")
        return np.asarray(burnt > 0)

    def handles(self) -> list[Point]:
        """The points by which it can be reshaped."""
        return []

    def reshaped(self, handle: int, point: Point) -> Self:
        return self


class _Box(Shape):
    top: float
    left: float
    bottom: float
    right: float

    @classmethod
    def between(cls, first: Point, second: Point, erase: bool = False) -> Self:
        (top, bottom), (left, right) = (sorted(pair) for pair in zip(first, second, strict=True))
        return cls(top=top, left=left, bottom=bottom, right=right, erase=erase)

    def moved(self, down: float, across: float) -> Self:
        return self.between(
            (self.top + down, self.left + across), (self.bottom + down, self.right + across), self.erase
        )

    def handles(self) -> list[Point]:
        return [
            (self.top, self.left),
            (self.top, self.right),
            (self.bottom, self.right),
            (self.bottom, self.left),
        ]

    def reshaped(self, handle: int, point: Point) -> Self:
        return self.between(self.handles()[handle - 2], (round(point[0]), round(point[1])), self.erase)


def _centres(window: Window) -> tuple[Array, Array]:
    down, across = (np.arange(span.start, span.stop) + 0.5 for span in window)
    return down[:, None], across


class Rectangle(_Box):
    """A rectangle in pixels from the top left corner. Like a slice, it leaves out `bottom` and `right`.

    Example:
        box = hsiviewer.Rectangle(top=0, left=0, bottom=35, right=60)
    """

    kind: Literal["rectangle"] = "rectangle"

    def outline(self) -> Any:
        return shapely.box(self.left, self.top, self.right, self.bottom)

    def mask(self, window: Window) -> Array:
        rows, cols = _centres(window)
        return ((rows >= self.top) & (rows < self.bottom)) & ((cols >= self.left) & (cols < self.right))


class Ellipse(_Box):
    """The ellipse that fits in a rectangle. A pixel belongs to it if the pixel's centre is inside.

    Example:
        pond = hsiviewer.Ellipse(top=10, left=20, bottom=30, right=50)
    """

    kind: Literal["ellipse"] = "ellipse"

    def outline(self) -> Any:
        turn = np.linspace(0, 2 * np.pi, 128, endpoint=False)
        cols = self.left + (self.right - self.left) * (1 + np.cos(turn)) / 2
        rows = self.top + (self.bottom - self.top) * (1 + np.sin(turn)) / 2
        return shapely.Polygon(np.column_stack([cols, rows]))

    def mask(self, window: Window) -> Array:
        rows, cols = _centres(window)
        height = self.bottom - self.top
        width = self.right - self.left
        down = (2 * rows - self.top - self.bottom) * width
        across = (2 * cols - self.left - self.right) * height
        return np.asarray(across**2 < (height * width) ** 2 - down**2)


class _Path(Shape):
    points: tuple[Point, ...]

    def moved(self, down: float, across: float) -> Self:
        return self.model_copy(
            update={"points": tuple((row + down, col + across) for row, col in self.points)}
        )


class Polygon(_Path):
    """A polygon with three or more (row, col) corners. A pixel belongs to it if the pixel's centre is inside.

    Example:
        field = hsiviewer.Polygon(points=[(0, 30), (0, 50), (20, 50)])
    """

    kind: Literal["polygon"] = "polygon"
    points: Annotated[tuple[Point, ...], Field(min_length=3)]

    def outline(self) -> Any:
        ring = shapely.Polygon(np.fliplr(self.points))  # a freehand ring often crosses itself
        return shapely.make_valid(ring, method="structure", keep_collapsed=False)

    def window(self) -> Window:
        rows, cols = (
            slice(math.floor(min(side)), math.ceil(max(side))) for side in zip(*self.points, strict=True)
        )
        return rows, cols

    def handles(self) -> list[Point]:
        return list(self.points)

    def reshaped(self, handle: int, point: Point) -> Self:
        return self.model_copy(update={"points": (*self.points[:handle], point, *self.points[handle + 1 :])})


class Stroke(_Path):
    """A brush stroke: the pixels within `radius` of a line through (row, col) points.

    Example:
        track = hsiviewer.Stroke(points=[(30, 10), (30, 60)], radius=2)
    """

    kind: Literal["stroke"] = "stroke"
    points: Annotated[tuple[Point, ...], Field(min_length=1)]
    radius: Annotated[float, Field(gt=0)]

    def outline(self) -> Any:
        return shapely.LineString(np.fliplr([self.points[0], *self.points])).buffer(self.radius)


class Pixels(Shape):
    """Any mask, packed so that a recipe can carry it."""

    kind: Literal["pixels"] = "pixels"
    top: int = 0
    left: int = 0
    rows: Annotated[int, Field(ge=1)]
    cols: Annotated[int, Field(ge=1)]
    bits: str  # row by row, eight to a byte, deflated, in base64

    @classmethod
    def of(cls, mask: Array) -> Self:
        bits = base64.b64encode(zlib.compress(np.packbits(mask).tobytes(), 1)).decode()
        return cls(rows=mask.shape[0], cols=mask.shape[1], bits=bits)

    def window(self) -> Window:
        return slice(self.top, self.top + self.rows), slice(self.left, self.left + self.cols)

    @model_validator(mode="after")
    def _unpacks(self) -> Self:
        try:
            self._unpacked()
        except (ValueError, OverflowError, zlib.error):
            raise ValueError("A region's pixel mask is damaged; remove that region from the file.") from None
        return self

    def _unpacked(self) -> Array:
        unpack = _unpack_small if self.rows * self.cols <= SMALL_MASK else _unpack
        return unpack(self.bits, self.rows, self.cols)

    def mask(self, window: Window) -> Array:
        mask = np.zeros(extent(window), bool)
        if shared := overlap(window, self.window()):
            mask[within(shared, window)] = self._unpacked()[within(shared, self.window())]
        return mask

    def outline(self) -> Any:
        pieces = traced(self._unpacked(), self.top, self.left)
        return shapely.MultiPolygon([polygon for polygon, _ in pieces])

    def moved(self, down: float, across: float) -> Self:
        return self.model_copy(update={"top": self.top + round(down), "left": self.left + round(across)})


def _unpack(bits: str, rows: int, cols: int) -> Array:
    packed = zlib.decompressobj().decompress(base64.b64decode(bits), rows * cols // 8 + 1)
    mask = np.unpackbits(np.frombuffer(packed, np.uint8))[: rows * cols].reshape(rows, cols)
    mask.flags.writeable = False
    return mask


# The review reads each object's outline many times, and small objects often have the same one.
_unpack_small = lru_cache(maxsize=20_000)(_unpack)


def traced(labels: Array, top: int = 0, left: int = 0) -> list[tuple[Any, int]]:
    """A polygon along the pixel edges of each 4-connected run of one non-zero label, with that label."""
    from rasterio import Affine, features

    # Traced one pixel off and moved back, since rasterio warns about an identity transform.
    with _RASTERIZING:
        found = list(features.shapes(labels, labels > 0, transform=Affine.translation(1, 1)))
    shift = np.array([left - 1, top - 1])
    return [
        (shapely.Polygon(ring[0] + shift, [hole + shift for hole in ring[1:]]), int(label))
        for ring, label in ((shape["coordinates"], label) for shape, label in found)
    ]


AnyShape = Annotated[Rectangle | Ellipse | Polygon | Stroke | Pixels, Field(discriminator="kind")]
