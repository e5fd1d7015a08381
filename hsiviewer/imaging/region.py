"""A named area of the image with a part to play in detection."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Annotated, Any, Literal, Self

import numpy as np
import shapely
from pydantic import BaseModel, ConfigDict, Field

from hsiviewer.algorithms.arrays import Array
from hsiviewer.imaging.blocks import overlap, whole
from hsiviewer.imaging.shapes import AnyShape, Pixels, Shape

# Learnt pixels are false alarms that weigh heavily in whatever background is in use.
Role = Literal["background", "target", "exclude", "learnt"]
COLOURS = ("#56b4e9", "#2fd0a0", "#f0e442", "#e58fc4", "#a79bff", "#ffffff", "#e69f00")


class Region(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str = "Region"
    colour: Annotated[str, Field(pattern=r"^#[0-9a-fA-F]{6}$")] = COLOURS[0]
    role: Role = "background"
    shapes: tuple[AnyShape, ...]  # painted in order

    @classmethod
    def from_mask(cls, mask: Array, role: Role = "background") -> Self:
        return cls(name=role.capitalize(), role=role, shapes=(Pixels.of(mask),))

    def mask(self, shape: tuple[int, ...]) -> Array:
        """Its pixels in an image of this shape."""
        mask = np.zeros(shape[:2], bool)
        for part in self.shapes:
            if window := overlap(part.window(), whole(shape)):
                mask[window][part.mask(window)] = not part.erase
        return mask

    def outline(self) -> Any:
        """A shapely geometry, with x as the column and y as the row."""
        return _outline(self.shapes)

    def changed(self, **fields: Any) -> Self:
        return self.model_copy(update=fields)

    def with_shape(self, shape: Shape) -> Self:
        return self.changed(shapes=(*self.shapes, shape))

    def moved(self, down: float, across: float) -> Self:
        return self.changed(shapes=tuple(part.moved(down, across) for part in self.shapes))


@lru_cache(maxsize=256)
def _outline(shapes: tuple[Shape, ...]) -> Any:
    outline = shapely.Polygon()
    for part in shapes:
        if (piece := part.outline()).area:
            outline = outline.difference(piece) if part.erase else outline.union(piece) if outline else piece
    return outline


def covered(regions: Iterable[Region], role: Role, shape: tuple[int, ...]) -> Array:
    """The pixels of any region with this role."""
    mask = np.zeros(shape[:2], bool)
    for region in regions:
        if region.role == role:
            mask |= region.mask(shape)
    return mask
