"""A finding: an object that an analyst has judged, annotated or added."""

import hashlib
from datetime import datetime
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from hsiviewer.imaging.shapes import Pixels

Verdict = Literal["", "confirmed", "rejected"]
ID_DIGITS = 12
ONE_PIXEL = Pixels.of(np.ones((1, 1), bool))


class Review(BaseModel):
    """A finding: what an analyst made of one object. No threshold or rerun drops or changes it.

    Args:
        row, col: The object's strongest pixel, counted from 0.
        verdict: "confirmed", "rejected", or "" for none yet.
        note: Any text.
        category: Its class, such as "vehicle".
        footprint: Its outline, as it was when it was judged or drawn. Without one, the finding takes the
            outline of the detection that holds its pixel.
        id: Its identity, which editing keeps. By default it is derived from the other fields, so the same
            finding always gets the same one. Sightings of one object in several scenes share it.
        time: When it was last changed, if that is known.
        author: Who last changed it.

    Example:
        best = result.detections[0]
        van = hsiviewer.Review(row=best.row, col=best.col, verdict="confirmed", category="vehicle")
        hsiviewer.export(result, "out", reviews=[van])
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    row: Annotated[int, Field(ge=0)]
    col: Annotated[int, Field(ge=0)]
    verdict: Verdict = ""
    note: str = ""
    category: str = ""
    footprint: Pixels | None = None
    id: str = Field(default_factory=lambda fields: _derived_id(fields))
    time: datetime | None = None
    author: str = ""

    @property
    def place(self) -> Pixels:
        """The footprint, or else the one pixel."""
        return self.footprint or ONE_PIXEL.moved(self.row, self.col)

    def changed(self, **fields: Any) -> Self:
        """Returns the same finding with these fields changed."""
        return self.model_copy(update=fields)


def _derived_id(fields: dict[str, Any]) -> str:
    footprint = fields.get("footprint")
    content = [fields.get(name) for name in ("row", "col", "verdict", "note")]
    content += [footprint.top, footprint.left, footprint.cols, footprint.bits] if footprint else []
    return hashlib.sha256(ascii(content).encode()).hexdigest()[:ID_DIGITS]
