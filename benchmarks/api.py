"""Each feature through the Python API."""

from functools import partial

import h5py
import rasterio

import hsiviewer
from hsiviewer.analysis.masks.growing import grow_object
from hsiviewer.imaging.pictures.composite import Composite, CompositePainter, default_composite, first_picture
from hsiviewer.imaging.spectra.noise import mean_and_noise
from hsiviewer.work import Work

LIBRARY_READS = {
    ".tif": lambda file: rasterio.open(file).read(),
    ".h5": lambda file: h5py.File(file)["cube"][()],
}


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
    if unpack := LIBRARY_READS.get(file.suffix):
        timed("read by its own library", partial(unpack, file))
    cube = hsiviewer.open_cube(file)
    timed("open", cube.scan, needed=True)
    painter = CompositePainter(cube)
    composite = default_composite(cube)
    drawn = regions(cube.shape)
    timed("composite", lambda: painter.paint(composite, Work()))
    timed("stretch", lambda: painter.paint(Composite(composite.bands, "equalized"), Work()))
    timed("spectrum", lambda: cube.spectrum(50, 60))
    timed("region mask", lambda: drawn[0].mask(cube.shape))
    result = timed("rx", lambda: hsiviewer.detect(cube, "rx"), needed=True)
    for name, kind in hsiviewer.DETECTORS.items():
        if name != "rx":
            recipe = hsiviewer.Recipe().changed(detector=name, regions=drawn if kind.needs_targets else ())
            timed(name, lambda recipe=recipe: hsiviewer.detect(cube, recipe).detections)
    _searches(cube, timed)
    _preparation(cube, scratch, timed)
    timed("objects", lambda: result.candidates)
    timed("next to review", lambda: hsiviewer.next_to_review(result, []))
    result = result.with_threshold(sensitivity=60)
    timed("threshold", lambda: result.mask)
    timed("grouping", lambda: result.detections)
    for name, kind in hsiviewer.EXPORTS.items():
        if kind.applies(cube):
            timed(f"export {name}", lambda name=name: hsiviewer.export(result, scratch / name, kinds=[name]))
    project = hsiviewer.Project.of(cube, hsiviewer.Recipe().changed(regions=drawn))
    timed("project save", lambda: project.save(scratch / "work.hsiproj"), needed=True)
    timed("project load", lambda: hsiviewer.Project.load(scratch / "work.hsiproj"))
    timed("batch", lambda: hsiviewer.run_batch([file], hsiviewer.Recipe(), scratch / "batch"))


def _searches(cube, timed):
    spectra = [cube.spectrum(row, 7 * row % cube.shape[1]) for row in range(9, 29)]
    for name in ("ace", "similar"):
        for count in (1, 20):
            search = partial(hsiviewer.detect, cube, name, spectra=spectra[:count])
            timed(f"{name} for {count}", lambda search=search: search().detections)


def _preparation(cube, scratch, timed):
    corner = hsiviewer.Region(shapes=[hsiviewer.Rectangle(top=0, left=0, bottom=100, right=100)])
    timed("search a small area", lambda: hsiviewer.detect(cube, search=corner).detections)
    if cube.wavelengths is not None:
        timed("band math", lambda: hsiviewer.band_math(cube, "(R860 - R650) / (R860 + R650)"))
    timed("grow", lambda: grow_object(cube, 9, 63))
    timed("mnf", lambda: CompositePainter(cube).paint(Composite((), transform="mnf"), Work()))
    timed("noise", lambda: mean_and_noise(cube))
    timed("slice", lambda: cube[10:74, 10:74])
    timed("subset", lambda: hsiviewer.write_subset(scratch / "part.img", cube, slice(0, 100)))
