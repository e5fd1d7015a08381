"""The key to an overlay's colours, for pictures that leave the window."""

from dataclasses import dataclass

import numpy as np

from hsiviewer.algorithms.arrays import Array
from hsiviewer.analysis.detection.result import readable
from hsiviewer.analysis.export.lettering import INK, PAPER, font
from hsiviewer.imaging.pictures.overlay import Overlay

LEAST_WIDTH = 360


@dataclass(frozen=True)
class Legend:
    colours: Array  # (n, 3) uint8, from left to right
    labels: list[tuple[float, str]]  # each with its place along the colours, from 0 to 1
    threshold_place: float | None
    caption: str

    @classmethod
    def of(cls, overlay: Overlay, detector: str) -> "Legend":
        low, high = overlay.score_range
        verb = "flagged" if overlay.listed is None else "objects peak"
        rule = (
            f"{verb} above {readable(overlay.threshold)}"
            if np.isfinite(overlay.threshold)
            else "nothing flagged"
        )
        caption = f"{detector} score, {rule}"
        if overlay.style.mode not in ("heat", "grey"):
            return cls(overlay.colours[-1:], [], None, caption)
        place = (
            float(overlay.position(np.array([overlay.threshold]))[0]) if overlay.threshold < high else None
        )
        return cls(overlay.colours, [(0, readable(low)), (1, readable(high))], place, caption)

    def below(self, picture: Array) -> Array:
        """Returns the RGBA picture, with the legend on a strip beneath so that it hides nothing."""
        from PIL import Image, ImageDraw

        rows = len(picture)
        width = max(picture.shape[1], LEAST_WIDTH)
        em = max(13, width // 60)
        sheet = Image.new("RGBA", (width, rows + (11 if self.labels else 8) * em // 2), PAPER)
        sheet.paste(Image.fromarray(picture))
        pen = ImageDraw.Draw(sheet)
        top = rows + 5 * em // 2
        length = min(width - 2 * em, 30 * em) if self.labels else 2 * em
        pen.text((em, rows + em * 0.7), self.caption, INK, font(em))
        sheet.paste(Image.fromarray(self.colours[None]).resize((length, em)), (em, top))
        for place, label in self.labels:
            pen.text((em + place * length, top + 1.3 * em), label, INK, font(em), "ra" if place else "la")
        if self.threshold_place is not None:
            x = em + self.threshold_place * length
            pen.line([(x, top - em // 4), (x, top + em + em // 4)], INK, 2)
        return np.asarray(sheet)
