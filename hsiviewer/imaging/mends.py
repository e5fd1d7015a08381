"""What the user adds to a file that leaves it out."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, field_serializer, field_validator

from hsiviewer.imaging.shapes import Pixels


class Mends(BaseModel):
    """Corrections that add what a cube's file leaves out. They never change the file.

    Attributes:
        no_data: One more value that marks missing data, in stored units.
        masked: A (rows, cols) mask of pixels to treat as no-data, such as cloud.
        bad_bands: More bands to leave out, as indexes from 0.
        wavelengths: One for each band, in nanometres, in place of the file's.
        white: The file of a white reference, with the cube's columns and bands.
        dark: The file of a dark reference. The values become (raw − dark) / (white − dark).

    Example:
        cube = hsiviewer.open_cube("scene.hdr", mends=hsiviewer.Mends(no_data=-1, bad_bands=[0, 1]))
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    no_data: float | None = None
    masked: Pixels | None = None
    bad_bands: tuple[Annotated[int, Field(ge=0)], ...] = ()
    wavelengths: tuple[Annotated[float, Field(gt=0)], ...] | None = None
    white: Path | None = None
    dark: Path | None = None

    @property
    def references(self) -> dict[str, Path]:
        """The files that are set among `white` and `dark`, by those names."""
        return {name: value for name, value in self if isinstance(value, Path)}

    def with_paths(self, change: Callable[[Path], Path | str]) -> Self:
        """Returns the corrections with this change made to the path of each reference."""
        return self.model_copy(update={name: Path(change(path)) for name, path in self.references.items()})

    @field_serializer("white", "dark", when_used="json-unless-none")
    def _for_any_system(self, path: Path) -> str:
        return path.as_posix()

    @field_validator("masked", mode="before")
    @classmethod
    def _packed(cls, mask: object) -> object:
        return Pixels.of(mask != 0) if isinstance(mask, np.ndarray) and mask.ndim == 2 else mask
