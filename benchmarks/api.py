"""Each feature through the Python API."""

import hsiviewer
from hsiviewer.imaging.pictures.composite import Composite, CompositePainter, default_composite, first_picture
from hsiviewer.work import Work


def regions(shape):
    """Half of the scene as background, and one of the planted targets."""
    rows, cols, _ = shape
    corners = ((rows // 2, 0), (rows // 2 + 9, cols), (rows, cols), (rows, 0))
    return (
        hsiviewer.Region(shapes=[hsiviewer.Polygon(points=corners)]),
        hsiviewer.Region(role="target", shapes=[hsiviewer.Rectangle(top=9, left=63, bottom=10, right=64)]),
    )


def through_api(file, scratch, timed):
    timed("first picture", lambda: first_picture(hsiviewer.open_cube(file)))
    cube = hsiviewer.open_cube(file)
    timed("open", cube.scan, needed=True)
    painter, composite, drawn = CompositePainter(cube), default_composite(cube), regions(cube.shape)
    timed("composite", lambda: painter.paint(composite, Work()))
    timed("stretch", lambda: painter.paint(Composite(composite.bands, "equalized"), Work()))
    timed("spectrum", lambda: cube.spectrum(50, 60))
    timed("region mask", lambda: drawn[0].mask(cube.shape))
    result = timed("rx", lambda: hsiviewer.detect(cube, "rx"), needed=True)
    for name, kind in hsiviewer.DETECTORS.items():
        if name != "rx":
            recipe = hsiviewer.Recipe().changed(detector=name, regions=drawn if kind.needs_targets else ())
            timed(name, lambda recipe=recipe: hsiviewer.detect(cube, recipe))
    timed("objects", lambda: result.candidates)
    result = result.with_threshold(sensitivity=60)
    timed("threshold", lambda: result.mask)
    timed("grouping", lambda: result.detections)
    for name, kind in hsiviewer.EXPORTS.items():
        if kind.applies(cube):
            timed(f"export {name}", lambda name=name: hsiviewer.export(result, scratch / name, kinds=[name]))
    project = hsiviewer.Project.of(cube, hsiviewer.Recipe().changed(regions=drawn))
    timed("project save", lambda: project.save(scratch / "work.hsiproj"), needed=True)
    timed("project load", lambda: hsiviewer.Project.load(scratch / "work.hsiproj"))
