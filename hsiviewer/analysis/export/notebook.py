"""The pictures that Jupyter shows for a cube and for a result."""

from hsiviewer.algorithms.arrays import Array
from hsiviewer.analysis.detection.result import Result
from hsiviewer.imaging.cube import Cube
from hsiviewer.imaging.pictures.composite import first_picture
from hsiviewer.imaging.pictures.notebook import picture_of

ROOM = 640, 480  # dots, across and down


@picture_of.register
def _of_cube(cube: Cube) -> Array:
    import numpy as np
    from PIL import Image, ImageOps

    picture = Image.fromarray(first_picture(cube)[0])
    return np.asarray(ImageOps.contain(picture, ROOM, Image.Resampling.NEAREST))


@picture_of.register
def _of_result(result: Result) -> Array:
    return _of_cube(result.cube)
