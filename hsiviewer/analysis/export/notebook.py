"""The pictures that Jupyter shows for a cube and for a result."""

from hsiviewer.algorithms.arrays import Array
from hsiviewer.analysis.detection.result import Result
from hsiviewer.analysis.export.contents import Contents
from hsiviewer.analysis.export.figure import Frame, figure
from hsiviewer.imaging.cube import Cube
from hsiviewer.imaging.pictures.composite import first_picture
from hsiviewer.imaging.pictures.notebook import picture_of

ROOM = 800, 600  # dots, across and down


@picture_of.register
def _of_cube(cube: Cube) -> Array:
    picture, _ = first_picture(cube)
    return Frame(picture.shape, ROOM).drawn(picture, smooth=True)


@picture_of.register
def _of_result(result: Result) -> Array:
    contents = Contents(result)
    return figure(contents.base, contents.objects, result.method.detector.title, ROOM)
