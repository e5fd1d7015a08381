"""What the user adds to a file that leaves it out."""

from typing import Annotated

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, field_validator

from hsiviewer.imaging.shapes import Pixels


class Mends(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    no_data: float | None = None  # in stored units; the file's own value still holds
    masked: Pixels | None = None  # pixels to treat as no-data, in a mask the size of the scene
    bad_bands: tuple[Annotated[int, Field(ge=0)], ...] = ()  # beside those that the file flags
    wavelengths: tuple[Annotated[float, Field(gt=0)], ...] | None = None  # nm, in place of the file's

    @field_validator("masked", mode="before")
    @classmethod
    def _packed(cls, mask: object) -> object:
        return Pixels.of(mask != 0) if isinstance(mask, np.ndarray) and mask.ndim == 2 else mask
