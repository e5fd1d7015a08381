"""How cubes and results show themselves in Jupyter."""

import base64
import html
import io
from functools import singledispatch

from hsiviewer.algorithms.arrays import Array


@singledispatch
def picture_of(subject: object) -> Array:
    """Returns an RGB or RGBA picture. The layers above, which know how to paint each kind, register here."""
    raise NotImplementedError(type(subject))


class Pictured:
    """Gives a class the methods by which Jupyter shows a picture."""

    def _repr_png_(self) -> bytes:
        return png(picture_of(self))

    def _repr_html_(self) -> str:
        return f'<pre>{html.escape(repr(self))}</pre><img src="{data_url(picture_of(self))}" alt="">'


def png(picture: Array) -> bytes:
    from PIL import Image

    Image.fromarray(picture).save(file := io.BytesIO(), "PNG", compress_level=3)
    return file.getvalue()


def data_url(picture: Array) -> str:
    return f"data:image/png;base64,{base64.b64encode(png(picture)).decode()}"
