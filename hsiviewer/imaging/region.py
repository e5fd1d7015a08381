"""A named area of the image with a part to play in detection."""

import math
from collections.abc import Iterable
from functools import lru_cache
from itertools import groupby
from typing import Annotated, Any, Literal, NamedTuple, Self

import numpy as np
import shapely
from pydantic import BaseModel, ConfigDict, Field

from hsiviewer.algorithms.arrays import Array
from hsiviewer.imaging.blocks import Window, bounds, extent, overlap, whole, within
from hsiviewer.imaging.shapes import AnyShape, Pixels, Point, Shape

Role = Literal["background", "target", "search", "ignore", "exclude", "learnt"]
COLOURS = ("#56b4e9", "#2fd0a0", "#f0e442", "#e58fc4", "#a79bff", "#ffffff", "#e69f00")
ROLE_COLOURS = {
    "target": "#ff7043",
    "search": "#ffd166",
    "ignore": "#8d96a3",
    "exclude": "#b0b7c0",
    "learnt": "#7fd4c1",
}
INTRICATE = 4000  # characters of a packed mask; the outline of a longer one has too many corners to draw


class RoleText(NamedTuple):
    label: str  # says what the role does
    name: str  # of a new region
    explanation: str


ROLES: dict[Role, RoleText] = {
    "background": RoleText(
        "Learn as background", "Background", "The detector learns what is normal from it."
    ),
    "target": RoleText("Use as a target", "Target", "It is an example of what to search for."),
    "search": RoleText("Search only here", "Search area", "Nothing outside these areas is listed."),
    "ignore": RoleText("Ignore this area", "Ignored area", "Nothing in it is listed or learned from."),
    "exclude": RoleText(
        "Search, but do not learn", "Exclude", "It is searched, but never used as background."
    ),
    "learnt": RoleText("Learn as a false alarm", "Learnt", "It counts as common background, however small."),
}


class Region(BaseModel):
    """An area made of `shapes`, with a `name`, a `colour` such as "#56b4e9", and a `role` in a run.

    The roles are "background" (learn what is normal here), "target" (find more like this), "search" (search
    only here), "ignore" (neither list nor learn), "exclude" (search, but do not learn) and "learnt" (learn
    as a false alarm). Shapes are in pixels, and are painted in order.

    Example:
        field = hsiviewer.Region(shapes=[hsiviewer.Rectangle(top=0, left=0, bottom=35, right=60)])
        result = hsiviewer.detect(cube, search=field)
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str = "Region"
    colour: Annotated[str, Field(pattern=r"^#[0-9a-fA-F]{6}$")] = COLOURS[0]
    role: Role = "background"
    shapes: tuple[AnyShape, ...]

    @classmethod
    def from_mask(cls, mask: Array, role: Role = "background") -> Self:
        """Returns the region of the true pixels of a (rows, cols) mask."""
        return cls(name=ROLES[role].name, role=role, shapes=(cropped(mask),))

    def mask(self, shape: tuple[int, ...]) -> Array:
        """Returns its pixels in an image of this shape."""
        return self.mask_in(whole(shape))

    def mask_in(self, window: Window) -> Array:
        """Returns its pixels in one window of an image."""
        mask = np.zeros(extent(window), bool)
        for part in self.shapes:
            if shared := overlap(part.window(), window):
                mask[within(shared, window)][part.mask(shared)] = not part.erase
        return mask

    def patch(self, shape: tuple[int, ...]) -> tuple[Window, Array]:
        """Returns the window of an image that holds the region, and its pixels there. Both may be empty."""
        windows = [overlap(part.window(), whole(shape)) for part in self.shapes if not part.erase]
        edges = np.array(
            [[(span.start, span.stop) for span in window] for window in windows if window] or 0, ndmin=3
        )
        if not edges.any():
            return whole((0, 0)), np.zeros((0, 0), bool)
        rows, cols = (slice(int(ends[:, 0].min()), int(ends[:, 1].max())) for ends in edges.swapaxes(0, 1))
        return (rows, cols), self.mask_in((rows, cols))

    def pixels(self, shape: tuple[int, ...]) -> Array:
        """Returns the sorted flat indexes of its pixels in an image of this shape."""
        window, mask = self.patch(shape)
        rows, cols = np.nonzero(mask)
        return np.asarray((rows + window[0].start) * shape[1] + cols + window[1].start)

    def holds(self, point: Point) -> bool:
        """Says whether the pixel at this (row, col) belongs to it."""
        rows, cols = (slice(math.floor(place), math.floor(place) + 1) for place in point)
        return bool(self.mask_in((rows, cols)).any())

    @property
    def is_intricate(self) -> bool:
        """Whether it is better handled as pixels than as an outline, as most masks from band math are."""
        return any(isinstance(part, Pixels) and len(part.bits) > INTRICATE for part in self.shapes)

    def outline(self) -> Any:
        """Returns a shapely geometry, with x as the column and y as the row."""
        return _outline(self.shapes)

    def rough_outline(self) -> Any:
        """Returns the outline or, if the region is intricate, only the boxes of its shapes."""
        if not self.is_intricate:
            return self.outline()
        windows = [part.window() for part in self.shapes if not part.erase]
        return shapely.union_all(
            [shapely.box(cols.start, rows.start, cols.stop, rows.stop) for rows, cols in windows]
        )

    def erased(self, stroke: Shape) -> Self | None:
        """Returns the region with an erasing stroke added if that touches it, or None if nothing is left."""
        window = stroke.window()
        if not any(overlap(part.window(), window) for part in self.shapes):
            return self
        if self.is_intricate:
            touched = (self.mask_in(window) & stroke.mask(window)).any()
            return self.with_shape(stroke) if touched else self
        rest = self.with_shape(stroke) if self.outline().intersects(stroke.outline()) else self
        return None if rest.outline().is_empty else rest

    def changed(self, **fields: Any) -> Self:
        return self.model_copy(update=fields)

    def with_shape(self, shape: Shape) -> Self:
        return self.changed(shapes=(*self.shapes, shape))

    def moved(self, down: float, across: float) -> Self:
        return self.changed(shapes=tuple(part.moved(down, across) for part in self.shapes))


@lru_cache(maxsize=256)
def _outline(shapes: tuple[Shape, ...]) -> Any:
    outline = shapely.Polygon()
    for erase, run in groupby(shapes, lambda part: part.erase):
        if pieces := [piece for part in run if (piece := part.outline()).area]:
            joined = shapely.union_all(pieces) if len(pieces) > 1 else pieces[0]
            outline = outline.difference(joined) if erase else outline.union(joined) if outline else joined
    return outline


def cropped(mask: Array) -> Pixels:
    """Returns the true pixels of a mask, as a shape that is no larger than they need."""
    rows, cols = bounds(mask) if mask.any() else whole((1, 1))
    return Pixels.of(mask[rows, cols]).moved(rows.start, cols.start)


def covered(regions: Iterable[Region], role: Role | None, shape: tuple[int, ...]) -> Array:
    """Returns the pixels of the regions that have this role, or of them all. Each costs only its own area."""
    mask = np.zeros(shape[:2], bool)
    for region in regions:
        if role in (None, region.role):
            window, pixels = region.patch(shape)
            mask[window] |= pixels
    return mask
