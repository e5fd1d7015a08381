"""What the files of an export are made from. Each part is worked out once, and only if a file needs it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely

from hsiviewer.algorithms.arrays import Array
from hsiviewer.analysis.assessment.region_summary import summarize
from hsiviewer.analysis.detection.result import Result
from hsiviewer.analysis.review.review import Review, review_columns
from hsiviewer.formats.georeferencing import outlines
from hsiviewer.formats.vectors import Layer
from hsiviewer.formats.writing.tables import unused_name
from hsiviewer.imaging.georeference import Georeference
from hsiviewer.imaging.pictures.composite import Composite, CompositePainter, default_composite
from hsiviewer.imaging.pictures.overlay import Overlay, OverlayStyle, ScoreImage
from hsiviewer.work import Work

MASK_NO_DATA = 255
MOST_SPECTRA = 1000  # each is a column, and spreadsheets run out of those


@dataclass(frozen=True)
class Contents:
    result: Result
    composite: Composite | None
    style: OverlayStyle
    legend: bool
    reviews: Sequence[Review]
    truth: Array | None
    extra_spectra: Mapping[str, Array]
    work: Work

    @cached_property
    def mask(self) -> Array:
        return np.where(np.isnan(self.result.scores), np.uint8(MASK_NO_DATA), self.result.mask)

    @cached_property
    def place(self) -> Georeference | None:
        """For rasters: the grid of a swath skips some pixels, which must not be the flagged ones."""
        place = self.result.cube.georeference
        return place and place.showing(self.result.scores, self.result.mask)

    @cached_property
    def base(self) -> Array:
        cube = self.result.cube
        return CompositePainter(cube).paint(self.composite or default_composite(cube), self.work)

    @cached_property
    def overlay(self) -> Overlay:
        return Overlay(ScoreImage(self.result.scores, self.result.ranked), self.result.threshold, self.style)

    @cached_property
    def picture(self) -> Array:
        return blended(self.base, self.overlay.render())

    @cached_property
    def ranks(self) -> Array:
        return self.result.detections.rank_image()

    @cached_property
    def table(self) -> dict[str, Array]:
        return self.result.detections.columns | review_columns(self.result.detections, self.reviews)

    @cached_property
    def layer(self) -> Layer:
        cube = self.result.cube
        edges = outlines(self.ranks, len(self.result.detections), cube.georeference)
        if (lost := shapely.is_empty(edges)).any():  # two objects of a swath can share one cell of its map
            assert cube.georeference
            centres = shapely.points(self.table["x"][lost], self.table["y"][lost])
            edges[lost] = shapely.buffer(centres, abs(cube.georeference.affine.a) / 2, cap_style="square")
        return Layer(edges, self.table, cube.crs)

    def foremost(self, count: int) -> Array:
        """Indexes, in rank order, of that many detections: those reviewed, and then the strongest."""
        unreviewed = (self.table["verdict"] == "") & (self.table["note"] == "")
        return np.sort(np.argsort(unreviewed, kind="stable")[:count])

    @property
    def spectra(self) -> dict[str, Array]:
        result, cube, spectra = self.result, self.result.cube, {}
        for found in (result.detections[index] for index in self.foremost(MOST_SPECTRA)):
            self.work.check()
            name = f"Detection {found.rank} (row {found.row}, col {found.col})"
            spectra[name] = cube.spectrum(found.row, found.col)
        for region in result.setup.regions:
            self.work.check()
            bands = np.union1d(cube.good_bands, result.bands)
            spectra[unused_name(f"{region.name} (mean)", spectra)] = summarize(cube, region, bands).mean
        for name, spectrum in self.extra_spectra.items():
            spectra[unused_name(name, spectra)] = spectrum
        return spectra


def blended(base: Array, overlay: Array) -> Array:
    from PIL import Image

    return np.asarray(Image.alpha_composite(Image.fromarray(base), Image.fromarray(overlay)))
