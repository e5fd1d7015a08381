"""How a scene was being looked at when its project was saved."""

from typing import Annotated

from pydantic import Field, field_validator

from hsiviewer.analysis.recipe.versioned import Frozen
from hsiviewer.imaging.pictures.composite import Composite, Stretch, Transform
from hsiviewer.imaging.pictures.overlay import COLOUR_MAPS, OverlayStyle
from hsiviewer.imaging.shapes import Point

Index = Annotated[int, Field(ge=0)]


class View(Frozen):
    bands: Annotated[tuple[Index, ...], Field(max_length=3)] | None = None  # None is the cube's usual picture
    stretch: Stretch = "percent"
    transform: Transform = "pca"  # these two apply where there are no bands
    components: Annotated[tuple[Index, ...], Field(min_length=1, max_length=3)] = (0, 1, 2)
    style: OverlayStyle = OverlayStyle()
    circles: bool = True
    zoom: Annotated[float, Field(ge=1e-4, le=1e3)] | None = None  # None fits the window
    centre: Point = (0, 0)
    pins: tuple[tuple[Index, Index], ...] = ()

    @field_validator("style")
    @classmethod
    def _drawable(cls, style: OverlayStyle) -> OverlayStyle:
        if style.colour_map not in COLOUR_MAPS or not 0 <= style.opacity <= 1:
            raise ValueError(
                "Its overlay has an unknown colour map or opacity; remove 'style' from the file."
            )
        return style

    @property
    def composite(self) -> Composite | None:
        if self.bands is None:
            return None
        return Composite(self.bands, self.stretch, transform=self.transform, components=self.components)

    def fits(self, shape: tuple[int, int, int]) -> bool:
        """Says whether a cube of this shape has its bands and pinned pixels."""
        rows, cols, bands = shape
        if len(self.components) == 2 or any(row >= rows or col >= cols for row, col in self.pins):
            return False
        return not self.bands or (len(self.bands) != 2 and max(self.bands) < bands)
