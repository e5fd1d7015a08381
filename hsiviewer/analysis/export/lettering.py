"""Text in exported pictures."""

from contextlib import suppress
from functools import cache
from typing import Any

INK = "#1f2328"
SOFT_INK = "#636c76"
PAPER = "white"
# Those of Windows, macOS and Linux. Pillow's own font has few letters beyond English.
FONTS = ("segoeui.ttf", "Helvetica.ttc", "DejaVuSans.ttf", "NotoSans-Regular.ttf")


@cache
def font(size: int) -> Any:
    from PIL import ImageFont

    for name in FONTS:
        with suppress(OSError):
            return ImageFont.truetype(name, size)
    return ImageFont.load_default(size)


def fitted(text: str, size: int, room: float) -> str:
    """Returns the text on one line, cut short with an ellipsis if it is wider than `room` dots."""
    text = " ".join(text.encode(errors="replace").decode().split())[:200]
    while len(text) > 1 and font(size).getlength(text) > room:
        text = text[:-2] + "…"
    return text
